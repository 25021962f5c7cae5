"""``navmind tree``: both maps of a scene, as text and as images."""

from __future__ import annotations

from navmind.core.files import write_bytes, write_text, written_together
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.pipeline import reconstruct
from navmind.world2mind.tree.annotated import annotated_scene
from navmind.world2mind.tree.config import TreeConfig
from navmind.world2mind.tree.drawing import draw_routes, draw_tree
from navmind.world2mind.tree.hierarchy import Tree, build_tree
from navmind.world2mind.tree.route_map import route_map, route_text
from navmind.world2mind.tree.text import tree_yaml


def export_tree(config: TreeConfig) -> Tree:
    if config.objects:
        scene = annotated_scene(config.objects, config.floor_height)
    else:
        scene = reconstruct(*Perception(config.perception).open(config.tour.recording()), square=False)
    tree = build_tree(scene)
    routes = route_map(tree, config.grid)
    with written_together(config.out / "tree.yaml") as out:
        write_text(out / "tree.yaml", tree_yaml(tree))
        write_text(out / "route_map.txt", route_text(routes))
        write_bytes(out / "tree.png", draw_tree(tree))
        write_bytes(out / "route_map.png", draw_routes(routes, tree))
    return tree
