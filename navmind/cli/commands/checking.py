"""The commands that try an installation."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from navmind.cli.demo import DemoConfig
    from navmind.cli.doctor.config import DoctorConfig


def demo_command(config: DemoConfig) -> None:
    """Run the whole pipeline at a small size."""
    from navmind.cli.demo import run_demo

    run_demo(config)


def doctor_command(config: DoctorConfig) -> None:
    """Check Habitat, its renderer, GPUs, extras and scene folders."""
    from navmind.cli.doctor.checks import run_checks

    problems = 0
    for result in run_checks(config):
        print(result, flush=True)
        problems += result.state == "PROBLEM"
    if problems:
        raise SystemExit(f"navmind: {problems} problem(s)")
