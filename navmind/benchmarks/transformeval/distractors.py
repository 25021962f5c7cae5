"""Four transformations with their errors, the right one first, no two with the same effect.

Each of the paper's distractors is one slip away from the right option, which is thus the one most like the
others. A crossed set is a two-by-two table in which every cell is as likely to be the right one, so the
options alone tell nothing. It has no missing shift, since that is never right.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar, get_args

import numpy as np

from navmind.benchmarks.config import Distractors
from navmind.benchmarks.transformeval.records import Axis, Error, Slide, Tumble, Turn

T = TypeVar("T")
Choices = list[tuple[T, list[Error]]]

_WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_TURNS = [Turn(axis=axis, angle_deg=angle) for axis in get_args(Axis) for angle in (90, 180, 270)]


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def slides(
    rng: np.random.Generator, kind: Distractors, angles_deg: Sequence[int], period_deg: int = 360
) -> Choices[Slide]:
    """Four turns with shifts. ``period_deg`` is the least turn that leaves the object looking the same."""
    angle = pick(rng, [turn for turn in angles_deg if turn % period_deg])
    wrong = pick(rng, [turn for turn in angles_deg if turn % period_deg and (turn - angle) % period_deg])
    (right, down), cells = pick(rng, _WAYS), pick(rng, (1, 2, 3))

    def slide(turn_deg: int, sign: int) -> Slide:
        return Slide(clockwise_deg=turn_deg, right=sign * cells * right, down=sign * cells * down)

    choices: Choices[Slide] = [
        (slide(angle, 1), []),
        (slide(wrong, 1), ["wrong angle"]),
        (slide(angle, -1), ["opposite shift"]),
    ]
    if kind == "crossed":
        return [*choices, (slide(wrong, -1), ["wrong angle", "opposite shift"])]
    return [*choices, (slide(angle, 0), ["missing shift"])]


def tumbles(rng: np.random.Generator, kind: Distractors) -> Choices[Tumble]:
    while True:
        first, second = pick(rng, _TURNS), pick(rng, _TURNS)
        slips: list[Error] = pick(rng, (["wrong angle", "wrong axis"], ["wrong axis", "wrong angle"]))
        firsts, seconds = _with_slip(rng, first, slips[0]), _with_slip(rng, second, slips[1])
        choices = [
            (Tumble(first=one, second=two), errors + more)
            for (one, errors), (two, more) in product(firsts, seconds)
        ]
        if kind == "paper":
            choices[-1] = Tumble(first=second, second=first), ["wrong order"]
        # Every option has to pass, or the one that did would stand out.
        effects = {tumble.matrix.tobytes() for tumble, _ in choices}
        if len(effects) == len(choices) and all(_order_matters(tumble) for tumble, _ in choices):
            return choices


def _with_slip(rng: np.random.Generator, turn: Turn, slip: Error) -> Choices[Turn]:
    kept = "axis" if slip == "wrong angle" else "angle_deg"
    others = [other for other in _TURNS if other != turn and getattr(other, kept) == getattr(turn, kept)]
    return [(turn, []), (pick(rng, others), [slip])]


def _order_matters(tumble: Tumble) -> bool:
    return not np.array_equal(tumble.matrix, tumble.first.matrix @ tumble.second.matrix)


@dataclass(frozen=True)
class Setting:
    """One problem's rules, start state and options, as each family gives them."""

    rules: str
    """What the model is told about the images and the transformations."""
    start: dict[str, Any]
    choices: Choices[Any]
    words: Callable[[Any], str]
    draw: Callable[[Any], np.ndarray]
    """Draws the state after a motion or, given ``None``, the start."""
