"""One shared prefix and many branches in a single sequence, each branch read as if it stood alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "navmind_branches"  # the ``attn_implementation`` that reads `pack_inputs`
PREFIX = -1  # the owner of a token that every branch sees

# A block of branches wastes attention on its neighbours, and each block reads the prefix's keys again.
_BLOCKS_PER_PREFIX = 4
_SMALLEST_BLOCK = 256


def can_branch(model_class: Any, config: Any) -> bool:
    """Whether a mask alone decides what each token sees.

    It does not with sliding windows, recurrent or convolutional layers, cross-attention, or images whose
    tokens see one another both ways.
    """
    text = config.get_text_config(decoder=True)
    layers = getattr(text, "layer_types", None)
    plain = set(layers) == {"full_attention"} if layers else not getattr(text, "sliding_window", None)
    special = any(
        getattr(text, name, None) for name in ("cross_attention_layers", "use_bidirectional_attention")
    )
    return plain and not special and not config.is_encoder_decoder and model_class.is_backend_compatible()


def positions_after(prefix: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
    """Positions for branches of text that each follow a prefix with these (..., tokens) positions.

    They start after its highest position, not at its length: a frame's tokens may share positions.
    """
    steps = torch.cat([torch.arange(length) for length in lengths])
    return (steps + prefix.max() + 1).expand(*prefix.shape[:-1], -1)


def attention_mask(
    owner: torch.Tensor, queries: int, dtype: torch.dtype, parents: torch.Tensor | None = None
) -> torch.Tensor:
    """The additive (1, 1, queries, tokens) mask for the last ``queries`` of the tokens with these owners.

    ``parents`` gives, for each of those, a second owner whose tokens it sees.
    """
    visible = (owner == PREFIX) | (owner == owner[-queries:, None])
    if parents is not None:
        visible |= owner == parents[:, None]
    visible.tril_(len(owner) - queries)
    mask = torch.full(visible.shape, torch.finfo(dtype).min, dtype=dtype, device=owner.device)
    return mask.masked_fill_(visible, 0)[None, None]


def pack_inputs(
    prefix_length: int, lengths: Sequence[int], dtype: torch.dtype, device: torch.device
) -> dict[str, Any]:
    """The arguments that make a network read a prefix and then branches of these lengths, laid end to end."""
    most = max(prefix_length // _BLOCKS_PER_PREFIX, _SMALLEST_BLOCK)
    blocks: list[list[int]] = [[]]
    for length in lengths:
        if blocks[-1] and sum(blocks[-1]) + length > most:
            blocks.append([])
        blocks[-1].append(length)
    prefix = torch.full((prefix_length,), PREFIX)
    owners = [torch.cat([prefix, torch.repeat_interleave(torch.tensor(block))]) for block in blocks]
    return {
        "branch_masks": [
            attention_mask(owner.to(device), len(owner) - prefix_length, dtype) for owner in owners
        ],
        "attention_mask": no_mask(dtype, device),
    }


def no_mask(dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """A mask of no size, which fits nothing.

    A model that lost `branch_masks` or `segments` on the way to its attention therefore fails, where it would
    otherwise let the branches see one another.
    """
    return torch.empty((1, 1, 0, 0), dtype=dtype, device=device)


class KeyValues:
    """One sequence's keys and values in every layer. They grow in place, and so are seldom copied."""

    def __init__(self) -> None:
        self.length = 0
        """Whatever lies past this is overwritten."""
        self._stores: dict[torch.nn.Module, list[torch.Tensor]] = {}

    @property
    def nbytes(self) -> int:
        return sum(store.nbytes for stores in self._stores.values() for store in stores)

    def extended(self, layer: torch.nn.Module, *new: torch.Tensor) -> list[torch.Tensor]:
        """Put a layer's new keys and values after the first `length`, and return all up to their end."""
        end = self.length + new[0].shape[2]
        stores = self._stores.setdefault(layer, [states[:, :, :0] for states in new])
        for index, states in enumerate(new):
            if stores[index].shape[2] < end:
                spare = end - self.length + max(end // 8, _SMALLEST_BLOCK)
                stores[index] = torch.nn.functional.pad(stores[index][:, :, : self.length], (0, 0, 0, spare))
            stores[index][:, :, self.length : end] = states
        return [store[:, :, :end] for store in stores]


class Segment(NamedTuple):
    """The tokens of a pass that continue one sequence."""

    cache: KeyValues
    tokens: int
    mask: torch.Tensor | None
    """None for a first reading or a single token, which then get the flash kernel."""


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    branch_masks: Sequence[torch.Tensor] | None = None,
    segments: Sequence[Segment] | None = None,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    """SDPA, block by block, so that the cost grows with the number of branches and not with its square.

    The prefix needs no mask. It gets the causal kernel, which skips half the work.
    """
    if segments:
        parts = zip(
            *(states.split([one.tokens for one in segments], dim=2) for states in (query, key, value))
        )
        outputs = []
        for segment, (q, k, v) in zip(segments, parts):
            keys, values = segment.cache.extended(module, k, v)
            outputs.append(sdpa_attention_forward(module, q, keys, values, segment.mask, **kwargs)[0])
        return torch.cat(outputs, dim=1), None
    if branch_masks is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    sizes = [mask.shape[2] for mask in branch_masks]
    sizes = [query.shape[2] - sum(sizes), *sizes]
    (q, k, v), *blocks = zip(*(states.split(sizes, dim=2) for states in (query, key, value)))
    outputs = [sdpa_attention_forward(module, q, k, v, None, **kwargs)[0]]
    for (queries, keys, values), mask in zip(blocks, branch_masks):
        keys, values = torch.cat([k, keys], dim=2), torch.cat([v, values], dim=2)
        outputs.append(sdpa_attention_forward(module, queries, keys, values, mask, **kwargs)[0])
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)


def is_branching(network: Any) -> bool:
    return network.config.get_text_config(decoder=True)._attn_implementation == ATTENTION
