"""A ScanNet scan, as its SensReader exports it: color/, depth/, pose/ and intrinsic/."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.frame_source import open_frame_source
from navmind.recordings.images import SUFFIXES, numbered_files, read_picture
from navmind.recordings.layers import DepthImages, read_layer
from navmind.recordings.readers.assembly import ASSUMED_FPS, assemble, image_size, numbered_frames
from navmind.recordings.readers.camera_files import fit_camera, read_intrinsics
from navmind.recordings.readers.matrix_files import read_matrix
from navmind.recordings.recording import Recording
from navmind.recordings.trajectory import StoredPoses

# The exporter can shrink the images, and leaves the intrinsics at the sensors' sizes.
_SENSOR_SIZES = [(640, 480), (1296, 968)]


def recognises(path: Path) -> bool:
    return (path / "pose").is_dir() and _intrinsics_file(path, "depth") is not None


def read(path: Path) -> Recording:
    colours, depths = _files(path / "color", SUFFIXES), _files(path / "depth", (".png", ".pgm"))
    files = _files(path / "pose", (".txt",))
    matrices = np.array([read_matrix(file) for file in files.values()])
    poses = StoredPoses.of_matrices(path / "pose", matrices, np.array(list(files)) / ASSUMED_FPS)

    depth_file, colour_file = _intrinsics_file(path, "depth"), _intrinsics_file(path, "color")
    assert depth_file
    size = image_size(read_layer(next(iter(depths.values()))))
    depth, colour = fit_camera(read_intrinsics(depth_file), size, _SENSOR_SIZES), None
    if colour_file:  # the depth is already registered to this camera's place, so no extrinsics apply
        size = image_size(read_picture(next(iter(colours.values()))))
        colour = fit_camera(read_intrinsics(colour_file), size, _SENSOR_SIZES)
    frames = numbered_frames(path, list(files), colours, depths)
    frame_source = open_frame_source(list(colours.values()))
    cameras = DepthImages(depth, depth_file, colour_camera=colour)
    return assemble(path, frames, poses, frame_source, cameras, up="z")


def _intrinsics_file(path: Path, camera: str) -> Path | None:
    """Find a camera's intrinsics. The second name is that of the scannet_frames_25k download."""
    names = f"intrinsic/intrinsic_{camera}.txt", f"intrinsics_{camera}.txt"
    return next((path / name for name in names if (path / name).is_file()), None)


def _files(folder: Path, suffixes: tuple[str, ...]) -> dict[float, Path]:
    if not (files := numbered_files(folder, suffixes)):
        raise InputError(f"{folder}: there are no numbered files in it, such as 0{suffixes[0]}")
    return files
