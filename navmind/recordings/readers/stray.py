"""A Stray Scanner dataset: rgb.mp4, odometry.csv, camera_matrix.csv, depth/ and confidence/."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from navmind.core.csv_files import find_table
from navmind.recordings.frame_source import open_frame_source
from navmind.recordings.images import numbered_files
from navmind.recordings.layers import SUFFIXES, read_layer
from navmind.recordings.limits import MAX_FRAMES
from navmind.recordings.pose_columns import read_columns
from navmind.recordings.pose_files import read_bounded
from navmind.recordings.readers.arkit import arkit_camera, arkit_depth, turn_upright
from navmind.recordings.readers.assembly import assemble, image_size, numbered_frames
from navmind.recordings.readers.camera_files import read_intrinsics
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.recordings.trajectory import StoredPoses

_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
_LENS = ("fx", "fy", "cx", "cy")
_FPS = 60  # the first versions wrote neither times nor frame numbers


class _Row(BaseModel):
    """A line of odometry.csv. A pose is NaN where ARKit gave none."""

    timestamp: float | None = None
    frame: NonNegativeInt | None = None
    x: float
    y: float
    z: float
    qx: float
    qy: float
    qz: float
    qw: float
    fx: float | None = None
    fy: float | None = None
    cx: float | None = None
    cy: float | None = None


def recognises(path: Path) -> bool:
    return (path / "odometry.csv").is_file() and (path / "rgb.mp4").is_file()


def read(path: Path) -> Recording:
    file, frame_source = path / "odometry.csv", open_frame_source(path / "rgb.mp4")
    lines: Iterable[str] = read_bounded(file)
    if not any("qw" in line.lower() for line in lines):  # the first versions wrote no header
        lines = [",".join(_POSE), *lines]
    _, columns = read_columns(find_table(file, lines, _Row), MAX_FRAMES)
    table = np.column_stack([columns[name] for name in _POSE])
    numbers = columns.get("frame", np.arange(len(table), dtype=float))
    # The app has already turned ARKit's camera axes into optical ones.
    poses = StoredPoses(file, table[:, :3], table[:, 3:], columns.get("timestamp", numbers / _FPS))
    # The app stamps its first frame just before the video's start, where a decoder may leave it out.
    first = 1 if len(frame_source) == numbers.max() else 0
    depths, confidences = _layers(path / "depth"), _layers(path / "confidence")
    frames = numbered_frames(
        path, numbers.tolist(), range(first, first + len(frame_source)), depths, confidences
    )
    cameras = None
    if depths:
        colour, depth = next(frame_source.frames([0])), read_layer(next(iter(depths.values())))
        file, matrix = _intrinsics(path, columns)
        cameras = arkit_depth(file, arkit_camera(file, matrix, image_size(colour)), image_size(depth))

    def camera() -> DepthCamera | None:
        if not (columns.keys() >= set(_LENS) or (path / "camera_matrix.csv").is_file()):
            return None
        return arkit_camera(*_intrinsics(path, columns), image_size(next(frame_source.frames([0]))))

    return turn_upright(assemble(path, frames, poses, frame_source, cameras, up="y", camera=camera))


def _layers(folder: Path) -> dict[float, Path]:
    return numbered_files(folder, SUFFIXES) if folder.is_dir() else {}


def _intrinsics(path: Path, columns: dict[str, np.ndarray]) -> tuple[Path, np.ndarray]:
    """Read the intrinsics: each frame's if they were kept, since camera_matrix.csv has only the last."""
    if all(name in columns for name in _LENS):
        fx, fy, cx, cy = (np.nanmedian(columns[name]) for name in _LENS)
        return path / "odometry.csv", np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    return path / "camera_matrix.csv", read_intrinsics(path / "camera_matrix.csv")
