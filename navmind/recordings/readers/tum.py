"""A TUM RGB-D sequence: rgb.txt and depth.txt list the images, and groundtruth.txt holds the poses."""

from __future__ import annotations

import logging
import re
from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.confinement import named_file
from navmind.recordings.frame_source import open_frame_source
from navmind.recordings.images import read_picture
from navmind.recordings.layers import DepthImages, Layer, read_layer
from navmind.recordings.pose_files import numbered_cells, read_bounded, read_poses, to_numbers
from navmind.recordings.readers.assembly import assemble, image_size, timed_frames
from navmind.recordings.readers.camera_files import find_camera
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera

log = logging.getLogger(__name__)

_UNITS_PER_M = 5000
# fx, fy, cx and cy at 640×480, from the dataset's page on its file formats.
_FREIBURG = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
}
_ANY_KINECT = (525.0, 525.0, 319.5, 239.5)


def recognises(path: Path) -> bool:
    return (path / "rgb.txt").is_file() and (path / "depth.txt").is_file()


def read(path: Path) -> Recording:
    colours, depths = _listed(path / "rgb.txt"), _listed(path / "depth.txt")
    stored = read_poses(path / "groundtruth.txt")
    layers = {time: Layer.of_file(file) for time, file in depths.items()}
    frames, times = timed_frames(np.array(list(colours)), layers, stored)
    depth, colour = read_layer(next(iter(depths.values()))), read_picture(next(iter(colours.values())))
    cameras = find_camera([path], depth, colour, _UNITS_PER_M) or _kinect(path, image_size(depth))
    frame_source = open_frame_source(list(colours.values()))
    return assemble(path, frames, stored, frame_source, cameras, up="z", times=times)


def _listed(file: Path) -> dict[float, Path]:
    images: dict[float, Path] = {}
    rows = list(numbered_cells(read_bounded(file)))
    for line, cells in rows:
        (time,) = to_numbers(cells[:1], file, line)
        if len(cells) != 2 or not np.isfinite(time):
            raise InputError(f"{file}, line {line}: expected a time stamp and a file's name")
        images.setdefault(time, named_file(file, file.parent, cells[1]))
    if not images:
        raise InputError(f"{file}: it lists no images")
    if repeated := len(rows) - len(images):
        log.warning("%s: of %s images, skipped %s that repeat a time stamp.", file, len(rows), repeated)
    return dict(sorted(images.items()))


def _kinect(path: Path, size: tuple[int, int]) -> DepthImages:
    """Choose the camera by the sequence's name, which the lists' headers keep."""
    head = "".join(read_bounded(path / "rgb.txt"))[:500]
    named = re.search(r"(?:freiburg|\bfr)([123])", f"{head} {path.resolve().name}")
    fx, fy, cx, cy = _FREIBURG[named[1]] if named else _ANY_KINECT
    camera = DepthCamera(width=640, height=480, fx=fx, fy=fy, cx=cx, cy=cy, units_per_m=_UNITS_PER_M)
    return DepthImages(camera.resized(*size), path)
