"""A run's settings, in the words of transformers' Trainer."""

from __future__ import annotations

import math
from typing import Any

import torch
from transformers import TrainingArguments

from navmind.core.errors import InputError
from navmind.training.config import TrainConfig
from navmind.training.processes import process_count
from navmind.training.recipe import Recipe
from navmind.training.run_folder import DRAFTS

_LOG_LINES = 200


def loader_workers() -> int:
    """A GPU should not wait for a pack to be read; on a CPU the cores are busy already."""
    return 2 if torch.cuda.is_available() else 0


def check_one_gpu() -> None:
    """Refuse to train in one process that sees several GPUs, and would leave the others idle."""
    if (gpus := torch.cuda.device_count()) > 1:
        raise InputError(
            f"one process sees {gpus} GPUs. Use them all with 'torchrun --nproc-per-node {gpus} "
            "train/train.py', or choose one with CUDA_VISIBLE_DEVICES."
        )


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
        gradient_accumulation_steps=recipe.packs_per_step // process_count(),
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
