"""The command that films an episode's execution."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings


def replay_command(arguments: Sequence[str]) -> None:
    """Render an episode's execution as a video, beside the map."""
    from navmind.evaluation.replay.config import ReplayConfig

    config = command_settings(ReplayConfig, replay_command, arguments)
    from navmind.evaluation.replay.replay import replay

    replay(config)
    print(f"Video: {config.out}")


COMMANDS = [replay_command]
