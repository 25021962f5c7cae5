"""What can go wrong when weights are fetched by name or read from a folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from navmind.core.errors import InputError


@contextmanager
def faults_of(model: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(f"{model} needs another package. {' '.join(str(error).split())}") from None
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        what = "cannot load it" if Path(model).is_dir() else "not a folder, and not a model within reach"
        raise InputError(f"{model}: {what}. {cause}") from None
