"""DDP and DeepSpeed ZeRO: asking for one, and checking which one really runs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import yaml
from torch.nn.parallel import DistributedDataParallel

from navmind.core.config import MAX_CONFIG_BYTES
from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.core.files import read_text
from navmind.training.config import Engine

_STAGES: dict[Engine, int] = {"zero2": 2, "zero3": 3}
# The Trainer fills these in from the run's settings, which a file must not contradict.
_FROM_THE_RUN = {
    "train_batch_size": "auto",
    "train_micro_batch_size_per_gpu": "auto",
    "gradient_accumulation_steps": "auto",
    "gradient_clipping": "auto",
    "bf16": {"enabled": "auto"},
}
_RESERVED = (*_FROM_THE_RUN, "fp16", "optimizer", "scheduler")


class _Loader(yaml.SafeLoader):
    """Reads 5e8 as a number. DeepSpeed's docs write sizes so, and PyYAML would take it for a word."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"\d+\.?\d*[eE][-+]?\d+$"), None)


def deepspeed_settings(engine: Engine, path: Path | None) -> dict[str, Any] | None:
    """DeepSpeed's config: the user's file, if any, with all that the run decides. ``None`` for DDP."""
    if engine not in _STAGES:
        return None
    require_extra("deepspeed", f"--engine {engine}")
    own = _read_settings(path) if path else {}
    zero = {"stage": _STAGES[engine], "stage3_gather_16bit_weights_on_model_save": True}
    if not torch.cuda.is_available():
        import deepspeed.ops

        # Otherwise it compiles an op for minutes, to do what gloo does.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    return {**own, **_FROM_THE_RUN, "zero_optimization": {**own.get("zero_optimization", {}), **zero}}


def _read_settings(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_CONFIG_BYTES)
    try:
        settings = json.loads(text) if path.suffix.lower() == ".json" else yaml.load(text, _Loader)
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("zero_optimization", {}), dict):
        raise InputError(f"{path}: expected DeepSpeed's settings, as YAML or JSON")
    taken = [key for key in _RESERVED if key in settings]
    taken += ["zero_optimization.stage"] * ("stage" in settings.get("zero_optimization", {}))
    if taken:
        raise InputError(f"{path}: remove {', '.join(taken)}, which the settings of 'navmind train' decide")
    return settings


def confirm(engine: Engine, wrapped: Any, processes: int) -> str:
    """Describe the engine around the network. accelerate can put DDP in DeepSpeed's place without a word."""
    if hasattr(wrapped, "zero_optimization_stage"):
        found, size = f"zero{int(wrapped.zero_optimization_stage())}", wrapped.dp_world_size
    else:
        found = "ddp"
        size = wrapped.process_group.size() if isinstance(wrapped, DistributedDataParallel) else 1
    if (found, size) != (engine, processes):
        raise InputError(f"asked for {engine} on {processes} processes, but {found} runs on {size}")
    return "one process" if (found, size) == ("ddp", 1) else f"{found} on {size} processes"


@contextmanager
def whole_weights(engine: Engine, wrapped: Any) -> Iterator[None]:
    """Lets each process generate alone. Under ZeRO-3 they would have to take every token in step."""
    if engine != "zero3":
        yield
        return
    from deepspeed.runtime.zero.stage3 import unwrap_model_for_generation

    # DeepSpeed removes every hook but this one, which can wait for a process that has nothing to generate.
    offload = wrapped.optimizer.parameter_offload
    hook = offload.module._forward_pre_hooks[offload.fwd_pre_hook.id]
    offload.fwd_pre_hook.remove()
    with unwrap_model_for_generation(wrapped):
        yield
        offload.fwd_pre_hook = offload.module.register_forward_pre_hook(hook)
