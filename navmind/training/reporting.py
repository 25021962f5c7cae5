"""A run's progress bar, log, plot and Weights & Biases page, all kept by the first process."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from navmind.core.errors import InputError
from navmind.core.files import write_bytes, write_text
from navmind.models.run import Run
from navmind.runtime.progress import progress
from navmind.training.plots import Panels, draw_curves
from navmind.training.run_folder import LOG_FILE, PLOT_FILE

log = logging.getLogger(__name__)

_KEYS = (
    *("step", "loss", "loss_map", "loss_think", "loss_aid", "reward", "sr_strict", "mixed_groups"),
    *("val_sr_t", "val_sr_strict", "val_spl_strict", "grad_norm", "learning_rate"),
    *("seconds", "episodes_per_s", "tokens_per_s", "peak_memory_mb"),
)
_PLOT_EVERY_S = 60.0


def _lines(state: Any) -> list[dict[str, float]]:
    return [{key: line[key] for key in _KEYS if key in line} for line in state.log_history if "loss" in line]


def write_log(path: Path, lines: Sequence[Mapping[str, float]]) -> None:
    write_text(path, "".join(json.dumps(line) + "\n" for line in lines))


def open_wandb(project: str, folder: Path, run_id: str, settings: dict[str, Any]) -> Any:
    """Begin a Weights & Biases run, offline unless logged in."""
    import wandb

    online = wandb.login(prompt=False, verify=False)
    if not online:
        log.info("Weights & Biases logs offline. Upload later with: wandb sync %s/wandb/*", folder)
    try:
        # A resumed run repeats steps, which W&B would drop. So each sitting is a member of one group.
        return wandb.init(
            project=project,
            name=folder.name,
            group=run_id,
            dir=folder,
            config=settings,
            mode=None if online else "offline",
        )
    except wandb.Error as error:
        raise InputError(f"--wandb {project}: {error}") from None


class LocalLog(TrainerCallback):
    def __init__(self, folder: Path, panels: Panels) -> None:
        self._folder, self._panels = folder, panels
        self._plotted_at = time.monotonic()
        self._bar: Any = None

    def close(self) -> None:
        """End the bar, so that an error's message has the last line."""
        if self._bar is not None:
            self._bar.close()

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar = progress(range(state.max_steps - state.global_step), "train", "step")

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # Rewritten from the Trainer's state, so that steps lost since a checkpoint leave no trace.
        lines = _lines(state)
        write_log(self._folder / LOG_FILE, lines)
        latest = {key: value for line in lines for key, value in line.items()}
        shown = {
            key.removeprefix("loss_"): latest[key]
            for key in latest
            if key.startswith(("loss_", "val_", "reward"))
        }
        self._bar.set_postfix(shown, refresh=False)
        if time.monotonic() - self._plotted_at > _PLOT_EVERY_S:
            self._plot(state)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._plot(state)

    def _plot(self, state: Any) -> None:
        write_bytes(self._folder / PLOT_FILE, draw_curves(_lines(state), self._panels))
        self._plotted_at = time.monotonic()


class WandbLog(TrainerCallback):
    """Logs to Weights & Biases. The Trainer's own callback would prompt."""

    def __init__(self, project: str, folder: Path, run: Run) -> None:
        self._project, self._folder, self._run = project, folder, run

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        settings = self._run.model_dump(exclude_none=True)
        self._page = open_wandb(self._project, self._folder, self._run.id, settings)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if "loss" in logs:
            self._page.log({key: logs[key] for key in _KEYS[1:] if key in logs}, step=state.global_step)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._page.finish()
