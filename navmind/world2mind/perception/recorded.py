"""Perception that was recorded with the video."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from navmind.core.files import read_json, read_text
from navmind.core.records import TourPose
from navmind.core.rgbd import CAMERA_FILE, CATEGORIES_FILE, DepthCamera, image_path
from navmind.core.tables import read_csv
from navmind.core.video import read_frames
from navmind.world2mind.perception.base import DepthFrame


class RecordedDepth:
    label = "recorded depth and poses"

    def __init__(self, video: Path, poses: Path, depth: Path) -> None:
        self._video, self._folder = video, depth
        self._camera = read_json(depth / CAMERA_FILE, DepthCamera)
        self._poses = [pose for pose in read_csv(poses, TourPose) if image_path(depth, pose.frame).exists()]

    def __len__(self) -> int:
        return len(self._poses)

    def __iter__(self) -> Iterator[DepthFrame]:
        camera = self._camera
        intrinsics = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
        for pose in self._poses:
            sin, cos = math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))
            rows = [[-cos, 0, sin, pose.x], [0, -1, 0, pose.y + camera.elevation_m], [sin, 0, cos, pose.z]]
            image = cv2.imread(str(image_path(self._folder, pose.frame)), cv2.IMREAD_UNCHANGED)
            depth = np.multiply(image, 1 / camera.units_per_m, dtype=np.float32)
            yield DepthFrame(
                pose.frame, depth, intrinsics, np.array([*rows, [0, 0, 0, 1]]), partial(self._rgb, pose.frame)
            )

    def _rgb(self, frame: int) -> np.ndarray:
        return read_frames(self._video, [frame])[0]


class RecordedLabels:
    label = "recorded category masks"

    def __init__(self, labels: Path) -> None:
        self._folder = labels
        self.categories = read_text(labels / CATEGORIES_FILE).splitlines()

    def masks(self, frame: DepthFrame) -> np.ndarray:
        return np.asarray(cv2.imread(str(image_path(self._folder, frame.index)), cv2.IMREAD_UNCHANGED))
