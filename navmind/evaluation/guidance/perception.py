"""What the agents of ``--explore`` make of their camera's frames: the same as the planner of the tour's."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from navmind.core.embodiment import Camera
from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.core.geometry import left_turn_deg
from navmind.core.labels import canonical
from navmind.core.records import Pose, SceneObject
from navmind.recordings.rgbd import DepthCamera
from navmind.sim.base import Observation
from navmind.vln.views import View, sized
from navmind.world2mind.perception.base import FrameEstimate
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.head_sources import category_image, floor_categories
from navmind.world2mind.perception.table import SHIPPED_HEAD

if TYPE_CHECKING:
    from navmind.world2mind.perception.trained import TrainedHead

_UP = np.array([0.0, -1.0, 0.0])  # in a level camera's axes
_NEW_PLACE_M, _NEW_HEADING_DEG = 0.7, 45
_SURE_M = 2.5
_LEAST_FLOOR_SHARE, _LEAST_DROP = 0.02, 0.2
_MOST_ERROR, _STEEPEST = 0.1, 0.06  # in log depth: the head's own estimate, and from pixel to pixel


def check_perception(config: PerceptionConfig) -> None:
    """Refuse perception that needs a whole tour, and so cannot be given to an agent as it walks."""
    kinds = config.depth_kind, config.mask_kind
    if not all(kind.is_recorded or kind.is_head for kind in kinds) or config.depth_noise or config.pose_noise:
        raise InputError(
            "--explore gives the agents the planner's perception, frame by frame. So --depth-from and "
            "--masks-from are each recorded or head, with no --depth-noise or --pose-noise."
        )
    if uses_head(config):
        require_extra("world2mind", "--explore from pixels")


def uses_head(config: PerceptionConfig) -> bool:
    return config.depth_kind.is_head or config.mask_kind.is_head


def open_head(config: PerceptionConfig) -> TrainedHead | None:
    if not uses_head(config):
        return None
    from navmind.world2mind.perception.trained import TrainedHead

    return TrainedHead(config.head or SHIPPED_HEAD)


class Perceiver:
    """Gives depth and names for one walk's frames, from the simulator or from the head.

    The head is slow, so unless an agent insists, it skips a frame from near an earlier one's pose.
    """

    def __init__(
        self,
        config: PerceptionConfig,
        head: TrainedHead | None,
        camera: Camera,
        objects: Sequence[SceneObject],
    ) -> None:
        self._head, self._camera = head, camera
        self._estimates_depth, self._estimates_names = config.depth_kind.is_head, config.mask_kind.is_head
        self._labels = {thing.id: canonical(thing.label) for thing in objects}
        self._looked_from: list[Pose] = []

    def perceive(self, seen: Observation, pose: Pose) -> tuple[np.ndarray, Callable[..., View | None]]:
        """The depth in metres, and a function that gives the view. A skipped frame has no estimated depth."""
        is_skipped, view = bool(self._head) and not self._is_new(pose), cache(partial(self._view, seen))
        depth = seen.depth
        if self._estimates_depth:
            depth = np.zeros_like(depth) if is_skipped else view().steering_depth
        return depth, lambda insist=False: None if is_skipped and not insist else view()

    def _is_new(self, pose: Pose) -> bool:
        for other in self._looked_from:
            is_near = math.dist(other.point, pose.point) < _NEW_PLACE_M
            if is_near and abs(left_turn_deg(other.yaw, pose.yaw)) < _NEW_HEADING_DEG:
                return False
        self._looked_from.append(pose)
        return True

    def _view(self, seen: Observation) -> View:
        if not self._head:
            return self._true_names(seen.depth, seen.ids)
        estimate = self._head.estimate_frame(seen.rgb, DepthCamera.of(self._camera).matrix(), _UP)
        numbers = category_image(estimate.naming)
        shrunk = partial(cv2.resize, dsize=numbers.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        if self._estimates_depth:
            is_floor = [False, *floor_categories(self._head.categories)]
            depth = grounded_depth(estimate, np.take(is_floor, numbers), self._camera)
        else:
            depth = shrunk(seen.depth)
        if self._estimates_names:
            view = View(depth, self._head.categories, numbers, estimate.naming)
        else:
            view = self._true_names(depth, shrunk(seen.ids))
        return view._replace(sure_m=_SURE_M) if self._estimates_depth else view

    def _true_names(self, depth: np.ndarray, ids: np.ndarray) -> View:
        """The categories in view, as a tour records them: without ids."""
        present = np.flatnonzero(np.bincount(ids.ravel() + 1))
        labels = [self._labels.get(id - 1, "") for id in present.tolist()]
        categories = sorted(set(labels) - {""})
        numbers = np.zeros(present[-1] + 1, np.uint16)
        numbers[present] = [categories.index(label) + 1 if label else 0 for label in labels]
        return View(depth, categories, numbers[ids + 1])


def grounded_depth(estimate: FrameEstimate, is_floor: np.ndarray, camera: Camera) -> np.ndarray:
    """One frame's depth, scaled to put its floor under the camera, and without its doubtful pixels."""
    camera, depth = sized(camera, estimate.depth), estimate.depth
    drop = (np.arange(camera.height)[:, None] - (camera.height - 1) / 2) / camera.focal_px
    on_the_floor = np.broadcast_to(camera.elevation_m / drop.clip(_LEAST_DROP), depth.shape)
    low = is_floor & (drop > _LEAST_DROP)
    if low.mean() > _LEAST_FLOOR_SHARE:
        depth = depth * np.median(on_the_floor[low] / depth[low])
    logs, around = np.log(depth).astype(np.float32), np.ones((1, 3), np.uint8)
    floats = np.minimum(logs - cv2.erode(logs, around), cv2.dilate(logs, around) - logs) > _STEEPEST
    return np.where(low, on_the_floor, depth * ~(is_floor | floats | (estimate.error > _MOST_ERROR))).astype(
        np.float32
    )
