"""The tiny planner's extra loss, in which each id predicts its own line of the map.

A plan's few tokens say too little about which numbers belong to which landmark.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from itertools import chain
from typing import Any

import torch

from navmind.core.records import Landmark
from navmind.models.conversation import Conversation
from navmind.models.tiny_planner import BOX_CHANNELS, ROOM_CHANNELS
from navmind.training.objective import Batch, Metrics, Supervised
from navmind.training.packing import Pack
from navmind.training.recipe import Recipe

_WEIGHT = 0.5
_PER_M, _WAVELENGTHS_M, _LONGEST_SIDE_M = 0.2, (6.0, 16.0), 1.5
_IN_ROOM = 2.0


class AidedSupervised(Supervised):
    """After layer 0, a box's last number holds the box. After layer 1, a plan's id holds box and rooms."""

    def __init__(self, recipe: Recipe, talk: Conversation) -> None:
        super().__init__(recipe)
        self._spelt = cache(lambda token: talk.spell([token]))

    def loss(self, network: Any, prepared: Batch) -> tuple[torch.Tensor, Metrics]:
        states: list[torch.Tensor] = []
        with ExitStack() as hooks:
            for layer in getattr(network, "module", network).get_decoder().layers[:2]:
                hooks.enter_context(layer.register_forward_hook(lambda *call: states.append(call[-1][0])))
            loss, metrics = super().loss(network, prepared)
        pack = prepared.pack
        boxes, rooms = (one.to(loss.device) for one in _lines(pack.landmarks))
        in_map, in_plans = self._places(pack)
        aid = (
            _error(states[0][:, BOX_CHANNELS], in_map, boxes)
            + _error(states[1][:, BOX_CHANNELS], in_plans, boxes)
            + _error(states[1][:, ROOM_CHANNELS], in_plans, rooms)
        ) * (len(pack.plans) / prepared.episodes_in_step)
        return loss + _WEIGHT * aid, metrics | {"loss_aid": aid.item()}

    def _places(self, pack: Pack) -> tuple[dict[int, int], dict[int, int]]:
        """The landmarks' rows, by the places of their boxes' last numbers, and by those of their ids."""
        rows = {f"{mark}{one.id}": row for row, one in enumerate(pack.landmarks) for mark in ("\n", " #")}
        words = list(
            map(self._spelt, chain(pack.tour.ids, pack.map, *chain(*zip(pack.questions, pack.plans))))
        )
        in_map: dict[int, int] = {}
        row, numbers = None, 0
        for place, word in enumerate(words[: pack.prefix_length]):
            row, numbers = rows.get(word, row), numbers + 1 if re.fullmatch(r" -?\d+", word) else 0
            if numbers == 4 and row is not None and len(in_map) < len(pack.landmarks):
                in_map[place] = row
        later = enumerate(words[pack.prefix_length :], pack.prefix_length)
        return in_map, {place: rows[word] for place, word in later if word in rows}


def _lines(landmarks: Sequence[Landmark]) -> tuple[torch.Tensor, torch.Tensor]:
    """What the channels for a box, and those for rooms, should hold for each landmark."""
    centres, sizes = (
        torch.tensor([getattr(one.bbox, name) for one in landmarks]) for name in ("centre", "size")
    )
    angles = torch.cat([2 * torch.pi * centres / wavelength for wavelength in _WAVELENGTHS_M], dim=1)
    boxes = torch.cat(
        [_PER_M * centres, angles.sin(), angles.cos(), 2 * sizes.clamp(max=_LONGEST_SIDE_M) - 1.5], dim=1
    )
    rooms = torch.zeros(len(landmarks), ROOM_CHANNELS.stop - ROOM_CHANNELS.start)
    for row, landmark in enumerate(landmarks):
        rooms[row, [room % rooms.shape[1] for room in landmark.rooms]] = _IN_ROOM
    return boxes, rooms


def _error(states: torch.Tensor, rows: dict[int, int], wanted: torch.Tensor) -> torch.Tensor:
    errors = states[list(rows)].float() - wanted[list(rows.values())]
    return errors.abs().sum() / max(len(rows), 1) / wanted.shape[1] ** 0.5
