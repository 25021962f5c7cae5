"""The training loop of a perception head, and its run's folder."""

from __future__ import annotations

import io
import logging
import math
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader

from navmind.core.errors import InputError
from navmind.core.files import read_json, write_bytes, write_json
from navmind.core.records import Record
from navmind.core.seeds import digest, stream
from navmind.runtime.locks import contents
from navmind.runtime.progress import progress
from navmind.training import processes
from navmind.training.muon import Muon
from navmind.training.perception.cache import Batch, fill
from navmind.training.perception.config import HeadRecipe, TrainPerceptionConfig
from navmind.training.perception.data import CachedViews, split_tours
from navmind.training.perception.objective import losses, scores
from navmind.training.plots import HEAD_PANELS, draw_curves
from navmind.training.reporting import open_wandb, write_log
from navmind.training.run_folder import CACHE, LOG_FILE, PLOT_FILE, refuse_changes
from navmind.world2mind.perception.backbone import Backbone
from navmind.world2mind.perception.head import RECORD_FILE, Head, HeadRecord, save_head
from navmind.world2mind.perception.masks import distinct
from navmind.world2mind.perception.networks import ready
from navmind.world2mind.reconstruction.voxels import MAX_CATEGORIES

log = logging.getLogger(__name__)

RECIPE_FILE, CHECKPOINT_FILE = "recipe.json", "checkpoint.pt"
_LOG_LINES = 200
_WARM_UP, _COOL_DOWN = 0.01, 0.5  # shares of the run
_WEIGHT_DECAY = 0.1
_FEW_OUTPUTS = 8  # Muon would give such a layer's few rows equal steps

Line = dict[str, float]


class _StoredRecipe(Record):
    settings: dict[str, Any]


def train_perception(config: TrainPerceptionConfig) -> None:
    if processes.count() > 1:
        raise InputError("train-perception uses one process. Run it without torchrun.")
    recipe, out, folder = config.recipe, config.out, config.cache or config.out / CACHE
    training, held_out = split_tours(config.data, recipe)
    categories = sorted(distinct(name for tour in training for name in tour.categories()))
    if len(categories) > MAX_CATEGORIES:
        raise InputError(f"{len(categories):,} categories are more than the limit of {MAX_CATEGORIES:,}")
    settings = {**dict(recipe), "datasets": sorted({tour.dataset_id for tour in training + held_out})}
    if _is_done(out, settings):
        log.info("%s is already trained.", out)
        return
    write_json(out / RECIPE_FILE, _StoredRecipe(settings=settings))

    backbone = cache(partial(Backbone, recipe.backbone))
    for tour in progress(training + held_out, "Caching features", "tour"):
        fill(folder, tour, backbone)
    backbone.cache_clear()
    views, validation = (CachedViews(tours, folder, categories) for tours in (training, held_out))
    counts = len(views), len(training), len(categories), len(held_out)
    log.info("%d views of %d tours, with %d categories. Tours held out: %d.", *counts)

    torch.manual_seed(recipe.seed)
    name = str(Path(recipe.backbone).absolute()) if Path(recipe.backbone).is_dir() else recipe.backbone
    head = ready(Head(HeadRecord(backbone=name, features=views[0].features.shape[-1], categories=categories)))
    with ExitStack() as stack:
        page = config.wandb and stack.enter_context(open_wandb(config.wandb, out, digest(settings), settings))
        for line in _Fit(head, config, views, validation).lines():
            if page:
                page.log(line, step=line["step"])
    save_head(head, out)
    (out / CHECKPOINT_FILE).unlink(missing_ok=True)
    if config.cache is None:
        shutil.rmtree(folder)


def _is_done(folder: Path, settings: dict[str, Any]) -> bool:
    """Whether the folder holds this head, finished. Refuses one that holds any other work."""
    if not (folder / RECIPE_FILE).exists():
        if any(path.name != CACHE for path in contents(folder)):
            raise InputError(f"{folder} is neither empty nor a train-perception run. Give another --out.")
        return False
    is_finished = (folder / RECORD_FILE).exists()
    if is_finished or (folder / CHECKPOINT_FILE).exists():
        refuse_changes(folder, read_json(folder / RECIPE_FILE, _StoredRecipe).settings, settings)
    return is_finished


class _Fit:
    """A step depends on the seed and its number alone, so a resumed run ends with the same weights."""

    def __init__(
        self, head: Head, config: TrainPerceptionConfig, views: CachedViews, validation: CachedViews
    ) -> None:
        self._head, self._config, self._views, self._validation = head, config, views, validation
        self._steps = math.ceil(config.recipe.epochs * len(views) / config.recipe.batch_size)
        matrices = {one for one in head.parameters() if one.dim() == 2 and len(one) > _FEW_OUTPUTS}
        self._optimiser = Muon(head.parameters(), matrices, _WEIGHT_DECAY)
        self._parts: list[Any] = [head, self._optimiser]
        self._log: list[Line] = []
        if (config.out / CHECKPOINT_FILE).exists():
            state = torch.load(config.out / CHECKPOINT_FILE, "cpu", weights_only=True)
            for part, stored in zip(self._parts, state["parts"]):
                part.load_state_dict(stored)
            self._log = state["log"]
            log.info("Resuming after step %d.", self._log[-1]["step"])

    def lines(self) -> Iterator[Line]:
        """Train, and yield each line of the log."""
        config, recipe = self._config, self._config.recipe
        last = self._log[-1] if self._log else {"step": 0, "seconds": 0.0}
        done, began = int(last["step"]), time.perf_counter() - last["seconds"]
        rows = list(islice(_shuffled(len(self._views), recipe), self._steps * recipe.batch_size))
        batches = self._batches(self._views, rows[done * recipe.batch_size :])
        bar, unlogged = progress(batches, "train", "step", self._steps - done), []
        for step, batch in enumerate(bar, start=done + 1):
            unlogged.append(self._step(step, batch))
            is_checkpoint = step % config.checkpoint_steps == 0 or step == self._steps
            if not is_checkpoint and step % math.ceil(self._steps / _LOG_LINES):
                continue
            line = {"step": step} | {
                key: sum(one[key] for one in unlogged) / len(unlogged) for key in unlogged[0]
            }
            if not math.isfinite(line["loss"]):
                raise InputError(
                    f"the loss is {line['loss']} at step {step}. "
                    "Start again with a lower --learning-rate and another --out."
                )
            line["seconds"] = round(time.perf_counter() - began, 3)
            line["views_per_s"] = (
                len(unlogged) * recipe.batch_size / max(line["seconds"] - last["seconds"], 1e-3)
            )
            line["peak_memory_mb"] = round(processes.peak_memory_mb())
            if is_checkpoint and len(self._validation):
                line |= scores(
                    self._head.eval(), self._batches(self._validation, range(len(self._validation)))
                )
            self._log.append(last := line)
            unlogged.clear()
            write_log(config.out / LOG_FILE, self._log)
            if is_checkpoint:
                self._save()
            bar.set_postfix({key: line[key] for key in ("loss_categories", "loss_depth")}, refresh=False)
            yield line

    def _batches(self, views: CachedViews, rows: Sequence[int]) -> Iterator[Batch]:
        device, size = next(self._head.parameters()).device, self._config.recipe.batch_size
        for batch in DataLoader(views, size, sampler=rows):  # type: ignore[arg-type]
            yield Batch(*(tensor.to(device) for tensor in batch))

    def _step(self, step: int, batch: Batch) -> Line:
        recipe, share = self._config.recipe, (step - 0.5) / self._steps
        rate = recipe.learning_rate * min(share / _WARM_UP, 1, (1 - share) / _COOL_DOWN)
        torch.manual_seed(stream("step", recipe.seed, step).integers(2**63))
        terms = losses(self._head.train(), batch)
        (loss := torch.stack(list(terms.values())).sum()).backward()
        norm = torch.nn.utils.clip_grad_norm_(self._head.parameters(), 5.0)
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        self._optimiser.step()
        self._optimiser.zero_grad()
        values = {"loss": loss, **terms, "grad_norm": norm}
        return {key: value.item() for key, value in values.items()} | {"learning_rate": rate}

    def _save(self) -> None:
        file, out = io.BytesIO(), self._config.out
        torch.save({"parts": [part.state_dict() for part in self._parts], "log": self._log}, file)
        write_bytes(out / CHECKPOINT_FILE, file.getvalue(), fsync=True)
        write_bytes(out / PLOT_FILE, draw_curves(self._log, HEAD_PANELS))


def _shuffled(views: int, recipe: HeadRecipe) -> Iterator[int]:
    for epoch in count():
        yield from stream("epoch", recipe.seed, epoch).permutation(views).tolist()
