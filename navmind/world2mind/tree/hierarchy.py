"""The Allocentric-Spatial Tree: what stands on, in or near which landmark."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import shapely

from navmind.core.labels import head_word, is_background, noun_phrase
from navmind.mapping.landmarks import attach, rests_on, select_landmarks
from navmind.world2mind.reconstruction.scene import Instance, Scene
from navmind.world2mind.tree.footprints import Ellipse, Rectangle, enclosing_ellipse, enclosing_rectangle

_MAX_LANDMARKS = 100
_MAX_CANDIDATES = 500  # choosing landmarks compares every pair
_NEAR_M = 2.0
_SLACK_M = 0.15
_SAME_SHARE = 0.6
# A back or a headboard rises above what lies on these.
_OPEN_TOPPED = ("bed", "sofa", "chair", "armchair", "bench")


@dataclass(frozen=True, eq=False)
class Node:
    instance: Instance

    @property
    def name(self) -> str:
        return f"{self.instance.label}#{self.instance.id}"

    @cached_property
    def footprint(self) -> shapely.Geometry:
        return shapely.convex_hull(shapely.multipoints(self.instance.outline))

    @cached_property
    def box(self) -> Rectangle:
        return enclosing_rectangle(shapely.get_coordinates(self.footprint).tolist())

    @cached_property
    def ellipse(self) -> Ellipse:
        return enclosing_ellipse(shapely.get_coordinates(self.footprint).tolist())

    @property
    def height_m(self) -> float:
        return self.instance.ymax - self.instance.ymin

    def gap_m(self, other: Node) -> float:
        """The shortest distance between two solids, each a footprint raised from its bottom to its top."""
        a, b = self.instance, other.instance
        return math.hypot(self.footprint.distance(other.footprint), max(a.ymin - b.ymax, b.ymin - a.ymax, 0))


def is_kind_of(label: str, name: str) -> bool:
    return f" {noun_phrase(label)}".endswith(f" {noun_phrase(name)}")


def _is_twin(node: Node, kind: Node) -> bool:
    """Whether it stands where ``kind`` does, under a more general name."""
    general, special = node.instance, kind.instance
    if not is_kind_of(special.label, general.label) or is_kind_of(general.label, special.label):
        return False
    shared = general.box.overlap(special.box)
    return shared > _SAME_SHARE * max(general.box.area, special.box.area) and not node.gap_m(kind)


@dataclass(frozen=True)
class Tree:
    scene: Scene
    graph: nx.DiGraph
    """A forest of `Node`. An edge runs to a child, and its ``relation`` is "on", "in" or "near"."""

    @property
    def nodes(self) -> list[Node]:
        return list(self.graph)

    @property
    def roots(self) -> list[Node]:
        return [node for node, parents in self.graph.in_degree() if not parents]

    def find(self, name: str) -> list[Node]:
        """The instance "chair#3"; or all of a category, where "table" takes in "coffee table"."""
        if number := re.search(r"#\s*(-?\d{1,18})\s*$", name):
            label = name[: number.start()].strip()
            numbered = (node for node in self.graph if node.instance.id == int(number[1]))
            return [node for node in numbered if not label or is_kind_of(node.instance.label, label)]
        nodes = [node for node in self.graph if is_kind_of(node.instance.label, name)]
        # A segmenter that is asked for both words finds one table twice.
        kinds = [node for node in nodes if not is_kind_of(name, node.instance.label)]
        index = shapely.STRtree([node.footprint for node in kinds])
        return [
            node for node in nodes if not any(_is_twin(node, kinds[i]) for i in index.query(node.footprint))
        ]

    def around(self, nodes: Iterable[Node]) -> Tree:
        """The part that holds these nodes and the nodes above them."""
        kept = {above for node in nodes for above in (node, *nx.ancestors(self.graph, node))}
        part = self.graph.copy()  # a subgraph view would not keep the order
        part.remove_nodes_from(set(self.graph) - kept)
        return Tree(self.scene, part)


def _relation(instance: Instance, support: Instance) -> str:
    on_top = instance.ymin >= support.ymax - _SLACK_M or head_word(support.label) in _OPEN_TOPPED
    return "on" if on_top or instance.ymax > support.ymax + _SLACK_M else "in"


def _add_supports(graph: nx.DiGraph, nodes: Sequence[Node]) -> None:
    """Link each node to what it rests on. A support is the larger of the two, so there is no cycle."""
    supports = [node for node in nodes if not is_background(node.instance.label)]
    supports.sort(key=lambda node: (node.instance.box.area, node.instance.id))
    index = shapely.STRtree([node.footprint for node in supports])
    for node in nodes:
        centre = shapely.Point(node.box.centre)
        for place in sorted(index.query(centre.buffer(_SLACK_M, quad_segs=1)).tolist()):
            other = supports[place]
            # The rule reads axis-aligned boxes, whose corners are empty air where a support stands askew.
            if rests_on(node.instance, other.instance) and other.footprint.distance(centre) <= _SLACK_M:
                graph.add_edge(other, node, relation=_relation(node.instance, other.instance))
                break


def _add_neighbours(graph: nx.DiGraph, standing: Sequence[Node], floor_y: float) -> None:
    instances = [node.instance for node in standing if not is_background(node.instance.label)]
    largest = sorted(instances, key=lambda instance: -instance.box.area)[:_MAX_CANDIDATES]
    ids = {instance.id for instance in select_landmarks(largest, floor_y, _MAX_LANDMARKS)}
    landmarks = [node for node in standing if node.instance.id in ids]
    index = shapely.STRtree([node.footprint for node in landmarks])
    for node in standing:
        around = (landmarks[i] for i in sorted(index.query(node.footprint, "dwithin", _NEAR_M)))
        if node.instance.id not in ids and (near := [one for one in around if node.gap_m(one) <= _NEAR_M]):
            chosen = attach(node.instance, [one.instance for one in near]).landmark
            graph.add_edge(near[chosen], node, relation="near")


def build_tree(scene: Scene) -> Tree:
    graph = nx.DiGraph()
    believed = (instance for instance in scene.instances if instance.is_on_the_map)
    graph.add_nodes_from(map(Node, sorted(believed, key=lambda one: (one.first_frame or 0, one.id))))
    _add_supports(graph, list(graph))
    _add_neighbours(graph, Tree(scene, graph).roots, scene.floor_y)
    return Tree(scene, graph)
