"""What can go wrong when weights are fetched by name or read from a folder."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from navmind.core.errors import InputError, NotDownloaded


@contextmanager
def loading_errors(model: str) -> Iterator[None]:
    """Turn a failure to fetch or read the model into an `InputError` that names it."""
    try:
        yield
    except ImportError as error:
        raise InputError(f"{model} needs another package. {' '.join(str(error).split())}") from None
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        if Path(model).is_dir():
            raise InputError(f"{model}: cannot load it. {cause}") from None
        raise NotDownloaded(f"{model}: not a folder, and it could not be downloaded. {cause}") from None


def check_whole(model: str, loading_info: Mapping[str, Any]) -> None:
    """Refuse a checkpoint with missing weights, which transformers would fill at random."""
    if missing := loading_info["missing_keys"]:
        raise InputError(f"{model}: the weights lack {min(missing)}")
