"""Settings that come as keyword arguments, checked as a command's flags are."""

from __future__ import annotations

import os
from typing import Any, TypeVar, Union

from navmind.core.config import Config
from navmind.core.errors import InputError, suggest
from navmind.core.files import validated

C = TypeVar("C", bound=Config)
FilePath = Union[str, "os.PathLike[str]"]


def from_keywords(config: type[C], function: str, **values: Any) -> C:
    known = config.flat_fields()
    for name in values:
        if name not in known:
            raise InputError(f"{function}: there is no setting '{name}'.{suggest(name, known)}")
    plain = {name: os.fspath(v) if isinstance(v, os.PathLike) else v for name, v in values.items()}
    return validated(config, plain, function)
