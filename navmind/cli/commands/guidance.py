"""The command that compares an agent with and without a planner."""

from __future__ import annotations

from navmind.cli.settings import Command

COMMANDS: list[Command] = []
