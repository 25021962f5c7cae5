"""What perception makes of a camera's frame, for the agents that must find their own way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navmind.core.embodiment import Camera
from navmind.core.records import Pose
from navmind.vln.policies.obstacle_map import from_above
from navmind.world2mind.perception.base import Naming

VIEW = "view"
"""The observation that holds a function, which gives a `View`, or ``None`` for a frame that is skipped.

With ``insist=True`` it skips none.
"""


class View(NamedTuple):
    depth: np.ndarray
    """(height, width): metres along the optical axis, 0 where unknown."""
    categories: Sequence[str]
    numbers: np.ndarray
    """For each depth pixel, 0 for no category, else 1 + its index in `categories`."""
    naming: Naming | None = None
    """How likely the names are, if a network gave them. `categories` is then the same in every view."""
    sure_m: float = math.inf
    """How far its depth is good enough to steer by."""

    @property
    def steering_depth(self) -> np.ndarray:
        """The depth without far obstacles, whose errors would close doorways. All above the camera stays."""
        is_above = np.arange(len(self.depth))[:, None] < len(self.depth) // 2
        return self.depth * (is_above | (self.depth < self.sure_m))


def sized(camera: Camera, image: np.ndarray) -> Camera:
    """The camera with that image's resolution."""
    return camera.model_copy(update={"height": image.shape[0], "width": image.shape[1]})


def eye_level(depth: np.ndarray, camera: Camera, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
    """The columns in which a level ray hits something, and the (n, 2) places where it does."""
    above, below = depth[len(depth) // 2 - 1 :][:2]
    row = np.where(below > 0, below, above)
    columns = np.flatnonzero(row)
    return columns, from_above(row[columns], columns, sized(camera, depth), pose)
