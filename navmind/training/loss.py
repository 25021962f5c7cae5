"""The likelihood of a pack's answers, and the two parts of the paper's loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from navmind.models import shared_prefix_attention
from navmind.training.packing import Pack


def token_nll(
    network: Any, pack: Pack, in_map: Sequence[int], in_plans: Sequence[Sequence[int]], temperature: float = 1
) -> tuple[torch.Tensor, ...]:
    """The negative log-likelihood of the tokens at these indices: of the map, then of each plan.

    Logits are computed for those tokens only. A pack of one is a plain sample, which any model can read.
    ``temperature`` applies to the plans.
    """
    start = len(pack.tour.ids)
    text, scored = list(pack.map), [start + index for index in in_map]
    for question, plan, indices in zip(pack.questions, pack.plans, in_plans):
        scored += [start + len(text) + len(question) + index for index in indices]
        text += question + plan

    unwrapped = getattr(network, "module", network)
    device = unwrapped.device
    inputs = pack.tour.followed_by(text, device)
    if len(pack.plans) > 1:
        positions = pack.tour.positions(unwrapped)
        for following in ([len(pack.map)], pack.branch_lengths):
            positions = torch.cat(
                [positions, shared_prefix_attention.positions_after(positions, following)], dim=-1
            )
        inputs["position_ids"] = positions.to(device)
        inputs |= shared_prefix_attention.pack_inputs(
            pack.prefix_length, pack.branch_lengths, unwrapped.dtype, device
        )
    targets = torch.tensor(scored, device=device)
    # The call goes to the DDP or DeepSpeed wrapper, or gradients would not be synchronised.
    logits = network(**inputs, logits_to_keep=targets - 1, use_cache=False).logits
    logits = logits[0].float()
    if temperature != 1:
        logits = torch.cat([logits[: len(in_map)], logits[len(in_map) :] / temperature])
    nll = cross_entropy(logits, inputs["input_ids"][0, targets], reduction="none")
    return nll.split([len(in_map), *map(len, in_plans)])


def summed_losses(network: Any, pack: Pack, learn_map: bool) -> torch.Tensor:
    """(2,) sums over the pack's episodes: of the mean NLL of the map's tokens, and of the plan's.

    Every episode has the map, so its one copy counts once for each.
    """
    in_map = range(len(pack.map) if learn_map else 0)
    of_map, *of_plans = token_nll(network, pack, in_map, [range(len(plan)) for plan in pack.plans])
    think = torch.stack([nll.mean() for nll in of_plans]).sum()
    return torch.stack([len(of_plans) * of_map.mean() if learn_map else torch.zeros_like(think), think])
