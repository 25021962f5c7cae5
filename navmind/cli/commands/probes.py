"""The command that probes single spatial skills."""

from __future__ import annotations

from navmind.cli.settings import Command

COMMANDS: list[Command] = []
