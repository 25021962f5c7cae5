"""One shared prefix and many branches in a single sequence, each branch read as if it stood alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "navmind_branches"  # the ``attn_implementation`` that reads `attention_mask`
PREFIX = -1  # the owner of a token that every branch sees


def owners(lengths: Sequence[int]) -> torch.Tensor:
    """The branch of each token, for branches laid end to end."""
    return torch.repeat_interleave(torch.tensor(lengths))


def positions_after(prefix: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
    """(3, tokens) positions for branches of text that each follow a prefix with these (3, n) positions.

    They start after its highest position, not at its length: a frame's tokens share positions.
    """
    steps = torch.cat([torch.arange(length) for length in lengths])
    return (steps + prefix.max() + 1).expand(3, -1)


def attention_mask(owner: torch.Tensor, queries: int, dtype: torch.dtype) -> torch.Tensor:
    """The additive (1, 1, queries, tokens) mask for the last ``queries`` of the tokens with these owners."""
    visible = (owner == PREFIX) | (owner == owner[-queries:, None])
    visible.tril_(len(owner) - queries)
    mask = torch.full(visible.shape, torch.finfo(dtype).min, dtype=dtype, device=owner.device)
    return mask.masked_fill_(visible, 0)[None, None]


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    """SDPA, where a mask with too few rows leaves the queries before them as a causal prefix.

    The prefix is most of a pack. Without a mask it gets the causal kernel, which skips half the work.
    """
    prefix = 0 if attention_mask is None else query.shape[2] - attention_mask.shape[2]
    outputs = []
    if prefix:
        q, k, v = (states[:, :, :prefix] for states in (query, key, value))
        outputs.append(sdpa_attention_forward(module, q, k, v, None, **kwargs)[0])
    outputs.append(
        sdpa_attention_forward(module, query[:, :, prefix:], key, value, attention_mask, **kwargs)[0]
    )
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
