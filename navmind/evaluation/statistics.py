"""95% intervals. Episodes' are bootstrapped over scenes, since those of a house succeed and fail together."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Optional

import numpy as np
from scipy.special import ndtri, stdtrit

from navmind.core.records import STRATA, Record
from navmind.core.seeds import stream
from navmind.navigation.metrics import DISTANCES, RATES, EpisodeResult, by_stratum, mean

RESAMPLES = 5000
FEW_SCENES = 10
_TAILS = (0.025, 0.975)
# The strata's bounds are among these, so that no bin straddles two.
_LENGTH_EDGES_M = (0.0, 4.0, 6.0, 8.0, 10.0, 12.0, 15.0, 20.0, 30.0, STRATA["long"])
_LENGTH_KEYS = ("sr_t", "sr_p", "sr_strict")


class Interval(NamedTuple):
    low: float
    high: float


Intervals = dict[str, Optional[Interval]]


class Difference(Record):
    """One run's score less another's, over the episodes for which both have one."""

    n: int
    mean: float | None
    interval: Interval | None


class LengthBin(Record):
    """The episodes whose shortest path is longer than ``from_m``, up to ``to_m``."""

    from_m: float
    to_m: float
    n: int
    mean_length_m: float
    rates: dict[str, float]
    intervals: Intervals


def interval(results: Iterable[EpisodeResult], key: str, seed: int = 0) -> Interval | None:
    """For the mean of ``key``. ``None`` where fewer than two scenes have a value."""
    values = [(result.scene_id, value) for result in results if (value := getattr(result, key)) is not None]
    return _bootstrap(values, Interval(0, math.inf if key in DISTANCES else 100), seed)


def paired_difference(
    results: Iterable[EpisodeResult], baseline: Iterable[EpisodeResult], key: str, seed: int = 0
) -> Difference:
    """``results`` less ``baseline``, episode by episode, so that what is hard for both cancels."""
    theirs = {result.episode_id: getattr(result, key) for result in baseline}
    gaps = [
        (result.scene_id, ours - other)
        for result in results
        if (ours := getattr(result, key)) is not None and (other := theirs.get(result.episode_id)) is not None
    ]
    return mean_gap(gaps, math.inf if key in DISTANCES else 100, seed)


def mean_gap(gaps: Sequence[tuple[str, float]], widest: float = 100, seed: int = 0) -> Difference:
    """Each gap comes with the name of what is resampled whole, such as its scene."""
    return Difference(
        n=len(gaps),
        mean=round(math.fsum(gap for _, gap in gaps) / len(gaps), 4) if gaps else None,
        interval=_bootstrap(gaps, Interval(-widest, widest), seed),
    )


def wilson(successes: int, trials: int) -> Interval:
    """Wilson's score interval, from 0 to 100, for trials that are independent."""
    z = float(ndtri(_TAILS[1]))
    reach = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4)
    ends = (100 * (successes + z**2 / 2 + side * reach) / (trials + z**2) for side in (-1, 1))
    return Interval(*(round(end, 4) + 0.0 for end in ends))


def all_intervals(results: Sequence[EpisodeResult]) -> dict[str, Intervals]:
    return {
        name: {key: interval(group, key) for key in DISTANCES + RATES}
        for name, group in by_stratum(results).items()
    }


def interval_note(scenes: int) -> str | None:
    if scenes < 2:
        return "No intervals: one scene cannot show how the scores vary between scenes."
    if scenes < FEW_SCENES:
        return f"The 95% intervals are bootstrapped over only {scenes} scenes, so they are rough."
    return None


def by_length(results: Sequence[EpisodeResult]) -> list[LengthBin]:
    """Success against the length of the shortest path. Empty bins are left out."""
    places = np.searchsorted(_LENGTH_EDGES_M[1:-1], [result.geodesic_distance for result in results])
    bins = []
    for place in sorted(set(places)):
        group = [result for result, at in zip(results, places) if at == place]
        bins.append(
            LengthBin(
                from_m=_LENGTH_EDGES_M[place],
                to_m=_LENGTH_EDGES_M[place + 1],
                n=len(group),
                mean_length_m=mean(group, "geodesic_distance"),
                rates={key: mean(group, key) for key in _LENGTH_KEYS},
                intervals={key: interval(group, key) for key in _LENGTH_KEYS},
            )
        )
    return bins


def _bootstrap(values: Sequence[tuple[str, float]], possible: Interval, seed: int) -> Interval | None:
    """Whole scenes are drawn with replacement, and each draw's mean is over all their episodes."""
    scenes: dict[str, list[float]] = {}
    for scene, value in values:
        scenes.setdefault(scene, []).append(value)
    count = len(scenes)
    if count < 2:
        return None
    if possible.high < math.inf and len({value for _, value in values}) == 1:
        return _unanimous(values[0][1], len(values), possible)
    sums, sizes = np.array([(math.fsum(scenes[name]), len(scenes[name])) for name in sorted(scenes)]).T
    draws = _draws(count, seed)
    centre = sums.sum() / sizes.sum()
    ends = np.quantile(draws @ sums / (draws @ sizes), _TAILS)
    # Plain percentiles are too narrow for few scenes, by the factor between Student's interval and the
    # normal one: 2.7 for 3 scenes, 1.2 for 10, 1.02 for 100.
    stretch = stdtrit(count - 1, _TAILS[1]) / ndtri(_TAILS[1]) * math.sqrt(count / (count - 1))
    low, high = np.clip(centre + stretch * (ends - centre), *possible).round(4) + 0.0
    return Interval(float(low), float(high))


def _unanimous(value: float, episodes: int, possible: Interval) -> Interval:
    """Resampling cannot show what never happened, so its share is Clopper and Pearson's bound for 0 of n."""
    unseen = 1 - _TAILS[0] ** (1 / episodes)
    return Interval(*(round(value + unseen * (end - value), 4) + 0.0 for end in possible))


@lru_cache(maxsize=1)  # one group's keys come in a row, and the table can be large
def _draws(scenes: int, seed: int) -> np.ndarray:
    """(RESAMPLES, scenes): how often each resample holds each scene."""
    picks = stream("bootstrap", seed).integers(scenes, size=(RESAMPLES, scenes))
    picks += scenes * np.arange(RESAMPLES)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)
