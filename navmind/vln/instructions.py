"""A route's legs in plain words. Left and right follow from the heading, never from a step's ``rel``."""

from __future__ import annotations

import math
from collections.abc import Sequence

from navmind.core.geometry import Point, bearing_deg, left_turn_deg
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, PASSAGE, Step

_SHORTEST_LEG_M = 0.25  # an agent's stride: anything less has no direction worth turning to
_TURNS = ((20, "go straight on"), (60, "bear {} and walk"), (150, "turn {} and walk"))
_TURN_AROUND = "turn around and walk"
_SIDES = ((40, "ahead of you"), (140, "on your {}"))
_BEHIND = "behind you"


def instructions(origin: Point, yaw_deg: float, steps: Sequence[Step], stops: Sequence[Point]) -> list[str]:
    """A sentence for each step, for someone who starts at ``origin`` and walks straight to each stop."""
    sentences = []
    for number, (step, here, stop) in enumerate(zip(steps, [origin, *stops], stops), start=1):
        metres, last = math.dist(here, stop), number == len(steps)
        if metres < _SHORTEST_LEG_M:
            words = f"you are at the {step.sem or 'spot'}" + _side(step, stop, yaw_deg)
        else:
            ahead_deg = bearing_deg(here, stop)
            words = f"{_word(left_turn_deg(yaw_deg, ahead_deg), _TURNS, _TURN_AROUND)} {metres:.1f} m"
            words += _destination(step, here, stop, last) + _side(step, stop, ahead_deg)
            yaw_deg = ahead_deg
        sentences.append(f"{words[0].upper()}{words[1:]}.{' Stop there.' * last}")
    return sentences


def _word(left_deg: float, words: Sequence[tuple[int, str]], beyond: str) -> str:
    word = next((word for widest_deg, word in words if abs(left_deg) < widest_deg), beyond)
    return word.format("left" if left_deg > 0 else "right")


def _destination(step: Step, here: Point, stop: Point, last: bool) -> str:
    if canonical(step.sem) in (PASSAGE, ""):
        return ""
    if canonical(step.sem) == DOORWAY and not last:
        # A doorway's box is thin along the way through it.
        axis = int(step.bbox.size[1] < step.bbox.size[0])
        sill = step.bbox.centre[axis]
        if (here[axis] - sill) * (stop[axis] - sill) < 0:
            return " through the doorway"
    return f" to the {step.sem}"


def _side(step: Step, stop: Point, yaw_deg: float) -> str:
    """Where the thing is on arrival."""
    nearest = step.bbox.nearest(stop)
    if canonical(step.sem) in (PASSAGE, DOORWAY, "") or nearest == stop:
        return ""
    return ", " + _word(left_turn_deg(yaw_deg, bearing_deg(stop, nearest)), _SIDES, _BEHIND)
