"""Does a follower arrive that has only its start pose and the words of a route's instructions?

Usage: python scripts/benchmark_instructions.py DATA OUT [--pixels]

DATA and OUT are as for turned_houses.py. Each episode of DATA gives a start pose and a goal, which is asked
for by its id. The follower walks on the true floor, and the strict rule judges where it stops.
"""

from __future__ import annotations

import argparse
import math
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from tabulate import tabulate
from turned_houses import House, add_arguments, houses

from navmind import NoRoute, Pose, Route
from navmind.core.embodiment import Agent
from navmind.core.floor import geodesic_m
from navmind.core.geometry import Point, advance, bearing_deg, left_turn_deg
from navmind.core.records import SPLITS, Episode
from navmind.navigation.execution import has_arrived
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.reporting.intervals import Interval, bootstrap
from navmind.reporting.table import number

COMMAND = re.compile(r"Turn (left|right) (\d+)°|Turn (around)|(\d+\.\d) m\b")
STEP_M = Agent().step_m
SAME_OBJECT_M = 0.5
SHARP_DEG = 60
PERCENT, ANY = Interval(0, 100), Interval(0, math.inf)


def commands(words: str) -> Iterator[tuple[float, float]]:
    """Each turn to the left in degrees, with the metres to walk after it."""
    left_deg = 0.0
    for side, degrees, around, metres in COMMAND.findall(words):
        if metres:
            yield left_deg, float(metres)
        left_deg = 180 if around else {"left": 1, "right": -1, "": 0}[side] * float(degrees or 0)


def follow(start: Pose, instructions: Sequence[str], navigator: PolygonNavigator, on_collision: str) -> Point:
    """Where the words lead. At a collision one can "slide", "skip" the rest of a walk or "give up"."""
    point, yaw_deg = start.point, start.yaw
    for left_deg, distance_m in commands(" ".join(instructions)):
        yaw_deg += left_deg
        for stride_m in np.diff([*np.arange(0, distance_m, STEP_M), distance_m]).tolist():
            reached = navigator.step(point, yaw_deg, stride_m)
            if on_collision != "slide" and reached != advance(point, yaw_deg, stride_m):
                if on_collision == "give up":
                    return point
                break
            point = reached
    return point


def untold_bend_deg(way: Sequence[Point], instruction: str) -> float:
    """The widest angle between two stretches of a leg, less the turns told after it has begun."""
    bearings = [bearing_deg(a, b) for a, b in zip(way, way[1:]) if a != b]
    headings = np.cumsum([0, *map(left_turn_deg, bearings, bearings[1:])])
    return float(np.ptp(headings)) - sum(abs(left_deg) for left_deg, _ in list(commands(instruction))[1:])


def goal_id(house: House, episode: Episode) -> int | None:
    """The id of the mapped object that is the episode's goal."""
    goal = episode.plan.goal
    off_m = {
        one.id: goal.bbox.distance(centre) + math.dist(centre, goal.bbox.centre) / 10
        for one in house.place.objects
        if one.label == goal.label and (centre := house.to_house(one.bbox.centre))
    }
    return min((id for id in off_m if off_m[id] < SAME_OBJECT_M), key=off_m.__getitem__, default=None)


def figures(
    house: House, episode: Episode, route: Route, navigator: PolygonNavigator
) -> Iterator[tuple[str, float]]:
    start = episode.start_pose
    for on_collision in ("slide", "skip", "give up"):
        stop = follow(start, route.instructions, navigator, on_collision)
        yield f"% arrived, on collision: {on_collision}", 100 * has_arrived(stop, episode, navigator)
    end = navigator.floor.nearest(house.to_house(route.waypoints[-1]))
    yield "% with a right last waypoint", 100 * has_arrived(end, episode, navigator)
    for origin, step in zip([route.origin, *route.waypoints], route.steps):
        bend_deg = untold_bend_deg([origin, *step.via, step.waypoint], step.instruction)
        yield f"% of legs that bend over {SHARP_DEG}° with no word", 100 * (bend_deg > SHARP_DEG)
        yield "% of steps that are empty", 100 * (not any(commands(step.instruction)))
        yield "words a step", len(step.instruction.split())
    told = list(commands(" ".join(route.instructions)))
    yield "steps a route", len(route.steps)
    yield "straight walks a route", len(told)
    shortest_m = geodesic_m(navigator, start.point, [end])
    yield "told length over the shortest", sum(distance_m for _, distance_m in told) / shortest_m


def main() -> None:
    add_arguments(parser := argparse.ArgumentParser(description=__doc__))
    values: dict[str, list[tuple[str, float]]] = defaultdict(list)
    route_ms = []
    for house in houses(parser.parse_args()):
        navigator, name = PolygonNavigator(house.tour.floor(), Agent()), house.tour.id
        for episode in (
            one for split in SPLITS for one in house.dataset.episodes(split) if one.tour_id == name
        ):
            route, id = None, goal_id(house, episode)
            began = time.process_time()
            with suppress(NoRoute):
                route = (
                    None if id is None else house.place.route(house.to_place(episode.start_pose), f"#{id}")
                )
            values["% of episodes with a route"].append((name, 100 * bool(route)))
            if route:
                route_ms.append(1000 * (time.process_time() - began))
                for figure, value in figures(house, episode, route, navigator):
                    values[figure].append((name, value))
    rows = []
    for figure, pairs in values.items():
        interval = bootstrap(pairs, PERCENT if figure.startswith("%") else ANY)
        mean = float(np.mean([value for _, value in pairs]))
        rows.append([figure, len(pairs), str(number(mean, interval, 1 if figure.startswith("%") else 2))])
    print(tabulate(rows, ["", "n", "mean [95% interval over houses]"]))
    median, high, most = np.percentile(route_ms, [50, 95, 100])
    print(f"CPU time of a route: median {median:.0f} ms, 95th percentile {high:.0f} ms, most {most:.0f} ms")


if __name__ == "__main__":
    main()
