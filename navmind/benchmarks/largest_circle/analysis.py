"""How the length of an answer grows with n, and what the answer's corner does to accuracy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain, combinations

import numpy as np

from navmind.benchmarks.scoring import NOT_ASKED, ItemResult, paired_gap
from navmind.core.records import Record
from navmind.reporting.intervals import Difference

Cells = Mapping[str, Mapping[str, Sequence[ItemResult]]]
"""By placement, then by n."""

ALL_SIZES = "all"
_TRIMMED_PERCENT = 1


class Point(Record):
    n: int
    mean_tokens: float
    answers: int


class Scaling(Record):
    points: list[Point]
    slope: float | None = None
    """Tokens for each further circle."""
    intercept: float | None = None
    r2: float | None = None
    """``None`` for fewer than three sizes, or where the means are all the same."""


def token_scaling(cells: Cells) -> dict[str, dict[str, Scaling]]:
    """Fit tokens against n for each placement: over its ``successes``, and over ``all`` its attempts."""
    fits = {}
    for placement, sizes in cells.items():
        counted = [
            (int(n), one.response.completion_tokens, one.points)
            for n, marks in sizes.items()
            for one in marks
            if one.outcome != NOT_ASKED and one.response and one.response.completion_tokens is not None
        ]
        fits[placement] = {
            "successes": scaling([(n, tokens) for n, tokens, right in counted if right]),
            "all": scaling([(n, tokens) for n, tokens, _ in counted]),
        }
    return fits


def scaling(lengths: Sequence[tuple[int, int]]) -> Scaling:
    """Fit a line to (n, tokens). Extremes are trimmed whatever their n, and means weighted by count."""
    cut = len(lengths) * _TRIMMED_PERCENT // 100
    by_size: dict[int, list[int]] = {}
    for n, tokens in sorted(lengths, key=lambda pair: pair[1])[cut : len(lengths) - cut]:
        by_size.setdefault(n, []).append(tokens)
    points = [
        Point(n=n, mean_tokens=round(sum(kept) / len(kept), 4), answers=len(kept))
        for n, kept in sorted(by_size.items())
    ]
    if len(points) < 2:
        return Scaling(points=points)
    sizes, means, weights = np.array([(point.n, point.mean_tokens, point.answers) for point in points]).T
    slope, intercept = np.polyfit(sizes, means, 1, w=np.sqrt(weights))  # its weights are squared
    r2 = None
    if len(points) > 2 and np.ptp(means):
        spread = weights @ (means - np.average(means, weights=weights)) ** 2
        r2 = round(1 - weights @ (means - slope * sizes - intercept) ** 2 / spread, 4)
    return Scaling(points=points, slope=round(slope, 4) + 0.0, intercept=round(intercept, 4) + 0.0, r2=r2)


def corner_gaps(cells: Cells) -> dict[str, dict[str, Difference]]:
    """The gap in accuracy for each pair of corners: at each n, and over `ALL_SIZES`."""
    gaps = {}
    for first, second in combinations([placement for placement in cells if placement != "random"], 2):
        ours, theirs = cells[first], cells[second]
        each = {n: paired_gap(ours[n], theirs[n]) for n in ours if n in theirs}
        pooled = paired_gap(chain(*ours.values()), chain(*theirs.values()))
        gaps[f"{first} less {second}"] = each | {ALL_SIZES: pooled}
    return gaps
