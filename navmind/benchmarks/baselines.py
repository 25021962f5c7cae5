"""Rules that answer without solving the problem, to show what a score is worth."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from navmind.benchmarks.config import BaselineName
from navmind.benchmarks.largest_circle.layout import side_px
from navmind.benchmarks.largest_circle.records import TARGET, CircleItem
from navmind.benchmarks.transformeval.records import LETTERS, Direction, Motion, Slide, TransformItem, Tumble
from navmind.core.seeds import digest


def _most_alike(item: TransformItem) -> str:
    """The option that differs least from the others, in what they show. It never looks at the question."""
    unlike = {
        option.letter: sum(_difference(option.motion, other.motion, item.direction) for other in item.options)
        for option in item.options
    }
    return min(unlike, key=lambda letter: (round(unlike[letter], 6), digest(item.id, letter)))


def _difference(one: Motion, other: Motion, direction: Direction) -> float:
    if isinstance(one, Slide) and isinstance(other, Slide):
        return (one.clockwise_deg != other.clockwise_deg) + (one.shift != other.shift)
    assert isinstance(one, Tumble) and isinstance(other, Tumble)
    if direction == "state":  # an image shows no steps, only how far it is turned from another
        return np.arccos((np.trace(one.matrix @ other.matrix.T) - 1) / 2)
    return (one.first != other.first) + (one.second != other.second)


def _largest_overall(item: CircleItem) -> str:
    return str(max(item.circles, key=lambda circle: circle.radius).label)


def _random_candidate(item: CircleItem) -> str:
    """A random circle with the target tag. It reads no sizes."""
    labels = [str(circle.label) for circle in item.circles if circle.tag == TARGET]
    return min(labels, key=lambda label: digest(item.problem, label), default="NONE")


def _corner_candidate(item: CircleItem) -> str:
    """The candidate nearest a corner. It too reads no sizes."""
    side = side_px(item.n)
    distances = {
        str(circle.label): np.hypot(min(circle.x, side - circle.x), min(circle.y, side - circle.y))
        for circle in item.circles
        if circle.tag == TARGET
    }
    return min(distances, key=distances.__getitem__, default="NONE")


BASELINES: dict[str, dict[BaselineName, Callable[[Any], str]]] = {
    "transformeval": {"fixed-letter": lambda _: LETTERS[0], "most-alike": _most_alike},
    "largest-circle": {
        "largest-overall": _largest_overall,
        "random-candidate": _random_candidate,
        "corner-candidate": _corner_candidate,
    },
}
