"""The command that checks an installation."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings


def doctor_command(arguments: Sequence[str]) -> None:
    """Check Habitat, its renderer, GPUs, extras and scene folders."""
    from navmind.cli.doctor.config import DoctorConfig

    config = command_settings(DoctorConfig, doctor_command, arguments)
    from navmind.cli.doctor.checks import examine

    problems = 0
    for finding in examine(config):
        print(finding, flush=True)
        problems += finding.state == "PROBLEM"
    if problems:
        raise SystemExit(f"navmind: {problems} problem(s)")


COMMANDS = [doctor_command]
