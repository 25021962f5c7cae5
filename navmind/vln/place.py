"""A place that a planner has seen."""

from __future__ import annotations

from pathlib import Path

from navmind.core.files import write_bytes
from navmind.core.records import CognitiveMap, Pose
from navmind.vln.directions import to_route
from navmind.vln.keywords import FilePath
from navmind.vln.mind import Knowledge
from navmind.vln.request import route_request
from navmind.vln.route import Route
from navmind.vln.user_frame import map_to, pose_from, route_to


class Place:
    """Made by `Planner.watch` or `Planner.load`. It speaks in the frame of the tour's poses.

    Threads may share one.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._up = knowledge.memory.up

    @property
    def map(self) -> CognitiveMap:
        return map_to(self._up, self._knowledge.map)

    def route(self, start: str | Pose, goal: str) -> Route:
        """From a description or from the present pose. Raises `NoRoute` if there is none to be had."""
        request = route_request(start, goal)
        pose = pose_from(self._up, request.start) if isinstance(request.start, Pose) else None
        plan = self._knowledge.plan(pose.point if pose else str(request.start), request.goal)
        return route_to(self._up, to_route(plan, pose, self._knowledge.map, self._knowledge.ground))

    def picture(self, route: Route | None = None) -> bytes:
        """The map from above, with the route on it, as PNG."""
        from navmind.vln.picture import draw_place

        return draw_place(self._knowledge, route)

    def save(self, path: FilePath) -> None:
        """The memory of the place, as one file that `Planner.load` reads without the tour."""
        write_bytes(Path(path), self._knowledge.memory.model_dump_json().encode(), precious=True)
