"""transformers' Trainer, taught to read packs and to weigh episodes equally."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from navmind.core.errors import InputError
from navmind.core.files import write_text
from navmind.core.progress import progress
from navmind.core.records import Episode
from navmind.models.loading import compact_dtype
from navmind.training.loss import summed_losses
from navmind.training.packing import Packer
from navmind.training.recipe import Recipe
from navmind.training.run_folder import CHECKPOINTS, LOG_FILE
from navmind.training.schedule import endless_groups

_LOG_LINES = 200


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def _loader_workers() -> int:
    """A GPU should not wait for video to be decoded; on a CPU the cores are busy already."""
    return 2 if torch.cuda.is_available() else 0


def training_arguments(folder: Path, recipe: Recipe, checkpoint_steps: int, tiny: bool) -> TrainingArguments:
    """Under torchrun, this also joins the other processes."""
    workers = 0 if tiny else _loader_workers()
    arguments = TrainingArguments(
        output_dir=str(folder / CHECKPOINTS),
        seed=recipe.seed,
        max_steps=recipe.steps,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=recipe.packs_per_step // process_count(),
        train_sampling_strategy="sequential",
        learning_rate=recipe.learning_rate,
        lr_scheduler_type="linear" if tiny else "cosine",
        warmup_steps=int(0.03 * recipe.steps),
        adam_beta1=0.8 if tiny else 0.9,
        adam_beta2=0.95,
        use_cpu=not torch.cuda.is_available(),  # without it, torchrun's CPU processes would each train alone
        bf16=compact_dtype() == torch.bfloat16,
        activation_checkpointing=not tiny,
        ddp_find_unused_parameters=False,
        dataloader_num_workers=workers,
        # A forked worker hangs on its first frames, if this process has already decoded some.
        dataloader_multiprocessing_context="spawn" if workers else None,
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        logging_steps=math.ceil(recipe.steps / _LOG_LINES),
        logging_nan_inf_filter=False,
        save_steps=checkpoint_steps,
        save_total_limit=2,
        disable_tqdm=True,
        report_to="none",
    )
    if arguments.world_size != process_count():
        raise InputError(f"WORLD_SIZE is {process_count()}, but {arguments.world_size} joined. Use torchrun.")
    if arguments.n_gpu > 1 and tiny:
        arguments._n_gpu = 1  # how the Trainer itself turns DataParallel off; there is no public way
    if arguments.n_gpu > 1:
        raise InputError(
            f"one process sees {arguments.n_gpu} GPUs. Use them all with 'torchrun --nproc-per-node "
            f"{arguments.n_gpu} train/train.py', or choose one with CUDA_VISIBLE_DEVICES."
        )
    return arguments


class _Packs(torch.utils.data.Dataset):
    """Every pack of the run in order, so that a step is the same packs on any number of processes."""

    def __init__(self, packer: Packer, episodes: Sequence[Episode], recipe: Recipe) -> None:
        groups = endless_groups(episodes, recipe.questions_per_pack, recipe.seed)
        self._groups = list(islice(groups, recipe.steps * recipe.packs_per_step))
        self._packer = packer
        self._per_step = recipe.packs_per_step

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, index: int) -> dict[str, Any]:
        first = index - index % self._per_step
        return {
            "pack": self._packer.pack(self._groups[index]),
            "episodes_in_step": sum(map(len, self._groups[first : first + self._per_step])),
        }


class PackTrainer(Trainer):
    loss_is_scaled_for_ga = True

    def __init__(
        self,
        network: Any,
        arguments: TrainingArguments,
        packer: Packer,
        episodes: Sequence[Episode],
        recipe: Recipe,
    ) -> None:
        super().__init__(
            model=network,
            args=arguments,
            train_dataset=_Packs(packer, episodes, recipe),
            data_collator=itemgetter(0),
            callbacks=[_Report()],
        )
        self.remove_callback(PrinterCallback)
        self._recipe = recipe
        self._unlogged: list[torch.Tensor] = []

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        """This pack's share of the step's mean over episodes."""
        recipe = self._recipe
        parts = summed_losses(model, inputs["pack"], recipe.lambda_map > 0) / inputs["episodes_in_step"]
        self._unlogged.append(parts.detach())
        # DDP averages the processes' gradients, and the shares have to be summed.
        return (recipe.lambda_map * parts[0] + recipe.lambda_think * parts[1]) * self.args.world_size

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            if not math.isfinite(logs["loss"]):
                raise InputError(
                    f"the loss is {logs['loss']} at step {self.state.global_step}. Lower learning_rate."
                )
            share = torch.stack(self._unlogged).mean(0) * self.args.gradient_accumulation_steps
            loss_map, logs["loss_think"] = self.accelerator.reduce(share, "sum").tolist()
            if self._recipe.lambda_map:
                logs["loss_map"] = loss_map
            self._unlogged.clear()
        super().log(logs, start_time)


class _Report(TrainerCallback):
    """The progress bar and the log file, both kept by the first process."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero:
            self._bar = progress(range(state.max_steps - state.global_step), "train", "step")

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step == state.max_steps:
            control.should_log, control.should_save = True, False  # the final weights are saved next
        if state.is_world_process_zero:
            self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not state.is_world_process_zero:
            return
        keys = ("step", "loss", "loss_map", "loss_think", "grad_norm", "learning_rate")
        lines = [
            {key: line[key] for key in keys if key in line} for line in state.log_history if "loss" in line
        ]
        # Rewritten from the Trainer's state, so that steps lost since a checkpoint leave no trace.
        write_text(
            Path(args.output_dir).parent / LOG_FILE, "".join(json.dumps(line) + "\n" for line in lines)
        )
        shown = {key.removeprefix("loss_"): f"{nll:.3f}" for key, nll in lines[-1].items() if "loss_" in key}
        self._bar.set_postfix(shown, refresh=False)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero:
            self._bar.close()
