"""Between a scene's own frame, which is square to its walls, and the frame of the tour's poses."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike

from navmind.core.floor import Floor, box_shape
from navmind.core.geometry import Box, Point, advance, bearing_deg, nearest_bearing, waypoint
from navmind.core.records import CognitiveMap, Plan, Pose, Step
from navmind.core.transforms import FloorTransform
from navmind.recordings.levelling import levelling
from navmind.world2mind.reconstruction.scene import Scene

_ON_THE_STOP_M = 0.02


def up_axis(scene: Scene) -> str:
    """The axis of the given frame that is nearest to up or to down: "x", "y" or "z"."""
    return "xyz"[int(np.abs(scene.rotation[1]).argmax())] if scene.rotation else "y"


class GivenFrame(FloorTransform):
    """Converts from the scene's frame to the given one, and with `pose_from` back.

    A position is that of a point on the floor, whose x and z it keeps however the floor slopes. If up is not
    nearest Y those two do not span the floor, and the levelled frame stands in for the given one.
    """

    def __init__(self, scene: Scene) -> None:
        self._is_turned = scene.rotation is not None
        self._to_scene = np.array(scene.rotation or np.eye(3))
        if up_axis(scene) != "y":
            self._to_scene = self._to_scene @ levelling(self._to_scene[1]).T
        self._height = scene.floor.height if scene.floor else 0.0
        self._linear, self._shift = self._to_scene[::2, ::2], self._height * self._to_scene[1, ::2]
        self._outlines = {thing.box: thing.outline for thing in scene.instances}

    @property
    def is_upside_down(self) -> bool:
        return bool(self._to_scene[1, 1] < 0)

    def point(self, point: Point) -> Point:
        if not self._is_turned:
            return point
        x, z = (self._points(point).round(3) + 0.0).tolist()
        return x, z

    def pose_from(self, pose: Pose) -> Pose:
        """Convert a pose to the scene's frame."""
        if not self._is_turned:
            return pose
        x, y, z = (self._to_scene @ (pose.x, pose.y, pose.z)).tolist()
        ahead_x, ahead_z = np.linalg.solve(self._linear.T, advance((0, 0), pose.yaw, 1))
        return Pose(x=x, y=y, z=z, yaw=bearing_deg((0, 0), (ahead_x, ahead_z)))

    def floor_y(self, point: Point) -> float:
        """The floor's height at a point, both in the given frame."""
        up = self._to_scene[1]
        return float((self._height - up[::2] @ point) / up[1])

    def floor(self, floor: Floor) -> Floor:
        """Convert a floor. Its height is taken in the middle."""
        if not self._is_turned:
            return floor
        outline, *holes = ([self.point(point) for point in ring] for ring in (floor.outline, *floor.holes))
        return Floor(height=self.floor_y(np.mean(outline, axis=0)), outline=outline, holes=holes)

    def box(self, box: Box) -> Box:
        """The bounds of the turned outline, if the box is a thing's, and else of the turned box."""
        if not self._is_turned:
            return box
        corners = self._points(self._outlines.get(box) or shapely.get_coordinates(box_shape(box)))
        (xmin, zmin), (xmax, zmax) = corners.min(axis=0), corners.max(axis=0)
        return Box(xmin, xmax, zmin, zmax).rounded(2)

    def plan(self, plan: Plan, stops: Sequence[Point]) -> Plan:
        """Convert a plan for scoring. Only box and ``rel`` steer, so the box moves to give the stop."""
        steps = [_aimed(self.apply(step), self.point(stop)) for step, stop in zip(plan.steps, stops)]
        return Plan(start=self.apply(plan.start), steps=steps, goal=self.apply(plan.goal))

    def map(self, cognitive_map: CognitiveMap, object_boxes: Sequence[Box]) -> CognitiveMap:
        """Convert a map. ``object_boxes`` has one box for each of its objects."""
        if not self._is_turned:
            return cognitive_map
        landmarks = [self.apply(landmark) for landmark in cognitive_map.landmarks]
        objects = []
        for thing, box in zip(cognitive_map.objects, object_boxes):
            ends = landmarks[thing.landmark].bbox.centre, self.box(box).centre
            place = {"dir": nearest_bearing(bearing_deg(*ends)), "dist": round(math.dist(*ends), 2)}
            objects.append(thing.model_copy(update=place))
        return CognitiveMap(regions=cognitive_map.regions, landmarks=landmarks, objects=objects)

    def _points(self, points: ArrayLike) -> np.ndarray:
        return np.asarray(points) @ self._linear + self._shift

    def bearing(self, angle_deg: int) -> int:
        x, z = advance((0, 0), angle_deg, 1) @ self._linear
        return nearest_bearing(bearing_deg((0, 0), (x, z)))


def _aimed(step: Step, stop: Point) -> Step:
    dx, dz = np.subtract(stop, waypoint(step.bbox, step.rel))
    if math.hypot(dx, dz) <= _ON_THE_STOP_M:
        return step
    return step.model_copy(update={"bbox": Box(*np.add(step.bbox, (dx, dx, dz, dz))).rounded(2)})
