"""The statistics of episodes' scores: intervals, paired differences and success by path length."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Optional

import numpy as np

from navmind.core.records import STRATA, Record
from navmind.navigation.metrics import DISTANCES, RATES, EpisodeResult, by_stratum, mean
from navmind.reporting.intervals import Difference, Interval, bootstrap, interval_note, mean_gap

# The strata's bounds are among these, so that no bin straddles two.
_LENGTH_EDGES_M = (0.0, 4.0, 6.0, 8.0, 10.0, 12.0, 15.0, 20.0, 30.0, STRATA["long"])
HEADLINE = ("sr_t", "sr_p", "sr_strict", "spl_strict")
"""Success mostly measures finding the goal, so the path's length always stands beside it."""

Intervals = dict[str, Optional[Interval]]


class LengthBin(Record):
    """The episodes whose shortest path is longer than ``from_m``, up to ``to_m``."""

    from_m: float
    to_m: float
    n: int
    mean_length_m: float
    rates: dict[str, float]
    intervals: Intervals


def interval(results: Iterable[EpisodeResult], key: str) -> Interval | None:
    """The 95% interval of the mean of ``key``, or ``None`` where fewer than two scenes have a value."""
    values = [(result.scene_id, value) for result in results if (value := getattr(result, key)) is not None]
    return bootstrap(values, Interval(0, math.inf if key in DISTANCES else 100))


def paired_difference(
    results: Iterable[EpisodeResult], baseline: Iterable[EpisodeResult], key: str
) -> Difference:
    """``results`` less ``baseline``, episode by episode, so that what is hard for both cancels."""
    theirs = {result.episode_id: getattr(result, key) for result in baseline}
    gaps = [
        (result.scene_id, ours - other)
        for result in results
        if (ours := getattr(result, key)) is not None and (other := theirs.get(result.episode_id)) is not None
    ]
    return mean_gap(gaps, math.inf if key in DISTANCES else 100)


def all_statistics(results: Sequence[EpisodeResult]) -> dict[str, Any]:
    """The fields of metrics.json that this module computes."""
    scenes = len({result.scene_id for result in results})
    intervals = {
        name: {key: interval(group, key) for key in DISTANCES + RATES}
        for name, group in by_stratum(results).items()
    }
    return {
        "scenes": scenes,
        "intervals": intervals,
        "interval_note": interval_note(scenes),
        "by_length": by_length(results),
    }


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
                rates={key: mean(group, key) for key in HEADLINE},
                intervals={key: interval(group, key) for key in HEADLINE},
            )
        )
    return bins
