"""The head's loss, and its scores on views that it did not train on."""

from __future__ import annotations

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional

from navmind.training.perception.cache import Batch
from navmind.training.perception.data import UNNAMED
from navmind.world2mind.perception.backbone import fast_dtype
from navmind.world2mind.perception.head import Head, Output

_NAMED_PIXELS = 768  # of a view, in the loss
_BALANCE = 0.6  # at 0 each pixel of a view weighs the same, and at 1 each category
# A frame's scale weighs least, since the poses correct it.
_SHAPE, _SCALE, _SLOPE, _ERROR = 4.0, 1.5, 3.0, 0.15
_SLOPE_STEPS = 1, 4, 16


def _run(head: Head, batch: Batch, pixels: Tensor | None = None) -> tuple[Output, Tensor]:
    device = batch.depth.device
    dtype = fast_dtype(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
        output = head(batch.features.to(dtype), batch.colours, batch.cameras)
        return output, head.logits(output, pixels).float()


def losses(head: Head, batch: Batch) -> dict[str, Tensor]:
    """The terms of the loss, which is their sum. Small objects weigh more than their pixels would."""
    labels, known = batch.labels.flatten(1), batch.depth > 0
    areas = torch.zeros(len(labels), len(head.record.categories) + 1, device=labels.device)
    areas.scatter_add_(1, labels + 1, torch.ones_like(labels, dtype=areas.dtype))
    rarity = areas.gather(1, labels + 1) ** -_BALANCE
    pixels = torch.multinomial(rarity * (labels != UNNAMED) + 1e-9, _NAMED_PIXELS, replacement=True)
    output, logits = _run(head, batch, pixels)
    wanted = labels.gather(1, pixels).flatten()
    naming = functional.cross_entropy(logits.flatten(0, 1), wanted, ignore_index=UNNAMED, reduction="sum")

    errors = output.log_depth - batch.depth.clamp(0.05).log()
    weights = rarity.sqrt().view_as(known) * known
    weights = weights / weights.sum(dim=(1, 2), keepdim=True).clamp(1e-9)
    scales = (weights * errors).sum(dim=(1, 2), keepdim=True)
    shape = (weights * (errors - scales).abs()).sum(dim=(1, 2)).mean()
    slope = torch.stack(
        [
            ((errors - errors.roll(step, axis)).abs() * (known & known.roll(step, axis))).mean()
            for step in _SLOPE_STEPS
            for axis in (1, 2)
        ]
    ).mean()
    # Laplace's likelihood, which trains the uncertainty alone.
    left = (errors - _medians(errors, known)).abs().detach()
    surprise = left * (-output.log_error).exp() + output.log_error
    return {
        "loss_categories": naming / len(wanted),
        "loss_depth": _SHAPE * shape + _SCALE * scales.abs().mean() + _SLOPE * slope,
        "loss_uncertainty": _ERROR * (weights * surprise).sum(dim=(1, 2)).mean(),
    }


def _medians(errors: Tensor, known: Tensor) -> Tensor:
    flat = errors.detach().masked_fill(~known, torch.nan).flatten(1)
    return flat.nanmedian(dim=1).values.nan_to_num()[:, None, None]


@torch.no_grad()
def scores(head: Head, batches: Iterable[Batch]) -> dict[str, float]:
    """mIoU over the categories shown, and depth's mean relative error (AbsRel), all in percent.

    The second error is after each view's scale is fitted, which is about what the poses leave.
    """
    count = len(head.record.categories)
    counts, sums = torch.zeros(3, count), torch.zeros(3)
    for batch in batches:
        output, logits = _run(head, batch)
        named, known = batch.labels.flatten(1) != UNNAMED, batch.depth > 0
        said, true = logits.argmax(dim=-1)[named], batch.labels.flatten(1)[named]
        counts += torch.stack(
            [one.bincount(minlength=count) for one in (said, true, true[said == true])]
        ).cpu()
        errors = output.log_depth - batch.depth.clamp(0.05).log()
        relative = [(one[known].exp() - 1).abs().sum() for one in (errors, errors - _medians(errors, known))]
        sums += torch.stack([*relative, known.sum()]).cpu()
    said, true, both = counts[:, counts[1] > 0]
    return {
        "val_miou": 100 * float((both / (said + true - both)).mean().nan_to_num()),
        "val_abs_rel": 100 * float(sums[0] / sums[2].clamp(1)),
        "val_abs_rel_scaled": 100 * float(sums[1] / sums[2].clamp(1)),
    }
