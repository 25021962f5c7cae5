"""The checks, in the order in which they are shown."""

from __future__ import annotations

import importlib.util
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from navmind import __version__
from navmind.cli.doctor.config import DoctorConfig
from navmind.cli.doctor.trials import run_trial
from navmind.core.errors import InputError
from navmind.core.extras import EXTRAS, has_extra, install_advice
from navmind.core.labels import is_background
from navmind.runtime.gpus import gpu_count
from navmind.scenes.annotations import read_hm3d_annotations, read_mp3d_objects
from navmind.scenes.layout import SceneFiles, find_scenes
from navmind.sim.backends import default_gpu

_INSTALL_HABITAT = (
    "In a Python 3.9 conda environment: conda install habitat-sim=0.3.3 headless -c conda-forge -c aihabitat"
)


@dataclass(frozen=True)
class CheckResult:
    state: Literal["ok", "absent", "PROBLEM"]
    """``absent`` is for optional parts."""
    subject: str
    message: str
    advice: str = ""

    def __str__(self) -> str:
        line = f"{self.state:<9}{self.subject}: {self.message}"
        return f"{line}\n{'':<9}{self.advice}" if self.advice else line


def run_checks(config: DoctorConfig) -> Iterator[CheckResult]:
    yield CheckResult("ok", "NavMind", f"{__version__} on Python {platform.python_version()}")
    for name, extra in EXTRAS.items():
        if has_extra(name):
            yield CheckResult("ok", f"{name} extra", extra.purpose)
        else:
            yield CheckResult("absent", f"{name} extra", extra.purpose, install_advice(name))
    yield from _gpus(config)
    gpu = default_gpu() if config.gpu is None else config.gpu
    habitat = _habitat(gpu, config.timeout_s)
    yield from habitat
    renders = all(result.state == "ok" for result in habitat)
    for path in config.scenes:
        yield from _scenes(path, gpu if renders else None, config.timeout_s)


def _gpus(config: DoctorConfig) -> Iterator[CheckResult]:
    count = gpu_count()
    if count:
        yield CheckResult("ok", "NVIDIA GPUs", str(count))
    else:
        advice = "If there is one, check nvidia-smi, CUDA_VISIBLE_DEVICES, and a container's --gpus."
        yield CheckResult("absent", "NVIDIA GPUs", "none, so all runs on the CPU", advice)
    if importlib.util.find_spec("torch"):
        trial = run_trial("torch", timeout_s=config.timeout_s)
        advice = "Reinstall torch and torchvision together, for your driver: https://pytorch.org/get-started/"
        if len(trial.steps) < 2:
            yield CheckResult("PROBLEM", "PyTorch", f"it does not load: {trial.failure}", advice)
        elif count and trial.steps[1] == "0":
            yield CheckResult("PROBLEM", "PyTorch", f"{trial.steps[0]} can use none of the GPUs", advice)
        else:
            yield CheckResult("ok", "PyTorch", "{}, with {} GPU(s)".format(*trial.steps))


def _habitat(gpu: int, timeout_s: float) -> list[CheckResult]:
    if not importlib.util.find_spec("habitat_sim"):
        return [CheckResult("absent", "Habitat", "so the embedded simulator is used", _INSTALL_HABITAT)]
    trial = run_trial("habitat", gpu, timeout_s=timeout_s)
    if not trial.steps:
        advice = f"It needs numpy below 2, and the PyPI wheel does not work. {_INSTALL_HABITAT}"
        return [CheckResult("PROBLEM", "Habitat", f"it does not import: {trial.failure}", advice)]
    habitat = CheckResult("ok", "Habitat", trial.steps[0])
    subject = f"Habitat's renderer, on {'the CPU' if gpu < 0 else f'GPU {gpu}'}"
    if len(trial.steps) > 1:
        return [habitat, CheckResult("ok", subject, "colour, depth and ids")]
    if gpu < 0:
        advice = "Use habitat-sim 0.3.3 with Mesa's EGL (apt install libegl1 libgl1-mesa-dri)"
    else:
        advice = (
            "Use the headless build with NVIDIA's EGL (in Docker, NVIDIA_DRIVER_CAPABILITIES=all), "
            "or set CUDA_VISIBLE_DEVICES='' to render on the CPU"
        )
    return [
        habitat,
        CheckResult("PROBLEM", subject, trial.failure, f"{advice}, or pass --simulator embedded."),
    ]


def _scenes(path: Path, gpu: int | None, timeout_s: float) -> Iterator[CheckResult]:
    """Check every scene's annotations and, given a ``gpu``, open the first valid scene in Habitat."""
    try:
        scenes = find_scenes([path])
    except InputError as error:
        yield CheckResult("PROBLEM", "scenes", str(error))
        return
    problems = {scene: problem for scene in scenes if (problem := _scene_problem(scene))}
    yield from problems.values()
    sound = [scene for scene in scenes if scene not in problems]
    if sound:
        yield CheckResult("ok", str(path), f"{len(sound)} of {len(scenes)} annotated scene(s) are sound")
    if sound and gpu is not None:
        trial = run_trial("habitat", gpu, sound[0].stage, timeout_s=timeout_s)
        subject, advice = f"{sound[0].id} in Habitat", "Download its meshes, annotations and config again."
        if len(trial.steps) > 1:
            yield CheckResult("ok", subject, trial.steps[1])
        else:
            yield CheckResult("PROBLEM", subject, trial.failure, advice)


def _scene_problem(scene: SceneFiles) -> CheckResult | None:
    again = "Download its annotations again."
    try:
        read = read_hm3d_annotations if scene.kind == "hm3d" else read_mp3d_objects
        if all(is_background(obj.label) for obj in read(scene.annotations)):
            return CheckResult("PROBLEM", scene.id, f"{scene.annotations} names no furniture", again)
    except InputError as error:
        return CheckResult("PROBLEM", scene.id, str(error), again)
    try:
        scene.require_config()
    except InputError as error:
        return CheckResult("PROBLEM", scene.id, str(error), "Put the config in the dataset's top folder.")
    return None
