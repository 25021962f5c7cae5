"""The changes to a recording that are tried when its frames do not plainly agree."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, get_args

import numpy as np

from navmind.core.axes import PoseOf, Up
from navmind.core.config import flag
from navmind.core.errors import InputError
from navmind.recordings.agreement.reprojection import LEAST_PAIRS, ComparedFrames, Geometry, Size
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.recordings.track import follow
from navmind.recordings.trajectory import StoredPoses

_POSE_UNITS_M = {"millimetres": 0.001, "centimetres": 0.01, "inches": 0.0254, "feet": 0.3048}
_COMMON_UNITS, _RARE_UNITS = (1, 1000, 5000), (100, 256, 4000, 6553.5, 10_000)  # of depth, in a metre
_USUAL_DEPTH_M = 2.0
_ENLARGEMENTS = 1, 3, 10, 100, 1000  # of a path that is too short to give pairs
_SCALE_PAIRS = 8
_OTHER_SIZE = 0.1  # an image whose side differs by less is not worth a trial
_ABOUT_FACE = np.diag([-1, 1, -1])

Words = tuple[str, ...]
Reading = tuple[dict[str, Any], Words, StoredPoses]
"""A way to read poses: settings of `Recording`, any change to their numbers, and the poses after it."""


@dataclass(frozen=True)
class Fix:
    changes: Words
    """What the user must do, each as an order."""
    geometry: Geometry
    rescales: bool = False
    """Whether it changes a unit of length."""
    rarity: int = 0
    """Breaks a tie: 0 for a common convention, 1 for a rare one, 2 for a fitted number."""


def fixes(recording: Recording, indices: list[int], given: Geometry, views: ComparedFrames) -> Iterator[Fix]:
    """Each way to read the poses, with each way to read the depth images of these frames."""
    camera = recording.camera()
    assert camera is not None
    units = list(_depth_units(camera, views.median_depth()))
    sizes = list(_image_sizes(camera, recording))
    for poses in Fix((), given), *_pose_conventions(recording, indices, given), *_pose_units(given):
        for (unit_words, scale, rarity), (size_words, size) in product(units, sizes):
            if changes := poses.changes + unit_words + size_words:
                geometry = replace(poses.geometry, depth_scale=scale, described_size=size)
                yield Fix(changes, geometry, poses.rescales or scale != 1, rarity)
    yield from _fitted_scale(given, camera, views)


def _pose_conventions(recording: Recording, indices: list[int], given: Geometry) -> Iterator[Fix]:
    stored, frame_source = recording.stored_poses(), recording.frame_source()
    for settings, words, poses in _yaw_readings(stored) if stored.are_yaws else _rotation_readings(stored):
        if changes := (*_flag_changes(recording, settings), *words):
            with suppress(InputError):  # read so, they would be refused for another reason
                trajectory = replace(recording, **settings).trajectory(poses)
                track = follow(trajectory, frame_source, recording.time_offset_s)
                yield Fix(changes, Geometry.of(track.camera_to_world[indices]))
    if not stored.are_yaws:
        turned = given.poses.copy()
        turned[:, :3, :3] = _ABOUT_FACE @ turned[:, :3, :3]
        yield Fix(("turn each pose by 180° about the vertical",), replace(given, poses=turned))


def _flag_changes(recording: Recording, settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if value != getattr(recording, name):
            switch = f"give {flag(name)}" if value else f"leave out {flag(name)}"
            yield switch if isinstance(value, bool) else f"{switch} {value}"


def _rotation_readings(stored: StoredPoses) -> Iterator[Reading]:
    """Yield each way to read full poses, but for ``up``, which only turns the world and changes no pair."""
    orders = [{"qw_first": False}, {"qw_first": True}] if stored.turns.ndim == 2 else [{}]
    for invert_poses, order, pose_of in product((False, True), orders, get_args(PoseOf)):
        yield {"invert_poses": invert_poses, **order, "pose_of": pose_of}, (), stored


def _yaw_readings(stored: StoredPoses) -> Iterator[Reading]:
    units: dict[Words, np.ndarray] = {(): stored.turns}
    if abs(stored.turns).max() <= math.tau + 0.01:
        units["convert the yaws from radians to degrees",] = np.degrees(stored.turns)
    # A yaw may count from any of four directions, and either way round.
    origins: dict[Words, tuple[int, int]] = {(): (1, 0), ("negate the yaws",): (-1, 0)}
    for offset in 90, 180, 270:
        origins[f"add {offset} to the yaws",] = 1, offset
        origins[f"subtract the yaws from {offset}",] = -1, offset
    for up, (unit_words, yaws), (origin_words, (sign, offset)) in product(
        get_args(Up), units.items(), origins.items()
    ):
        yield {"up": up}, unit_words + origin_words, replace(stored, turns=sign * yaws + offset)


def _pose_units(given: Geometry) -> Iterator[Fix]:
    for name, unit_m in _POSE_UNITS_M.items():
        yield Fix((f"convert the positions from {name} to metres",), _scaled(given, unit_m), rescales=True)


def _scaled(given: Geometry, factor: float) -> Geometry:
    poses = given.poses.copy()
    poses[:, :3, 3] *= factor
    return Geometry.of(poses)


def _fitted_scale(given: Geometry, camera: DepthCamera, views: ComparedFrames) -> Iterator[Fix]:
    """Fit a scale to poses with no unit. The frames cannot say whether they or the depth is off."""
    for enlarged in _ENLARGEMENTS:
        geometry = _scaled(given, enlarged)
        if len(geometry.pairs["moved"]) < LEAST_PAIRS:
            continue
        factor = float(f"{enlarged / views.depth_scale(geometry, _SCALE_PAIRS):.2g}")
        words = (
            f"multiply the positions by {factor:g} (or, if they are metres, "
            f"give --depth-units {float(f'{camera.units_per_m * factor:.2g}'):g})"
        )
        yield Fix((words,), _scaled(given, factor), rescales=True, rarity=2)
        return


def _depth_units(camera: DepthCamera, median_m: float) -> Iterator[tuple[Words, float, int]]:
    """Yield the units that bring the depth nearer to a room's. Otherwise the poses' unit is wrong."""
    yield (), 1.0, 0
    for units in (*_COMMON_UNITS, *_RARE_UNITS) if median_m else ():
        scale, unusual = camera.units_per_m / units, math.log(median_m / _USUAL_DEPTH_M)
        if abs(unusual + math.log(scale)) < abs(unusual):
            yield (f"give --depth-units {units:g}",), scale, int(units in _RARE_UNITS)


def _image_sizes(camera: DepthCamera, recording: Recording) -> Iterator[tuple[Words, Size | None]]:
    """Yield sizes that the intrinsics may be for: the colour images', or one that they are centred in."""
    yield (), None
    colour_height, colour_width = next(recording.frame_source().frames([0])).shape[:2]
    tried = [np.array([camera.width, camera.height])]
    centred = round(2 * camera.cx + 1), round(2 * camera.cy + 1)
    # A principal point may be some way off the middle, so the depth images' own shape comes first.
    same_shape = centred[0], round(centred[0] * camera.height / camera.width)
    for width, height in (colour_width, colour_height), same_shape, centred:
        if min(width, height) > 0 and all(
            abs((width, height) / size - 1).max() > _OTHER_SIZE for size in tried
        ):
            tried.append(np.array([width, height]))
            lens = camera.model_copy(update={"width": width, "height": height})
            lens = lens.resized(camera.width, camera.height)
            words = (
                f"scale the intrinsics from {width}×{height} to the depth images' {camera.width}×"
                f"{camera.height} (fx {lens.fx:.2f}, fy {lens.fy:.2f}, cx {lens.cx:.2f}, cy {lens.cy:.2f})"
            )
            yield (words,), (width, height)
