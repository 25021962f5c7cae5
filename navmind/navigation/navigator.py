"""The Navigator protocol, and the walks that a navigator makes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from navmind.core.embodiment import Agent
from navmind.core.floor import Paths
from navmind.core.geometry import Point, advance, bearing_deg, left_turn_deg


@dataclass(frozen=True)
class Walk:
    points: list[Point]
    """The start, and the position after each step forward."""
    yaw_deg: float
    arrived: bool


class Navigator(Paths, Protocol):
    """Movement on one storey. It needs no renderer and no scene file."""

    def elevation(self, point: Point) -> float:
        """The ``y`` at which this simulator's agent stands at a point of the floor."""

    def step(self, start: Point, yaw_deg: float, distance_m: float) -> Point:
        """Where one step ahead ends. An agent that walks into something slides along it."""

    def walk(self, start: Point, yaw_deg: float, goal: Point) -> Walk:
        """Follow the shortest path greedily with the agent's discrete steps and turns.

        It arrives whenever there is a path, if need be by `continue_along`.
        """


def continue_along(stalled: Walk, path: Sequence[Point], agent: Agent) -> Walk:
    """Finish a walk along the path itself, which begins where the walk ends.

    In a gap narrower than a step, every whole step at a whole turn can miss the way on. The plan is not at
    fault for that, so from there the agent takes steps of any heading, and shorter ones at corners.
    """
    points, yaw_deg = list(stalled.points), stalled.yaw_deg
    for start, end in zip(path, path[1:]):
        length_m, heading_deg = math.dist(start, end), bearing_deg(start, end)
        if steps := math.ceil(length_m / agent.step_m):
            points += [advance(start, heading_deg, step * agent.step_m) for step in range(1, steps)] + [end]
            yaw_deg += round(left_turn_deg(yaw_deg, heading_deg) / agent.turn_deg) * agent.turn_deg
    return Walk(points, yaw_deg % 360, arrived=True)
