"""Numbered images with 4×4 camera-to-world poses, in one file or in one for each frame, and intrinsics.

Many datasets are kept so, each under its own names: 7-Scenes, 3DMatch, Replica as rendered for iMAP and
NICE-SLAM, and DeepVideoMVS.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.frame_source import open_frame_source
from navmind.recordings.images import SUFFIXES, first_of, numbered_files, read_picture, stamps
from navmind.recordings.layers import SUFFIXES as LAYER_SUFFIXES
from navmind.recordings.layers import DepthImages, read_layer
from navmind.recordings.readers.assembly import ASSUMED_FPS, assemble, numbered_frames
from navmind.recordings.readers.camera_files import find_camera
from navmind.recordings.readers.matrix_files import read_matrices, read_matrix
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.recordings.trajectory import StoredPoses

_POSE_FILES = ("poses.txt", "traj.txt", "traj_w_c.txt", "trajectory.txt", "pose.txt")
_POSE_FOLDERS = ("pose", "poses")
_COLOUR_FOLDERS = ("images", "color", "colour", "rgb", "image", "frames", "results")
_DEPTH_FOLDERS = ("depth", "depths", "results")
_SEVEN_SCENES = re.compile(r"frame-\d{6}\.depth\.png")
_KINECT_DEPTH = DepthCamera(width=640, height=480, fx=585, fy=585, cx=320, cy=240)
_KINECT_COLOUR = DepthCamera(width=640, height=480, fx=525, fy=525, cx=320, cy=240)


def recognises(path: Path) -> bool:
    return path.is_dir() and bool(first_of(path, _POSE_FILES + _POSE_FOLDERS) or any(path.glob("*pose.txt")))


def read(path: Path) -> Recording:
    colours = _files(path, _COLOUR_FOLDERS, SUFFIXES, r"^(?!.*(depth|conf|label|mask|normal))")
    if not colours:
        raise InputError(
            f"{path}: there are no numbered colour images in it, or in {_listed(_COLOUR_FOLDERS)}"
        )
    depths = _files(path, _DEPTH_FOLDERS, LAYER_SUFFIXES, "depth")
    if file := first_of(path, _POSE_FILES):
        matrices = read_matrices(file)
        numbers = _numbers_of_rows(file, len(matrices), sorted({*colours, *depths}))
    else:
        files = _files(path, _POSE_FOLDERS, [".txt"], "pose")
        if not files:
            raise InputError(
                f"{path}: there are no numbered pose files in it, or in {_listed(_POSE_FOLDERS)}"
            )
        numbers, matrices = list(files), np.array([read_matrix(one) for one in files.values()])
    rate = ASSUMED_FPS if stamps(list(colours.values())) is None else 1
    poses = StoredPoses.of_matrices(file or path, matrices, np.array(numbers) / rate)
    cameras = _cameras(path, next(iter(depths.values())), next(iter(colours.values()))) if depths else None
    frames = numbered_frames(path, numbers, colours, depths)
    colour, camera = open_frame_source(list(colours.values())), partial(_colour_camera, path, colours)
    return assemble(path, frames, poses, colour, cameras, up=None, camera=camera)


def _colour_camera(path: Path, colours: Mapping[float, Path]) -> DepthCamera | None:
    colour = read_picture(next(iter(colours.values())))
    cameras = find_camera([path, path.resolve().parent], colour, colour, 1000)
    return cameras.camera if cameras else None


def _listed(folders: Collection[str]) -> str:
    return ", ".join(f"{name}/" for name in folders)


def _files(path: Path, folders: Collection[str], suffixes: Collection[str], sign: str) -> dict[float, Path]:
    """One kind of file. Where kinds share a folder, ``sign`` is what their names match."""
    folder = first_of(path, folders) or path
    is_shared = folder == path or folder.name == "results"
    return numbered_files(folder, suffixes, f"(?i){sign}" if is_shared else "")


def _numbers_of_rows(file: Path, count: int, numbers: list[float]) -> list[float]:
    """The frame that each pose is for: one each in order, or else the frame numbered as its row."""
    if count == len(numbers):
        return numbers
    # The images may have been thinned or cut short. If they count from 1 with no gap, it is a row too many.
    gapless = len(numbers) == numbers[-1] - numbers[0] + 1
    if numbers[-1] < count and numbers[0] % 1 == 0 and (numbers[0] == 0 or not gapless):
        return list(range(count))
    raise InputError(
        f"{file}: it has {count:,} poses for {len(numbers):,} frames, numbered {numbers[0]:.16g} to "
        f"{numbers[-1]:.16g}, so which is whose is unknown"
    )


def _cameras(path: Path, depth_file: Path, colour_file: Path) -> DepthImages:
    depth, colour = read_layer(depth_file), read_picture(colour_file)
    # A dataset often keeps one file for all its sequences.
    cameras = find_camera([path, depth_file.parent, path.resolve().parent], depth, colour, 1000)
    if _SEVEN_SCENES.fullmatch(depth_file.name) and depth.shape == colour.shape[:2] == (480, 640):
        # 7-Scenes has no such file, and its copies have one for the depth. Its colour is not registered.
        cameras = cameras or DepthImages(_KINECT_DEPTH, path)
        if np.array_equal(cameras.camera.matrix(), _KINECT_DEPTH.matrix()):
            return replace(cameras, colour_camera=_KINECT_COLOUR)
    if cameras is None:
        raise InputError(f"{path}: it has no intrinsics. Put the 3×3 matrix of its images in K.txt there.")
    return cameras
