"""The actions of ``navmind probe`` that run other people's benchmarks."""

from __future__ import annotations

from navmind.cli.settings import Command

ACTIONS: list[Command] = []
