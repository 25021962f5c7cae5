"""The tiny planner's extra loss: hints of what each layer should work out on the way to a plan.

A plan's few tokens say too little about which numbers belong to which landmark, and which rooms connect. The
hints come from the map's text and the reference plan, and serve only in training.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csgraph
from torch.nn.functional import cross_entropy, smooth_l1_loss

from navmind.core.records import Landmark
from navmind.models.conversation import Conversation
from navmind.models.tiny_planner import BOX, ID_CODES, IDS, LEG, NEARNESS, ROOM_COUNT, ROOMS, STILL
from navmind.training.objective import Batch, Metrics, Supervised
from navmind.training.packing import Pack
from navmind.training.recipe import Recipe

_WEIGHT = 0.3
_SQUARED_UP_TO = 1.5  # an absolute error would be least for leaving every room's channel at 0
_PER_M, _WAVELENGTHS_M, _LONGEST_SIDE_M = 0.2, (6.0, 16.0), 1.5
_IN_ROOM = 2.0
_MOST_DOORS = 4

Outputs = dict[torch.nn.Module, torch.Tensor]


class Holds(NamedTuple):
    """What some channels should hold at these places of a pack, after a layer."""

    layer: int
    channels: slice
    places: np.ndarray
    values: np.ndarray

    def error(self, layer: Any, outputs: Outputs) -> torch.Tensor:
        held = outputs[layer][self.places, self.channels].float()
        return smooth_l1_loss(held, held.new_tensor(self.values), reduction="sum", beta=_SQUARED_UP_TO)


class Looks(NamedTuple):
    """The tokens of the prefix to which a head should attend from these places."""

    layer: int
    head: int
    places: np.ndarray
    targets: np.ndarray
    prefix_length: int

    def error(self, layer: Any, outputs: Outputs) -> torch.Tensor:
        attention = layer.self_attn
        queries = outputs[attention.q_norm][self.places, self.head][:, STILL]
        keys = outputs[attention.k_norm][: self.prefix_length, self.head][:, STILL]
        scores = (queries @ keys.T * attention.scaling).float()
        return cross_entropy(scores, torch.as_tensor(self.targets, device=scores.device), reduction="sum")


class AidedSupervised(Supervised):
    def __init__(self, recipe: Recipe, talk: Conversation) -> None:
        super().__init__(recipe)
        self._spelt = cache(lambda token: talk.spell([token]))

    def loss(self, network: Any, prepared: Batch) -> tuple[torch.Tensor, Metrics]:
        layers, pack = getattr(network, "module", network).get_decoder().layers, prepared.pack
        outputs: Outputs = {}
        with ExitStack() as hooks:
            for part in (p for one in layers for p in (one, one.self_attn.q_norm, one.self_attn.k_norm)):
                hooks.enter_context(part.register_forward_hook(lambda p, _, out: outputs.update({p: out[0]})))
            loss, metrics = super().loss(network, prepared)
        errors = [
            hint.error(layers[hint.layer], outputs) / max(len(hint.places), 1)
            for hint in hints(pack, self._spelt)
        ]
        aid = torch.stack(errors).sum() * len(pack.plans) / prepared.episodes_in_step
        return loss + _WEIGHT * aid, metrics | {"loss_aid": aid.item()}


def hints(pack: Pack, spelt: Callable[[int], str]) -> Iterator[Holds | Looks]:
    landmarks, prefix_length = pack.landmarks, pack.prefix_length
    boxes, rooms = _boxes(landmarks), _rooms(landmarks)

    # The end of each line of the map gathers that line.
    breaks = [at for at, token in enumerate(pack.map, len(pack.tour.ids)) if spelt(token).startswith("\n")]
    line_ends = np.array(breaks[1 : len(landmarks) + 1]) - 1
    box_ends = line_ends - [len(one.rooms) for one in landmarks]
    codes = ID_CODES.take([one.id for one in landmarks], axis=0, mode="wrap")
    yield Holds(0, BOX, box_ends, boxes)
    yield Holds(0, ROOMS, line_ends, _IN_ROOM * rooms)
    yield Holds(0, IDS, np.hstack([box_ends, line_ends]), np.vstack([codes, codes]))

    # An id in a plan looks up its line.
    (ids, rows), (steps, origins, targets, goals) = _plans(pack, spelt)
    yield Holds(1, BOX, ids, boxes[rows])
    yield Holds(1, ROOMS, ids, _IN_ROOM * rooms[rows])
    yield Looks(1, 0, ids, line_ends[rows], prefix_length)
    yield Looks(1, 2, ids, box_ends[rows], prefix_length)

    # A step's id knows the leg to it. The token before knows the room, and the way back from the goal's.
    centres = np.array([one.bbox.centre for one in landmarks])
    legs_m = centres[targets] - centres[origins]
    yield Holds(2, LEG, steps, np.hstack([2 * np.tanh(legs_m), legs_m / 2]))
    yield Holds(2, ROOMS, steps - 1, _IN_ROOM * rooms[origins] * rooms[targets])
    doors = csgraph.shortest_path(rooms.T @ rooms, unweighted=True)
    for reach in range(_MOST_DOORS):
        nearness = np.where(doors <= reach, 1 - doors / _MOST_DOORS, 0)
        yield Holds(2 + reach, NEARNESS, steps - 1, _IN_ROOM * rooms[goals] @ nearness)
    yield Looks(2 + _MOST_DOORS, 0, steps - 1, line_ends[targets], prefix_length)


def _plans(pack: Pack, spelt: Callable[[int], str]) -> tuple[np.ndarray, np.ndarray]:
    """Where the plans name landmarks, which go by their rows in the map.

    For each id: its place and its landmark. For each step: its place, the landmark from which it sets out,
    its own, and the goal's.
    """
    rows = {f"{mark}{one.id}": row for row, one in enumerate(pack.landmarks) for mark in ("\n", " #")}
    ids: dict[int, int] = {}
    legs, first = [], pack.prefix_length
    for question, plan in zip(pack.questions, pack.plans):
        first += len(question)
        words = dict(enumerate(map(spelt, plan), first))
        ids |= {place: rows[word] for place, word in words.items() if word in rows}
        steps = [place for place, word in words.items() if word in rows and word.startswith("\n")]
        way = [ids[place] for place in steps]
        first_line = takewhile(lambda word: "\n" not in word, words.values())
        start = [rows[word] for word in first_line if word in rows]  # an object has no id
        origins = (start or way)[:1] + way
        legs += [(*leg, way[-1]) for leg in zip(steps, origins, way)]
        first += len(plan)
    return np.array([*ids.items()], np.intp).reshape(-1, 2).T, np.array(legs, np.intp).reshape(-1, 4).T


def _boxes(landmarks: Sequence[Landmark]) -> np.ndarray:
    centres, sizes = (np.array([getattr(one.bbox, name) for one in landmarks]) for name in ("centre", "size"))
    angles = np.hstack([2 * np.pi * centres / wavelength for wavelength in _WAVELENGTHS_M])
    sides = 2 * sizes.clip(max=_LONGEST_SIDE_M) - _LONGEST_SIDE_M
    return np.hstack([_PER_M * centres, np.sin(angles), np.cos(angles), sides])


def _rooms(landmarks: Sequence[Landmark]) -> np.ndarray:
    rooms = np.zeros((len(landmarks), ROOM_COUNT))
    for row, landmark in enumerate(landmarks):
        rooms[row, [room % ROOM_COUNT for room in landmark.rooms]] = 1
    return rooms
