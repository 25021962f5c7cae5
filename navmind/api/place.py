"""A place that a planner has seen."""

from __future__ import annotations

from pathlib import Path

from navmind.api.instructions import to_route
from navmind.api.objects import PlaceObject, delete_object, list_objects, rename_object, with_objects
from navmind.api.route import Route, route_request
from navmind.api.user_frame import UserFrame, pose_from, refusal_to
from navmind.core.axes import Up
from navmind.core.config import FilePath
from navmind.core.errors import NoRoute
from navmind.core.files import write_bytes
from navmind.core.records import CognitiveMap, Pose, Room
from navmind.core.storeys import STOREY_GAP_M
from navmind.planners.base import MappedTour, Query


class Place:
    """A mapped place, in the frame of the tour's poses.

    Made by `Planner.watch` or `Planner.load`. Threads may share one.
    """

    def __init__(self, tour: MappedTour) -> None:
        self._tour = tour
        self._up = tour.state().up

    @property
    def up(self) -> Up:
        """The axis that points up, in all that it takes and gives."""
        return self._up

    @property
    def upside_down(self) -> bool:
        """Whether the depth showed that this axis points down, so that a growing yaw turns right."""
        return self._tour.frame.is_upside_down

    @property
    def map(self) -> CognitiveMap:
        return UserFrame(self._up).apply(self._tour.map)

    @property
    def objects(self) -> list[PlaceObject]:
        """The objects on World2Mind's map, by id."""
        return list_objects(self._tour)

    @property
    def rooms(self) -> list[Room]:
        """The rooms that World2Mind found, which are its map's regions. Other planners know none."""
        return list(map(UserFrame(self._up).apply, self._tour.rooms))

    @property
    def suggestions(self) -> list[str]:
        """Descriptions that each name something which a route can reach."""
        return self._tour.suggestions()

    def route(self, start: str | Pose, goal: str) -> Route:
        """Plan a route from a description or from the present pose. Raises `NoRoute` if there is none."""
        request = route_request(start, goal)
        origin = request.start if isinstance(request.start, str) else self._on_this_storey(request.start)
        try:
            (answer,) = self._tour.plan([Query.between(origin, request.goal)])
        except NoRoute as reason:
            raise refusal_to(self._up, reason) from None
        assert answer.path
        return UserFrame(self._up).apply(self._tour.frame.apply(to_route(answer.path)))

    def picture(self, route: Route | None = None) -> bytes:
        """The place from above, with the route on it, as PNG."""
        from navmind.api.picture import place_axes
        from navmind.reporting.top_down import map_png

        return map_png(place_axes(self._tour, route))

    def export(self, path: FilePath) -> None:
        """Write the coloured cloud and the objects in 3D, as PLY or GLB by the file's suffix."""
        from navmind.api.export import export_bytes

        scene = with_objects(self._tour).scene
        write_bytes(Path(path), export_bytes(self._tour.state(), scene, Path(path)))

    def renamed(self, thing: str | int, label: str) -> Place:
        """A copy in which the object with this description or id has that label."""
        return Place(rename_object(self._tour, thing, label))

    def without(self, thing: str | int) -> Place:
        """A copy without the object with this description or id. The floor stays as it was seen."""
        return Place(delete_object(self._tour, thing))

    def save(self, path: FilePath) -> None:
        """Save the memory of the place, as one file that `Planner.load` reads without the tour."""
        write_bytes(Path(path), self._tour.saved(), fsync=True)

    def _on_this_storey(self, given: Pose) -> Pose:
        """Convert a pose to NavMind's frame, and refuse one that is upstairs or in other axes."""
        pose = pose_from(self._up, given)
        height = min(self._tour.floor_heights(pose.point), key=lambda y: abs(y - pose.y), default=pose.y)
        if abs(height - pose.y) > STOREY_GAP_M:
            raise NoRoute(
                f"the start is at the height {self._up} {pose.y:.1f}, and the tour's floor at {height:.1f}. "
                f"A place is one storey, and this one has {self._up} up."
            )
        return pose
