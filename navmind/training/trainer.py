"""transformers' Trainer, taught to read packs, to follow an objective and to validate by generating."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from navmind.core.errors import InputError
from navmind.core.records import Episode
from navmind.core.seeds import stream
from navmind.training import engines, processes
from navmind.training.augmentation import random_shift
from navmind.training.config import TrainConfig
from navmind.training.muon import Muon
from navmind.training.objective import Batch, Metrics, Objective
from navmind.training.packing import Packer
from navmind.training.recipe import Recipe
from navmind.training.run_folder import DRAFTS, keep_checkpoint
from navmind.training.schedule import endless_groups

_LOG_LINES = 200
_MUON_DECAY, _MUON_MOMENTUM = 0.03, 0.9


def loader_workers() -> int:
    """A GPU should not wait for a pack to be read; on a CPU the cores are busy already."""
    return 2 if torch.cuda.is_available() else 0


def training_arguments(
    config: TrainConfig, recipe: Recipe, tiny: bool, bfloat16: bool, deepspeed: dict[str, Any] | None
) -> TrainingArguments:
    workers = 0 if tiny else loader_workers()
    recompute = config.gradient_checkpointing
    arguments = TrainingArguments(
        output_dir=str(config.out / DRAFTS),
        seed=recipe.seed,
        max_steps=recipe.steps,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=recipe.packs_per_step // processes.count(),
        train_sampling_strategy="sequential",
        learning_rate=recipe.learning_rate,
        lr_scheduler_type="linear" if tiny else "cosine",
        warmup_steps=int(0.03 * recipe.steps),
        adam_beta1=0.8 if tiny else 0.9,
        adam_beta2=0.95,
        use_cpu=not torch.cuda.is_available(),
        bf16=bfloat16,
        deepspeed=deepspeed,
        activation_checkpointing=not tiny if recompute is None else recompute,
        # Some towers have layers whose output nothing reads.
        ddp_find_unused_parameters=recipe.train_vision,
        dataloader_num_workers=workers,
        # A forked worker can hang, if this process has already decoded video.
        dataloader_multiprocessing_context="spawn" if workers else None,
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        logging_steps=math.ceil(recipe.steps / _LOG_LINES),
        logging_nan_inf_filter=False,
        save_steps=config.checkpoint_steps,
        disable_tqdm=True,
        report_to="none",
    )
    if arguments.n_gpu > 1:
        arguments._n_gpu = 1  # how the Trainer itself turns DataParallel off; there is no public way
    return arguments


class Packs(torch.utils.data.Dataset):
    """Every pack of the run in order, so that a step is the same packs on any number of processes."""

    def __init__(self, packer: Packer, episodes: Sequence[Episode], recipe: Recipe) -> None:
        groups = endless_groups(episodes, recipe.questions_per_pack, recipe.seed)
        self._groups = list(islice(groups, recipe.steps * recipe.packs_per_step))
        self.packer, self.recipe = packer, recipe

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, index: int) -> dict[str, Batch]:
        recipe, episodes = self.recipe, self._groups[index]
        first = index - index % recipe.packs_per_step
        shift = (
            random_shift(stream("shift", recipe.seed, index), self.packer.has_frames)
            if recipe.augment
            else None
        )
        in_step = sum(map(len, self._groups[first : first + recipe.packs_per_step]))
        return {"batch": Batch(index, self.packer.pack(episodes, shift), episodes, shift, in_step)}


class PackTrainer(Trainer):
    loss_is_scaled_for_ga = True

    def __init__(
        self,
        network: Any,
        arguments: TrainingArguments,
        packs: Packs,
        objective: Objective,
        validate: Callable[[Any], Metrics] | None,
        validation_steps: int,
    ) -> None:
        super().__init__(model=network, args=arguments, train_dataset=packs, data_collator=itemgetter(0))
        self.remove_callback(PrinterCallback)
        self._recipe, self._packer, self._objective = packs.recipe, packs.packer, objective
        self._validate, self._validation_steps = validate, validation_steps
        self.add_callback(_Schedule(validation_steps if validate else 0))
        self.engine: str | None = None
        """What really runs, once a step has begun."""
        self._unlogged: Counter[str] = Counter()
        self._since = 0.0

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self._recipe.optimiser == "adamw" or self.optimizer:
            return super().create_optimizer(model)
        network: Any = self.model
        matrices = {one for one in network.get_decoder().layers.parameters() if one.dim() == 2}
        weights = [one for one in network.parameters() if one.requires_grad]
        adam = {"lr": self.args.learning_rate, "betas": (self.args.adam_beta1, self.args.adam_beta2)}
        self.optimizer = Muon(weights, matrices, _MUON_DECAY, _MUON_MOMENTUM, **adam)
        return self.optimizer

    def get_batch_samples(self, *args: Any, **kwargs: Any) -> tuple[list[dict[str, Any]], None]:
        """This process's packs of the next step, as the objective prepares them."""
        self._since = self._since or time.perf_counter()
        batches = [one["batch"] for one in super().get_batch_samples(*args, **kwargs)[0]]
        batches = [replace(b, pack=self._packer.with_images(b.pack, b.episodes[0].tour_id)) for b in batches]
        if batches:
            self._unlogged.update(steps=1, episodes=sum(len(batch.episodes) for batch in batches))
        return [{"batch": one} for one in self._objective.prepare(self._for_generating, batches)], None

    @contextmanager
    def _for_generating(self) -> Iterator[Any]:
        assert self.model is not None
        with engines.whole_weights(self._recipe.engine, self.model_wrapped):
            yield self.model.eval()  # the next step turns it back

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        self.engine = self.engine or engines.confirm(self._recipe.engine, model, self.args.world_size)
        loss, metrics = self._objective.loss(model, inputs["batch"])
        self._unlogged.update(metrics)
        # The engines average the processes' gradients, and the shares have to be summed.
        return loss * self.args.world_size

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            # A line comes before each checkpoint, so ruined weights replace none. ZeRO skips such a step.
            for key in ("loss", "grad_norm") if self._recipe.engine == "ddp" else ("loss",):
                if not math.isfinite(logs[key]):
                    raise InputError(
                        f"the {key} is {logs[key]} at step {self.state.global_step}. "
                        "Start again with a lower learning_rate and another --out."
                    )
            logs |= self._since_the_last_line()
            if self._validate and _is_due(self.state, self._validation_steps):
                with self._for_generating() as network:
                    logs |= self._validate(network)
            self._since = time.perf_counter()
        super().log(logs, start_time)

    def _since_the_last_line(self) -> dict[str, float]:
        steps, every = self._unlogged.pop("steps"), gather_object([self._unlogged])
        totals = {key: sum(one[key] for one in every) for key in self._unlogged}
        episodes, tokens = totals.pop("episodes"), totals.pop("tokens")
        self._unlogged.clear()
        seconds = time.perf_counter() - self._since
        before = max((line.get("seconds", 0) for line in self.state.log_history), default=0)
        return {
            **{key: total / steps for key, total in totals.items()},
            "seconds": round(before + seconds, 3),
            "episodes_per_s": episodes / seconds,
            "tokens_per_s": tokens / seconds,
            "peak_memory_mb": round(processes.peak_memory_mb()),
        }


def _is_due(state: Any, every: int) -> bool:
    return bool(every) and (state.global_step % every == 0 or state.global_step == state.max_steps)


class _Schedule(TrainerCallback):
    def __init__(self, validation_steps: int) -> None:
        self._validation_steps = validation_steps

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        state.save_steps = args.save_steps  # a resumed state has the earlier command's

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        last = state.global_step == state.max_steps
        control.should_save &= not last  # the final weights are saved next
        # The last validation comes before that, and should cost only one step if it fails.
        control.should_save |= bool(self._validation_steps) and state.global_step == state.max_steps - 1
        # A checkpoint ends a line of the log, so that no line is lost in part.
        control.should_log |= last or control.should_save or _is_due(state, self._validation_steps)

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        processes.wait()  # each has written its own shards
        if processes.is_main():
            keep_checkpoint(Path(args.output_dir, f"checkpoint-{state.global_step}"))
        processes.wait()  # here, since DeepSpeed's own collectives give up after ten minutes
