"""The command that compares an agent with and without a planner."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings


def guidance_command(arguments: Sequence[str]) -> None:
    """Walk one policy with and without a planner, and compare success, SPL and actions."""
    from navmind.evaluation.guidance.config import GuidanceConfig

    config = command_settings(GuidanceConfig, guidance_command, arguments)
    from navmind.evaluation.guidance.figure import FIGURE_NAME
    from navmind.evaluation.guidance.results import overview
    from navmind.evaluation.guidance.run import compare_guidance

    print(overview(compare_guidance(config)))
    print(f"\nFigure: {config.out / FIGURE_NAME}")


COMMANDS = [guidance_command]
