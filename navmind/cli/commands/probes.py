"""The command that probes single spatial skills: ``name_command`` is ``navmind probe name``."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_name, command_settings
from navmind.cli.commands import benchmarks
from navmind.cli.endings import exit_if_unasked, note_cut_off
from navmind.core.errors import InputError, suggest


def probe_command(arguments: Sequence[str]) -> None:
    """Test a model's single spatial skills."""
    actions = {command_name(action): action for action in (*_ACTIONS, *benchmarks.ACTIONS)}
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help"):
        rows = "\n".join(f"  {name:<10}{action.__doc__}" for name, action in actions.items())
        print(
            f"usage: navmind probe ACTION [--config YAML] [OPTIONS]\n\n{probe_command.__doc__}\n\n"
            f"actions:\n{rows}\n\nRun 'navmind probe ACTION --help' for an action's options."
        )
    elif name in actions:
        actions[name](rest)
    else:
        hint = suggest(name, actions) or f" There are {', '.join(actions)}."
        raise InputError(f"there is no action '{name}'.{hint}")


def generate_command(arguments: Sequence[str]) -> None:
    """Make the items of TransformEval or the Largest Circle Puzzle."""
    from navmind.benchmarks.config import GenerateProbeConfig

    config = command_settings(GenerateProbeConfig, generate_command, arguments, "probe", under="probe")
    from navmind.benchmarks.folder import ITEMS_FILE
    from navmind.benchmarks.generate import generate_items

    print(f"{len(generate_items(config)):,} items: {config.out / ITEMS_FILE}")


def run_command(arguments: Sequence[str]) -> None:
    """Have a model or a baseline answer those items."""
    from navmind.benchmarks.config import RunProbeConfig

    config = command_settings(RunProbeConfig, run_command, arguments, under="probe")
    from navmind.benchmarks.run import run_probe

    lines = run_probe(config)
    print(f"Answers: {config.out}")
    note_cut_off([line.cut_off for line in lines], "answers", "--max-tokens")
    exit_if_unasked([line.error for line in lines], "items")


def report_command(arguments: Sequence[str]) -> None:
    """Score one or more models' answers, and write the metrics and a report."""
    from navmind.benchmarks.config import ReportProbeConfig

    config = command_settings(ReportProbeConfig, report_command, arguments, under="probe")
    from navmind.benchmarks.report import report

    print(report(config))
    print(f"\nReport: {config.out / 'report.html'}")


_ACTIONS = [generate_command, run_command, report_command]
COMMANDS = [probe_command]
