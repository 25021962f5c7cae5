"""A place that a planner has seen."""

from __future__ import annotations

from pathlib import Path

from navmind.api.mind import Knowledge
from navmind.api.objects import PlaceObject, delete_object, list_objects, rename_object, surveyed
from navmind.api.request import route_request
from navmind.api.route import Route
from navmind.api.user_frame import map_to, message_to, pose_from, route_to
from navmind.core.axes import Up
from navmind.core.errors import NoRoute
from navmind.core.files import write_bytes
from navmind.core.keywords import FilePath
from navmind.core.records import CognitiveMap, Pose

_STOREY_M = 2.0  # over a camera's height, and under a ceiling's


class Place:
    """Made by `Planner.watch` or `Planner.load`. It speaks in the frame of the tour's poses.

    Threads may share one.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._up = knowledge.memory.up

    @property
    def up(self) -> Up:
        """The axis that points up, in all that it takes and gives."""
        return self._up

    @property
    def upside_down(self) -> bool:
        """Whether the depth showed that this axis points down, so that a growing yaw turns right."""
        return self._knowledge.frame.is_upside_down

    @property
    def map(self) -> CognitiveMap:
        return map_to(self._up, self._knowledge.map)

    @property
    def objects(self) -> list[PlaceObject]:
        """All that World2Mind has on its map, by id."""
        return list_objects(self._knowledge)

    def route(self, start: str | Pose, goal: str) -> Route:
        """From a description or from the present pose. Raises `NoRoute` if there is none to be had."""
        request = route_request(start, goal)
        origin = request.start if isinstance(request.start, str) else self._on_this_storey(request.start)
        try:
            return route_to(self._up, self._knowledge.route(origin, request.goal))
        except NoRoute as reason:
            raise NoRoute(message_to(self._up, str(reason))) from None

    def picture(self, route: Route | None = None) -> bytes:
        """The place from above, with the route on it, as PNG."""
        from navmind.api.picture import draw_place

        return draw_place(self._knowledge, route)

    def export(self, path: FilePath) -> None:
        """Write the coloured cloud and the objects in 3D, as PLY or GLB by the file's suffix."""
        from navmind.api.export import export_bytes

        scene, _ = surveyed(self._knowledge)
        write_bytes(Path(path), export_bytes(self._knowledge.memory, scene, Path(path)))

    def renamed(self, thing: str | int, label: str) -> Place:
        """A copy in which the object with this description or id has that label."""
        return Place(rename_object(self._knowledge, thing, label))

    def without(self, thing: str | int) -> Place:
        """A copy without the object with this description or id. The floor stays as it was seen."""
        return Place(delete_object(self._knowledge, thing))

    def save(self, path: FilePath) -> None:
        """The memory of the place, as one file that `Planner.load` reads without the tour."""
        write_bytes(Path(path), self._knowledge.memory.model_dump_json().encode(), fsync=True)

    def _on_this_storey(self, given: Pose) -> Pose:
        """In NavMind's frame. Seen from above, a pose upstairs or in other axes would pass for one here."""
        pose = pose_from(self._up, given)
        height = min(self._knowledge.floor_heights(pose.point), key=lambda height: abs(height - pose.y))
        if abs(height - pose.y) > _STOREY_M:
            raise NoRoute(
                f"the start is at the height {self._up} {pose.y:.1f}, and the tour's floor at {height:.1f}. "
                f"A place is one storey, and this one has {self._up} up."
            )
        return pose
