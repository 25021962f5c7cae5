"""The files of one walk through a place, and how to read them. See docs/recordings.md."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from navmind.core.axes import PoseOf, Up
from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.core.records import TourPose
from navmind.recordings.rgbd import (
    CAMERA_FILE,
    CATEGORIES_FILE,
    DEFAULT_ELEVATION_M,
    DepthCamera,
    find_intrinsics,
    read_camera,
)

if TYPE_CHECKING:
    from navmind.recordings.frame_source import FrameSource
    from navmind.recordings.layers import DepthImages
    from navmind.recordings.track import Track
    from navmind.recordings.trajectory import StoredPoses, Trajectory


@dataclass(frozen=True, eq=False)
class Contents:
    """What a reader found in a recording that is not in NavMind's own layout."""

    frame_source: FrameSource
    poses: StoredPoses
    depth: DepthImages | None
    fixes_up: bool
    """Whether the format says which way is up."""
    camera: Callable[[], DepthCamera | None] | None = None
    """Reads the frames' intrinsics, for a recording with no depth."""
    has_any_up: bool = False
    """Whether its world may be turned any way, as one from structure from motion is."""


@dataclass(frozen=True)
class Recording:
    """A video with its poses, and perhaps depth and category images.

    `RecordingConfig` says what each setting means. `dataclasses.replace` changes one, in any format.
    """

    video: Path
    poses: Path | None = None
    depth: Path | None = None
    labels: Path | None = None
    up: Up = "y"
    pose_of: PoseOf = "optical"
    camera_height_m: float | None = None
    fps: float | None = None
    time_offset_s: float | None = None
    pictures: tuple[Path, ...] = ()
    """If given, these are the frames, and ``video`` only names them in messages."""
    invert_poses: bool = False
    qw_first: bool = False
    depth_units: float | None = None
    contents: Contents | None = field(default=None, repr=False)
    """From the reader of another format. With it, ``video``, ``poses`` and ``depth`` are only names."""
    intrinsics: Path | None = None
    """The frames' camera.json, which is read only if depth must be estimated."""
    pose_scale: float | None = 1.0
    """The metres in a unit of the poses. ``None`` if that is unknown."""

    @classmethod
    def of_images(cls, pictures: Sequence[Path]) -> Recording:
        """A few views of one place, with no poses."""
        if not pictures:
            raise InputError("there are no images")
        return cls(pictures[0].parent, pictures=tuple(pictures))

    def frame_source(self) -> FrameSource:
        from navmind.recordings.frame_source import open_frame_source

        if self.contents is None:
            return open_frame_source(self.pictures or self.video, self.fps)
        frame_source = self.contents.frame_source
        return (
            replace(frame_source, times=np.arange(len(frame_source)) / self.fps) if self.fps else frame_source
        )

    def camera(self) -> DepthCamera | None:
        """The depth images' camera, with the settings applied. ``None`` if there is no depth."""
        if self.depth is None:
            return None
        found = self.contents.depth if self.contents else None
        camera = found.camera if found else read_json(self.depth / CAMERA_FILE, DepthCamera)
        return camera.model_copy(update={"units_per_m": self.depth_units}) if self.depth_units else camera

    def colour_camera(self) -> DepthCamera | None:
        """A camera with the frames' view, though perhaps not their size. ``None`` if it is unknown."""
        if self.intrinsics:
            return read_camera(self.intrinsics)
        found = self.contents.depth if self.contents else None
        if camera := (found and found.colour_camera) or self.camera():
            return camera
        return self.contents.camera() if self.contents and self.contents.camera else None

    def depth_images(self) -> DepthImages | None:
        from navmind.recordings.layers import list_depth

        if self.depth is None or (camera := self.camera()) is None:
            return None
        if self.contents and self.contents.depth:
            return replace(self.contents.depth, camera=camera)
        return list_depth(self.depth, camera, self.frame_source())

    def elevation_m(self) -> float:
        """The camera's height above the floor."""
        if self.camera_height_m is not None:
            return self.camera_height_m
        camera = self.camera()
        return camera.elevation_m if camera else DEFAULT_ELEVATION_M

    def stored_poses(self) -> StoredPoses:
        from navmind.recordings.pose_files import read_poses

        if self.poses is None:
            raise InputError(f"{self.video}: it has no poses. Give --poses.")
        if self.pose_scale is None:
            raise InputError(
                f"{self.video}: its poses have no scale. Give --pose-scale, the metres in a unit of them, or "
                "let the world2mind planner's head estimate it on this machine."
            )
        poses = self.contents.poses if self.contents else read_poses(self.poses)
        if self.contents and self.fps and poses.frames is not None:  # these poses share their frames' times
            poses = replace(poses, times=poses.frames / self.fps)
        return poses if self.pose_scale == 1 else replace(poses, positions=poses.positions * self.pose_scale)

    def trajectory(self, poses: StoredPoses | None = None) -> Trajectory:
        """Its poses, or else these, as its settings read them: in NavMind's frame, at their own rate."""
        poses = poses or self.stored_poses()
        return poses.trajectory(self.up, self.pose_of, self.elevation_m(), self.invert_poses, self.qw_first)

    def track(self) -> Track:
        """The camera's full pose at each frame, in NavMind's world frame."""
        from navmind.recordings.pose_checks import check_plausible
        from navmind.recordings.track import follow

        # Depth allows a surer test: whether the frames agree with each other.
        if self.depth is None and not (self.contents and self.contents.has_any_up):
            check_plausible(self)
        return follow(self.trajectory(), self.frame_source(), self.time_offset_s)

    def tour_poses(self) -> list[TourPose]:
        """One for each frame, in NavMind's world frame."""
        return self.track().tour_poses()


def own_layout(video: Path, poses: Path | None, depth: Path | None = None) -> Recording:
    """Make a recording of this video, with the depth/, labels/ and camera.json that lie beside it."""

    def beside(folder: str, sign: str) -> Path | None:
        path = video.absolute().parent / folder
        return path if (path / sign).is_file() else None

    depth, labels = depth or beside("depth", CAMERA_FILE), beside("labels", CATEGORIES_FILE)
    return Recording(video, poses, depth, labels, intrinsics=find_intrinsics(video.absolute().parent))
