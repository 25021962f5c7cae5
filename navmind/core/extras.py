"""The optional parts of an install, and the advice for one that is missing."""

from __future__ import annotations

import importlib.util
import shlex
import sys
from typing import NamedTuple

from navmind.core.errors import InputError


class Extra(NamedTuple):
    purpose: str
    modules: tuple[str, ...]
    needs_3_10: bool = False


EXTRAS = {
    "train": Extra(
        "training and local models", ("torch", "torchvision", "transformers", "peft", "accelerate"), True
    ),
    "world2mind": Extra(
        "World2Mind's neural perception", ("torch", "torchvision", "transformers", "timm"), True
    ),
    "requests": Extra("reading purposes and unknown words", ("onnxruntime", "tokenizers", "huggingface_hub")),
    "serve": Extra("navmind serve", ("fastapi", "uvicorn", "python_multipart")),
    "ros": Extra("reading ROS bags", ("rosbags",)),
    "record3d": Extra("reading Record3D files", ("lzfse",)),
    "deepspeed": Extra("ZeRO", ("deepspeed",), True),
    "wandb": Extra("logging to W&B", ("wandb",)),
    "ray": Extra("generation on a Ray cluster", ("ray",)),
    "habitat-lab": Extra("habitat-lab environments", ("habitat",)),
}


def has_extra(extra: str) -> bool:
    return all(importlib.util.find_spec(module) for module in EXTRAS[extra].modules)


def install_advice(extra: str) -> str:
    """How to install an extra. pip adds one to a NavMind from a checkout, a wheel or git."""
    if EXTRAS[extra].needs_3_10 and sys.version_info < (3, 10):
        return f"It needs Python 3.10 or later. There, in the NavMind checkout: pip install '.[{extra}]'"
    return f"Install it: {shlex.quote(sys.executable)} -m pip install 'navmind[{extra}]'"


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise InputError(f"{purpose} needs the '{extra}' extra. {install_advice(extra)}")
