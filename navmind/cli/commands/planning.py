"""The commands that plan routes in a place of your own."""

from __future__ import annotations

from navmind.cli.settings import Command

COMMANDS: list[Command] = []
