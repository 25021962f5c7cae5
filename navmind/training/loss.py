"""The likelihood of a pack's answers, and the two parts of the paper's loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from navmind.models import branches
from navmind.training.packing import Pack


def token_nll(
    network: Any, pack: Pack, in_map: Sequence[int], in_plans: Sequence[Sequence[int]]
) -> tuple[torch.Tensor, ...]:
    """The negative log-likelihood of the tokens at these indices: of the map, then of each plan.

    Logits are computed for those tokens only.
    """
    ids = pack.tour.ids + pack.map
    prefix_length = len(ids)
    scored = [len(pack.tour.ids) + index for index in in_map]
    lengths = []
    for question, plan, indices in zip(pack.questions, pack.plans, in_plans):
        scored += [len(ids) + len(question) + index for index in indices]
        ids += question + plan
        lengths.append(len(question) + len(plan))

    # The call goes to the DDP wrapper, or gradients would not be synchronised.
    unwrapped = getattr(network, "module", network)
    device = unwrapped.device
    positions = pack.tour.positions(unwrapped)
    for following in ([len(pack.map)], lengths):
        positions = torch.cat([positions, branches.positions_after(positions, following)], dim=1)
    owner = torch.cat([torch.full((prefix_length,), branches.PREFIX), branches.owners(lengths)])
    tokens, targets = torch.tensor(ids, device=device), torch.tensor(scored, device=device)
    logits = network(
        input_ids=tokens[None],
        position_ids=positions[:, None].to(device),
        attention_mask=branches.attention_mask(owner.to(device), sum(lengths), unwrapped.dtype),
        logits_to_keep=targets - 1,
        use_cache=False,
        **pack.tour.vision_inputs(device),
    ).logits
    nll = cross_entropy(logits[0].float(), tokens[targets], reduction="none")
    return nll.split([len(in_map), *map(len, in_plans)])


def summed_losses(network: Any, pack: Pack, learn_map: bool) -> torch.Tensor:
    """(2,) sums over the pack's episodes: of the mean NLL of the map's tokens, and of the plan's.

    Every episode has the map, so its one copy counts once for each.
    """
    in_map = range(len(pack.map) if learn_map else 0)
    of_map, *of_plans = token_nll(network, pack, in_map, [range(len(plan)) for plan in pack.plans])
    think = torch.stack([nll.mean() for nll in of_plans]).sum()
    return torch.stack([len(of_plans) * of_map.mean() if learn_map else torch.zeros_like(think), think])
