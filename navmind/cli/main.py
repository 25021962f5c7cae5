"""The entry point. A command's libraries load only when it runs, so that help is quick."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from navmind import __version__
from navmind.cli.commands import COMMANDS
from navmind.core.errors import InputError, suggest


def _usage() -> str:
    rows = "\n".join(f"  {name:<10}{command.__doc__}" for name, command in COMMANDS.items())
    return (
        "usage: navmind COMMAND [OPTIONS]\n\n"
        "Mental navigation: from a video tour to a cognitive map and a landmark route.\n\n"
        f"commands:\n{rows}\n\nRun 'navmind COMMAND --help' for a command's options."
    )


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
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(f"navmind {__version__}" if name == "--version" else _usage())
        return 0
    try:
        if name not in COMMANDS:
            raise InputError(f"there is no command '{name}'.{suggest(name, COMMANDS)}")
        with _logging_to_stderr():
            COMMANDS[name](rest)
    except (InputError, OSError) as error:
        print(f"navmind: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("navmind: stopped. Run the same command to resume.", file=sys.stderr)
        return 130
    return 0
