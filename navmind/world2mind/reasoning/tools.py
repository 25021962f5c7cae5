"""The tools. Each is the record of its arguments, and the docstrings are what a model reads."""

from __future__ import annotations

import math
import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, StringConstraints

from navmind.core.config import Config
from navmind.core.geometry import Point, bearing_deg, left_turn_deg
from navmind.world2mind.reasoning.lazy_scene import LazyScene, ToolError, listed
from navmind.world2mind.tree.config import DEFAULT_GRID, MAX_GRID, MIN_GRID
from navmind.world2mind.tree.drawing import draw_routes, draw_tree
from navmind.world2mind.tree.hierarchy import is_kind_of
from navmind.world2mind.tree.route_map import route_map, route_text
from navmind.world2mind.tree.text import dump, rounded, tree_yaml

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    AfterValidator(lambda name: re.sub(r"(?i)^(?:the|an?)\s+", "", name)),
]
_MAX_NAMES = 32
_MAX_INSTANCES = 150  # about 15,000 tokens of the tree
_SAME_PLACE_M = 0.01


class Result(NamedTuple):
    text: str
    png: bytes | None = None


class Tool(Config):
    def run(self, scene: LazyScene) -> Result:
        raise NotImplementedError


def _few(count: int) -> None:
    if count > _MAX_INSTANCES:
        raise ToolError(f"that names {count} instances, and the limit is {_MAX_INSTANCES}. Name fewer.")


class LandmarkMap(Tool):
    """The spatial tree of some categories: each instance's name, place, size and angle, the landmark that it
    is on, in or near, and where the camera was for each view."""

    categories: list[Name] = Field(min_length=1, max_length=_MAX_NAMES)
    """Plain nouns, such as "sofa"."""
    picture: bool = False
    """Also draw it from above."""

    def run(self, scene: LazyScene) -> Result:
        tree = scene.tree(self.categories)
        found = {name: tree.find(name) for name in self.categories}
        part = tree.around(node for nodes in found.values() for node in nodes)
        _few(len(part.nodes))
        views = {
            f"view#{number}": rounded(x=pose.x, z=pose.z) | {"yaw": round(pose.yaw) % 360}
            for number, pose in scene.views.items()
        }
        notes = {"not_found": [name for name, nodes in found.items() if not nodes], "views": views}
        text = tree_yaml(part, **{key: note for key, note in notes.items() if note})
        return Result(text, draw_tree(part, scene.views) if self.picture else None)


class RouteMap(Tool):
    """A grid of where one can walk, with the camera's track. Its coordinates are those of landmark_map."""

    size: int = Field(default=DEFAULT_GRID, ge=MIN_GRID, le=MAX_GRID)
    """Cells on each side."""
    picture: bool = False
    """Also draw it, with the landmarks' names."""

    def run(self, scene: LazyScene) -> Result:
        routes = route_map(scene.tree(), self.size)
        return Result(route_text(routes), draw_routes(routes, scene.tree()) if self.picture else None)


class Distance(Tool):
    """Metres between closest points, from one thing to each of some others, nearest first. A category with
    several instances stands for its nearest."""

    origin: Name
    """A category, or an instance such as "chair#3"."""
    targets: list[Name] = Field(min_length=1, max_length=_MAX_NAMES)

    def run(self, scene: LazyScene) -> Result:
        tree = scene.tree([self.origin, *self.targets])
        origins, rows = scene.instances(self.origin), []
        _few(len(origins))
        for target in self.targets:
            pairs = [(one, other) for other in tree.find(target) for one in origins if one is not other]
            if pairs:
                one, other = min(pairs, key=lambda pair: pair[0].gap_m(pair[1]))
                rows.append((one.gap_m(other), target, f"{one.name} and {other.name}"))
        measured = {target: {"between": pair, **rounded(metres=gap)} for gap, target, pair in sorted(rows)}
        missing = {target: "not found" for target in self.targets if target not in measured}
        return Result(dump(measured | missing))


class Size(Tool):
    """Length, width and height in metres, of an instance or of each in a category."""

    thing: Name

    def run(self, scene: LazyScene) -> Result:
        nodes = scene.instances(self.thing)
        _few(len(nodes))
        sizes = {n.name: rounded(length=n.box.length, width=n.box.width, height=n.height_m) for n in nodes}
        return Result(dump(sizes))


class Count(Tool):
    """How many instances of a category there are."""

    category: Name

    def run(self, scene: LazyScene) -> Result:
        nodes = scene.tree([self.category]).find(self.category)
        if not nodes and scene.only and not any(is_kind_of(one, self.category) for one in scene.only):
            raise ToolError(f"'{self.category}' cannot be looked for. These can: {listed(scene.only)}.")
        return Result(dump({"count": len(nodes), "instances": listed(node.name for node in nodes)}))


def _position(scene: LazyScene, name: str) -> Point:
    if pose := scene.view(name):
        return pose.point
    node, *others = nodes = scene.instances(name)
    if others:
        places = listed("{} at x {:.1f}, z {:.1f}".format(node.name, *node.box.centre) for node in nodes)
        raise ToolError(f"'{name}' is ambiguous. Name one of: {places}.")
    return node.box.centre


def _direction(left_deg: float) -> dict[str, str]:
    """Put a turn into words. It is negative to the right, and each sector is 90° wide."""
    side, turn_deg = "left" if left_deg > 0 else "right", abs(left_deg)
    return {
        "turn": f"{turn_deg:.0f} degrees to the {side}",
        "side": side,
        "quadrant": f"{'front' if turn_deg < 90 else 'back'}-{side}",
        "sector": "back" if turn_deg >= 135 else "front" if turn_deg < 45 else side,
    }


class RelativeDirection(Tool):
    """Where a target lies for someone who stands at one thing and faces another. Each is a category with one
    instance, an instance such as "chair#3", or the camera of a view such as "view#2"."""

    standing_at: Name
    facing: Name
    """To face the way that a view does, give that view both here and as standing_at."""
    target: Name

    def run(self, scene: LazyScene) -> Result:
        names = self.standing_at, self.facing, self.target
        scene.tree(names)
        origin, ahead, target = (_position(scene, name) for name in names)
        view = scene.view(self.standing_at)
        as_camera = view is not None and view is scene.view(self.facing)
        others = [(self.target, target)] if as_camera else [(self.target, target), (self.facing, ahead)]
        for name, point in others:
            if math.dist(origin, point) < _SAME_PLACE_M:
                raise ToolError(f"'{name}' is where '{self.standing_at}' is, so it has no direction.")
        yaw_deg = view.yaw if view and as_camera else bearing_deg(origin, ahead)
        return Result(dump(_direction(left_turn_deg(yaw_deg, bearing_deg(origin, target)))))


class RoomSize(Tool):
    """The floor area of all the rooms that were seen, furniture included."""

    def run(self, scene: LazyScene) -> Result:
        area_m2 = scene.tree().scene.floor_area_m2
        if area_m2 is None:
            raise ToolError("the floor of this place is not known.")
        return Result(dump(rounded(1, square_metres=area_m2)))


class AppearanceOrder(Tool):
    """The frame of the video in which each category is first seen, earliest first."""

    categories: list[Name] = Field(min_length=1, max_length=_MAX_NAMES)

    def run(self, scene: LazyScene) -> Result:
        tree = scene.tree(self.categories)
        sightings = sorted(
            (node.instance.first_frame, name)
            for name in self.categories
            for node in tree.find(name)
            if node.instance.first_frame is not None
        )
        first: dict[str, int | str] = {}
        for frame, name in sightings:
            first.setdefault(name, frame)
        return Result(dump(first | {name: "not known" for name in self.categories if name not in first}))


TOOLS: dict[str, type[Tool]] = {
    "landmark_map": LandmarkMap,
    "route_map": RouteMap,
    "distance": Distance,
    "size": Size,
    "count": Count,
    "relative_direction": RelativeDirection,
    "room_size": RoomSize,
    "appearance_order": AppearanceOrder,
}
