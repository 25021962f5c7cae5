"""The Muon optimiser, in float32.

PyTorch's own works in bfloat16, which on a processor without it takes twice as long as the rest of a step.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_LEAST_SINGULAR_VALUE = 2e-3  # as a share of the matrix's norm: smaller ones are not raised to 1
_ADAM_RMS = 0.2  # of an AdamW update, so that one learning rate serves both


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, with each matrix's update made orthogonal (Jordan et al., 2024)."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = orthogonal(matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * _ADAM_RMS * max(matrix.shape) ** 0.5)


def orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with its singular values set to about 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = (matrix / matrix.norm().clamp(1e-12)).nan_to_num()
    squares, vectors = torch.linalg.eigh(matrix @ matrix.T)
    return vectors * (squares.clamp(0) + _LEAST_SINGULAR_VALUE**2).rsqrt() @ vectors.T @ matrix
