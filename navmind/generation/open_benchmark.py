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
            "house-0000-f0": "56f54e741f5c7be9",
            "house-0001-f0": "98c7537991c28011",
            "house-0002-f0": "9e8fd1c91a021291",
            "house-0003-f0": "f558fae29560ead9",
            "house-0004-f0": "a1ec6084f281b159",
            "house-0005-f0": "33d1f83106877322",
            "house-0006-f0": "7018d854f6896bd8",
            "house-0007-f0": "ab47329b64a75f96",
            "house-0008-f0": "7170e864f1507223",
            "house-0009-f0": "b749819607f0bd56",
            "house-0010-f0": "0f75d35cb810d109",
            "house-0011-f0": "d6d651a02b00aa64",
            "house-0012-f0": "aba353f6e37c13f9",
            "house-0013-f0": "d7f3d65a98cd1d0d",
            "house-0014-f0": "9e9c8c6fa8979de9",
            "house-0015-f0": "a6f04bce90fc2cef",
            "house-0016-f0": "db4f7bc4f27b51ca",
            "house-0017-f0": "7b52553347f68052",
            "house-0018-f0": "93521d1f5504fa81",
            "house-0019-f0": "b20ae4488d590a8d",
            "house-0020-f0": "9d7fc0f0b44e661e",
            "house-0021-f0": "12a7ad960728e51d",
            "house-0022-f0": "cf25c14fa64d8fc6",
            "house-0023-f0": "8d04729e26344ad3",
            "house-0024-f0": "178012067b3fc3da",
            "house-0025-f0": "8a3146535d12ffcc",
            "house-0026-f0": "cb9542ea3b34a70e",
            "house-0027-f0": "787fa161d0b10793",
            "house-0028-f0": "7568f67c6acebe5a",
            "house-0029-f0": "f1991f0f6c516a93",
        },
    )
}
