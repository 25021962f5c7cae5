"""The tiny planner: a small Qwen3-VL whose tokens and first weights suit reading a map as text.

Trained from nothing, such a model spends most of its steps on learning what a number is, and on binding an id
to its line. A pretrained model knows both, and so gets none of these aids.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from scipy.stats import ortho_group

from navmind.models.tiny import HEAD_WIDTH, NUMBER, WIDTH, WITHOUT_ROLES, Design

_LARGEST_NUMBER = 400  # of decimetres, or degrees
_WAVELENGTHS = (15, 30, 60, 100, 160, 400, 1200)
_SMOOTH_SHARE = 0.9  # of a number's embedding
_SPREAD = 0.3  # of the embeddings: large, so that the first layers' outputs do not drown them

# A token's state has channels for a landmark's id, one that marks an id's own token, and others for rooms, a
# box, each room's nearness to the goal, and the leg that leads to a step.
IDS, _MARK, _REST = slice(0, 20), 20, slice(69, WIDTH)
ROOMS, BOX, NEARNESS, LEG = slice(21, 37), slice(37, 49), slice(49, 65), slice(65, 69)
ROOM_COUNT = ROOMS.stop - ROOMS.start
"""Further rooms share these channels."""
ID_CODES = 8 * _SPREAD * np.vstack([np.eye(IDS.stop), *ortho_group.rvs(IDS.stop, size=4, random_state=0)])

# A head has 16 rotating pairs, channels n and n + 16. The last ten turn too slowly to tell positions apart.
_PAIRS, _THETA = HEAD_WIDTH // 2, 1e7
STILL = [channel for channel in range(HEAD_WIDTH) if channel % _PAIRS >= 6]
_SHARP, _NEAR, _BROAD, _BROADEST = range(5), range(1, 5), range(2, 6), range(3, 6)


def planner_design(labels: Iterable[str]) -> Design:
    """Each of the ``labels`` is one token, as are the usual phrases between them."""
    names = "|".join(map(re.escape, sorted(set(labels), key=lambda label: (-len(label), label))))
    # A region's number is cut from the line break before it, or it would be a landmark's id.
    before_region = r"[^\n\d]*\n(?=\d+ [^\n\d]+:[ \d]*\n)"
    return Design(
        layers=7,
        heads=4,
        rope_theta=_THETA,
        ties_embeddings=True,
        pieces=rf"{before_region}| (?:{names})(?!\w)| [#r]\d+|{NUMBER}",
        chat_template=WITHOUT_ROLES,
        # Turns and shifts bring numbers that no stored map has.
        extra_text="".join(f" {n} {-n}\n{n % 64} #{n % 64} r{n % 32}" for n in range(_LARGEST_NUMBER)),
        initialise=_initialise,
    )


@torch.no_grad()
def _initialise(network: Any, tokenizer: Any) -> None:
    model = network.model.language_model
    _embed(model.embed_tokens.weight, tokenizer)
    model.norm.weight.fill_(0.4)[IDS] = 1
    for depth, layer in enumerate(model.layers):
        layer.self_attn.o_proj.weight.mul_(0.5)
        layer.mlp.down_proj.weight.mul_(0.5)
        for norm in layer.self_attn.q_norm, layer.self_attn.k_norm:
            norm.weight.fill_(2.1)[STILL] = 1.5 if depth else 2.1
    _aim([[_Head(layer.self_attn, head) for head in range(4)] for layer in model.layers])


def _aim(heads: Sequence[Sequence[_Head]]) -> None:
    """Start the heads as a rough search of the rooms. `planner_aid.hints` names the same layers and heads."""
    ids, rooms, box, nearness, rest = (torch.eye(WIDTH)[one] for one in (IDS, ROOMS, BOX, NEARNESS, _REST))
    words = 0.1 * torch.randn(len(STILL), len(rest)) @ rest
    lines, lookups, steps, *hops, choice = heads

    lines[0].find_line_start().copy(ids, _SPREAD * ids)
    for distance in 1, 2, 3:
        lines[distance].look_back(distance, _SHARP)
    lookups[0].match(ids, ids).copy(rooms, 0.6 * rooms)
    lookups[1].match(words, words).copy(ids, _SPREAD * ids)
    lookups[2].match(ids, ids).copy(box, 0.6 * box)
    lookups[3].look_back(0, _BROAD)
    steps[0].look_back(3, _SHARP).copy(rooms, -0.3 * rooms)
    steps[1].look_back(0, _BROADEST).copy(rooms, 0.5 * nearness)
    steps[2].look_back(0, _NEAR)
    steps[3].look_back(2, _SHARP)
    for hop in hops:
        hop[0].match(rooms, rooms)
        hop[1].match(nearness, rooms).copy(rooms, 0.5 * nearness)
    choice[0].match(rooms + nearness, rooms).copy(ids, 1.5 * ids)
    choice[1].match(nearness, rooms).copy(ids, _SPREAD * ids)
    for later in *hops, choice:
        later[2].look_back(0, _NEAR)
        later[3].look_back(0, _BROAD)


def _embed(embeddings: torch.Tensor, tokenizer: Any) -> None:
    """Make near numbers alike, and set ids apart."""
    embeddings.normal_(std=_SPREAD)[:, : _REST.start] = 0
    waves = _SPREAD * torch.randn(2 * len(_WAVELENGTHS), WIDTH - _REST.start) / len(_WAVELENGTHS) ** 0.5
    kinds: dict[str, torch.Tensor] = {}
    for token, embedding in enumerate(embeddings):
        if number := re.fullmatch(r" (-?\d{1,3})", text := tokenizer.decode([token])):
            angles = math.tau * int(number[1]) / torch.tensor(_WAVELENGTHS)
            smooth = torch.cat([angles.sin(), angles.cos()]) @ waves
            embedding[_REST] = _SMOOTH_SHARE**0.5 * smooth + (1 - _SMOOTH_SHARE) ** 0.5 * embedding[_REST]
        elif name := re.fullmatch(r"(\n| #| r)(\d\d?)", text):
            embedding[_REST] = 0.5 * kinds.setdefault(name[1], embedding[_REST].clone())
            if name[1] == " r":
                embedding[ROOMS][int(name[2]) % ROOM_COUNT] = 8 * _SPREAD
            else:
                embedding[IDS], embedding[_MARK] = torch.tensor(ID_CODES[int(name[2])]), 6 * _SPREAD


class _Head:
    """One attention head's weights."""

    def __init__(self, attention: Any, number: int) -> None:
        rows = slice(number * HEAD_WIDTH, (number + 1) * HEAD_WIDTH)
        self._queries, self._keys = attention.q_proj.weight[rows], attention.k_proj.weight[rows]
        self._query_bias, self._key_bias = attention.q_proj.bias[rows], attention.k_proj.bias[rows]
        self._values, self._outputs = attention.v_proj.weight[rows], attention.o_proj.weight.T[rows]

    def match(self, wanted: torch.Tensor, held: torch.Tensor) -> _Head:
        """Attend to tokens anywhere whose reading of ``held`` is like one's own of ``wanted``."""
        for weights, reading in (self._queries, wanted), (self._keys, held):
            weights.zero_()[STILL[: len(reading)]] = reading
        return self

    def look_back(self, distance: int, pairs: range) -> _Head:
        """Attend to the token so far back, and more broadly the slower the ``pairs`` turn."""
        angles = -distance * _THETA ** (-torch.tensor(pairs) / _PAIRS)
        self._key_bias[list(pairs)] = 3
        self._query_bias[list(pairs)] = 3 * angles.cos()
        self._query_bias[_PAIRS:][list(pairs)] = 3 * angles.sin()
        return self

    def find_line_start(self) -> _Head:
        """Attend to the last marked token if it is near, and otherwise evenly to the unmarked ones."""
        # Pairs 1 to 4 make a marked token's score fall with distance. The still channel sets the others'.
        self._query_bias[[2, 3, 4, -1]] = torch.tensor([5.2, 5.2, 5.2, 5])
        self._queries.zero_()[1, _MARK] = 3  # in a plan, lines are short
        self._keys.zero_()[[1, 2, 3, 4, -1], _MARK] = torch.tensor([0.5, 1, 1, 1, -0.5])
        self._key_bias[-1] = 3
        return self

    def copy(self, source: torch.Tensor, target: torch.Tensor) -> None:
        self._values[: len(source)], self._outputs[: len(target)] = source, target
