"""The part of a run's work that falls to one process."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> Shard:
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or int(match[1]) >= int(match[2]):
            raise ValueError(f"a shard is I/N, with I from 0 to N - 1, not {text!r}")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def take(self, groups: Iterable[str]) -> set[str]:
        """Every Nth of the distinct names, in sorted order."""
        return set(sorted(set(groups))[self.index :: self.count])

    def of_this_process(self) -> Shard:
        """Under torchrun, this rank's part of the shard; otherwise all of it."""
        if local_rank() is None:
            return self
        rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        return Shard(self.index + rank * self.count, self.count * ranks)


ShardText = Annotated[str, AfterValidator(lambda text: str(Shard.parse(text or "0/1")))]
"""A setting of the form I/N."""


def local_rank() -> int | None:
    """This process's number on its machine, if torchrun or the like started it."""
    launched = {"LOCAL_RANK", "RANK", "WORLD_SIZE"} <= os.environ.keys()
    return int(os.environ["LOCAL_RANK"]) if launched else None
