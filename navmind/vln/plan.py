"""``navmind plan``: one route, from the shell."""

from __future__ import annotations

import logging

from navmind.core.errors import InputError
from navmind.core.files import write_bytes, write_json
from navmind.vln.memory import read_memory
from navmind.vln.place import Place
from navmind.vln.plan_config import PlanConfig
from navmind.vln.planner import open_mind, recall
from navmind.vln.planning.mind import Mind
from navmind.vln.planning.request import route_request
from navmind.vln.route import Route

log = logging.getLogger(__name__)


def plan(config: PlanConfig) -> Route | None:
    """``None`` if only the memory or the picture is wanted."""
    # Checked first, since the tour may take minutes.
    asked = None if config.origin is None else route_request(config.origin, config.goal or "")
    place = _place(config)
    if config.save_place:  # before the route, which may fail
        place.save(config.save_place)
        log.info("Memory: %s", config.save_place)
    route = place.route(asked.start, asked.goal) if asked else None
    if route and config.out:
        write_json(config.out, route)
        log.info("Route: %s", config.out)
    if config.picture:
        write_bytes(config.picture, place.picture(route))
        log.info("Picture: %s", config.picture)
    return route


def _place(config: PlanConfig) -> Place:
    """The files are read before the planner is opened, which may fetch and load a large model."""
    if config.place:
        memory = read_memory(config.place)
        if memory.scene and config.planner != "world2mind":
            raise InputError(f"{config.place}: this is World2Mind's memory. Give --planner world2mind.")
        return Place(recall(_mind(config), memory, config.place))
    recording = config.recording()
    if recording.poses or config.planner == "vlm":
        recording.track()
    return Place(_mind(config).learn(recording))


def _mind(config: PlanConfig) -> Mind:
    mind = open_mind(config)
    log.info("Planner: %s", mind.label)
    return mind


def route_text(route: Route) -> str:
    return "\n".join(
        f"{number:>2}. ({step.waypoint[0]:6.2f}, {step.waypoint[1]:6.2f})  {_printable(step.instruction)}"
        for number, step in enumerate(route.steps, start=1)
    )


def _printable(words: str) -> str:
    """A model's label could hold a terminal's control codes."""
    return "".join(letter if letter.isprintable() else " " for letter in words)
