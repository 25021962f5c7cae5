"""The command that checks an installation."""

from __future__ import annotations

from navmind.cli.settings import Command

COMMANDS: list[Command] = []
