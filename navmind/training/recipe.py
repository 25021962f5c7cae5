"""The settings that a user left open, filled in to suit the model and the stage."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from navmind.core.errors import InputError
from navmind.core.records import Episode, Record
from navmind.core.seeds import digest
from navmind.formats.dataset import Dataset, Manifest
from navmind.formats.text_forms import TextForm
from navmind.models.prompts import FULL_FRAME_WIDTH, Prompt, training_prompt
from navmind.models.run import FROM_SCRATCH, TINY, TINY_PLANNER, Run, base_weights
from navmind.training.config import Engine, GrpoConfig, TrainConfig
from navmind.training.schedule import group

T = TypeVar("T")

TINY_FOLDER = "initial"  # where a run keeps the untrained tiny model


class _Defaults(NamedTuple):
    lora_rank: int
    frame_width: int
    questions_per_pack: int
    text_form: TextForm = "compact"
    shows_frames: bool = True


_PRETRAINED = _Defaults(lora_rank=64, frame_width=FULL_FRAME_WIDTH, questions_per_pack=16)
_TINY = _Defaults(lora_rank=0, frame_width=64, questions_per_pack=12)
_FROM_SCRATCH = {TINY: _TINY, TINY_PLANNER: _TINY._replace(text_form="short", shows_frames=False)}
_PACKS_PER_STEP = 8
_RL_QUESTIONS = 8
# Each is for the whole split, for a subset, and for RL.
_EPOCHS, _TINY_STEPS = (3, 3, 1), (300, 30, 30)
_TINY_RATES, _LORA_RATES, _FULL_RATES = (4e-3, 1e-4, 1e-4), (1e-4, 5e-5, 1e-5), (1e-5, 5e-6, 1e-6)


class Recipe(Record):
    """What decides a run's weights, beside its prompt. Inputs go by content, so that folders can move.

    A new setting needs a default that says what earlier runs did. A run stores it only where it differs, so
    that the same command keeps giving the same id.
    """

    model: str
    data: str
    episodes: str
    seed: int
    lambda_map: float
    lambda_think: float
    steps: int
    learning_rate: float
    questions_per_pack: int
    packs_per_step: int
    augment: bool
    train_vision: bool
    engine: Engine
    shards: int
    """The processes over which ZeRO spreads a checkpoint. A DDP run can resume on any number."""
    optimiser: Literal["adamw", "muon"] = "adamw"
    rl: GrpoConfig | None = None


def plan_run(
    config: TrainConfig,
    parent: Run | None,
    dataset: Dataset,
    episodes: Sequence[Episode],
    processes: int,
    rl: GrpoConfig | None = None,
) -> Run:
    """The record of the run that ``config`` asks for. ``parent`` is the run that it continues."""
    origin, on_subset = parent.origin if parent else _located(config.model), config.subset is not None
    tiny, phase = origin in FROM_SCRATCH, 2 if rl else on_subset
    defaults = _FROM_SCRATCH.get(origin, _PRETRAINED)
    if origin == TINY_PLANNER and (config.engine != "ddp" or config.lora_rank):
        raise InputError(f"{TINY_PLANNER} is trained whole, by the engine ddp")
    if origin == TINY_PLANNER and config.text_form not in (None, defaults.text_form):
        raise InputError(f"{TINY_PLANNER} writes the text form {defaults.text_form}")
    if parent and rl:
        parent.check_reads(dataset)
    prompt = _prompt(config, parent, dataset.manifest, defaults)
    if prompt.frames:
        dataset.require_video("a model that is shown frames")
    lora_rank = _given(config.lora_rank, parent.lora_rank if parent else defaults.lora_rank)
    if parent and parent.lora_rank not in (0, lora_rank):
        raise InputError(
            f"{config.model} has LoRA rank {parent.lora_rank}, so lora_rank cannot be {lora_rank}"
        )
    adapted_vision = parent.settings["train_vision"] if parent and parent.lora_rank else None
    train_vision = _given(config.train_vision, bool(adapted_vision))
    if adapted_vision not in (None, train_vision):
        raise InputError(f"{config.model} has a LoRA adapter, which keeps train_vision {adapted_vision}")
    gt_map = _given(config.gt_map, not prompt.frames or bool(parent and parent.gt_map))
    if not prompt.frames and (train_vision or not gt_map):
        raise InputError("with no frames, a model can learn neither the map nor its vision tower")
    # A map's objects take most of its tokens, and such queries never need them.
    prompt = prompt.model_copy(update={"map_objects": not gt_map or dataset.manifest.queries == "all"})
    if not config.lambda_think and (gt_map or not config.lambda_map):
        raise InputError("there is nothing to learn: lambda_think is 0, and so is the weight of the map")

    questions_per_pack = _given(
        config.questions_per_pack, _RL_QUESTIONS if rl else defaults.questions_per_pack
    )
    usual_packs = processes * (1 if tiny else math.ceil(_PACKS_PER_STEP / processes))
    packs_per_step = _given(config.packs_per_step, usual_packs)
    packs = _given(config.epochs, _EPOCHS[phase]) * len(group(episodes, questions_per_pack))
    steps = _TINY_STEPS[phase] if tiny and not config.epochs else math.ceil(packs / packs_per_step)
    rates = _TINY_RATES if tiny else _LORA_RATES if lora_rank else _FULL_RATES

    recipe = Recipe(
        model=f"run {parent.id}" if parent else _located(config.model),
        data=dataset.manifest.dataset_id,
        episodes=f"{len(episodes)} ({digest(*(episode.model_dump_json() for episode in episodes))[:8]})",
        seed=config.seed,
        lambda_map=0 if gt_map else config.lambda_map,
        lambda_think=config.lambda_think,
        steps=_given(config.steps, steps),
        learning_rate=_given(config.learning_rate, rates[phase]),
        questions_per_pack=questions_per_pack,
        packs_per_step=packs_per_step,
        augment=config.augment,
        train_vision=train_vision,
        engine=config.engine,
        shards=1 if config.engine == "ddp" else processes,
        optimiser="muon" if origin == TINY_PLANNER else "adamw",
        rl=rl,
    )
    return Run(
        origin=origin,
        stage=2 if parent and on_subset else parent.stage if parent else 1,
        prompt=prompt,
        gt_map=gt_map,
        lora_rank=lora_rank,
        base=_base(config.model, parent) if lora_rank else None,
        settings=recipe.model_dump(exclude_defaults=True),
    )


def _prompt(config: TrainConfig, parent: Run | None, manifest: Manifest, defaults: _Defaults) -> Prompt:
    frames = manifest.model_frames if defaults.shows_frames else 0
    prompt = parent.prompt if parent else training_prompt(defaults.text_form, frames, defaults.frame_width)
    given = config.model_dump(include=set(Prompt.model_fields), exclude_none=True)
    wanted = prompt.model_copy(update={**given, "map_kind": manifest.map_kind})
    if (wanted.text_form, bool(wanted.frames)) == (prompt.text_form, bool(prompt.frames)):
        return wanted
    words = training_prompt(wanted.text_form, wanted.frames, wanted.frame_width)
    return wanted.model_copy(
        update=words.model_dump(include={"before_frames", "after_frames", "after_query"})
    )


def _base(model: str, parent: Run | None) -> str:
    if parent and parent.base:
        return base_weights(Path(model), parent.base)
    return TINY_FOLDER if model in FROM_SCRATCH and not parent else _located(model)


def _located(model: str) -> str:
    return str(Path(model).resolve()) if model not in FROM_SCRATCH and Path(model).is_dir() else model


def _given(value: T | None, default: T) -> T:
    return default if value is None else value
