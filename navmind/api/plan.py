"""``navmind plan``: one route, from the shell."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace

from navmind.api.objects import NO_OBJECTS
from navmind.api.place import Place
from navmind.api.plan_config import PlanConfig
from navmind.api.planner import check_owner, restore
from navmind.api.route import Route, route_request
from navmind.core.config import flag
from navmind.core.errors import InputError
from navmind.core.files import write_bytes, write_json
from navmind.planners.base import MappedTour
from navmind.planners.memory import read_memory
from navmind.planners.table import make_planner, open_planner
from navmind.reporting.text import printable

log = logging.getLogger(__name__)


def plan(config: PlanConfig, show: Callable[[str], None] = print) -> Route | None:
    """Do what the settings ask, and return the route if one is wanted. ``show`` prints the objects."""
    # Checked first, since the tour may take minutes.
    asked = None if config.origin is None else route_request(config.origin, config.goal or "")
    tour = _mapped_tour(config)
    log.info("Planner: %s", printable(tour.label))
    place = Place(tour)
    for thing, label in zip(config.rename[::2], config.rename[1::2]):
        place = place.renamed(thing, label)
    for thing in config.delete:
        place = place.without(thing)
    # After every edit, so that all are kept or none; and before the route, which may fail.
    if path := config.save_place or (config.place if config.edits else None):
        place.save(path.resolve() if config.edits else path)  # a link stays a link to the edited file
        log.info("Memory: %s", path)
    if config.export:
        place.export(config.export)
        log.info("Export: %s", config.export)
    if config.list_objects:
        show(objects_text(place))
    route = place.route(asked.start, asked.goal) if asked else None
    if route and route.reading:
        log.info("%s", printable(route.reading))
    if route and config.out:
        write_json(config.out, route)
        log.info("Route: %s", config.out)
    if config.picture:
        write_bytes(config.picture, place.picture(route))
        log.info("Picture: %s", config.picture)
    return route


def _mapped_tour(config: PlanConfig) -> MappedTour:
    """The files are read before the planner is opened, which may fetch and load a large model."""
    planning = config.planning
    if path := config.place:
        memory = read_memory(path)
        if memory.scene and "planner" not in planning.model_fields_set and not planning.vlm.model:
            planning = planning.model_copy(update={"planner": "world2mind"})
        if config.needs_objects and not memory.scene:
            raise InputError(f"{path}: {NO_OBJECTS}")
        if memory.scene and not planning.kind.has_objects:
            raise InputError(f"{path}: this is World2Mind's memory. Give --planner world2mind.")
        for name in sorted(planning.perception.changed.keys() - {"mask_model"}):
            log.warning("%s is not used, since the place is mapped already.", flag(name))
        planner = make_planner(planning)
        check_owner(planner, memory, path)
        planner.start()
        return restore(planner, memory, path)
    if config.needs_objects and not planning.kind.has_objects:
        raise InputError(NO_OBJECTS)
    recording = config.tour.recording()
    if recording.poses or planning.kind.needs_poses:
        replace(recording, pose_scale=recording.pose_scale or 1).track()
    return open_planner(planning).map_tour(recording)


def route_text(route: Route) -> str:
    return "\n".join(
        f"{number:>2}. ({step.waypoint[0]:6.2f}, {step.waypoint[1]:6.2f})  {printable(step.instruction)}"
        for number, step in enumerate(route.steps, start=1)
    )


def objects_text(place: Place) -> str:
    """A table of the objects, with the centre and the sides of each one's box in metres."""
    across = "z" if place.up == "y" else "y"
    lines = [f"{'':>5} {'x':>7} {across:>7}  {'size':^11}  score  label"]
    for thing in place.objects:
        (x, v), (width, depth) = thing.bbox.centre, thing.bbox.size
        where = f"{x:7.2f} {v:7.2f}  {width:4.1f} x {depth:4.1f}"
        lines.append(f"{f'#{thing.id}':>5} {where}  {thing.score:5.2f}  {printable(thing.label)}")
    return "\n".join(lines)
