"""Depth and masks from a trained head, for a recording that has only video, poses and intrinsics."""

from __future__ import annotations

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.core.labels import head_word, is_background
from navmind.recordings.frames import DepthFrame
from navmind.recordings.levelling import UP, up_of_cameras
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.recordings.track import Track
from navmind.runtime.progress import progress
from navmind.world2mind.perception.base import FrameEstimate, Naming
from navmind.world2mind.perception.depth_correction import correct_depth
from navmind.world2mind.perception.depth_maps import DepthMaps
from navmind.world2mind.perception.masks import check_same_view, fit_to_depth
from navmind.world2mind.perception.triangulation import grey_image, rough_pose_scale, with_scaled_poses

if TYPE_CHECKING:
    from navmind.world2mind.perception.trained import TrainedHead

log = logging.getLogger(__name__)

_MAX_WIDTH_PX = 640
_HALF_SURE = 0.1  # the error in log depth at which a pixel's confidence is a half
_LEAST_CHANCE, _SURELY_FLOOR = 0.4, 0.7
_LEVEL_DEG = 5
_LEAST_FOCAL = 0.1  # as a share of the width: a field of 157°


class HeadDepth:
    """A `SparseDepth`. Making one runs the head over the frames, and corrects its depth with the poses."""

    def __init__(
        self, label: str, head: TrainedHead, recording: Recording, frames: Sequence[int], poses: np.ndarray
    ) -> None:
        camera, source = recording.colour_camera(), recording.frame_source()
        assert camera
        up = _up(recording, poses)
        self.walk, self.is_level, poses = poses[:, :3, 3], np.array_equal(up, UP), poses[list(frames)]
        estimates, greys = [], []
        images = progress(
            source.frames(frames, _MAX_WIDTH_PX), "Estimating depth", "frame", len(frames), True
        )
        for rgb, pose in zip(images, poses):
            estimates.append(head.estimate_frame(rgb, _lens(camera, rgb, recording), up @ pose[:3, :3]))
            greys.append(grey_image(rgb))
        self.label, self._frames, self._read_colour = label, frames, source.reader()
        self.namings = {frame: estimate.naming for frame, estimate in zip(frames, estimates)}
        self.raw = _stacked(estimates, poses, camera)
        """As the network gave it."""
        floor = floor_categories(head.categories)
        is_floor = np.array(
            [(floor[places] * chances).sum(axis=2) for places, chances in self.namings.values()]
        )
        correct = partial(correct_depth, greys=greys, is_floor=is_floor > _SURELY_FLOOR, up=up)
        if recording.pose_scale is not None:
            self._maps = correct(self.raw).maps
            return

        if (rough := rough_pose_scale(self.raw, greys)) is None:
            raise InputError(
                f"{recording.video}: the poses have no scale, and too little of one frame matches another to "
                "find it. Give --pose-scale: the metres in a unit of the poses."
            )
        maps, grown, height = correct(with_scaled_poses(self.raw, rough))
        if recording.camera_height_m and height:
            factor, basis = recording.camera_height_m / height, "the camera's height"
        else:
            factor, basis = 1 / grown, "the network's depth"
        self._maps = replace(with_scaled_poses(maps, factor), log_depth=maps.log_depth + math.log(factor))
        self.walk = self.walk * rough * factor
        self.label += f", poses scaled by {rough * factor:.4g} from {basis}"
        log.warning(
            "The poses have no scale of their own. From %s, a unit is about %.4g m, and all positions are "
            "multiplied by that. For a surer scale, give %s--pose-scale.",
            basis,
            rough * factor,
            "--camera-height or " if height and not recording.camera_height_m else "",
        )

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, place: int) -> DepthFrame:
        maps, index = self._maps, self._frames[place]
        confidence, rgb = _HALF_SURE / (_HALF_SURE + maps.error[place]), partial(self._read_colour, index)
        depth = np.exp(maps.log_depth[place]) * (confidence > 0)
        return DepthFrame(index, depth, maps.camera.matrix(), maps.poses[place], rgb, confidence)

    def __iter__(self) -> Iterator[DepthFrame]:
        return map(self.__getitem__, range(len(self)))


def check_has_a_camera(recording: Recording) -> None:
    """Refuse a recording whose depth the head cannot estimate, and say what it lacks."""
    lack = f"{recording.video}: no depth was recorded with it, and to estimate it"
    if recording.poses is None:
        raise InputError(f"{lack} the head needs poses. Give --poses, or --depth-from depth-anything-3.")
    if (camera := recording.colour_camera()) is None:
        raise InputError(
            f"{lack} the head needs the camera's intrinsics. Put a camera.json with width, height, fx, fy, "
            "cx and cy beside the video, or give --intrinsics; or give --depth."
        )
    is_centred = 0 < camera.cx < camera.width and 0 < camera.cy < camera.height
    if not (is_centred and min(camera.fx, camera.fy) > _LEAST_FOCAL * camera.width):
        raise InputError(
            f"{recording.intrinsics or recording.video}: fx, fy, cx and cy should be in pixels of a "
            f"{camera.width}×{camera.height} image, with cx and cy inside it."
        )
    require_extra("world2mind", f"{recording.video} has no depth, and estimating it from pixels")


def track_for_a_head(recording: Recording) -> Track:
    """The track at the height that the camera's file gives. With no scale, it is in the poses' own units."""
    camera = recording.colour_camera()
    height_m = recording.camera_height_m or (camera.elevation_m if camera else None)
    return replace(recording, camera_height_m=height_m, pose_scale=recording.pose_scale or 1).track()


def floor_categories(categories: Sequence[str]) -> np.ndarray:
    """Whether each category lies flat on the floor."""
    return np.array([head_word(name) in ("floor", "rug", "mat") for name in categories])


def category_image(naming: Naming) -> np.ndarray:
    """For each pixel, 1 + the index of its likeliest category, or 0 if that is doubtful."""
    return ((naming.places[..., 0] + 1) * (naming.chances[..., 0] >= _LEAST_CHANCE)).astype(np.uint16)


def sureness(namings: Collection[Naming], categories: Sequence[str]) -> float:
    """The mean chance of a pixel's likeliest category, over those on objects. It falls in strange places."""
    is_object = ~np.array(list(map(is_background, categories)))
    chances = np.concatenate([chances[..., 0][is_object[places[..., 0]]] for places, chances in namings])
    return float(chances.mean(dtype=float)) if len(chances) else 0.0


def _lens(camera: DepthCamera, rgb: np.ndarray, recording: Recording) -> np.ndarray:
    height, width = rgb.shape[:2]
    if not math.isclose(width / height, camera.width / camera.height, rel_tol=0.08):
        raise InputError(
            f"{recording.video}: its frames are not of the shape that the intrinsics describe, "
            f"{camera.width}×{camera.height}. Were they turned or cropped?"
        )
    return camera.resized(width, height).matrix()


def _stacked(estimates: Sequence[FrameEstimate], poses: np.ndarray, camera: DepthCamera) -> DepthMaps:
    depth, error = (np.stack([estimate[part] for estimate in estimates]) for part in (0, 1))
    return DepthMaps(np.log(depth), error, poses, camera.resized(depth.shape[2], depth.shape[1]))


def _up(recording: Recording, poses: np.ndarray) -> np.ndarray:
    """Up in the poses' world. One that could be level, and nearly is, is taken to be."""
    if recording.contents is None or recording.contents.fixes_up:
        return UP
    up = up_of_cameras(poses)
    return up if recording.contents.has_any_up or up @ UP < math.cos(math.radians(_LEVEL_DEG)) else UP


class HeadMasks:
    """A `ScoredMaskSource`. ``namings`` has those of the ``frames`` that the head has seen already."""

    def __init__(
        self, label: str, head: TrainedHead, frames: Collection[int], namings: dict[int, Naming]
    ) -> None:
        self.label, self.categories = label, head.categories
        self._head, self._frames, self._namings = head, frames, namings

    def naming(self, frame: DepthFrame) -> Naming | None:
        if frame.index not in self._frames:
            return None
        if frame.index not in self._namings:
            check_same_view(rgb := frame.rgb(), frame, f"frame {frame.index} of the video")
            camera = DepthCamera.of_matrix(frame.intrinsics, *frame.depth.shape[::-1]).resized(
                *rgb.shape[1::-1]
            )
            estimate = self._head.estimate_frame(rgb, camera.matrix(), frame.camera_to_world[1, :3])
            self._namings[frame.index] = estimate.naming
        return self._namings[frame.index]

    def masks(self, frame: DepthFrame) -> np.ndarray:
        if (naming := self.naming(frame)) is None:
            return np.zeros(frame.depth.shape, np.uint16)
        return fit_to_depth(category_image(naming), frame, self.label)
