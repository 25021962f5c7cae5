"""The "All Data" export of 3D Scanner App: frame_00000.json and .jpg, depth_00000.png and conf_00000.png."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.recordings.frame_source import open_frame_source
from navmind.recordings.images import numbered_files, read_picture
from navmind.recordings.layers import read_layer
from navmind.recordings.readers.arkit import arkit_camera, arkit_depth, turn_upright
from navmind.recordings.readers.assembly import assemble, image_size, numbered_frames
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.recordings.trajectory import StoredPoses

_MAX_FRAME_BYTES = 1_000_000


class _FrameFile(BaseModel):
    """One frame's JSON file. Both matrices are stored by rows."""

    time: float
    intrinsics: list[float] = Field(min_length=9, max_length=9)
    pose: list[float | None] = Field(alias="cameraPoseARFrame", min_length=16, max_length=16)


def recognises(path: Path) -> bool:
    return path.is_dir() and any(path.glob("frame_[0-9]*.json"))


def read(path: Path) -> Recording:
    colours, depths = numbered_files(path, [".jpg"], "^frame_"), numbered_files(path, [".png"], "^depth_")
    if not colours:
        raise InputError(f"{path}: there are no colour images in it, such as frame_00000.jpg")
    described = numbered_files(path, [".json"], "^frame_")
    records = [read_json(file, _FrameFile, _MAX_FRAME_BYTES) for file in described.values()]
    matrices = np.array([record.pose for record in records], float).reshape(-1, 4, 4)
    poses = StoredPoses.of_matrices(path, matrices, np.array([record.time for record in records]))
    first, lenses = next(iter(described.values())), np.array([record.intrinsics for record in records])

    def camera() -> DepthCamera:
        return arkit_camera(first, lenses, image_size(read_picture(next(iter(colours.values())))))

    cameras = None
    if depths:
        cameras = arkit_depth(first, camera(), image_size(read_layer(next(iter(depths.values())))))
    frames = numbered_frames(path, list(described), colours, depths, numbered_files(path, [".png"], "^conf_"))
    frame_source = open_frame_source(list(colours.values()))
    return turn_upright(
        assemble(path, frames, poses, frame_source, cameras, up="y", pose_of="opengl", camera=camera)
    )
