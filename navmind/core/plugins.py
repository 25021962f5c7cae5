"""Loading a user's own function, named as MODULE:FUNCTION."""

from __future__ import annotations

import pkgutil
import re
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from navmind.core.errors import InputError, suggest


def check_choice(name: str, built_in: Collection[str]) -> str:
    """Validate a setting that takes a built-in name or MODULE:FUNCTION. Nothing is imported."""
    if name in built_in or (re.fullmatch(r"[\w.]+:[\w.]+", name) and ".py:" not in name):
        return name
    hint = " A module is named as in an import: folder.file, with no .py." if ".py" in name else ""
    raise ValueError(
        f"expected {', '.join(built_in)} or MODULE:FUNCTION, not {name!r}.{hint or suggest(name, built_in)}"
    )


def load_function(name: str, flag: str) -> Callable[..., Any]:
    """Import MODULE:FUNCTION from the installed packages or, failing those, the working directory."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        function = pkgutil.resolve_name(name)
    except ModuleNotFoundError as error:
        # What is missing may instead be a package that the module imports.
        is_absent = f"{name.partition(':')[0]}.".startswith(f"{error.name}.")
        hint = ". Is it in this folder, or on PYTHONPATH?" if is_absent else ""
        raise InputError(f"{flag} {name}: {error}{hint}") from None
    except (ImportError, ValueError, AttributeError) as error:
        raise InputError(f"{flag} {name}: {error}") from None
    if not callable(function):
        raise InputError(f"{flag} {name}: it is not a function or a class")
    return function
