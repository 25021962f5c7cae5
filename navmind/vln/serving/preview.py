"""A small copy of a tour that any browser plays, so that the upload itself need not be kept."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from navmind.core.recording import Recording
from navmind.core.records import Pose
from navmind.core.video import write_video

FPS = 4
_STEP_S, _MAX_FRAMES, _MAX_SIDE = 0.5, 600, 480


@dataclass(frozen=True)
class Preview:
    mp4: bytes
    poses: list[Pose]


def make_preview(recording: Recording, folder: Path) -> Preview:
    footage, poses = recording.footage(), recording.tour_poses() if recording.poses else []
    times = np.array([pose.time for pose in poses]) if poses else footage.times
    if times is None:
        times = np.arange(len(footage)) * _STEP_S
    step_s = max(_STEP_S, np.ptp(times) / _MAX_FRAMES)
    chosen = np.unique(((times - times[0]) / step_s).round(), return_index=True)[1].tolist()
    frames = footage.frames(chosen, _MAX_SIDE)
    first = next(frames)
    scale = min(1, _MAX_SIDE / max(first.shape))
    height, width = (2 * max(1, round(side * scale / 2)) for side in first.shape[:2])  # H.264 wants them even
    path = folder / "preview.mp4"
    write_video(path, chain([first], frames), FPS, width, height)
    return Preview(path.read_bytes(), [poses[index] for index in chosen] if poses else [])
