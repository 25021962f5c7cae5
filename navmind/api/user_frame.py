"""Routes, maps and poses in the user's frame. With Z up, the floor's two coordinates are x and y."""

from __future__ import annotations

from typing import TypeVar

from navmind.api.route import Route
from navmind.core.axes import Up, heading_from, heading_to, point_from, point_to
from navmind.core.geometry import Box, Point, nearest_bearing
from navmind.core.records import CognitiveMap, Pose, Record

R = TypeVar("R", bound=Record)


def pose_from(up: Up, pose: Pose) -> Pose:
    x, y, z = point_from(up, (pose.x, pose.y, pose.z))
    return Pose(x=x, y=y, z=z, yaw=heading_from(up, pose.yaw))


def pose_to(up: Up, pose: Pose) -> Pose:
    x, y, z = point_to(up, (pose.x, pose.y, pose.z))
    return Pose(x=x, y=y, z=z, yaw=heading_to(up, pose.yaw))


def on_floor(up: Up, point: Point) -> Point:
    """From NavMind's (x, z) to the user's two coordinates, and equally back."""
    x, y, z = point_to(up, (point[0], 0.0, point[1]))
    return (x, z) if up == "y" else (x, y)


def route_to(up: Up, route: Route) -> Route:
    steps = [
        _boxed(
            up,
            step,
            rel=_bearing(up, step.rel),
            waypoint=on_floor(up, step.waypoint),
            via=[on_floor(up, corner) for corner in step.via],
        )
        for step in route.steps
    ]
    start, goal = _boxed(up, route.start), _boxed(up, route.goal)
    return Route(start=start, goal=goal, origin=on_floor(up, route.origin), steps=steps)


def map_to(up: Up, cognitive_map: CognitiveMap) -> CognitiveMap:
    return CognitiveMap(
        regions=cognitive_map.regions,
        landmarks=[_boxed(up, landmark) for landmark in cognitive_map.landmarks],
        objects=[o.model_copy(update={"dir": _bearing(up, o.dir)}) for o in cognitive_map.objects],
    )


def message_to(up: Up, message: str) -> str:
    """World2Mind knows only NavMind's frame, and quotes positions in it."""
    if up == "y":
        return message
    from navmind.planners.given_frame import POSITION  # here, since an agent must not load scipy

    return POSITION.sub(
        lambda at: "at x {:.1f}, y {:.1f}".format(*on_floor(up, (float(at[1]), float(at[2])))), message
    )


def box_on_floor(up: Up, box: Box) -> Box:
    """As `on_floor`, either way."""
    (x1, v1), (x2, v2) = on_floor(up, (box.xmin, box.zmin)), on_floor(up, (box.xmax, box.zmax))
    return Box(x1, x2, min(v1, v2), max(v1, v2))


def _boxed(up: Up, record: R, **changes: object) -> R:
    return record.model_copy(update={"bbox": box_on_floor(up, dict(record)["bbox"]), **changes})


def _bearing(up: Up, bearing_deg: int) -> int:
    return nearest_bearing(heading_to(up, bearing_deg))
