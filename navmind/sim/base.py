"""The Simulator protocol."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from navmind.core.floor import PlanView
from navmind.core.records import Pose, SceneObject
from navmind.navigation.navigator import Navigator
from navmind.sim.storeys import Coverage

NOTHING = -1
MAX_DEPTH_M = 1000.0  # Habitat's default


@dataclass(frozen=True)
class Observation:
    rgb: np.ndarray
    """(height, width, 3) uint8."""
    depth: np.ndarray
    """(height, width) float32: metres along the optical axis, 0 where there is nothing."""
    ids: np.ndarray
    """(height, width) int32: object ids, or `NOTHING`."""


class Simulator(Protocol):
    """One loaded scene."""

    def objects(self) -> list[SceneObject]: ...

    def storeys(self) -> list[Navigator]:
        """The furnished storeys, from the lowest up."""

    def coverage(self) -> Coverage:
        """How much of the scene's floor those storeys hold."""

    def observe(self, pose: Pose) -> Observation: ...

    def top_down(self, view: PlanView, cut_height: float, depth_m: float = MAX_DEPTH_M) -> np.ndarray:
        """An orthographic RGB image of the ``depth_m`` below ``cut_height``; black where that is empty."""

    def save_navmesh(self, path: Path) -> None:
        """Write what this simulator's navigators need besides their floors, if anything."""

    def close(self) -> None: ...
