"""The Muon optimiser, in float32.

PyTorch's own works in bfloat16, which on a processor without it takes twice as long as the rest of a step.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_LEAST_SINGULAR_VALUE = 2e-3  # as a share of the matrix's norm: smaller ones are not raised to 1
_ADAM_RMS = 0.2  # of an AdamW update, so that one learning rate serves both


class Muon(torch.optim.AdamW):
    """Nesterov momentum with a matrix's update made orthogonal (Jordan et al., 2024); otherwise AdamW."""

    def __init__(
        self,
        weights: Iterable[Tensor],
        matrices: set[Any],
        weight_decay: float,
        momentum: float = 0.95,
        **adam: Any,
    ) -> None:
        """Only the ``matrices`` among the weights decay."""
        groups: list[Any] = [{"params": [], "weight_decay": weight_decay}, {"params": [], "weight_decay": 0}]
        for weight in weights:
            groups[weight not in matrices]["params"].append(weight)
        super().__init__(groups, **adam)
        self._momentum = momentum

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for matrix in group["params"]:
            # AdamW cannot load a state that has no step.
            state = self.state[matrix] or {"step": torch.zeros(()), "momentum": torch.zeros_like(matrix)}
            momentum = state["momentum"].lerp_(matrix.grad, 1 - self._momentum)
            update = orthogonal(matrix.grad.lerp(momentum, self._momentum))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * _ADAM_RMS * max(matrix.shape) ** 0.5)
            self.state[matrix], matrix.grad = state, None  # so that AdamW passes it over
        return super().step(closure)


def orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with its singular values set to about 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = (matrix / matrix.norm().clamp(1e-12)).nan_to_num()
    squares, vectors = torch.linalg.eigh(matrix @ matrix.T)
    return vectors * (squares.clamp(0) + _LEAST_SINGULAR_VALUE**2).rsqrt() @ vectors.T @ matrix
