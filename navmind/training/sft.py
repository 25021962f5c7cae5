"""Supervised fine-tuning: stage 1 on the train split, stage 2 on the subset that CogRS keeps."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from accelerate import PartialState
from peft import LoraConfig, get_peft_model

from navmind.core.dataset import Dataset, by_tour
from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.core.records import Episode
from navmind.core.text_forms import map_text, plan_text
from navmind.core.video import read_frames
from navmind.models.conversation import Conversation
from navmind.models.frames import choose_frames
from navmind.models.loading import compact_dtype, load
from navmind.models.prompts import Prompt
from navmind.models.run import RUN_FILE, TINY, AnswerLimits, Run, finished_run
from navmind.models.tiny import build_tiny
from navmind.training.config import TrainConfig
from navmind.training.packing import Packer
from navmind.training.recipe import TINY_FOLDER, Recipe, plan_run
from navmind.training.run_folder import CHECKPOINTS, is_done, last_checkpoint
from navmind.training.subset import training_episodes
from navmind.training.trainer import PackTrainer, process_count, training_arguments

log = logging.getLogger(__name__)

_LORA_TARGETS = r".*language_model\..*\.(q|k|v|o|gate|up|down)_proj"


def train(config: TrainConfig) -> None:
    dataset = Dataset(config.data)
    episodes = training_episodes(dataset, config.subset)
    parent = None if config.model == TINY else finished_run(config.model)
    run = plan_run(config, parent, dataset, episodes, process_count())
    if is_done(config.out, run):
        log.info("%s is already trained", config.out)
        return
    _check_tours(dataset, episodes)
    recipe = Recipe.model_validate(run.settings)
    arguments = training_arguments(config.out, recipe, config.checkpoint_steps, tiny=run.origin == TINY)
    checkpoint = last_checkpoint(config.out)

    processes = PartialState()
    processes.wait_for_everyone()  # all have looked at the folder before one writes to it
    source = str(config.out / TINY_FOLDER) if config.model == TINY else config.model
    if processes.is_main_process:
        write_json(config.out / RUN_FILE, run)
        if config.model == TINY and not checkpoint:
            build_tiny(config.out / TINY_FOLDER, _corpus(dataset, run.prompt), config.seed)
    processes.wait_for_everyone()

    network, processor = _trainable(source, parent, run, config.seed)
    packer = Packer(dataset, Conversation(processor, run.prompt))
    limits = _answer_limits(packer, episodes, parent)
    trainer = PackTrainer(network, arguments, packer, episodes, recipe)
    if processes.is_main_process:
        resuming = f", resuming from {checkpoint.name}" if checkpoint else ""
        log.info("Stage %d: %d steps on %d episodes%s", run.stage, recipe.steps, len(episodes), resuming)
    trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)

    trainer.save_model(str(config.out))
    if processes.is_main_process:
        processor.save_pretrained(config.out)
        write_json(config.out / RUN_FILE, run.model_copy(update={"limits": limits}))
        shutil.rmtree(config.out / CHECKPOINTS)
        if config.model == TINY and not run.base:
            shutil.rmtree(config.out / TINY_FOLDER)
    processes.wait_for_everyone()


def _check_tours(dataset: Dataset, episodes: Sequence[Episode]) -> None:
    """A broken tour should stop a run now, not hours into it."""
    for tour in map(dataset.tour, by_tour(episodes)):
        tour.map()
        poses = tour.poses()
        if not poses:
            raise InputError(f"{tour.folder / 'poses.csv'} has no poses")
        read_frames(tour.video, [poses[-1].frame])


def _corpus(dataset: Dataset, prompt: Prompt) -> Iterator[str]:
    """The train split's text, to which the tiny model's tokenizer is fitted."""
    yield from (prompt.before_frames, prompt.after_frames)
    for tour_id, episodes in by_tour(training_episodes(dataset)).items():
        tour = dataset.tour(tour_id)
        yield from map(prompt.pose_line, choose_frames(tour.poses(), prompt.frames))
        yield map_text(tour.map(), prompt.text_form)
        for episode in episodes:
            yield from (prompt.question(episode.query), plan_text(episode.plan, prompt.text_form))


def _trainable(source: str, parent: Run | None, run: Run, seed: int) -> tuple[Any, Any]:
    # Trained weights are float32 under bfloat16 autocast: in bfloat16 itself, small updates round to nothing.
    network, processor = load(
        source, parent, compact_dtype() if run.lora_rank else torch.float32, trainable=True
    )
    if not run.lora_rank:
        network.model.visual.requires_grad_(False)
    elif not (parent and parent.lora_rank):
        torch.manual_seed(seed)
        adapter = LoraConfig(r=run.lora_rank, lora_alpha=2 * run.lora_rank, target_modules=_LORA_TARGETS)
        network = get_peft_model(network, adapter)
    return network, processor


def _answer_limits(packer: Packer, episodes: Sequence[Episode], parent: Run | None) -> AnswerLimits:
    """Twice the longest answers that any stage was taught."""
    map_tokens = 2 * max(len(packer.map_tokens(tour_id)) for tour_id in by_tour(episodes))
    plan_tokens = 2 * max(len(packer.plan_tokens(episode)) for episode in episodes)
    if parent and parent.limits:
        map_tokens = max(map_tokens, parent.limits.map_tokens)
        plan_tokens = max(plan_tokens, parent.limits.plan_tokens)
    return AnswerLimits(map_tokens=map_tokens, plan_tokens=plan_tokens)
