"""The Navigator protocol."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from navmind.core.floor import Paths
from navmind.core.geometry import Point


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
        """Follow the shortest path greedily with the agent's discrete steps and turns."""
