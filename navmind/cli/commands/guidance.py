"""The command that compares an agent with and without a planner."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings


def guidance_command(arguments: Sequence[str]) -> None:
    """Walk one policy with and without a planner, and compare success, SPL and actions."""
    from navmind.vln.comparison.config import GuidanceConfig

    config = command_settings(GuidanceConfig, guidance_command, arguments)
    from navmind.vln.comparison.compare import compare_guidance
    from navmind.vln.comparison.figure import FIGURE_NAME
    from navmind.vln.comparison.results import overview

    print(overview(compare_guidance(config)))
    print(f"\nFigure: {config.out / FIGURE_NAME}")


COMMANDS = [guidance_command]
