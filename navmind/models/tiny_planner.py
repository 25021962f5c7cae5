"""The tiny planner: a small Qwen3-VL whose first weights suit reading a map as text.

Trained from nothing, such a model spends most of its steps on learning what a number is, and on binding an id
to its line. A pretrained model knows both, and so gets none of these aids.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import torch

from navmind.models.tiny import PIECES, Design

_LARGEST_NUMBER = 400  # of decimetres, or degrees
_WAVELENGTHS = (15, 30, 60, 100, 160, 400, 1200)
_SMOOTH_SHARE = 0.9  # of a number's embedding
_SPREAD = 0.3  # of the embeddings: large, so that the first layers' outputs do not drown them

# An embedding has channels for a landmark's id, one that marks such a token, and others for rooms and a box.
_ID, _MARK, ROOM_CHANNELS, BOX_CHANNELS, _REST = (
    slice(0, 20),
    20,
    slice(21, 41),
    slice(41, 53),
    slice(53, None),
)
# A head has 16 rotating pairs, channels n and n + 16. The last ten turn too slowly to tell positions apart.
_HEAD, _PAIRS, _THETA = 32, 16, 1e7
_STILL = [channel for channel in range(_HEAD) if channel % _PAIRS >= 6]


@torch.no_grad()
def _initialise(network: Any, tokenizer: Any) -> None:
    """Layer 0 gives each token its line's id. Later ones look up that id, a word or a room."""
    model = network.model.language_model
    _embed(model.embed_tokens.weight, tokenizer)
    model.norm.weight.fill_(0.3)
    channels = torch.eye(model.config.hidden_size)
    for depth, layer in enumerate(model.layers):
        attention = layer.self_attn
        attention.o_proj.weight.mul_(0.5)
        layer.mlp.down_proj.weight.mul_(0.5)
        for norm in attention.q_norm, attention.k_norm:
            norm.weight.fill_(1.5 if depth else 2.1)
        if depth == 0:
            _find_line_start(attention, 0)
            _copy(attention, 0, _ID, 1.0)
            for head in 1, 2, 3:
                _look_back(attention, head, head, (0, 1, 2, 3, 4))
            continue
        words = 0.1 * torch.randn(len(_STILL), len(channels[_REST])) @ channels[_REST]
        _match(attention, 0, channels[_ID])
        _match(attention, 1, words if depth == 1 else channels[ROOM_CHANNELS])
        _look_back(attention, 2, 0, (1, 2, 3, 4))
        _look_back(attention, 3, 0, (3, 4, 5))
        if depth == 1:
            _copy(attention, 0, ROOM_CHANNELS, 5.0)
            _copy(attention, 1, _ID, 1.0)


def _embed(embeddings: torch.Tensor, tokenizer: Any) -> None:
    """Make near numbers alike, and set ids apart."""
    embeddings.normal_()[:, : _REST.start] = 0
    waves = torch.randn(2 * len(_WAVELENGTHS), embeddings.shape[1] - _REST.start) / len(_WAVELENGTHS) ** 0.5
    turned = (torch.nn.init.orthogonal_(torch.empty(_MARK, _MARK)) for _ in range(4))
    codes = torch.cat([torch.eye(_MARK), *turned])
    kinds: dict[str, torch.Tensor] = {}
    for token, embedding in enumerate(embeddings):
        if number := re.fullmatch(r" (-?\d{1,3})", text := tokenizer.decode([token])):
            angles = math.tau * int(number[1]) / torch.tensor(_WAVELENGTHS)
            smooth = torch.cat([angles.sin(), angles.cos()]) @ waves
            embedding[_REST] = _SMOOTH_SHARE**0.5 * smooth + (1 - _SMOOTH_SHARE) ** 0.5 * embedding[_REST]
        elif name := re.fullmatch(r"(\n| #| r)(\d\d?)", text):
            is_room = name[1] == " r"
            embedding[ROOM_CHANNELS if is_room else _ID] = 8 * codes[int(name[2])]
            embedding[_MARK], embedding[_REST] = (
                0 if is_room else 6,
                0.5 * kinds.setdefault(name[1], embedding[_REST].clone()),
            )
    embeddings *= _SPREAD


def _part(weights: torch.Tensor, head: int) -> torch.Tensor:
    return weights[head * _HEAD : (head + 1) * _HEAD]


def _match(attention: Any, head: int, reading: torch.Tensor) -> None:
    """Attend to the tokens that give the same ``reading``, wherever they are."""
    for projection in attention.q_proj, attention.k_proj:
        _part(projection.weight, head).zero_()[_STILL] = reading


def _look_back(attention: Any, head: int, distance: int, pairs: Sequence[int]) -> None:
    """Attend to the token so far back, and more broadly the slower the ``pairs`` turn."""
    angles = -distance * _THETA ** (-torch.tensor(pairs) / _PAIRS)
    queries, keys = (_part(projection.bias, head) for projection in (attention.q_proj, attention.k_proj))
    keys[list(pairs)] = 3
    queries[list(pairs)], queries[_PAIRS:][list(pairs)] = 3 * angles.cos(), 3 * angles.sin()


def _find_line_start(attention: Any, head: int) -> None:
    """Attend to the last marked token if it is near, and otherwise evenly to the unmarked ones."""
    for projection in attention.q_proj, attention.k_proj:
        _part(projection.weight, head).zero_()
    _part(attention.q_proj.bias, head)[[2, 3, 4, -1]] = torch.tensor([5.2, 5.2, 5.2, 5])
    _part(attention.q_proj.weight, head)[1, _MARK] = 3  # in a plan, lines are short
    _part(attention.k_proj.weight, head)[[1, 2, 3, 4, -1], _MARK] = torch.tensor([0.5, 1, 1, 1, -0.5])
    _part(attention.k_proj.bias, head)[-1] = 3


def _copy(attention: Any, head: int, channels: slice, gain: float) -> None:
    for weights, scale in (attention.v_proj.weight, 1), (attention.o_proj.weight.T, gain * _SPREAD):
        _part(weights, head)[:_MARK] = scale * torch.eye(weights.shape[1])[channels]


PLANNER = Design(
    layers=6,
    heads=4,
    rope_theta=_THETA,
    ties_embeddings=True,
    pieces=rf" [#r]\d+|{PIECES}",
    # Turns and shifts bring numbers that no stored map has.
    extra_text="".join(f" {n} {-n}\n{n % 64} #{n % 64} r{n % 32}" for n in range(_LARGEST_NUMBER)),
    initialise=_initialise,
)
