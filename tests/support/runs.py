"""Starting small runs, and reading what they leave."""

import json
import os
import sys

from safetensors.torch import load_file

from navmind.training.config import TrainConfig

LOOPBACK = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
TIMINGS = ("seconds", "episodes_per_s", "tokens_per_s", "peak_memory_mb")


def config(few, out, **settings):
    return TrainConfig(**{"data": few.root, "out": out, "model": "tiny", "frames": 2, "steps": 1, **settings})


def flags(settings):
    """The command line that gives these settings."""
    words = []
    for key, value in settings.model_dump(exclude_unset=True).items():
        name = key.replace("_", "-")
        words.append(f"--{'' if value else 'no-'}{name}" if isinstance(value, bool) else f"--{name}={value}")
    return words


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    return [*launcher, "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", *map(str, arguments)]


def weights(run):
    return load_file(next(run.glob("*.safetensors")))


def logged(run, without=TIMINGS):
    lines = map(json.loads, (run / "log.jsonl").read_text().splitlines())
    return [{key: value for key, value in line.items() if key not in without} for line in lines]
