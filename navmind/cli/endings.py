"""What a command that has asked a model says last."""

from __future__ import annotations

from collections.abc import Sequence


def note_cut_off(cut_off: Sequence[bool | None], what: str, flag: str) -> None:
    """``cut_off`` has an entry for each answer, and ``flag`` raises the limit."""
    if count := sum(map(bool, cut_off)):
        print(f"{count} of {len(cut_off)} {what} ran into the token limit; see {flag}.")


def exit_if_unasked(errors: Sequence[str | None], what: str) -> None:
    """``errors`` has an entry for each of ``what``, which is ``None`` where it was asked."""
    if failed := [error for error in errors if error]:
        raise SystemExit(
            f"navmind: {len(failed)} of {len(errors)} {what} could not be asked. The last: {failed[-1]} "
            "The same command tries them again."
        )
