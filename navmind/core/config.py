"""The base of every command's settings, which come as flags, YAML keys or keyword arguments."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any, TypeVar, Union, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator
from pydantic.fields import FieldInfo

from navmind.core.errors import InputError, suggest
from navmind.core.files import validated

MAX_CONFIG_BYTES = 1_000_000


class Config(BaseModel):
    """Typed settings. Each field is a YAML key and a flag, and its docstring is the flag's help.

    A field that is itself a `Config` is a section. Users never see it: its settings are given flat, beside
    the others, so their names must differ from those.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        protected_namespaces=(),
    )

    @classmethod
    def sections(cls) -> dict[str, type[Config]]:
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return {name: type(default) for name, default in defaults.items() if isinstance(default, Config)}

    @classmethod
    def flat_fields(cls) -> dict[str, FieldInfo]:
        """Every setting, by the name that users write: its alias if it has one, such as ``from``."""
        fields: dict[str, FieldInfo] = {}
        sections = cls.sections()
        for name, field in cls.model_fields.items():
            fields |= sections[name].flat_fields() if name in sections else {field.alias or name: field}
        return fields

    @model_validator(mode="before")
    @classmethod
    def _into_sections(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        for name, section in cls.sections().items():
            # Validated here, so that an error names the setting and not its section.
            if part := {key: values.pop(key) for key in section.flat_fields() if key in values}:
                values[name] = section.model_validate(part)
        return values

    @property
    def changed(self) -> dict[str, Any]:
        """The settings that are not at their defaults, sections' included, by the names that users write."""
        changed: dict[str, Any] = {}
        for name, value in self:
            if isinstance(value, Config):
                changed |= value.changed
            elif value != (field := type(self).model_fields[name]).default:
                changed[field.alias or name] = value
        return changed

    @property
    def out_folder(self) -> Path | None:
        """The folder that the command writes, and so locks: its ``out``, if that is an `OutFolder`."""
        if (field := type(self).model_fields.get("out")) is None or getattr(self, "dry_run", False):
            return None
        is_folder = _IS_FOLDER in field.metadata or OutFolder in get_args(field.annotation)
        return dict(self)["out"] if is_folder else None


C = TypeVar("C", bound=Config)
FilePath = Union[str, "os.PathLike[str]"]


def _not_a_file(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file, and --out names a folder")
    return path


_IS_FOLDER = AfterValidator(_not_a_file)
OutFolder = Annotated[Path, _IS_FOLDER]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def from_keywords(config: type[C], function: str, **values: Any) -> C:
    known = config.flat_fields()
    for name in values:
        if name not in known:
            raise InputError(f"{function}: there is no setting '{name}'.{suggest(name, known)}")
    plain = {name: os.fspath(v) if isinstance(v, os.PathLike) else v for name, v in values.items()}
    return validated(config, plain, function)
