"""The base of every command's settings."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict

MAX_CONFIG_BYTES = 1_000_000


class Config(BaseModel):
    """Flat, typed settings. Each field is a YAML key and a flag, and its docstring is the flag's help."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        protected_namespaces=(),
    )

    @property
    def changed(self) -> list[str]:
        """The settings that are not at their defaults."""
        return [name for name, value in self if value != type(self).model_fields[name].default]
