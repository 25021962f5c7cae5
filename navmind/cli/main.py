"""The entry point. A command's libraries load only when it runs, so that help is quick."""

from __future__ import annotations

import io
import logging
import pkgutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from navmind import __version__
from navmind.cli.table import COMMANDS, Command, Group
from navmind.core.errors import InputError, suggest

_USAGE = """\
usage: navmind COMMAND [OPTIONS]

Mental navigation: from a video tour to a cognitive map and a landmark route.

commands:
{rows}

Run 'navmind COMMAND --help' for a command's options."""
_GROUP_USAGE = """\
usage: navmind {name} ACTION [--config YAML] [OPTIONS]

{summary}

actions:
{rows}

Run 'navmind {name} ACTION --help' for an action's options."""


def _rows(commands: Mapping[str, Command | Group]) -> str:
    width = max(map(len, commands)) + 2
    return "\n".join(f"  {name:<{width}}{command.summary}" for name, command in commands.items())


def run_command(name: str, command: Command | Group, arguments: Sequence[str]) -> None:
    """Parse the settings of ``navmind name`` and run it, or the action that the first argument names."""
    if isinstance(command, Command):
        from navmind.cli.settings import parse_settings
        from navmind.runtime.locks import lock_out_folder

        config = pkgutil.resolve_name(f"navmind.{command.config}")
        settings = parse_settings(config, name, command.summary, arguments, command.positional)
        with _room_for(getattr(settings, "out", None)), lock_out_folder(settings):
            command.run(settings)
        return
    action, *rest = arguments or ["--help"]
    if action in ("-h", "--help"):
        print(_GROUP_USAGE.format(name=name, summary=command.summary, rows=_rows(command.actions)))
    elif action in command.actions:
        run_command(f"{name} {action}", command.actions[action], rest)
    else:
        hint = suggest(action, command.actions) or f" There are {', '.join(command.actions)}."
        raise InputError(f"there is no action '{action}'.{hint}")


@contextmanager
def _room_for(out: object) -> Iterator[None]:
    """Turn a full disk into one message, whichever library meets it."""
    from navmind.core.files import lack_of_room

    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or (cause := lack_of_room(error)) is None:
            raise
        place = getattr(error, "filename", None) or out
        advice = "What was saved before is kept: make room, then run the same command."
        raise InputError(f"{place}: {cause}. {advice}" if place else f"{cause}. {advice}") from None


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    log = logging.getLogger("navmind")
    before = log.handlers, log.level, log.propagate
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.handlers, level, log.propagate = before
        log.setLevel(level)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the locale cannot spell must not end a run
        sys.stdout.reconfigure(errors="backslashreplace")
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(f"navmind {__version__}" if name == "--version" else _USAGE.format(rows=_rows(COMMANDS)))
        return 0
    try:
        if name not in COMMANDS:
            raise InputError(f"there is no command '{name}'.{suggest(name, COMMANDS)}")
        with _logging_to_stderr():
            run_command(name, COMMANDS[name], rest)
    except (InputError, OSError) as error:
        print(f"navmind: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("navmind: stopped. Run the same command to resume.", file=sys.stderr)
        return 130
    return 0
