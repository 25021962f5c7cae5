"""A small copy of a tour that any browser plays, so that the upload itself need not be kept."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from navmind.core.axes import point_from, point_to
from navmind.core.geometry import bearing_deg
from navmind.core.records import Pose
from navmind.planners.base import MappedTour
from navmind.recordings.recording import Recording
from navmind.recordings.video import write_video
from navmind.runtime.progress import reported

FPS = 4
_STEP_S, _MAX_FRAMES, _MAX_SIDE = 0.5, 600, 480


@dataclass(frozen=True)
class Preview:
    mp4: bytes
    poses: list[Pose]
    frames: list[int]
    """The tour's frame that each of its own shows."""


def make_preview(recording: Recording, folder: Path) -> Preview:
    has_metres = recording.poses is not None and recording.pose_scale is not None
    frame_source, poses = recording.frame_source(), recording.tour_poses() if has_metres else []
    times = np.array([pose.time for pose in poses]) if poses else frame_source.times
    if times is None:
        times = np.arange(len(frame_source)) * _STEP_S
    step_s = max(_STEP_S, np.ptp(times) / _MAX_FRAMES)
    chosen = np.unique(((times - times[0]) / step_s).round(), return_index=True)[1].tolist()
    frames = reported(frame_source.frames(chosen, _MAX_SIDE), "Making the preview", len(chosen))
    first = next(frames)
    scale = min(1, _MAX_SIDE / max(first.shape))
    height, width = (2 * max(1, round(side * scale / 2)) for side in first.shape[:2])  # H.264 wants them even
    path = folder / "preview.mp4"
    write_video(path, chain([first], frames), FPS, width, height)
    return Preview(path.read_bytes(), [poses[index] for index in chosen] if poses else [], chosen)


def levelled(preview: Preview, recording: Recording, tour: MappedTour) -> Preview:
    """Put a preview's poses on the floor that the depth showed, which may tilt from the stated up."""
    scene, frame = tour.state().scene, tour.frame
    if not (preview.poses and scene and scene.rotation):
        return preview

    def in_scene(vector: np.ndarray) -> np.ndarray:
        return np.array(scene.rotation) @ point_from(tour.state().up, point_to(recording.up, vector.tolist()))

    poses = []
    for camera in recording.track().camera_to_world[preview.frames]:
        at, facing = in_scene(camera[:3, 3]), in_scene(camera[:3, 2])
        here, ahead = (frame.point((x, z)) for x, _, z in (at, at + 100 * facing))
        poses.append(Pose(x=here[0], y=frame.floor_y(here), z=here[1], yaw=bearing_deg(here, ahead)))
    return replace(preview, poses=poses)
