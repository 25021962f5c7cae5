"""The tree as YAML, for a model or a program to read."""

from __future__ import annotations

from typing import Any

import yaml

from navmind.world2mind.tree.hierarchy import Node, Tree

FORMAT_VERSION = 1
FRAME = (
    "Metres, with y up. Seen from above, x runs to the right and z runs down the page. Angles are bearings: "
    "0 is +z and 90 is +x. Someone who faces +z has +x on their left."
)


def rounded(digits: int = 2, **numbers: float) -> dict[str, float]:
    return {name: round(float(number), digits) + 0.0 for name, number in numbers.items()}


def dump(fields: dict[str, Any]) -> str:
    return yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, allow_unicode=True, width=1000)


def _entry(tree: Tree, node: Node, relation: str | None = None) -> dict[str, Any]:
    instance, ellipse, box = node.instance, node.ellipse, node.box
    children = [_entry(tree, child, edge["relation"]) for child, edge in tree.graph[node].items()]
    entry = {
        "name": node.name,
        "relation": relation,
        "room": instance.room,
        "first_frame": instance.first_frame,
        "ellipse": rounded(
            x=ellipse.centre[0],
            z=ellipse.centre[1],
            semi_major=ellipse.semi_major,
            semi_minor=ellipse.semi_minor,
            eccentricity=ellipse.eccentricity,
        )
        | {"angle": round(ellipse.angle_deg) % 180},
        "box": rounded(x=box.centre[0], z=box.centre[1], length=box.length, width=box.width)
        | rounded(height=node.height_m, bottom=instance.ymin)
        | {"yaw": round(box.yaw_deg) % 180},
        "children": children or None,
    }
    return {key: value for key, value in entry.items() if value is not None}


def tree_yaml(tree: Tree, **notes: object) -> str:
    scene = tree.scene
    head: dict[str, object] = {
        "format_version": FORMAT_VERSION,
        "frame": FRAME,
        "perception": scene.perception,
    }
    head |= rounded(floor_y=scene.floor_y)
    if scene.floor_area_m2 is not None:
        head |= rounded(1, floor_area_m2=scene.floor_area_m2)
    return dump(head | {"tree": [_entry(tree, root) for root in tree.roots]} | notes)
