"""The Simulator and Navigator protocols."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from navmind.core.floor import Paths, PlanView
from navmind.core.geometry import Point
from navmind.core.objects import SceneObject
from navmind.core.records import Pose

NOTHING = -1


@dataclass(frozen=True)
class Observation:
    rgb: np.ndarray
    """(height, width, 3) uint8."""
    depth: np.ndarray
    """(height, width) float32: metres along the optical axis, 0 where there is nothing."""
    ids: np.ndarray
    """(height, width) int32: object ids, or `NOTHING`."""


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


class Simulator(Protocol):
    """One loaded scene."""

    def objects(self) -> list[SceneObject]: ...

    def storeys(self) -> list[Navigator]:
        """The furnished storeys, from the lowest up."""

    def observe(self, pose: Pose) -> Observation: ...

    def top_down(self, view: PlanView, cut_height: float) -> np.ndarray:
        """An orthographic RGB image of all that lies below ``cut_height``; black where there is nothing."""

    def save_navmesh(self, path: Path) -> None:
        """Write what this simulator's navigators need besides their floors, if anything."""

    def close(self) -> None: ...
