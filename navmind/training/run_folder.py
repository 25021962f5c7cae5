"""Whether a folder may take a run, and where an interrupted run left off."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from navmind.core.errors import InputError
from navmind.models.run import Run, read_run

CHECKPOINTS = "checkpoints"
LOG_FILE = "log.jsonl"


def is_done(folder: Path, run: Run) -> bool:
    """Whether the folder already holds this run, finished. Refuses one that holds any other work."""
    earlier = read_run(folder)
    if earlier is None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is neither empty nor a run. Give another --out.")
        return False
    # A run that failed before its first checkpoint, say for lack of memory, has nothing to lose.
    if earlier.finished or last_checkpoint(folder):
        before, now = _flat(earlier), _flat(run)
        if changes := [
            f"{key} was {before.get(key)!r}, not {now[key]!r}" for key in now if before.get(key) != now[key]
        ]:
            raise InputError(
                f"{folder} holds a run with other settings: {'; '.join(changes)}. "
                "Repeat its settings, or give another --out."
            )
    return earlier.finished


def last_checkpoint(folder: Path) -> Path | None:
    """The newest whole checkpoint. The Trainer writes its state last, so a torn one has none that parses."""
    whole = {}
    for path in (folder / CHECKPOINTS).glob("checkpoint-*/trainer_state.json"):
        try:
            whole[json.loads(path.read_bytes())["global_step"]] = path.parent
        except ValueError:
            continue
    return whole[max(whole)] if whole else None


def _flat(run: Run) -> dict[str, Any]:
    return {**run.settings, **run.prompt.model_dump(), "gt_map": run.gt_map, "lora_rank": run.lora_rank}
