"""A flat of boxes, ray-cast in a few lines of its own, so that its true geometry is known exactly."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.recordings.frames import DepthFrame

WIDTH, HEIGHT = 160, 120
INTRINSICS = np.array([[80.0, 0, 79.5], [0, 80, 59.5], [0, 0, 1]])

# label, xmin, xmax, ymin, ymax, zmin, zmax. Two rooms, with a doorway at each end of the wall between.
FLAT = [
    ("floor", 0, 10, -0.1, 0, 0, 6),
    ("wall", -0.1, 0, 0, 2.6, 0, 6),
    ("wall", 10, 10.1, 0, 2.6, 0, 6),
    ("wall", 0, 10, 0, 2.6, -0.1, 0),
    ("wall", 0, 10, 0, 2.6, 6, 6.1),
    ("wall", 4.9, 5.1, 0, 2.6, 0, 0.6),
    ("wall", 4.9, 5.1, 0, 2.6, 1.5, 4.5),
    ("wall", 4.9, 5.1, 0, 2.6, 5.4, 6),
    ("sofa", 0, 0.9, 0, 0.8, 3.6, 5.6),
    ("armchair", 1.5, 2.35, 0, 0.9, 0, 0.85),
    ("armchair", 2.37, 3.2, 0, 0.9, 0, 0.85),
    ("bed", 8, 10, 0, 0.6, 4.2, 5.8),
    ("book", 8.4, 8.7, 0.6, 0.7, 4.6, 4.9),
    ("dresser", 9.4, 10, 0, 1.0, 0.4, 1.6),
]
PAINT = {"floor": (200, 170, 120), "sofa": (250, 40, 200), "bed": (20, 220, 230), "ceiling": (250, 250, 20)}
GREY = (150, 150, 150)
# Through the doorway at low z only.
WALK = [
    (2.5, 3.0),
    (3.0, 2.5),
    (3.5, 2.0),
    (4, 1.5),
    (4.4, 1.05),
    (5, 1.05),
    (5.6, 1.05),
    (6, 1.5),
    (6.5, 2),
    (7, 2.5),
]


def camera(x, z, yaw_deg, pitch_deg=0.0, roll_deg=0.0):
    pose = np.eye(4)
    turn = Rotation.from_euler("YXZ", [yaw_deg, pitch_deg, roll_deg], degrees=True)
    pose[:3, :3], pose[:3, 3] = turn.as_matrix() @ np.diag([-1, -1, 1]), (x, 1.5, z)
    return pose


def tour(pitch_deg=0.0, roll_deg=0.0):
    views = [(*WALK[0], yaw) for yaw in range(0, 360, 40)] + [(*at, 70) for at in WALK]
    views += [(*WALK[-1], yaw) for yaw in range(0, 360, 40)]
    return [camera(*view, pitch_deg, roll_deg) for view in views]


def rotation(axes, *degrees):
    return Rotation.from_euler(axes, degrees, degrees=True).as_matrix().reshape(3, 3)


class Recorded(list):
    """Both a depth source and a segmenter."""

    label = "boxes"

    def __init__(self, cameras, boxes=FLAT):
        self.categories = sorted({box[0] for box in boxes})
        numbers = np.array([self.categories.index(box[0]) + 1 for box in boxes])
        bounds = np.array([box[1:] for box in boxes], np.float32).reshape(-1, 3, 2)
        v, u = np.mgrid[:HEIGHT, :WIDTH].reshape(2, -1)
        self._masks = []
        for index, pose in enumerate(cameras):
            rays = pose[:3, :3] @ np.linalg.inv(INTRINSICS) @ [u, v, np.ones_like(u)] + 1e-9
            a, b = np.moveaxis(bounds - pose[:3, 3:], 2, 0).astype(np.float32)[..., None] / rays.astype(
                np.float32
            )
            enter, leave = np.minimum(a, b).max(axis=1), np.maximum(a, b).min(axis=1)
            reach = np.where((enter <= leave) & (enter > 0), enter, np.inf)
            depth = np.nan_to_num(reach.min(axis=0), posinf=0).reshape(HEIGHT, WIDTH)
            self._masks.append(numbers[reach.argmin(axis=0)].reshape(HEIGHT, WIDTH) * (depth > 0))
            self.append(DepthFrame(index, depth, INTRINSICS, pose, rgb=None))

    def changed(self, change):
        """A copy, with that function applied to each frame."""
        other = copy(self)
        other[:] = map(change, self)
        return other

    def painted(self):
        """A copy whose frames have colour: that of `PAINT` for each label."""
        palette = np.array([(0, 0, 0), *(PAINT.get(label, GREY) for label in self.categories)], np.uint8)
        return self.changed(lambda frame: replace(frame, rgb=lambda: palette[self.masks(frame)]))

    def turned(self, matrix):
        """A copy in a world that is turned about its origin."""
        motion = np.eye(4)
        motion[:3, :3] = matrix
        return self.changed(lambda frame: replace(frame, camera_to_world=motion @ frame.camera_to_world))

    def masks(self, frame):
        return self._masks[frame.index % len(self._masks)]
