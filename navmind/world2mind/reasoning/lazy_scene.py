"""The scene that the tools query. It is reconstructed only when a model asks, and for what it names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from navmind.core.errors import suggest
from navmind.core.labels import canonical, noun_phrase
from navmind.core.records import Pose
from navmind.world2mind.reconstruction.scene import Scene
from navmind.world2mind.tree.hierarchy import Node, Tree, build_tree

VIEW = re.compile(r"\s*(?:view|image|frame|picture)\s*#?\s*(\d{1,6})\s*", re.IGNORECASE)
_MAX_LISTED = 60


class ToolError(Exception):
    """A call that cannot be answered. The model is told why, and may try again."""


@dataclass(frozen=True)
class Reconstruction:
    """A scene, with what the tools need to know of how it was made."""

    scene: Scene
    views: Mapping[int, Pose] = field(default_factory=dict)
    """The poses of the images that the model is shown, which count from 1."""
    only: Sequence[str] = ()
    """If given, no other category can be found, though the place may have it."""


Reconstructor = Callable[[tuple[str, ...]], Reconstruction]
"""Given the categories to look for. It may find others too."""


def annotated(scene: Scene) -> Reconstructor:
    return lambda _: Reconstruction(scene)


class LazyScene:
    """One question's scene. A name such as chair#3 keeps its meaning as later calls add categories."""

    def __init__(self, reconstructor: Reconstructor) -> None:
        self._reconstructor = reconstructor
        self._sought: set[str] = set()
        self._tree: Tree | None = None
        self.views: Mapping[int, Pose] = {}
        self.only: Sequence[str] = ()

    def tree(self, names: Iterable[str] = ()) -> Tree:
        """The scene's tree, once the categories of ``names`` have been looked for."""
        missing = {canonical(name.partition("#")[0]) for name in names if not VIEW.fullmatch(name)}
        missing = {name for name in missing if noun_phrase(name) not in {"", *self._sought}}
        if self._tree is None:
            found = self._reconstructor(tuple(sorted(missing)))
            self._tree, self.views, self.only = build_tree(found.scene), found.views, found.only
        elif missing:
            self._tree = _extended(self._tree, self._reconstructor(tuple(sorted(missing))).scene)
        self._sought.update(map(noun_phrase, missing))
        return self._tree

    def instances(self, name: str) -> list[Node]:
        """Find the instances that a name means. It is an error if there is none."""
        tree = self.tree([name])
        if nodes := tree.find(name):
            return nodes
        known = [node.name for node in tree.find(name.partition("#")[0])]
        known = known or sorted({node.instance.label for node in tree.nodes})
        raise ToolError(f"no '{name}' was found.{suggest(name, known)} Found: {listed(known) or 'nothing'}.")

    def view(self, name: str) -> Pose | None:
        """The pose of a view, or ``None`` if the name is not that of a view."""
        if not (match := VIEW.fullmatch(name)):
            return None
        self.tree()
        if int(match[1]) not in self.views:
            raise ToolError(f"'{name}' has no pose. Views that have one: {listed(self.views) or 'none'}.")
        return self.views[int(match[1])]


def listed(names: Iterable[object]) -> str:
    words = [str(name) for name in names]
    return ", ".join(words[:_MAX_LISTED]) + (", ..." if len(words) > _MAX_LISTED else "")


def _extended(tree: Tree, more: Scene) -> Tree:
    known = tree.scene.instances
    labels = {noun_phrase(instance.label) for instance in known}
    first_id = max((instance.id for instance in known), default=-1) + 1
    new = [instance for instance in more.instances if noun_phrase(instance.label) not in labels]
    if not new:
        return tree
    new = [instance.model_copy(update={"id": id}) for id, instance in enumerate(new, first_id)]
    return build_tree(tree.scene.model_copy(update={"instances": [*known, *new]}))
