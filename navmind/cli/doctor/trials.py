"""The checks that can crash. Each runs in a subprocess, and reports its steps as it goes."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from navmind.core.errors import InputError
from navmind.runtime.workers import cause_of_death

_MARK = "navmind doctor: "
_TAIL_CHARS = 300


@dataclass(frozen=True)
class Trial:
    steps: list[str]
    failure: str
    """How the process ended, which tells why a step is missing."""


def run_trial(name: str, *arguments: object, timeout_s: float) -> Trial:
    command = [sys.executable, "-m", __name__, name, *map(str, arguments)]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        try:
            code = subprocess.run(command, stdout=output, stderr=output, timeout=timeout_s).returncode
            ending = cause_of_death(code)
        except subprocess.TimeoutExpired:
            ending = f"no end after {timeout_s:g} s"
        output.seek(0)
        lines = [line.strip() for line in output if line.strip()]
    steps = [line.partition(_MARK)[2] for line in lines if _MARK in line]
    tail = " ".join([line for line in lines if _MARK not in line][-2:])[-_TAIL_CHARS:]
    return Trial(steps, f"{tail} ({ending})".strip())


def _habitat(gpu: str, scene: str = "") -> Iterator[str]:
    """Yield Habitat's version, then a summary of a scene: the given one, or a procedural house."""
    from navmind.sim.backends import open_simulator, simulator_version

    yield simulator_version("habitat")
    from navmind.core.embodiment import Agent, Camera
    from navmind.core.records import Pose
    from navmind.scenes.house import build_house
    from navmind.scenes.layout import find_scenes
    from navmind.scenes.writing import write_hm3d

    with tempfile.TemporaryDirectory() as folder:
        files = (
            find_scenes([Path(scene)])[0]
            if scene
            else write_hm3d(build_house(0, 0, (4, 4)), Path(folder), "trial")
        )
        with closing(
            open_simulator("habitat", files, Camera(width=64, height=48), Agent(), int(gpu))
        ) as habitat:
            count, storeys = len(habitat.objects()), habitat.storeys()
            if not storeys:
                raise InputError("no walkable floor has annotated furniture on it")
            floor = storeys[0].floor
            x, z = floor.polygon.representative_point().coords[0]
            views = [habitat.observe(Pose(x=x, y=floor.height, z=z, yaw=yaw)) for yaw in (0, 120, 240)]
            if not any(view.rgb.any() and view.depth.any() and view.ids.max() > 0 for view in views):
                raise InputError("its colour, depth or id images are blank")
            yield f"{count} objects with boxes, on {len(storeys)} storey(s)"


def _torch() -> Iterator[str]:
    """Yield torch's version, then the number of GPUs that it can use."""
    import torch
    import torchvision  # noqa: F401  (it fails to import beside a torch that it was not built for)

    yield torch.__version__
    yield str(torch.cuda.device_count())


if __name__ == "__main__":
    try:
        for step in _habitat(*sys.argv[2:]) if sys.argv[1] == "habitat" else _torch():
            print(_MARK + step, flush=True)
    except InputError as error:
        sys.exit(str(error))
