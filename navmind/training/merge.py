"""``navmind merge``: a run as whole weights, which plain transformers or vLLM loads."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.models.loading import load
from navmind.models.run import RUN_FILE, Run, finished_run
from navmind.runtime.locks import lock_file
from navmind.training.config import MergeConfig
from navmind.training.run_folder import flush, share_weights


def merge(config: MergeConfig) -> None:
    run, out = finished_run(config.model), config.out
    if run is None:
        raise InputError(f"{config.model} is not a run: it has no {RUN_FILE}")
    with lock_file(out):  # beside the folder, which appears whole
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not an empty folder. Give another --out.")
        _write(config, run, out)


def _write(config: MergeConfig, run: Run, out: Path) -> None:
    network, processor = load(config.model, run, torch.float32 if run.lora_rank else "auto")
    if run.lora_rank:
        network = network.merge_and_unload(safe_merge=True)
    if config.precision:
        network.to(getattr(torch, config.precision))
    with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        draft = Path(scratch, "model")
        network.save_pretrained(draft)
        processor.save_pretrained(draft)
        settings = {**run.settings, "merged": f"run {run.id}, {network.dtype}"}
        write_json(
            draft / RUN_FILE, run.model_copy(update={"lora_rank": 0, "base": None, "settings": settings})
        )
        share_weights(draft)
        flush(draft.rglob("*"))
        draft.replace(out)
