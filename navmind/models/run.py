"""The record that makes a folder of weights a NavMind run."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from navmind.core.errors import InputError
from navmind.core.files import read_versioned
from navmind.core.records import Record
from navmind.core.seeds import digest
from navmind.formats.dataset import Dataset
from navmind.models.prompts import Prompt

FORMAT_VERSION = 1
RUN_FILE = "navmind_run.json"
DEFAULT_MODEL = "Qwen/Qwen3-VL-8B-Instruct"
TINY, TINY_PLANNER = FROM_SCRATCH = "tiny", "tiny-planner"
# The fields with a default that format version 1 hashed. Any later one is hashed only away from its default.
_ALWAYS_HASHED = {"format_version", "after_query", "frame_choice"}


class AnswerLimits(Record):
    """The most tokens that are generated for a map and for a plan."""

    map_tokens: PositiveInt
    plan_tokens: PositiveInt


ZERO_SHOT_LIMITS = AnswerLimits(map_tokens=16_384, plan_tokens=2048)


class Run(Record):
    """A field added here or to `Prompt` needs a default that says what earlier runs did."""

    format_version: int = FORMAT_VERSION
    origin: str
    """The model that the first stage began with: ``tiny``, ``tiny-planner``, or a name or folder."""
    stage: int
    prompt: Prompt
    gt_map: bool
    lora_rank: int
    """0 if the folder holds whole weights."""
    base: str | None
    """The weights under a LoRA adapter: a name, or a folder, absolute or relative to the run."""
    settings: dict[str, Any]
    """All else that decides the weights."""
    limits: AnswerLimits | None = None
    """Set when training ends, like the two below."""
    parameters: int | None = None
    engine: str | None = None
    """What really trained it, such as "ZeRO-3, 8 processes, bfloat16"."""

    @property
    def id(self) -> str:
        """A short hash, which differs between runs that were trained differently. No release changes it."""
        left_out: dict[str, Any] = dict.fromkeys(["limits", "parameters", "engine", *_at_default(self)], True)
        return digest(self.model_dump_json(exclude={**left_out, "prompt": _at_default(self.prompt)}))[:8]

    @property
    def label(self) -> str:
        """The run in words fit for a results table. The id keeps it from resuming another's file."""
        if self.is_tiny:
            millions = (self.parameters or 0) / 1e6
            start = "scratch with aids" if self.origin == TINY_PLANNER else "random weights"
            model = f"tiny Qwen3-VL ({millions:.1f}M parameters) trained from {start}"
        else:
            model = f"{self.origin}, fine-tuned"
        adapter = " with LoRA" if self.lora_rank else ""
        maps = " on given maps" if self.gt_map else ""
        stage = f"stage {self.stage} and RL" if "rl" in self.settings else f"stage {self.stage}"
        return f"{model}{adapter}{maps}, {stage}, run {self.id}"

    def check_reads(self, dataset: Dataset) -> None:
        """Refuse a dataset whose maps are not of the kind that it learnt."""
        if (kind := self.prompt.map_kind) != dataset.manifest.map_kind:
            raise InputError(
                f"run {self.id} reads maps made with --map {kind}, and {dataset.root} has others"
            )

    @property
    def is_tiny(self) -> bool:
        return self.origin in FROM_SCRATCH

    @property
    def finished(self) -> bool:
        return self.limits is not None


def prompt_id(prompt: Prompt) -> str:
    """A short hash of a prompt, which stays the same when `Prompt` gains a field."""
    return digest(prompt.model_dump_json(exclude=_at_default(prompt)))[:8]


def _at_default(record: Record) -> set[str]:
    """The fields added since format version 1 that have their default, and so must not change a hash."""
    return {
        name
        for name, field in type(record).model_fields.items()
        if name not in _ALWAYS_HASHED
        and getattr(record, name) == field.get_default(call_default_factory=True)
    }


def read_run(folder: Path) -> Run | None:
    """The folder's record, or ``None`` if it is not a run."""
    path = folder / RUN_FILE
    if not path.is_file():
        return None
    return read_versioned(path, Run, FORMAT_VERSION)


def finished_run(model: str) -> Run | None:
    """The record of the run that ``--model`` names, or ``None`` for anyone else's model."""
    folder = Path(model)
    run = read_run(folder)
    if run and not run.finished:
        raise InputError(
            f"{folder}: this run has not finished. Repeat its 'navmind train' command to resume."
        )
    owner = folder.resolve().parent.parent
    if folder.name.startswith("checkpoint-") and (owner / RUN_FILE).is_file():
        raise InputError(f"{folder} is a checkpoint, which serves only to resume. Give the run, {owner}.")
    return run


def base_weights(folder: Path, base: str) -> str:
    """`Run.base` as a name or folder that is valid from any working directory."""
    return str((folder / base).resolve()) if (folder / base).is_dir() else base
