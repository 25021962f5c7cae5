"""What the trainer asks of an objective, and the supervised one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import torch

from navmind.core.records import Episode
from navmind.training.augmentation import WorldShift
from navmind.training.loss import summed_losses
from navmind.training.packing import Pack
from navmind.training.recipe import Recipe

T = TypeVar("T")
Metrics = dict[str, float]
Generating = Callable[[], AbstractContextManager[Any]]
"""Gives the network, with which each process may then generate alone."""


@dataclass(frozen=True)
class Batch:
    """One of a step's packs, with its reference plans."""

    index: int
    """Among all the packs of the run."""
    pack: Pack
    episodes: Sequence[Episode]
    shift: WorldShift | None
    episodes_in_step: int
    """Over all its packs and processes."""


class Objective(Protocol[T]):
    def prepare(self, generating: Generating, batches: Sequence[Batch]) -> Sequence[T]:
        """What `loss` takes for each of this process's batches of a step."""

    def loss(self, network: Any, prepared: T) -> tuple[torch.Tensor, Metrics]:
        """This batch's share of the step's loss and of its metrics, which include ``tokens``."""


class Supervised:
    """The paper's loss: the mean, over a step's episodes, of the map's and the reference plan's NLL."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def prepare(self, generating: Generating, batches: Sequence[Batch]) -> Sequence[Batch]:
        return batches

    def loss(self, network: Any, prepared: Batch) -> tuple[torch.Tensor, Metrics]:
        recipe, pack = self._recipe, prepared.pack
        of_map, think = summed_losses(network, pack, recipe.lambda_map > 0) / prepared.episodes_in_step
        metrics = {"loss_map": of_map.item()} if recipe.lambda_map else {}
        metrics |= {"loss_think": think.item(), "tokens": pack.length}
        return recipe.lambda_map * of_map + recipe.lambda_think * think, metrics
