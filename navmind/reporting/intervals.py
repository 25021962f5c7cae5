"""95% confidence intervals: a bootstrap over scenes, and Wilson's for independent trials.

Scenes are resampled whole, since the episodes of a house succeed and fail together. In simulations with
3, 10 and 40 scenes, the tests hold the intervals' coverage between 91% and 98.5%.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from navmind.core.records import Record
from navmind.core.seeds import stream

RESAMPLES = 5000
FEW_SCENES = 10
_TAILS = (0.025, 0.975)
_SAME_MEAN = 1e-9


class Interval(NamedTuple):
    low: float
    high: float


class Difference(Record):
    """One run's score less another's, over the episodes for which both have one."""

    n: int
    mean: float | None
    interval: Interval | None


def wilson(successes: int, trials: int) -> Interval:
    """Wilson's score interval, from 0 to 100, for trials that are independent."""
    z = float(ndtri(_TAILS[1]))
    reach = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4)
    ends = (100 * (successes + z**2 / 2 + side * reach) / (trials + z**2) for side in (-1, 1))
    return Interval(*(round(end, 4) + 0.0 for end in ends))


def interval_note(scenes: int) -> str | None:
    if scenes < 2:
        return "No intervals: one scene cannot show how the scores vary between scenes."
    if scenes < FEW_SCENES:
        return f"The 95% intervals are bootstrapped over only {scenes} scenes, so they are rough."
    return None


def mean_gap(gaps: Sequence[tuple[str, float]], widest: float = 100) -> Difference:
    """The mean of paired differences, each given with the name of its scene or other resampled unit."""
    return Difference(
        n=len(gaps),
        mean=round(math.fsum(gap for _, gap in gaps) / len(gaps), 4) if gaps else None,
        interval=bootstrap(gaps, Interval(-widest, widest)),
    )


def bootstrap(values: Sequence[tuple[str, float]], possible: Interval) -> Interval | None:
    """The interval of the mean of (scene, value) pairs, or ``None`` for fewer than two scenes."""
    scenes: dict[str, list[float]] = {}
    for scene, value in values:
        scenes.setdefault(scene, []).append(value)
    count = len(scenes)
    if count < 2:
        return None
    sums, sizes = np.array([(math.fsum(scenes[name]), len(scenes[name])) for name in sorted(scenes)]).T
    if np.ptp(sums / sizes) < _SAME_MEAN:
        return _over_episodes(np.array([value for _, value in values]), possible)
    draws = _draws(count)
    centre = sums.sum() / sizes.sum()
    ends = np.quantile(draws @ sums / (draws @ sizes), _TAILS)
    # Plain percentiles are too narrow for few scenes, by the factor between Student's interval and the
    # normal one: 2.7 for 3 scenes, 1.2 for 10, 1.02 for 100.
    stretch = stdtrit(count - 1, _TAILS[1]) / ndtri(_TAILS[1]) * math.sqrt(count / (count - 1))
    return _within(centre + stretch * (ends - centre), possible)


def _over_episodes(values: np.ndarray, possible: Interval) -> Interval:
    """The interval where all scenes have one mean, so that resampling them shows no spread.

    It is Student's. On a bounded scale it is at least Clopper and Pearson's for values that are all equal.
    """
    centre, count = values.mean(), len(values)
    reach = np.full(2, stdtrit(count - 1, _TAILS[1]) * values.std(ddof=1) / math.sqrt(count))
    if possible.high < math.inf:
        unseen = 1 - _TAILS[0] ** (1 / count)
        reach = np.maximum(reach, unseen * np.abs(np.subtract(possible, centre)))
    return _within(centre + reach * (-1, 1), possible)


def _within(ends: np.ndarray, possible: Interval) -> Interval:
    return Interval(*map(float, np.clip(ends, *possible).round(4) + 0.0))


@lru_cache(maxsize=1)  # one group's keys come in a row, and the table can be large
def _draws(scenes: int) -> np.ndarray:
    """(RESAMPLES, scenes): how often each resample holds each scene."""
    picks = stream("bootstrap", 0).integers(scenes, size=(RESAMPLES, scenes))
    picks += scenes * np.arange(RESAMPLES)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)
