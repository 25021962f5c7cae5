"""World2Mind behind the API. It remembers the scene that it surveyed."""

from __future__ import annotations

import logging
import threading
from functools import partial

from navmind.api.directions import starting_point, to_route
from navmind.api.ground import SeenGround
from navmind.api.mind import Editor, Knowledge, thinned
from navmind.api.route import Route
from navmind.core.axes import Up, point_from, point_to
from navmind.core.errors import InputError, NoRoute, Unavailable
from navmind.core.objects import SceneObject
from navmind.core.records import MAX_COORDINATE_M, Pose
from navmind.models.chat import Chat, open_chat
from navmind.planners.config import PlannerConfig
from navmind.planners.given_frame import GivenFrame, up_axis
from navmind.planners.memory import FORMAT_VERSION, Memory
from navmind.planners.world2mind import RouteFinder
from navmind.recordings.recording import Recording
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.reconstruction.colour_fusion import ColourFusion
from navmind.world2mind.reconstruction.reconstruct import reconstruct
from navmind.world2mind.reconstruction.scene import MAX_INSTANCES, Scene

log = logging.getLogger(__name__)

_MAX_CORNERS = 5000  # planning takes memory by their square
_MAX_SIDE_M = 500
_MAX_WALL_POINTS = 200_000
_MAX_LABEL_CHARS = 500
_BYTES_A_PAIR = 12  # of corners: the distance between them, and the next corner on the way


class SurveyMind:
    identity = "World2Mind"

    def __init__(self, config: PlannerConfig) -> None:
        self._max_landmarks = config.max_landmarks
        self._perception, self._chat = Perception(config), _open_chat(config)
        self._helped = f", helped by {config.model}" if config.model else ""
        self.label = self._label(self._perception.label)

    def _label(self, perception: str) -> str:
        return f"World2Mind ({perception[:_MAX_LABEL_CHARS]}){self._helped}"

    def learn(self, recording: Recording) -> Knowledge:
        depth, masks = self._perception.open(recording)
        colours = ColourFusion(len(depth))
        scene, up = _with_true_up(reconstruct(depth, masks, watch=colours), recording.up)
        if not any(thing.is_on_the_map for thing in scene.instances):
            log.warning("No object was found in %s.", recording.video)
        scene = scene.model_copy(update={"track": thinned(scene.track)})
        return self.recall(
            Memory(
                format_version=FORMAT_VERSION,
                planner=self.identity,
                up=up,
                track=list(map(GivenFrame(scene).point, (pose.point for pose in scene.track))),
                scene=scene,
                cloud=colours.cloud(),
            )
        )

    def recall(self, memory: Memory) -> Knowledge:
        if (scene := memory.scene) is None:
            raise InputError("it holds no scene")
        _check_scene(scene)
        finder = RouteFinder(scene, self._max_landmarks, self._chat, self._perception.embed_texts)
        floor = finder.paths.floor
        corners = sum(map(len, (floor.outline, *floor.holes)))
        route = partial(_route, finder, threading.Lock())
        label = self._label(scene.perception or "perception not recorded")
        editor = Editor(partial(_choices, finder), self.recall)
        return Knowledge(memory, label, finder.given_map, route, _BYTES_A_PAIR * corners**2, editor)


def _with_true_up(scene: Scene, stated: Up) -> tuple[Scene, Up]:
    """The scene as if the recording had named the right axis, since that decides the floor's coordinates."""
    if up_axis(scene) == "x":
        log.warning(
            "In the depth images the vertical is the poses' X axis, for which NavMind has no floor "
            "coordinates. Positions are those of the world turned until %s is up.",
            stated.upper(),
        )
    if scene.rotation is None or up_axis(scene) != "z":
        return scene, stated
    found: Up = "z" if stated == "y" else "y"
    log.warning(
        "In the depth images the vertical is the poses' %s axis, not %s. Positions are as with --up %s.",
        found.upper(),
        stated.upper(),
        found,
    )
    rows = tuple(point_from(found, point_to(stated, row)) for row in scene.rotation)
    return scene.model_copy(update={"rotation": rows}), found


def _choices(finder: RouteFinder, words: str) -> list[SceneObject]:
    try:
        return finder.choices(words)
    except (NoRoute, Unavailable):
        raise
    except InputError as error:  # such as a missing model, whose message cannot say which words needed it
        raise InputError(f"{words!r}: {error}") from None


def _route(finder: RouteFinder, turn: threading.Lock, start: str | Pose, goal: str) -> Route:
    # The words are settled first, since a model may take long over them.
    pose = None if isinstance(start, str) else finder.frame.pose_from(start)
    origin = pose.point if pose else _choices(finder, str(start))[0]
    targets = _choices(finder, goal)
    with turn:  # GEOS crashes the process if two threads use one prepared polygon
        plan, ground = finder.between(origin, targets), SeenGround(finder)
        if pose:
            return _given(to_route(plan, pose, finder.map, ground), finder.frame)
        # Planned again from the side where the route begins, or its first leg could lead backwards.
        point, goals = starting_point(plan, ground), [one for one in targets if one.box == plan.goal.bbox]
        plan = finder.between(point, goals).model_copy(update={"start": plan.start})
        return _given(to_route(plan, point, finder.map, ground), finder.frame)


def _given(route: Route, frame: GivenFrame) -> Route:
    steps = [
        frame.step(step, waypoint=frame.point(step.waypoint), via=list(map(frame.point, step.via)))
        for step in route.steps
    ]
    start, goal = frame.boxed(route.start), frame.boxed(route.goal)
    return Route(start=start, goal=goal, origin=frame.point(route.origin), steps=steps)


def _check_scene(scene: Scene) -> None:
    """A memory is a file, which anyone may have edited."""
    if len(scene.instances) > MAX_INSTANCES:
        raise InputError(f"the place has more than the limit of {MAX_INSTANCES:,} objects")
    if len(scene.walls) > _MAX_WALL_POINTS:
        raise InputError(f"the walls have more than the limit of {_MAX_WALL_POINTS:,} points")
    if len({thing.id for thing in scene.instances if thing.id >= 0}) < len(scene.instances):
        raise InputError("each object needs an id of its own, from 0")
    shapes = [*scene.walls, *(thing.box for thing in scene.instances)]
    shapes += [point for thing in scene.instances for line in thing.seen_from for point in line]
    shapes += [point for thing in scene.instances for point in thing.outline]
    shapes += scene.floor.outline if scene.floor else []
    if any(abs(metres) > MAX_COORDINATE_M for shape in shapes for metres in shape):
        raise InputError(f"part of the place is over the limit of {MAX_COORDINATE_M} m from the origin")
    if floor := scene.floor:
        sizes = [len(ring) for ring in (floor.outline, *floor.holes)]
        if sum(sizes) > _MAX_CORNERS:
            raise InputError(f"the floor has more than the limit of {_MAX_CORNERS:,} corners")
        if min(sizes) < 3 or not floor.polygon.is_valid:
            raise InputError("the floor is not a polygon")
        xmin, zmin, xmax, zmax = floor.polygon.bounds
        if max(xmax - xmin, zmax - zmin) > _MAX_SIDE_M:
            raise InputError(f"the floor is longer than the limit of {_MAX_SIDE_M} m")


def _open_chat(config: PlannerConfig) -> Chat | None:
    if not config.model:
        return None
    if not config.base_url:
        return open_chat(config)
    from navmind.api.one_off_chat import OneOffChat

    return OneOffChat(config, config.served_name or config.model)
