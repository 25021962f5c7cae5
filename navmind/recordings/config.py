"""The settings that name a recording and say how to read it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat, model_validator

from navmind.core.axes import PoseOf, Up
from navmind.core.config import Config
from navmind.core.errors import InputError
from navmind.recordings.recording import Recording, own_layout

# Wide enough for any camera, and not for centimetres.
CameraHeight = Annotated[float, Field(gt=0, le=10)]
FrameRate = Annotated[float, Field(ge=0.001, le=10_000)]
_WITH_UNITS = {"camera_height": "camera_height_m", "time_offset": "time_offset_s"}  # as `Recording` has them


class RecordingConfig(Config):
    source: Path | None = Field(default=None, alias="recording")
    """A recording as it came: ScanNet, TUM RGB-D, 4×4 poses with an intrinsics matrix, 3D Scanner App,
    Stray Scanner, Record3D, a ROS bag, COLMAP, transforms.json or a NavMind tour. In place of --video,
    --poses and --depth. With no --model, navmind plan then uses world2mind."""
    reader: str | None = Field(default=None, min_length=1)
    """MODULE:FUNCTION that makes your own reader, for a recording in another format."""
    video: Path | None = None
    """A video file, or a folder of frames."""
    poses: Path | None = None
    """A CSV with time,x,y,z,yaw, or a TUM trajectory."""
    depth: Path | None = None
    """A folder of depth images with their camera.json. By default depth/ beside the video."""
    labels: Path | None = None
    """A folder of category images with their categories.txt. By default labels/ beside the video."""
    intrinsics: Path | None = None
    """The frames' camera.json, from which depth is estimated if there is none. By default the format's, or
    the one beside the video."""
    up: Up | None = None
    """The axis that points up in the poses' world. In ROS it is z. By default the format's, or y."""
    pose_of: PoseOf | None = None
    """What a pose is of: a camera with z forward (optical), with -z forward (opengl) or with x forward and
    z up (body), or the robot's base on the floor below the camera (base). By default the format's, or
    optical."""
    invert_poses: bool = False
    """The poses take the world to the camera, and not the camera to the world."""
    qw_first: bool = False
    """The quaternions are qw qx qy qz, and not qx qy qz qw."""
    pose_scale: PositiveFloat | None = None
    """The metres in a unit of the poses. By default 1, but for COLMAP and transforms.json it is estimated."""
    depth_units: PositiveFloat | None = None
    """The depth images' units in a metre, such as 1000 or 5000. By default the format's, or camera.json's."""
    camera_height: CameraHeight | None = None
    """Metres above the floor. By default elevation_m of camera.json, or 1.5."""
    fps: FrameRate | None = None
    """Frames a second, for a folder of frames or a video whose own times are wrong."""
    time_offset: float | None = None
    """Seconds to add to the video's times to get those of the poses."""

    @model_validator(mode="after")
    def _names_one_recording(self) -> RecordingConfig:
        for name in ("video", "poses", "depth"):
            if self.source and getattr(self, name):
                raise ValueError(f"--recording stands for the video, poses and depth. Leave out --{name}.")
        if self.reader and (self.poses or self.depth):
            raise ValueError("--reader finds the poses and depth. Leave out --poses and --depth.")
        return self

    @property
    def path(self) -> Path | None:
        """The recording or the video, whichever was given."""
        return self.source or self.video

    def recording(self) -> Recording:
        """Open the recording. Only the settings that were given override the format's own."""
        settings = self.model_dump(exclude={"source", "video", "poses", "depth"}, exclude_defaults=True)
        given = {_WITH_UNITS.get(name, name): value for name, value in settings.items()}
        if self.path is None:
            raise InputError("missing --recording or --video")
        if self.source or self.reader:
            from navmind.recordings.readers import open_recording

            return open_recording(self.path, **given)
        return replace(own_layout(self.path, self.poses, self.depth), **given)


def path_keyword(path: Path, poses: object, depth: object, sends_archives: bool) -> str:
    """Which setting the first argument of ``watch`` stands for: "recording" or "video".

    A server takes a zip of frames as a video. Here only a reader could open an archive.
    """
    from navmind.recordings.readers import find_recordings, is_archive

    if poses is not None or depth is not None:
        return "video"
    return "recording" if find_recordings(path) or (is_archive(path) and not sends_archives) else "video"
