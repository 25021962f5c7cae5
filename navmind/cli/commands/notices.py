"""What several commands say of answers that were cut off or never came."""

from __future__ import annotations

from collections.abc import Sequence


def note_cut_off(cut_off: Sequence[bool | None], what: str, flag: str) -> None:
    """Say how many answers were cut off, and which ``flag`` raises their token limit."""
    if count := sum(map(bool, cut_off)):
        print(f"{count} of {len(cut_off)} {what} ran into the token limit; see {flag}.")


def exit_on_errors(errors: Sequence[str | None], what: str) -> None:
    """Exit with 1 if any request failed. ``errors`` has ``None`` for each that succeeded."""
    if failed := [error for error in errors if error]:
        raise SystemExit(
            f"navmind: {len(failed)} of {len(errors)} {what} could not be asked. The last: {failed[-1]} "
            "The same command tries them again."
        )
