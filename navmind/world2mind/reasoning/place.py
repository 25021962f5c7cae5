"""What the tools know of a place. It is surveyed only when a model asks, and only for what it names."""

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
class Survey:
    scene: Scene
    views: Mapping[int, Pose] = field(default_factory=dict)
    """The poses of the pictures that the model is shown, which count from 1."""
    only: Sequence[str] = ()
    """If given, no other category can be found, though the place may have it."""


Surveyor = Callable[[tuple[str, ...]], Survey]
"""Given the categories to look for. It may find others too."""


def annotated(scene: Scene) -> Surveyor:
    return lambda _: Survey(scene)


class Place:
    """For one question. A name such as chair#3 keeps its meaning as later calls add categories."""

    def __init__(self, surveyor: Surveyor) -> None:
        self._surveyor = surveyor
        self._sought: set[str] = set()
        self._tree: Tree | None = None
        self.views: Mapping[int, Pose] = {}
        self.only: Sequence[str] = ()

    def tree(self, names: Iterable[str] = ()) -> Tree:
        """With the categories of ``names`` looked for."""
        missing = {canonical(name.partition("#")[0]) for name in names if not VIEW.fullmatch(name)}
        missing = {name for name in missing if noun_phrase(name) not in {"", *self._sought}}
        if self._tree is None:
            survey = self._surveyor(tuple(sorted(missing)))
            self._tree, self.views, self.only = build_tree(survey.scene), survey.views, survey.only
        elif missing:
            self._tree = _extended(self._tree, self._surveyor(tuple(sorted(missing))).scene)
        self._sought.update(map(noun_phrase, missing))
        return self._tree

    def things(self, name: str) -> list[Node]:
        """At least one."""
        tree = self.tree([name])
        if nodes := tree.find(name):
            return nodes
        known = [node.name for node in tree.find(name.partition("#")[0])]
        known = known or sorted({node.instance.label for node in tree.nodes})
        raise ToolError(f"no '{name}' was found.{suggest(name, known)} Found: {listed(known) or 'nothing'}.")

    def view(self, name: str) -> Pose | None:
        """``None`` if the name is not that of a view."""
        if not (match := VIEW.fullmatch(name)):
            return None
        self.tree()
        if int(match[1]) not in self.views:
            raise ToolError(f"'{name}' has no pose. Views that have one: {listed(self.views) or 'none'}.")
        return self.views[int(match[1])]


def listed(names: Iterable[object]) -> str:
    words = [str(name) for name in names]
    return ", ".join(words[:_MAX_LISTED]) + ", ..." * (len(words) > _MAX_LISTED)


def _extended(tree: Tree, more: Scene) -> Tree:
    known = tree.scene.instances
    labels = {noun_phrase(thing.label) for thing in known}
    first_id = max((thing.id for thing in known), default=-1) + 1
    new = [thing for thing in more.instances if noun_phrase(thing.label) not in labels]
    if not new:
        return tree
    new = [thing.model_copy(update={"id": id}) for id, thing in enumerate(new, first_id)]
    return build_tree(tree.scene.model_copy(update={"instances": [*known, *new]}))
