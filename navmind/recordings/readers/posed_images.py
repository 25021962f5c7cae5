"""What COLMAP's and NeRF's formats share: photographs, each with a lens, in a world of any scale and tilt."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from navmind.core.axes import PoseOf
from navmind.core.errors import InputError
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.images import natural_order, opened_image, read_picture
from navmind.recordings.layers import DepthImages, Layer, read_layer
from navmind.recordings.readers.assembly import Frame, assemble, image_size
from navmind.recordings.readers.camera_files import for_depth
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.recordings.trajectory import StoredPoses

log = logging.getLogger(__name__)

_FPS = 2  # photographs have no times, and those from a video are seldom closer than this


class Lens(NamedTuple):
    camera: DepthCamera
    distortion: tuple[float, ...] = ()
    """In OpenCV's order: k1, k2, p1, p2, k3 and so on."""


class PosedImage(NamedTuple):
    file: Path
    camera_to_world: np.ndarray
    lens: Lens
    depth: Path | None = None


def corner_camera(width: float, height: float, fx: float, fy: float, cx: float, cy: float) -> DepthCamera:
    """A camera from intrinsics that have the first pixel's centre at (0.5, 0.5)."""
    return DepthCamera.model_validate(
        {"width": width, "height": height, "fx": fx, "fy": fy, "cx": cx - 0.5, "cy": cy - 0.5}
    )


def of_images(
    path: Path, poses_file: Path, images: Sequence[PosedImage], pose_of: PoseOf = "optical"
) -> Recording:
    """A recording in the order of the images' names, with each redrawn for the first one's pinhole camera.

    Depth images give the poses a scale, since they are in millimetres and must agree with them.
    """
    present = [one for one in images if one.file.is_file()]
    present.sort(key=lambda one: (one.file.parent, natural_order(one.file)))
    if not present:
        example = f", such as {images[0].file}, is there" if images else " is listed"
        raise InputError(f"{poses_file}: none of its images{example}")
    if len(present) < len(images):
        log.warning("%s: skipped %s images that are missing.", poses_file, f"{len(images) - len(present):,}")
    with opened_image(present[0].file) as first:  # the images may have been shrunk since
        width = min(first.width, present[0].lens.camera.width)
    camera = present[0].lens.camera
    camera = camera.resized(width, max(1, round(width * camera.height / camera.width)))

    def decode(indices: Iterable[int]) -> Iterator[np.ndarray]:
        for image in map(present.__getitem__, indices):
            # The poses are of the pixels as they are stored.
            yield _undistorted(read_picture(image.file, turned=False), image, camera, cv2.INTER_LINEAR)

    cameras = None
    if depth_file := next((one.depth for one in present if one.depth), None):
        cameras = DepthImages(for_depth(camera, read_layer(depth_file)), poses_file)

    def layer(image: PosedImage) -> Layer | None:
        if not (cameras and (file := image.depth)):
            return None
        return Layer(file, lambda: _undistorted(read_layer(file), image, cameras.camera, cv2.INTER_NEAREST))

    matrices = np.array([one.camera_to_world for one in present])
    poses = StoredPoses.of_matrices(poses_file, matrices, np.arange(len(present)) / _FPS)
    frames = [Frame(place, layer(one), number=place) for place, one in enumerate(present)]
    recording = assemble(
        path,
        frames,
        poses,
        FrameSource(path, len(present), None, decode),
        cameras,
        None,
        pose_of,
        camera=lambda: camera,
    )
    assert recording.contents
    contents = replace(recording.contents, has_any_up=True)
    return replace(recording, contents=contents, pose_scale=1.0 if cameras else None)


def _undistorted(
    pixels: np.ndarray, image: PosedImage, camera: DepthCamera, interpolation: int
) -> np.ndarray:
    (width, height), own = image_size(pixels), image.lens.camera
    if abs(width / height / (own.width / own.height) - 1) > 0.02:
        raise InputError(f"{image.file}: it is {width}×{height}, and its camera {own.width}×{own.height}")
    lens = image.lens._replace(camera=own.resized(width, height))
    if np.array_equal(lens.camera.matrix(), camera.matrix()) and not any(lens.distortion):
        return pixels
    return cv2.remap(pixels, *_maps(lens, camera), interpolation)


@lru_cache(2)
def _maps(lens: Lens, camera: DepthCamera) -> tuple[np.ndarray, np.ndarray]:
    distortion, size = np.pad(lens.distortion, (0, 8 - len(lens.distortion))), (camera.width, camera.height)
    return cv2.initUndistortRectifyMap(
        lens.camera.matrix(), distortion, np.eye(3), camera.matrix(), size, cv2.CV_32F
    )
