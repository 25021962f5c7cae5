"""Finding up, and the walls' direction, from depth.

The walls' frame is the world turned about its origin until +Y is up and most walls run along X and Z.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.recordings.frames import DepthFrame, DepthSource, SparseDepth, sample
from navmind.recordings.planes import Planes, find_planes

UP = np.array([0.0, 1.0, 0.0])

_SAMPLED_FRAMES = 40
_LEVEL_DEG, _SQUARE_DEG = 0.5, 1.0  # a world within these is left exactly as it is
_WIDE_CONES_DEG, _NARROW_CONES_DEG = (30, 20), (10, 5, 5, 3)
# A cube's faces, edges and corners: every axis is within 28° of one of them.
_GUESSES = [np.divide(way, np.linalg.norm(way)) for way in product((-1, 0, 1), repeat=3) if way > (0, 0, 0)]
_INERTIA = 0.005  # the weight of a guess, which decides what the surfaces leave open
_FIT_DEG = 10
_FURNITURE_M = 0.3
_LEAST_SQUARE_SHARE = 0.35  # of the upright surfaces; by chance, 0.22 of them lie within `_FIT_DEG` of square


def level(depth: DepthSource, square: bool = True) -> tuple[Iterable[DepthFrame], np.ndarray | None]:
    """The frames in the walls' frame, to be iterated once, and the rotation that `find_rotation` gave.

    Without ``square``, they keep their own heading.
    """
    some, frames = sample(depth, _SAMPLED_FRAMES)
    rotation = find_rotation(some, square, isinstance(depth, SparseDepth) and depth.is_level)
    return frames if rotation is None else (turned(frame, rotation) for frame in frames), rotation


def turned(frame: DepthFrame, rotation: np.ndarray) -> DepthFrame:
    """The frame in a world that is turned about its origin."""
    pose = frame.camera_to_world.copy()
    pose[:3] = rotation @ pose[:3]
    return replace(frame, camera_to_world=pose)


def find_rotation(
    frames: Sequence[DepthFrame], square: bool = True, is_level: bool = False
) -> np.ndarray | None:
    """Find the (3, 3) rotation into the walls' frame. ``None`` if none is needed, or nothing flat shows."""
    planes = find_planes(frames)
    if not len(planes.weights):
        return None
    poses = np.array([frame.camera_to_world for frame in frames])
    rotation = levelling(UP if is_level else find_up(planes, poses, UP))
    turn_deg = _walls_bearing_deg(planes.normals @ rotation.T, planes.weights) if square else 0
    if abs(turn_deg) > _SQUARE_DEG:
        rotation = Rotation.from_euler("y", -turn_deg, degrees=True).as_matrix() @ rotation
    return None if np.array_equal(rotation, np.eye(3)) else rotation


def levelling(up: np.ndarray) -> np.ndarray:
    """(3, 3): quarter turns that bring the axis nearest ``up`` to +Y, and the least turn for the rest."""
    axis = int(abs(up).argmax())
    y = np.sign(up[axis]) * np.eye(3)[axis]
    x = np.cross(y, [0, 0, 1]) if axis == 0 else np.eye(3)[0]
    quarters = np.array([x, y, np.cross(x, y)])
    if abs(up[axis]) > math.cos(math.radians(_LEVEL_DEG)):
        return quarters
    return Rotation.align_vectors([UP], [quarters @ up])[0].as_matrix() @ quarters


def find_up(planes: Planes, poses: np.ndarray, stated: np.ndarray | None = None) -> np.ndarray:
    """The unit vector that points up. ``stated`` is where the (n, 4, 4) poses' owner says that it points.

    Surfaces are level or upright about it, but in a square room they are so about three axes. Of those, up is
    the one that the camera pans about and does not travel along. The rest are hints, and none decides alone.
    """
    axes, positions = poses[:, :3, :3].mean(axis=0), poses[:, :3, 3]
    held = -axes[:, 1] - 0.35 * axes[:, 2]  # most cameras are upright, and look a little down
    said = np.zeros(3) if stated is None else 0.5 * stated
    travel_m = np.linalg.norm(positions.std(axis=0))

    def merit(axis: np.ndarray) -> float:
        level, upright = _level_and_upright(planes.normals, axis, _FIT_DEG)
        steadiness, rise = np.linalg.norm(axis @ axes), (positions @ axis).std() / (travel_m + 0.5)
        hints = abs(held @ axis) + abs(said @ axis)
        return 3 * planes.weights[level | upright].sum() + 2 * steadiness - rise + hints

    guesses = [*_GUESSES, -axes[:, 1] / (np.linalg.norm(axes[:, 1]) or 1)]
    axis = max(
        (refine_up(planes, guess, _WIDE_CONES_DEG + _NARROW_CONES_DEG) for guess in guesses), key=merit
    )
    tops, undersides = _furniture(planes, axis), _furniture(planes, -axis)
    return axis if (held + said) @ axis + (tops - undersides) / (tops + undersides + 0.005) >= 0 else -axis


def up_of_cameras(poses: np.ndarray) -> np.ndarray:
    """Up from (n, 4, 4) poses alone, for use before there is any depth.

    One of the image's axes stays level while the camera pans: its rows', or on its side its columns'. If it
    does not pan, it is taken to be upright, and to travel on the level. One on its side is taken to look a
    little down, or else to be a phone in portrait.
    """
    (right, down, forward), offsets = poses[:, :3, :3].transpose(2, 0, 1), poses[:, :3, 3] - poses[0, :3, 3]
    travel = offsets.T @ offsets / ((offsets**2).sum() or 1)
    guesses = []
    for level_axis, held, bias in (right, -down, 0.05), (down, -0.1 * right - forward, 0.0):
        held = held.mean(axis=0)
        misfit = level_axis.T @ level_axis / len(poses) + 0.02 * travel - 0.001 * np.outer(held, held)
        (least, second, _), axes = np.linalg.eigh(misfit)
        guesses.append(((second + bias) / (least + 0.01), axes[:, 0] * math.copysign(1, axes[:, 0] @ held)))
    return max(guesses, key=lambda guess: guess[0])[1]


def refine_up(planes: Planes, up: np.ndarray, cones_deg: Sequence[float] = _NARROW_CONES_DEG) -> np.ndarray:
    """The direction near ``up`` about which floors and table tops are most level, and walls most upright."""
    for cone_deg in cones_deg:
        level, upright = _level_and_upright(planes.normals, up, cone_deg)
        signed = planes.weights * (upright.astype(float) - level)
        misfit = (planes.normals.T * signed) @ planes.normals - _INERTIA * np.outer(up, up)
        best = np.linalg.eigh(misfit)[1][:, 0]
        up = best if best @ up >= 0 else -best
    return up


def _level_and_upright(normals: np.ndarray, up: np.ndarray, cone_deg: float) -> tuple[np.ndarray, np.ndarray]:
    cosines, cone = abs(normals @ up), math.radians(cone_deg)
    return cosines > math.cos(cone), cosines < math.sin(cone)


def _furniture(planes: Planes, up: np.ndarray) -> float:
    """The share of the surfaces that face up from above the floor. Few face down from under a ceiling."""
    facing = planes.normals @ up > math.cos(math.radians(_FIT_DEG))
    if not facing.any():
        return 0.0
    heights = planes.points[facing] @ up
    return planes.weights[facing][heights > np.percentile(heights, 2) + _FURNITURE_M].sum()


def _walls_bearing_deg(normals: np.ndarray, weights: np.ndarray) -> float:
    """From -45 to 45: the bearing to which most walls are square. 0 if there is none, as in a round room."""
    upright = _level_and_upright(normals, UP, 2 * _FIT_DEG)[1]
    bearings, weights = np.degrees(np.arctan2(*normals[upright, ::2].T)), weights[upright]

    def offsets_from(bearing_deg: float) -> np.ndarray:
        return (bearings - bearing_deg + 45) % 90 - 45

    def support(bearing_deg: float, cone_deg: float) -> float:
        return weights[abs(offsets_from(bearing_deg)) < cone_deg].sum()

    best = float(max(range(-44, 46, 2), key=lambda bearing_deg: support(bearing_deg, 5)))
    if support(best, _FIT_DEG) <= _LEAST_SQUARE_SHARE * weights.sum():
        return 0.0
    for cone_deg in _NARROW_CONES_DEG:
        offsets = offsets_from(best)
        near = weights * (abs(offsets) < cone_deg)
        best += near @ offsets / (near.sum() or 1)
    return (best + 45) % 90 - 45
