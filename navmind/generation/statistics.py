"""stats.json: what a dataset holds, and what was dropped on the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import Field

from navmind.core.records import SPLITS, STRATA, Difficulty, Record, Split
from navmind.generation.episodes import KEPT
from navmind.generation.tours import TourRecord
from navmind.reporting.table import Cell, Row, Table, grid
from navmind.sim.storeys import Coverage


class Routes(Record):
    sampled: int
    dropped: dict[str, int]

    @property
    def dropped_percent(self) -> float:
        return 100 * sum(self.dropped.values()) / self.sampled if self.sampled else 0.0


class Statistics(Record):
    tours: int
    wanted: int
    episodes: dict[Split, dict[Difficulty, int]]
    routes: dict[Difficulty, Routes]
    unusable: dict[str, int]
    """Objects on the maps that could be neither a start nor a goal, by cause."""
    failed: dict[str, str]
    """The scenes that are missing from the dataset, wholly or in part, and why."""
    coverage: dict[str, Coverage] = Field(default={}, exclude_if=lambda scenes: not scenes)
    """The scenes of which some floor is left out, or whose navmesh was replaced."""

    @classmethod
    def of(
        cls,
        tours: Sequence[TourRecord],
        failed: dict[str, str],
        coverage: dict[str, Coverage] | None = None,
    ) -> Statistics:
        counts = Counter(
            (split, episode.difficulty)
            for tour in tours
            for split, episodes in tour.episodes.items()
            for episode in episodes
        )
        routes = {}
        for stratum in STRATA:
            outcomes: Counter[str] = sum((Counter(tour.outcomes[stratum]) for tour in tours), Counter())
            dropped = {cause: count for cause, count in outcomes.items() if cause != KEPT}
            routes[stratum] = Routes(sampled=sum(outcomes.values()), dropped=dropped)
        return cls(
            tours=len(tours),
            wanted=sum(tour.wanted for tour in tours),
            episodes={split: {stratum: counts[split, stratum] for stratum in STRATA} for split in SPLITS},
            routes=routes,
            unusable=sum((Counter(tour.unusable) for tour in tours), Counter()),
            failed=failed,
            coverage=coverage or {},
        )

    @property
    def total(self) -> int:
        return sum(sum(strata.values()) for strata in self.episodes.values())

    @property
    def warnings(self) -> list[str]:
        """What the scenes lost on the way, a sentence for each kind of loss."""
        notes = []
        if partial := [one for one in self.coverage.values() if one.left_out_m2]:
            left_out_m2 = sum(one.left_out_m2 for one in partial)
            share = left_out_m2 / (left_out_m2 + sum(one.toured_m2 for one in partial))
            notes.append(
                f"In {len(partial)} scene(s), {left_out_m2:.1f} m² of floor ({share:.0%}) is on no tour: "
                "it is cut off from the rest of its storey, too small, or unfurnished."
            )
        if count := sum(bool(one.replaced_navmesh) for one in self.coverage.values()):
            notes.append(f"{count} scene(s) came with a navmesh for another agent, so a new one was baked.")
        return notes

    def table(self, style: str = "simple") -> str:
        routes = self.routes.values()
        rows: dict[str, Iterable[object]] = {
            split: strata.values() for split, strata in self.episodes.items()
        }
        for cause in sorted({cause for one in routes for cause in one.dropped}):
            rows[f"dropped: {cause}"] = [one.dropped.get(cause, 0) for one in routes]
        rows["dropped, of sampled"] = [f"{one.dropped_percent:.1f}%" for one in routes]
        cells: list[Row] = [[name, *(Cell(str(value)) for value in row)] for name, row in rows.items()]
        return grid(Table(["", *STRATA], cells), style)
