"""The commands that build a spatial tree and put questions to it."""

from __future__ import annotations

from navmind.cli.settings import Command

COMMANDS: list[Command] = []
