"""The files of one walk through a place, and how to read them. See docs/recordings.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from navmind.core.axes import PoseOf, Up
from navmind.core.config import Config
from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.core.records import TourPose
from navmind.core.rgbd import CAMERA_FILE, CATEGORIES_FILE, DEFAULT_ELEVATION_M, DepthCamera

if TYPE_CHECKING:
    from navmind.core.footage import Footage
    from navmind.core.track import Track

# Wide enough for any camera, and not for centimetres.
CameraHeight = Annotated[float, Field(gt=0, le=10)]
FrameRate = Annotated[float, Field(ge=0.001, le=10_000)]


@dataclass(frozen=True)
class Recording:
    """`RecordingConfig` says what each field means."""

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

    @classmethod
    def of_pictures(cls, pictures: Sequence[Path]) -> Recording:
        """A few views of one place, with no poses."""
        if not pictures:
            raise InputError("there are no pictures")
        return cls(pictures[0].parent, pictures=tuple(pictures))

    def footage(self) -> Footage:
        from navmind.core.footage import open_footage

        return open_footage(self.pictures or self.video, self.fps)

    def elevation_m(self) -> float:
        """The camera's height above the floor."""
        if self.camera_height_m is not None:
            return self.camera_height_m
        return (
            read_json(self.depth / CAMERA_FILE, DepthCamera).elevation_m
            if self.depth
            else DEFAULT_ELEVATION_M
        )

    def track(self) -> Track:
        """The camera's full pose at each frame, in NavMind's world frame."""
        from navmind.core.track import follow
        from navmind.core.trajectory import read_trajectory

        if self.poses is None:
            raise InputError(f"{self.video}: it has no poses. Give --poses.")
        trajectory = read_trajectory(self.poses, self.up, self.pose_of, self.elevation_m())
        return follow(trajectory, self.footage(), self.time_offset_s)

    def tour_poses(self) -> list[TourPose]:
        """One for each frame, in NavMind's world frame."""
        return self.track().tour_poses()


class RecordingConfig(Config):
    video: Path
    """A video file, or a folder of frames."""
    poses: Path | None = None
    """A CSV with time,x,y,z,yaw, or a TUM trajectory."""
    depth: Path | None = None
    """A folder of depth images with their camera.json. By default depth/ beside the video."""
    labels: Path | None = None
    """A folder of category images with their categories.txt. By default labels/ beside the video."""
    up: Up = "y"
    """The axis that points up in the poses' world. In ROS it is z."""
    pose_of: PoseOf = "optical"
    """What a TUM pose is of: a camera with z forward (optical), with -z forward (opengl) or with x forward
    and z up (body), or the robot's base on the floor below the camera (base)."""
    camera_height: CameraHeight | None = None
    """Metres above the floor. By default elevation_m of camera.json, or 1.5."""
    fps: FrameRate | None = None
    """Frames a second, for a folder of frames or a video whose own times are wrong."""
    time_offset: float | None = None
    """Seconds to add to the video's times to get those of the poses."""

    def recording(self) -> Recording:
        def beside(folder: str, sign: str) -> Path | None:
            path = self.video.absolute().parent / folder
            return path if (path / sign).is_file() else None

        return Recording(
            self.video,
            self.poses,
            self.depth or beside("depth", CAMERA_FILE),
            self.labels or beside("labels", CATEGORIES_FILE),
            self.up,
            self.pose_of,
            self.camera_height,
            self.fps,
            self.time_offset,
        )
