"""A training run: stage 1 on the train split, stage 2 on the subset that CogRS keeps, or RL."""

from __future__ import annotations

import logging
import math
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.core.records import DOORWAY
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.text_forms import plan_text
from navmind.models.conversation import Conversation
from navmind.models.device import choose_device
from navmind.models.loading import can_branch, compact_dtype, context_tokens, load_config, load_processor
from navmind.models.run import FROM_SCRATCH, RUN_FILE, TINY_PLANNER, AnswerLimits, finished_run
from navmind.models.tiny import build_tiny
from navmind.models.tiny_planner import planner_design
from navmind.models.tour_tokens import takes_features
from navmind.runtime.locks import contents
from navmind.runtime.shards import local_rank
from navmind.training import processes
from navmind.training.budget import answer_limits, check_budget, count_tokens
from navmind.training.config import GrpoConfig, TrainConfig
from navmind.training.engines import deepspeed_settings
from navmind.training.grpo import Grpo
from navmind.training.objective import Objective, Supervised
from navmind.training.packing import Packer
from navmind.training.planner_aid import AidedSupervised
from navmind.training.plots import PANELS, RL_PANELS
from navmind.training.preview import describe_counts, describe_sample
from navmind.training.recipe import TINY_FOLDER, Recipe, plan_run
from navmind.training.reporting import LocalLog, WandbLog
from navmind.training.reward import Reward
from navmind.training.run_folder import (
    CACHE,
    CHECKPOINTS,
    clearing_drafts,
    flush,
    is_done,
    last_checkpoint,
    share_weights,
)
from navmind.training.subset import training_episodes
from navmind.training.tour_cache import Frames, cache_tours
from navmind.training.trainable import load_trainable
from navmind.training.trainer import Packs, PackTrainer, training_arguments
from navmind.training.validation import validation_sample, validation_scores

log = logging.getLogger(__name__)

_VALIDATIONS = 4


class _Job:
    """The run that the settings ask for, and what it learns from."""

    def __init__(self, config: TrainConfig, rl: GrpoConfig | None = None) -> None:
        self.config, self.dataset = config, Dataset(config.data)
        self.episodes = training_episodes(self.dataset, config.subset)
        self.parent = None if config.model in FROM_SCRATCH else finished_run(config.model)
        if rl and not self.parent:
            raise InputError(
                f"{config.model} is not a run: it has no {RUN_FILE}. Give the --out of 'navmind train'."
            )
        self.run = plan_run(config, self.parent, self.dataset, self.episodes, processes.count(), rl)
        self.recipe = Recipe.model_validate(self.run.settings)

    def source(self, folder: Path) -> str:
        """Where the first weights are, for a run in ``folder``."""
        return str(folder / TINY_FOLDER) if self.config.model in FROM_SCRATCH else self.config.model

    def build_if_tiny(self, source: str) -> None:
        if self.config.model in FROM_SCRATCH:
            labels = {DOORWAY} | {end.label for e in self.episodes for end in (e.plan.start, e.plan.goal)}
            design = planner_design(labels) if self.config.model == TINY_PLANNER else None
            build_tiny(Path(source), _corpus(self), self.config.seed, design)


def dry_run(config: TrainConfig) -> None:
    """Print token counts and one sample. No weights are read, and nothing is kept."""
    job = _Job(config)
    with TemporaryDirectory() as scratch:
        source = job.source(Path(scratch))
        job.build_if_tiny(source)
        talk, budget = Conversation(load_processor(source), job.run.prompt), _budget(job, source)
    lengths, _ = count_tokens(job.dataset, talk, job.episodes)
    if processes.is_main():
        print(describe_counts(job.episodes, lengths, job.recipe), end="\n\n")
        print(describe_sample(job.dataset, talk, job.episodes[0], job.recipe))
    check_budget(lengths, budget)


def train(config: TrainConfig, rl: GrpoConfig | None = None) -> None:
    job, out = _Job(config, rl), config.out
    if is_done(out, job.run):
        log.info("%s is already trained", out)
        return
    by_torchrun = local_rank() is not None
    config.check_launch(processes.count(), by_torchrun)
    if not by_torchrun and not job.run.is_tiny and (gpus := torch.cuda.device_count()) > 1:
        raise InputError(
            f"one process sees {gpus} GPUs. Use them all with 'torchrun --nproc-per-node {gpus} "
            "train/train.py', or choose one with CUDA_VISIBLE_DEVICES."
        )
    choose_device(job.run.is_tiny)
    checkpoint, source = last_checkpoint(out), job.source(out)
    processes.wait()  # all have looked at the folder before one writes to it
    if processes.is_main():
        write_json(out / RUN_FILE, job.run)
        if not checkpoint:
            job.build_if_tiny(source)
    processes.wait()

    budget, processor = _budget(job, source), load_processor(source)
    talk = Conversation(processor, job.run.prompt)
    lengths, frames = count_tokens(job.dataset, talk, job.episodes)
    check_budget(lengths, budget)
    limits = answer_limits(lengths, job.parent.limits if job.parent else None)
    trainer, parameters = _trainer(job, source, talk, frames, limits)
    if processes.is_main():
        resuming = f", resuming from {checkpoint.name}" if checkpoint else ""
        steps, episodes = job.recipe.steps, len(job.episodes)
        log.info(
            "%s: %d steps on %d episodes%s",
            "RL" if rl else f"Stage {job.run.stage}",
            steps,
            episodes,
            resuming,
        )
    with ExitStack() as stack:
        if processes.is_main():
            stack.enter_context(clearing_drafts(out))
            trainer.add_callback(stack.enter_context(closing(LocalLog(out, RL_PANELS if rl else PANELS))))
            if config.wandb:
                trainer.add_callback(WandbLog(config.wandb, out, job.run))
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)

    trainer.save_model(str(out))
    if processes.is_main():
        processor.save_pretrained(out)
        flush(contents(out))  # before the checkpoint goes
        engine = f"{trainer.engine}, {'bfloat16' if trainer.args.bf16 else 'float32'}"
        ending = {"limits": limits, "parameters": parameters, "engine": engine}
        write_json(out / RUN_FILE, job.run.model_copy(update=ending))
        share_weights(out)
        log.info("Trained by %s: %s", engine, out)
        for name in (CHECKPOINTS, CACHE, *[TINY_FOLDER] * (not job.run.base)):
            shutil.rmtree(out / name, ignore_errors=True)
    processes.leave()


def _budget(job: _Job, source: str) -> int:
    """The tokens that a sample may take. Refuses packs for a model that would misread them."""
    shape = load_config(source, job.parent)
    if (job.recipe.questions_per_pack > 1 or job.recipe.rl) and not can_branch(shape):
        advice = ", which RL needs" if job.recipe.rl else ". Pass --questions-per-pack 1."
        raise InputError(
            f"{source}: in a '{shape.model_type}' model no mask keeps a pack's questions apart{advice}"
        )
    return min(job.config.max_tokens, context_tokens(shape))


def _trainer(
    job: _Job, source: str, talk: Conversation, frames: dict[str, Frames], limits: AnswerLimits
) -> tuple[PackTrainer, int]:
    """The trainer, and the number of the network's parameters."""
    config, recipe = job.config, job.recipe
    deepspeed = deepspeed_settings(recipe.engine, config.deepspeed_config)
    groups = validation_sample(job.dataset, config.validation_tours) if config.validation_steps != 0 else []
    dtype = getattr(torch, config.precision) if config.precision else compact_dtype()
    bfloat16 = dtype == torch.bfloat16
    # Before the Trainer's arguments exist: after them, ZeRO-3 would load the tower in pieces that cannot run.
    network: Any = load_trainable(source, job.parent, job.run, recipe, bfloat16).to(processes.device())
    parameters = sum(weight.numel() for weight in network.parameters())
    encodes = config.cache_vision and not recipe.train_vision and takes_features(network)
    cache = config.cache or config.out / CACHE
    tower = network.eval() if encodes else None
    cached = cache_tours(cache, job.dataset, frames, talk, tower, dtype) if talk.prompt.frames else {}
    objective: Objective = (
        AidedSupervised(recipe, talk) if job.run.origin == TINY_PLANNER else Supervised(recipe)
    )
    if recipe.rl:
        objective = Grpo(recipe.rl, recipe, talk, limits.plan_tokens, Reward(job.dataset, recipe.rl))
    trainer = PackTrainer(
        network,
        training_arguments(config, recipe, job.run.is_tiny, bfloat16, deepspeed),
        Packs(Packer(job.dataset, talk, frames, cached), job.episodes, recipe),
        objective,
        partial(validation_scores, job.dataset, groups, talk, limits, job.run.gt_map) if groups else None,
        config.validation_steps or math.ceil(recipe.steps / _VALIDATIONS),
    )
    return trainer, parameters


def _corpus(job: _Job) -> Iterator[str]:
    """The train split's text, to which the tiny model's tokenizer is fitted."""
    prompt = job.run.prompt
    yield from (prompt.before_frames, prompt.after_frames)
    for tour_id, episodes in by_tour(training_episodes(job.dataset)).items():
        tour = job.dataset.tour(tour_id)
        yield from map(prompt.pose_line, prompt.shown(tour.poses()) if prompt.frames else ())
        yield prompt.map_text(true_map := tour.map())
        for episode in episodes:
            yield prompt.question(episode.query)
            yield plan_text(episode.plan, prompt.text_form, true_map.landmarks)
