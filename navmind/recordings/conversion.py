"""Writing a recording of any format in NavMind's own layout, which is what the client uploads."""

from __future__ import annotations

import shutil
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from navmind.core.axes import point_to
from navmind.core.files import write_json, write_text
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.frames import DepthFrame
from navmind.recordings.layers import match_frames
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import (
    CAMERA_FILE,
    CATEGORIES_FILE,
    CONFIDENCE_FOLDER,
    find_intrinsics,
    image_path,
)

_MAX_SIDE_PX, _JPEG_QUALITY = 1280, 92
_MAX_DEPTH_MM = np.iinfo(np.uint16).max - 1


def write_own_layout(recording: Recording, folder: Path) -> Recording:
    """Write the keyframes that have colour, in the recording's own world frame, with its settings applied."""
    frame_source, track, camera = recording.frame_source(), recording.track(), recording.camera()
    frames, depth, labels = folder / "frames", folder / "depth", folder / "labels"
    frames.mkdir(parents=True)
    if camera is None:
        every = range(len(frame_source))
        kept = track.keyframes(every, every)
        for number, rgb in enumerate(frame_source.frames(kept)):
            _write_colour(rgb, frames, number)
        if lens := recording.colour_camera():
            write_json(folder / CAMERA_FILE, lens)
    else:
        recorded = RecordedDepth(recording)
        kept = recorded.coloured
        places = {index: place for place, index in enumerate(recorded.indices)}
        write_json(depth / CAMERA_FILE, camera.model_copy(update={"units_per_m": 1000}))
        for number, index in enumerate(kept):
            frame = recorded[places[index]]
            _write_colour(frame.rgb(), frames, number)
            _write_depth(frame, depth, number)
    if recording.labels:
        files = match_frames(recording.labels, frame_source)
        labels.mkdir()
        shutil.copyfile(recording.labels / CATEGORIES_FILE, labels / CATEGORIES_FILE)
        for number, index in enumerate(kept):
            if index in files:
                shutil.copyfile(files[index], image_path(labels, number).with_suffix(files[index].suffix))

    to_user = np.array([point_to(recording.up, axis) for axis in np.eye(3).tolist()]).T
    poses = to_user @ track.camera_to_world[kept, :3]
    rows = np.column_stack([track.times[kept], poses[..., 3], Rotation.from_matrix(poses[..., :3]).as_quat()])
    write_text(folder / "poses.txt", "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist()))
    return Recording(
        frames,
        folder / "poses.txt",
        depth if camera else None,
        labels if recording.labels else None,
        recording.up,
        camera_height_m=recording.camera_height_m,
        intrinsics=find_intrinsics(folder),
    )


def _write_colour(rgb: np.ndarray, folder: Path, number: int) -> None:
    picture = Image.fromarray(rgb)
    picture.thumbnail((_MAX_SIDE_PX, _MAX_SIDE_PX))
    picture.save(image_path(folder, number).with_suffix(".jpg"), quality=_JPEG_QUALITY)


def _write_depth(frame: DepthFrame, folder: Path, number: int) -> None:
    millimetres = (frame.depth * 1000).round()
    images = {folder: np.where(millimetres <= _MAX_DEPTH_MM, millimetres, 0).astype(np.uint16)}
    if frame.confidence is not None:
        images[folder / CONFIDENCE_FOLDER] = (frame.confidence * 255).round().astype(np.uint8)
    for inside, image in images.items():
        inside.mkdir(exist_ok=True)
        image_path(inside, number).write_bytes(cv2.imencode(".png", image)[1].tobytes())
