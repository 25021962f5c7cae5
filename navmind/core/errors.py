"""Faults that the user can mend, worded for the user."""

from __future__ import annotations

import difflib
import importlib.util
import reprlib
import shlex
import sys
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import ValidationError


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
    "serve": Extra("navmind serve", ("fastapi", "uvicorn", "python_multipart")),
    "deepspeed": Extra("ZeRO", ("deepspeed",), True),
    "wandb": Extra("logging to W&B", ("wandb",)),
    "ray": Extra("generation on a Ray cluster", ("ray",)),
    "habitat-lab": Extra("habitat-lab environments", ("habitat",)),
}


class InputError(Exception):
    """Bad input. The command prints the message and exits with 2."""


class NoRoute(InputError):
    """A planner cannot tell which thing is meant, or knows no way to it."""


def explain(error: ValidationError) -> str:
    """The first fault as ``place: cause``."""
    fault = error.errors()[0]
    place = ".".join(str(part) for part in fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] not in ("missing", "value_error", "json_invalid", "too_long", "too_short"):
        cause += f", not {reprlib.repr(fault['input'])}"
    return f"{place}: {cause}" if place else cause


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence naming the closest known word, or nothing."""
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def has_extra(extra: str) -> bool:
    return all(importlib.util.find_spec(module) for module in EXTRAS[extra].modules)


def install_advice(extra: str) -> str:
    """pip adds an extra to the NavMind that is installed, whether from a checkout, a wheel or git."""
    if EXTRAS[extra].needs_3_10 and sys.version_info < (3, 10):
        return f"It needs Python 3.10 or later. There, in the NavMind checkout: pip install '.[{extra}]'"
    return f"Install it: {shlex.quote(sys.executable)} -m pip install 'navmind[{extra}]'"


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise InputError(f"{purpose} needs the '{extra}' extra. {install_advice(extra)}")
