"""``navmind pipeline``: stage 1, CogRS, stage 2 and perhaps RL, in this process or each under torchrun."""

from __future__ import annotations

import logging
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, PositiveInt, model_validator

from navmind.cli.settings import parse_settings
from navmind.core.config import Config, OutFolder
from navmind.core.errors import InputError
from navmind.core.seeds import digest
from navmind.runtime.locks import lock_out_folder
from navmind.runtime.shards import local_rank
from navmind.training.config import CogrsConfig, RlConfig, TrainConfig, TrainerConfig

log = logging.getLogger(__name__)

_RESULTS = ("stage1", "cogrs.json", "stage2")
_SETTINGS: dict[str, type[Config]] = {"train": TrainConfig, "cogrs": CogrsConfig, "rl": RlConfig}
_PORTS = 3
_JOIN_TIMEOUT_S = 3600  # one node may still be saving the stage before


class PipelineConfig(Config):
    data: Path
    """The dataset, from 'navmind generate'."""
    out: OutFolder
    """The folder for stage1/, cogrs.json and stage2/. The same command resumes."""
    stage1: Path | None = None
    """Stage 1's settings: a YAML file for 'navmind train'."""
    stage2: Path | None = None
    """Stage 2's settings. Its model and subset are stage 1 and what CogRS keeps."""
    rl: Path | None = None
    """Settings for 'navmind rl', which then continues stage 2 into rl/."""
    model: str | None = None
    """The model to begin with, in place of the one in stage 1's settings."""
    quantiles: tuple[float, float] | None = None
    """The band of perplexity that CogRS keeps. Default: 0.5 0.9."""
    processes: PositiveInt | None = None
    """Launch each step by torchrun, with this many processes on each node: one for each GPU."""
    nodes: PositiveInt = 1
    """Run the same command on this many machines, which share the folders."""
    rendezvous: str | None = Field(default=None, pattern=r"^\S+:\d{1,5}$")
    """HOST:PORT of one of the nodes. The next two ports are used too."""

    @model_validator(mode="after")
    def _consistent(self) -> PipelineConfig:
        if self.nodes > 1 and not (self.processes and self.rendezvous):
            raise ValueError("several nodes need processes and rendezvous")
        return self

    @property
    def out_folder(self) -> Path | None:
        """Several nodes rightly share it. Each step still locks its own output."""
        return self.out if self.nodes == 1 else None


def _flags(**settings: object) -> list[str]:
    return [f"--{name}={value}" for name, value in settings.items() if value is not None]


def _steps(config: PipelineConfig) -> dict[str, tuple[str, list[str]]]:
    """Each step's command and arguments, checked now so that a typo in stage 2 does not wait for stage 1."""
    first, subset, second = (config.out / name for name in _RESULTS)
    band = ["--quantiles", *map(str, config.quantiles)] if config.quantiles else []
    scoring = [*_flags(data=config.data, model=first, out=subset), *band]
    steps = {
        "Stage 1": ("train", _flags(config=config.stage1, data=config.data, out=first, model=config.model)),
        "CogRS": ("cogrs", scoring),
        "Stage 2": (
            "train",
            _flags(config=config.stage2, data=config.data, out=second, model=first, subset=subset),
        ),
    }
    if config.rl:
        steps["RL"] = "rl", _flags(config=config.rl, data=config.data, out=config.out / "rl", model=second)
    for command, arguments in steps.values():
        stage = parse_settings(_SETTINGS[command], command, "", arguments)
        if isinstance(stage, TrainerConfig):
            stage.check_launch(config.nodes * (config.processes or 1), by_torchrun=bool(config.processes))
            if stage.engine != "ddp":
                from navmind.training.engines import deepspeed_settings

                deepspeed_settings(stage.engine, stage.deepspeed_config)
            if not stage.cache:
                arguments += _flags(cache=config.out / "cache")
    return steps


def run_pipeline(config: PipelineConfig) -> Path:
    """Run or resume the steps, and return the last one's folder."""
    if local_rank() is not None:
        raise InputError("the pipeline starts torchrun itself. Run it directly, with --processes.")
    for number, (name, (command, arguments)) in enumerate(_steps(config).items()):
        log.info("\n== %s", name)
        if not config.processes:
            with lock_out_folder(settings := parse_settings(_SETTINGS[command], command, "", arguments)):
                _run_in_process(settings)
        # New processes for each step, since DeepSpeed gives back neither its memory nor its global state.
        elif subprocess.call([*_torchrun(config, number), "-m", "navmind", command, *arguments]):
            raise InputError(f"{name} failed, as shown above. The same command resumes.")
    return config.out / ("rl" if config.rl else _RESULTS[-1])


def _run_in_process(settings: Config) -> None:
    from navmind.training.cogrs import select
    from navmind.training.job import dry_run, train

    if isinstance(settings, CogrsConfig):
        select(settings)
    elif isinstance(settings, RlConfig):
        train(settings.training, settings.grpo)
    elif isinstance(settings, TrainConfig):
        (dry_run if settings.dry_run else train)(settings)


def _torchrun(config: PipelineConfig, step: int) -> Sequence[str]:
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={config.processes}"]
    if not config.rendezvous:
        return [*launcher, "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    # A port for each step, or a quick node could join the step that the first node is still closing.
    host, _, port = config.rendezvous.rpartition(":")
    return [
        *launcher,
        f"--nnodes={config.nodes}",
        "--rdzv-backend=c10d",
        f"--rdzv-endpoint={host}:{int(port) + step % _PORTS}",
        f"--rdzv-id={digest(config.rendezvous, step)[:8]}",
        f"--rdzv-conf=join_timeout={_JOIN_TIMEOUT_S},read_timeout={_JOIN_TIMEOUT_S}",
        *(["--local-addr=127.0.0.1"] if host in ("127.0.0.1", "localhost") else []),
    ]
