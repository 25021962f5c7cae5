"""The fixed benchmarks that anyone can generate: their settings, and checksums of their episodes.

A published benchmark never changes. If generation must, it gets a new name.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from navmind.core.records import Episode
from navmind.core.seeds import digest

BenchmarkName = Literal["open-v1"]


class Benchmark(NamedTuple):
    settings: dict[str, Any]
    """Those of ``navmind generate`` that decide its episodes."""
    checksums: dict[str, str]
    """By tour."""


def checksum(episodes: Iterable[Episode]) -> str:
    return digest(*(episode.model_dump_json() for episode in episodes))[:16]


BENCHMARKS: dict[BenchmarkName, Benchmark] = {
    "open-v1": Benchmark(
        {
            "simulator": "embedded",
            "houses": 30,
            "episodes": 60,
            "unseen_share": 1,
            "turn": True,
            "seed": 2603,
        },
        {},
    )
}
