"""Score the routes that requests in ordinary words get, from the entrance of generated houses.

Usage: python scripts/benchmark_requests.py DATA OUT --requests scripts/requests/tune.yaml [--failures]

DATA and OUT are as for turned_houses.py, and request_truth.py says what the file's rows mean. A request is
made in each house where its truth is clear. Its route is judged by geometry, and not by its labels:

    right          it ends at a fitting thing, whose box is its goal, or in a fitting room, and keeps its
                   clauses; or it is refused, and should be
    refused        no route where one was due, or no candidates where several things fit
    wrong thing    a route to something else, or any route where a refusal was due
    clause broken  the right goal, by a way that misses what it should pass or nears what it should avoid

The exit status is 1 if under 90% are right or over 2% lead to a wrong thing.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
import yaml
from request_truth import AVOID_M, PASS_M, Due, Row, Thing, Truth, Unclear
from turned_houses import House, add_arguments, houses

from navmind import NoRoute, Pose, Route
from navmind.core.geometry import Box
from navmind.reporting.intervals import Interval, bootstrap, interval_note
from navmind.reporting.table import Cell, Table, grid, number

OUTCOMES = RIGHT, REFUSED, WRONG, BROKEN = "right", "refused", "wrong thing", "clause broken"
LEAST_RIGHT, MOST_WRONG = 90, 2
REACH_M = 1.0
"""A route ends at most this much farther from its goal than the floor's nearest point."""
MAP_ERROR_M = 0.1
SAME_FIT_M = 0.01
WHOLE_FIT_M = 0.06
"""A box that fits nothing this well shows only a part of its thing."""


class Trial(NamedTuple):
    house: str
    kind: str
    request: str
    outcome: str
    seconds: float
    due: Due
    answer: str


class Judge:
    def __init__(self, house: House) -> None:
        self.house, self.truth = house, Truth(house)
        self._things = [*self.truth.objects, *self.truth.rooms]
        turn = np.array([house.to_place(Pose(x=x, y=0, z=z, yaw=0)).point for x, z in ((1, 0), (0, 1))])
        turned = [thing.points @ turn for thing in self._things]
        self._boxes = np.array(
            [Box(x.min(), x.max(), z.min(), z.max()) for x, z in map(np.transpose, turned)]
        )

    def owners(self, bbox: Box) -> list[Thing]:
        """The things that a box in the place's frame may stand for: the best fit, and any as good."""
        gaps = self._boxes - bbox
        misfits_m = np.abs(gaps).mean(axis=1)
        fits = misfits_m <= misfits_m.min() + SAME_FIT_M
        if misfits_m.min() > WHOLE_FIT_M:
            fits |= (gaps * [1, -1, 1, -1] <= WHOLE_FIT_M).all(axis=1)
        return [thing for thing, fit in zip(self._things, fits) if fit]

    def outcome(self, due: Due, answer: Route | NoRoute) -> str:
        if isinstance(answer, NoRoute):
            return RIGHT if due.may_refuse and len(answer.candidates) >= due.candidates else REFUSED
        corners = [answer.origin, *(point for step in answer.steps for point in (*step.via, step.waypoint))]
        way = shapely.LineString(list(map(self.house.to_house, corners)))
        end, owners = shapely.Point(way.coords[-1]), self.owners(answer.goal.bbox)
        if not any(self._at(end, goal) for goal in due.goals if goal in owners or not goal.piece):
            return WRONG
        near = any(way.intersects(self.truth.around(thing, AVOID_M - MAP_ERROR_M)) for thing in due.avoided)
        return BROKEN if near or not self._passes(way, due.passes) else RIGHT

    def _at(self, end: shapely.Point, goal: Thing) -> bool:
        return self.truth.around(goal, self.truth.nearest_m(goal) + REACH_M).intersects(end)

    def _passes(self, way: shapely.LineString, stops: Sequence[Sequence[Thing]]) -> bool:
        points = shapely.points(shapely.get_coordinates(shapely.segmentize(way, 0.05) if way.length else way))
        for stop in stops:
            there = shapely.intersects(
                shapely.union_all([self.truth.around(t, PASS_M) for t in stop]), points
            )
            if not there.any():
                return False
            points = points[there.argmax() :]
        return True

    def told(self, answer: Route | NoRoute) -> str:
        if isinstance(answer, NoRoute):
            return f"refused, with {len(answer.candidates)} candidates: {answer}"
        x, z = self.house.to_house(answer.waypoints[-1])
        return f"{answer.goal.label}, ending at ({x:.1f}, {z:.1f}), read as: {answer.reading}"


def trials(house: House, rows: list[Row]) -> Iterator[Trial]:
    judge, place = Judge(house), house.place
    start = house.to_place(judge.truth.start)
    for row in rows:
        try:
            due = judge.truth.due(row)
        except Unclear:
            continue
        answer: Route | NoRoute
        began = time.perf_counter()
        try:
            answer = place.route(start, row["say"])
        except NoRoute as refusal:
            answer = refusal
        seconds = time.perf_counter() - began
        outcome = judge.outcome(due, answer)
        yield Trial(house.tour.id, row["kind"], row["say"], outcome, seconds, due, judge.told(answer))


def share(done: Sequence[Trial], outcome: str) -> float:
    return 100 * sum(trial.outcome == outcome for trial in done) / len(done)


def table(rows: list[Row], done: list[Trial]) -> Table:
    groups = {row["kind"]: [trial for trial in done if trial.kind == row["kind"]] for row in rows}
    lines: list[list[str | Cell]] = []
    for kind, some in (groups | {"all": done}).items():
        counts = Counter(trial.outcome for trial in some)
        cells = (len({trial.request for trial in some}), len(some), *(counts[one] for one in OUTCOMES))
        lines.append(
            [kind, *(Cell(str(cell)) for cell in cells), number(share(some, RIGHT) if some else None)]
        )
    return Table(["kind", "requests", "trials", *OUTCOMES, "% right"], lines)


def report(rows: list[Row], done: list[Trial]) -> None:
    count = len({trial.house for trial in done})
    applied = len({trial.request for trial in done})
    print(f"{applied} of {len(rows)} model-written requests applied, in {count} houses.\n")
    print(grid(table(rows, done)), end="\n\n")
    for outcome in OUTCOMES:
        values = [(trial.house, 100.0 * (trial.outcome == outcome)) for trial in done]
        print(f"{outcome}, %: {number(share(done, outcome), bootstrap(values, Interval(0, 100)))}")
    print(interval_note(count) or "The 95% intervals are bootstrapped over houses.")
    times_ms = np.percentile([1000 * trial.seconds for trial in done], (50, 95, 100))
    print("A request, in ms: median {:.0f}, 95th percentile {:.0f}, longest {:.0f}".format(*times_ms))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_arguments(parser)
    parser.add_argument(
        "--requests", type=Path, required=True, help="A YAML list of requests and their truth."
    )
    parser.add_argument("--failures", action="store_true", help="List what was not right, with its words.")
    options = parser.parse_args()
    rows = yaml.safe_load(options.requests.read_text("utf-8"))
    done = [trial for house in houses(options) for trial in trials(house, rows)]
    if not done:
        parser.error("no request applies in these houses")
    if options.failures:
        for trial in sorted(done, key=lambda trial: (trial.kind, trial.request)):
            if trial.outcome != RIGHT:
                print(f'{trial.outcome}: "{trial.request}" ({trial.kind}) in {trial.house}')
                print(f"  due: {trial.due}\n  got: {trial.answer}")
    report(rows, done)
    return int(share(done, RIGHT) < LEAST_RIGHT or share(done, WRONG) > MOST_WRONG)


if __name__ == "__main__":
    sys.exit(main())
