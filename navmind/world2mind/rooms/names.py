"""What kind of room a space is, from its contents, its shape and its looks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from navmind.mapping.regions import ROOM_KINDS, SIGNS
from navmind.world2mind.recognition.grouping import TEMPERATURE
from navmind.world2mind.recognition.matching import direction
from navmind.world2mind.recognition.votes import unit
from navmind.world2mind.reconstruction.scene import Instance

UNNAMED = "room"
TELLING = 3
"""The weight from which one object marks the middle of an area."""

# Datasets name their regions by `SIGNS` alone, and must stay as they are. Perception misses more.
_SMALLER_SIGNS: dict[str, dict[str, float]] = {
    "bedroom": {"pillow": 1},
    "living room": {"tv": 1},
    "kitchen": {"microwave": 1, "range hood": 2, "kitchen island": 2, "wall cabinet": 1, "sink": 1},
    "dining room": {"chair": 0.8},
    "bathroom": {"bathroom cabinet": 2, "toilet paper": 1, "bath mat": 1, "sink": 1.5},
    "office": {"filing cabinet": 1, "printer": 1, "whiteboard": 1},
    "laundry": {"laundry basket": 1, "detergent": 1},
    "hall": {"shoe cabinet": 2, "doormat": 2},
}
_WEIGHTS = [SIGNS[kind] | _SMALLER_SIGNS.get(kind, {}) for kind in ROOM_KINDS]
_LEAST, _LOOKS, _A_WAY_THROUGH, _NARROW_M = 0.9, 4.0, 1.5, 2.2
_FEWEST_SEEN, _SHELVES_M = 3, 1.5
_ENTRANCE_SIGNS = {"coat rack", "shoe rack", "shoe cabinet", "doormat"}
_CHILD_SIGNS = {"crib", "toy chest", "teddy bear", "toy", "ball"}

KIND_OF = {"entrance": "hall", "child's room": "bedroom", "en suite": "bathroom"}
"""The broader name of each special kind of room."""
ROOM_NAMES = (*ROOM_KINDS, *KIND_OF, "library")


def weights(thing: Instance) -> np.ndarray:
    """How strongly an object speaks for each of `ROOM_KINDS`."""
    return np.array([signs.get(thing.label, 0) for signs in _WEIGHTS], float)


def content_scores(things: Sequence[Instance]) -> np.ndarray:
    """For each of `ROOM_KINDS`, the evidence of the objects. Of those with one label, the surest counts."""
    surest = {thing.label: thing for thing in sorted(things, key=lambda thing: thing.belief)}
    return sum((thing.belief * weights(thing) for thing in surest.values()), np.zeros(len(ROOM_KINDS)))


def look_scores(things: Sequence[Instance], captions: np.ndarray | None) -> np.ndarray:
    """The same from the objects' image embeddings, if they have any. ``captions`` embeds the kinds."""
    seen = [thing for thing in things if thing.embedding]
    if captions is None or len(seen) < _FEWEST_SEEN:
        return np.zeros(len(ROOM_KINDS))
    whole = sum((thing.views or 1) * direction(thing.embedding, captions.shape[1]) for thing in seen)
    return _LOOKS * softmax(TEMPERATURE * captions @ unit(np.asarray(whole)))


def name_room(things: Sequence[Instance], captions: np.ndarray | None, width_m: float, exits: int) -> str:
    scores, labels = content_scores(things) + look_scores(things, captions), {one.label for one in things}
    scores[ROOM_KINDS.index("hall")] += _A_WAY_THROUGH * (exits > 1) * (1 + (width_m < _NARROW_M))
    kind = ROOM_KINDS[int(scores.argmax())] if scores.max() >= _LEAST else UNNAMED
    if kind == "hall" and labels & _ENTRANCE_SIGNS:
        return "entrance"
    if kind == "bedroom" and labels & _CHILD_SIGNS:
        return "child's room"
    shelves_m = sum(max(thing.box.size) for thing in things if thing.label == "bookshelf")
    if (
        shelves_m > _SHELVES_M
        and width_m >= _NARROW_M
        and all(weights(thing).max() < TELLING for thing in things)
    ):
        return "library"
    return kind


def among_neighbours(name: str, neighbours: Sequence[str]) -> str:
    """A room's name, given those of the rooms that it opens into."""
    is_private = len(neighbours) == 1 and KIND_OF.get(neighbours[0], neighbours[0]) == "bedroom"
    return "en suite" if name == "bathroom" and is_private else name
