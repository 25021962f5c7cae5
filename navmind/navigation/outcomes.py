"""An episode's verdict under both rules, in one word."""

from __future__ import annotations

from typing import Literal

from navmind.navigation.metrics import EpisodeResult

Outcome = Literal["success", "lenient", "failure", "unasked"]
OUTCOMES: dict[Outcome, str] = {
    "success": "Success",
    "lenient": "Lenient only",
    "failure": "Failure",
    "unasked": "Not asked",
}


def outcome(result: EpisodeResult) -> Outcome:
    if result.cause == "network failure":
        return "unasked"
    return "success" if result.sr_strict else "lenient" if result.sr_p else "failure"
