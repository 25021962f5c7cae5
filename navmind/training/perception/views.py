"""Training views: a tour's frame as another camera, at another height and tilt, would have filmed it."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from navmind.recordings.frames import DepthFrame, back_project

SIZE = 322, 238
_SAME_CAMERA, _OTHER_HEIGHT = 0.4, 0.45  # shares of all views, and of those with another camera
_FIELD_DEG, _PITCH_DEG, _ROLL_DEG = (52, 95), (-32, 10), 3
_RISE_M = -0.7, 0.3
_MOST_OUTSIDE = 0.15  # the share of a view that may fall outside the frame
_SPLAT = 2  # pixels a cell, so that the frame's points leave few cells empty
_LANDS_PX = 3


class View(NamedTuple):
    rgb: np.ndarray
    depth: np.ndarray
    """0 where the frame does not show what this view would."""
    labels: np.ndarray
    """As the frame's, and 0 there too."""
    intrinsics: np.ndarray
    up: np.ndarray
    """The world's up, in the camera's axes."""


def random_view(frame: DepthFrame, labels: np.ndarray, rng: np.random.Generator) -> View:
    """Draw a camera, and the look of its image. Of two other cameras, the one that shows more is taken."""
    if rng.random() < _SAME_CAMERA:
        view = seen_by(frame, labels, own_lens(frame), frame.camera_to_world)
    else:
        views = (seen_by(frame, labels, *_random_camera(frame, rng)) for _ in range(2))
        view = max(views, key=lambda one: np.count_nonzero(np.bincount(one.labels.ravel())))
    return view._replace(rgb=_degraded(_recoloured(view.rgb, view.labels, rng), rng))


def own_lens(frame: DepthFrame) -> np.ndarray:
    """The intrinsics of a view of `SIZE` that shows all of the frame."""
    x, y = np.divide(SIZE, frame.depth.shape[::-1])
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ frame.intrinsics


def _random_camera(frame: DepthFrame, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Intrinsics and a pose. The turn and the field of view shrink until the frame nearly covers the view."""
    focal = SIZE[0] / 2 / math.tan(math.radians(rng.uniform(*_FIELD_DEG)) / 2)
    angles = np.array([rng.uniform(-15, 15), rng.uniform(*_PITCH_DEG), rng.normal(0, _ROLL_DEG)])
    pose = frame.camera_to_world.copy()
    if rng.random() < _OTHER_HEIGHT:
        pose[1, 3] += rng.uniform(*_RISE_M)
    while True:
        intrinsics = np.array([[focal, 0, (SIZE[0] - 1) / 2], [0, focal, (SIZE[1] - 1) / 2], [0, 0, 1]])
        turn = Rotation.from_euler("YXZ", angles, degrees=True).as_matrix()
        u, v, _ = _project(frame.intrinsics @ turn @ np.linalg.inv(intrinsics), _pixels()[:, ::16, ::16])
        if _inside(u, v, frame.depth.shape).mean() >= 1 - _MOST_OUTSIDE:
            pose[:3, :3] = pose[:3, :3] @ turn
            return intrinsics, pose
        focal, angles = focal * 1.05, angles * 0.95


def seen_by(frame: DepthFrame, labels: np.ndarray, intrinsics: np.ndarray, pose: np.ndarray) -> View:
    """Warp a frame, by its depth, into a camera of `SIZE` with these intrinsics and this pose."""
    shift = (frame.camera_to_world[:3, 3] - pose[:3, 3]).astype(np.float32)[:, None, None]
    to_view, pixels = intrinsics @ pose[:3, :3].T, _pixels()
    landed = np.stack(_project(to_view, back_project(frame, slice(None), slice(None)) + shift))
    landed[2] *= frame.depth > 0

    rays = np.tensordot(np.linalg.inv(to_view).astype(np.float32), pixels, 1)
    points = rays * _nearest_depth(*landed) - shift if shift.any() else rays
    u, v, _ = _project(frame.intrinsics @ frame.camera_to_world[:3, :3].T, points)
    height, width = frame.depth.shape
    rows, columns = np.rint(v).clip(0, height - 1).astype(int), np.rint(u).clip(0, width - 1).astype(int)
    across, down, depth = landed[:, rows, columns]
    shown = _inside(u, v, frame.depth.shape) & (np.hypot(across - pixels[0], down - pixels[1]) < _LANDS_PX)

    # Warped at the frame's resolution, a large frame would alias.
    rgb, zoom = frame.rgb(), min(1, 1.2 * intrinsics[0, 0] / frame.intrinsics[0, 0])
    rgb = cv2.resize(rgb, (round(width * zoom), round(height * zoom)), interpolation=cv2.INTER_AREA)
    u, v = (u + 0.5) * (rgb.shape[1] / width) - 0.5, (v + 0.5) * (rgb.shape[0] / height) - 0.5
    rgb = cv2.remap(rgb, u, v, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return View(rgb, depth.clip(0) * shown, labels[rows, columns] * shown, intrinsics, pose[1, :3])


def _pixels() -> np.ndarray:
    rows, columns = np.indices(SIZE[::-1], np.float32)
    return np.stack([columns, rows, np.ones_like(rows)])


def _project(matrix: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns, rows and depths of (3, height, width) points."""
    x, y, z = np.tensordot(matrix.astype(np.float32), points, 1)
    return x / z.clip(1e-3), y / z.clip(1e-3), z


def _inside(u: np.ndarray, v: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return (u >= -0.5) & (u < shape[1] - 0.5) & (v >= -0.5) & (v < shape[0] - 0.5)


def _nearest_depth(u: np.ndarray, v: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """A depth image of points that landed in the view. Where none did, it takes the closest that did."""
    kept = _inside(u, v, SIZE[::-1]) & (depth > 0)
    cells = np.full((SIZE[1] // _SPLAT, SIZE[0] // _SPLAT), np.inf, np.float32)
    np.minimum.at(cells, tuple(((one[kept] + 0.5) // _SPLAT).astype(int) for one in (v, u)), depth[kept])
    if kept.any():
        cells = cells[tuple(distance_transform_edt(np.isinf(cells), None, False, True))]
    return cv2.resize(np.nan_to_num(cells, posinf=1), SIZE, interpolation=cv2.INTER_LINEAR)


def _recoloured(rgb: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Vary the light, and at times each category's colour and texture. The result runs from 0 to about 1."""
    image, count = rgb.astype(np.float32) / 255, labels.max() + 1
    if rng.random() < 0.3:
        gains = rng.normal(-0.1, 0.25, (count, 1)) + rng.normal(0, 0.12, (count, 3))
        textures = np.stack([_noise(rng, *rng.integers(4, 160, 2)) for _ in range(4)])
        texture = np.take_along_axis(textures, rng.integers(4, size=count)[labels][None], 0)[0]
        image *= np.exp(gains[labels] + (texture * rng.exponential(0.06, count)[labels])[..., None])
    if rng.random() < 0.65:
        grey = image.mean(axis=2, keepdims=True)
        image = (grey + (image - grey) * rng.uniform(0.5, 1.3)).clip(0) ** math.exp(rng.normal(0, 0.25))
        image *= np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.05, 3) + 0.12 * _noise(rng, 4, 3)[..., None])
    return image


def _noise(rng: np.random.Generator, columns: int, rows: int) -> np.ndarray:
    return cv2.resize(rng.standard_normal((rows, columns), np.float32), SIZE, interpolation=cv2.INTER_CUBIC)


def _degraded(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blur or sharpen, add a sensor's noise, and round to bytes."""
    if rng.random() < 0.4:
        blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.5), sigmaY=rng.uniform(0.4, 1.0))
        image = blurred if rng.random() < 0.5 else 2 * image - blurred
    if rng.random() < 0.3:
        image = image + rng.standard_normal(image.shape, np.float32) * rng.uniform(0.005, 0.03)
    return np.rint(image.clip(0, 1) * 255).astype(np.uint8)
