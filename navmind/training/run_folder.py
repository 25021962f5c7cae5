"""Whether a folder may take a run, and where an interrupted run left off."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from navmind.core.errors import InputError
from navmind.models.run import RUN_FILE, Run, read_run
from navmind.runtime.locks import contents
from navmind.training.config import GrpoConfig
from navmind.training.recipe import Recipe

CHECKPOINTS = "checkpoints"
DRAFTS = f"{CHECKPOINTS}/draft"  # where the Trainer writes
CACHE = "cache"
LOG_FILE = "log.jsonl"
PLOT_FILE = "log.png"


def is_done(folder: Path, run: Run) -> bool:
    """Whether the folder already holds this run, finished. Refuses one that holds any other work."""
    earlier = read_run(folder)
    if earlier is None:
        if folder.is_file() or contents(folder):
            raise InputError(f"{folder} is neither empty nor a run. Give another --out.")
        return False
    # A run that failed before its first checkpoint, say for lack of memory, has nothing to lose.
    if earlier.finished or last_checkpoint(folder):
        refuse_changes(folder, _flat(earlier), _flat(run))
    return earlier.finished


def refuse_changes(folder: Path, before: dict[str, Any], now: dict[str, Any]) -> None:
    """Refuse to go on with the folder's run under other settings."""
    if changes := [
        f"{key} was {before.get(key)!r}, not {now[key]!r}" for key in now if before.get(key) != now[key]
    ]:
        raise InputError(
            f"{folder} holds a run with other settings: {'; '.join(changes)}. "
            "Repeat its settings, or give another --out."
        )


@contextmanager
def clearing_drafts(folder: Path) -> Iterator[None]:
    """Give back the room of a checkpoint that was cut short, as by a full disk."""
    shutil.rmtree(folder / DRAFTS, ignore_errors=True)
    try:
        yield
    finally:
        shutil.rmtree(folder / DRAFTS, ignore_errors=True)


def flush(files: Iterable[Path]) -> None:
    """Put files on the disk. NFS may say only now that it is full."""
    for path in files:
        if path.is_file() and os.access(path, os.W_OK):
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def keep_checkpoint(draft: Path) -> None:
    """Move a checkpoint that every process has finished into place, and only then drop the older ones."""
    flush(draft.rglob("*"))
    kept = draft.rename(draft.parents[1] / draft.name)
    for older in kept.parent.glob("checkpoint-*"):
        if older != kept:
            shutil.rmtree(older)


def share_weights(folder: Path) -> None:
    """Give a run's weights the mode of its record. safetensors lets only the owner read what it writes."""
    for path in folder.rglob("*.safetensors"):
        shutil.copymode(folder / RUN_FILE, path)


def last_checkpoint(folder: Path) -> Path | None:
    found = (folder / CHECKPOINTS).glob("checkpoint-[0-9]*")
    return max(found, key=lambda path: int(path.name.split("-")[1]), default=None)


def _flat(run: Run) -> dict[str, Any]:
    """The settings that a resumed run must repeat. One that the run did not store counts as its default."""
    recipe = Recipe.model_construct(**run.settings)  # fills in defaults, and refuses nothing
    rl = {} if recipe.rl is None else dict(GrpoConfig.model_construct(**run.settings["rl"]))
    stored = {"rl": recipe.rl is not None, "gt_map": run.gt_map, "lora_rank": run.lora_rank}
    return dict(recipe) | rl | run.prompt.model_dump() | stored
