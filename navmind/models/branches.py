"""One shared prefix and many branches in a single sequence, each branch read as if it stood alone."""

from __future__ import annotations

from collections.abc import Sequence

import torch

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
