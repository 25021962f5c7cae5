"""What a command is. Nothing here loads a library, so that the list of commands is shown at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from navmind.core.config import Config

C = TypeVar("C", bound="Config")
Command = Callable[[Sequence[str]], None]


def command_name(command: Command) -> str:
    return command.__name__.removesuffix("_command")


def command_settings(
    config: type[C],
    command: Command,
    arguments: Sequence[str],
    positional: str | None = None,
    under: str = "",
) -> C:
    """``under`` is the command of which this one is an action."""
    from navmind.cli.settings import parse_settings

    name = f"{under} {command_name(command)}".strip()
    return parse_settings(config, name, command.__doc__ or "", arguments, positional)
