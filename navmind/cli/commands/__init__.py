"""The commands: ``name_command`` is ``navmind name``, and its docstring is its line in the help."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import Command, command_name, command_settings
from navmind.cli.commands import (
    data,
    doctor,
    guidance,
    planning,
    prediction,
    probes,
    replay,
    scoring,
    training,
    world2mind,
)


def demo_command(arguments: Sequence[str]) -> None:
    """Run the whole pipeline at a small size."""
    from navmind.cli.demo import DemoConfig, run_demo

    run_demo(command_settings(DemoConfig, demo_command, arguments))


COMMANDS: dict[str, Command] = {
    command_name(command): command
    for command in (
        demo_command,
        *data.COMMANDS,
        *training.COMMANDS,
        *prediction.COMMANDS,
        *scoring.COMMANDS,
        *replay.COMMANDS,
        *planning.COMMANDS,
        *guidance.COMMANDS,
        *world2mind.COMMANDS,
        *probes.COMMANDS,
        *doctor.COMMANDS,
    )
}
