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
        {
            "house-0000-f0": "f8d3c1ec04a993f9",
            "house-0001-f0": "65a22ae0fc0d06e9",
            "house-0002-f0": "9e8fd1c91a021291",
            "house-0003-f0": "be4a9c5660469c44",
            "house-0004-f0": "a1ec6084f281b159",
            "house-0005-f0": "32cdfed13ef0b0f2",
            "house-0006-f0": "5a361c5d21b363cf",
            "house-0007-f0": "654c2ffdfc154346",
            "house-0008-f0": "3e004c0cee4d4806",
            "house-0009-f0": "f3aa13ab35c1d651",
            "house-0010-f0": "6e35235cdfda82d2",
            "house-0011-f0": "ad0d32ad537af1bd",
            "house-0012-f0": "cedf71b78ffc353f",
            "house-0013-f0": "551e4cb7ae94c274",
            "house-0014-f0": "9ef2bc41be6af5c9",
            "house-0015-f0": "49810a802ca4f6bf",
            "house-0016-f0": "db4f7bc4f27b51ca",
            "house-0017-f0": "c9d81250874c1e7d",
            "house-0018-f0": "93521d1f5504fa81",
            "house-0019-f0": "5f93b05c64376d6e",
            "house-0020-f0": "6dfbea5ca27006f3",
            "house-0021-f0": "295000d26b38b424",
            "house-0022-f0": "8598248ae3fd824f",
            "house-0023-f0": "cd1e19809f61b2dc",
            "house-0024-f0": "afc66a5658dc2ec9",
            "house-0025-f0": "bb7da9775c2c79e3",
            "house-0026-f0": "cb9542ea3b34a70e",
            "house-0027-f0": "6cf58d8212f88503",
            "house-0028-f0": "7568f67c6acebe5a",
            "house-0029-f0": "36238ada00090646",
        },
    )
}
