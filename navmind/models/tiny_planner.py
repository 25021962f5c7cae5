"""The tiny planner: a small Qwen3-VL whose first weights suit reading a map as text.

Trained from nothing, such a model spends most of its steps on learning what a number is, and on binding an id
to its line. A pretrained model knows both, and so gets none of these aids.
"""

from __future__ import annotations

import math
import re
from typing import Any

import torch

from navmind.models.tiny import Design

_LARGEST_NUMBER = 400  # of decimetres, or degrees
_WAVELENGTHS = (12, 20, 32, 50, 80, 130, 210, 400, 900)
_SMOOTH_SHARE = 0.6  # of a number's embedding
_LOCAL_PAIRS = 5  # a head's fastest rotations
_FOCUS = 1.5
_COPY = 0.5


@torch.no_grad()
def _initialise(network: Any, tokenizer: Any) -> None:
    model = network.model.language_model
    _embed_numbers(model.embed_tokens.weight, tokenizer)
    for depth, layer in enumerate(model.layers):
        attention = layer.self_attn
        attention.o_proj.weight.copy_(_COPY * attention.v_proj.weight.T)
        if depth == 0:
            _look_nearby(attention)
        else:
            attention.k_proj.weight.copy_(attention.q_proj.weight)  # a token attends to its like


def _embed_numbers(embeddings: torch.Tensor, tokenizer: Any) -> None:
    """Make near numbers alike, and the same number alike whether a space or a line break comes before it."""
    width, spread = embeddings.shape[1], float(embeddings.std())
    waves = torch.randn(2 * len(_WAVELENGTHS), width) / math.sqrt(len(_WAVELENGTHS))
    own: dict[object, torch.Tensor] = {}
    for token in range(len(tokenizer)):
        if match := re.fullmatch(r"(\s?)(-?\d{1,3})", tokenizer.decode([token])):
            angles = math.tau * int(match[2]) / torch.tensor(_WAVELENGTHS)
            smooth = torch.cat([angles.sin(), angles.cos()]) @ waves
            space, value = (own.setdefault(part, torch.randn(width)) for part in match.groups())
            share = _SMOOTH_SHARE * (match[1] == " ")  # an id, which begins a line, is like no other
            number = math.sqrt(share) * smooth + math.sqrt(1 - share) * value
            embeddings[token] = spread * (0.9 * number + 0.45 * space)


def _look_nearby(attention: Any) -> None:
    """Give every query and key a part in common, which rotary positions turn apart within about a line."""
    pairs = torch.arange(attention.head_dim) % (attention.head_dim // 2)
    for projection, norm in ((attention.q_proj, attention.q_norm), (attention.k_proj, attention.k_norm)):
        projection.bias.view(-1, attention.head_dim)[:, pairs < _LOCAL_PAIRS] = 3
        norm.weight.fill_(_FOCUS)


PLANNER = Design(
    layers=6,
    heads=4,
    rope_theta=1e5,
    ties_embeddings=True,
    # Turns and shifts bring numbers that no stored map has.
    extra_text="".join(f" {n} {-n}\n{n % 64}" for n in range(_LARGEST_NUMBER)),
    initialise=_initialise,
)
