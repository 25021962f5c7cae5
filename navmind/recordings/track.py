"""Where the camera was at each frame, from poses taken at any rate and on any clock."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from navmind.core.errors import InputError
from navmind.core.records import TourPose
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.trajectory import Trajectory

_SLACK_S = 1.0  # by how much poses may start late or end early; the nearest one then stands in
_GAP_S, _GAP_M = 5.0, 1.5  # across a gap over both, a straight line might run through a wall
_FEW = 300  # so many frames are quickly read, and a short recording needs every view
_MOVED_M, _TURNED_DEG = 0.15, 10.0
_WAITED_S = 0.9  # under 1 s, so that one frame a second is never thinned


@dataclass(frozen=True)
class Track:
    """The camera's pose at each frame. Each array has a row for each frame."""

    times: np.ndarray
    """Seconds from the first frame."""
    camera_to_world: np.ndarray
    """(n, 4, 4), from the optical axes."""
    floors: np.ndarray

    def tour_poses(self) -> list[TourPose]:
        position, right, forward = (self.camera_to_world[:, :3, column] for column in (3, 0, 2))
        # Looking straight down says nothing of the heading, but the camera's right still does.
        ahead = np.where(abs(forward[:, 1:2]) < 0.95, forward, np.cross([0, 1, 0], right))
        yaws = np.degrees(np.arctan2(ahead[:, 0], ahead[:, 2])).round(6) % 360
        rows = np.column_stack([self.times, position[:, 0], self.floors, position[:, 2], yaws]).round(6) + 0.0
        return [
            TourPose(frame=frame, time=time, x=x, y=y, z=z, yaw=yaw)
            for frame, (time, x, y, z, yaw) in enumerate(rows.tolist())
        ]

    def keyframes(self, frames: Sequence[int], preferred: Container[int]) -> list[int]:
        """The frames worth reading: the camera has moved, turned or waited enough since the last one.

        A ``preferred`` frame is compared only with the last of its kind, so that no other frame displaces it.
        """
        if len(frames) <= _FEW:
            return list(frames)
        least_trace = 1 + 2 * math.cos(math.radians(_TURNED_DEG))

        def is_new(frame: int, last: int | None) -> bool:
            if last is None or self.times[frame] - self.times[last] >= _WAITED_S:
                return True
            now, then = self.camera_to_world[frame], self.camera_to_world[last]
            moved = math.dist(now[:3, 3], then[:3, 3]) >= _MOVED_M
            return moved or bool((now[:3, :3] * then[:3, :3]).sum() <= least_trace)

        kept: list[int] = []
        last_preferred = None
        for frame in frames:
            if frame in preferred:
                if is_new(frame, last_preferred):
                    kept.append(last_preferred := frame)
            elif is_new(frame, kept[-1] if kept else None):
                kept.append(frame)
        return kept


def follow(trajectory: Trajectory, frame_source: FrameSource, time_offset_s: float | None) -> Track:
    numbers = np.arange(len(frame_source), dtype=float)
    times = frame_source.times
    if time_offset_s is None and trajectory.frames is not None and np.array_equal(trajectory.frames, numbers):
        known, wanted = numbers, numbers
        times = times if trajectory.times is None else trajectory.times
    elif trajectory.times is not None and times is not None:
        known = trajectory.times
        wanted = _on_the_poses_clock(known, times, time_offset_s, trajectory.path)
    elif time_offset_s is not None:
        timeless, cure = (
            (frame_source.path, "Give --fps") if times is None else (trajectory.path, "Add a column 'time'")
        )
        raise InputError(f"{timeless}: it has no times for --time-offset to apply to. {cure}.")
    else:
        known, wanted = _frame_numbers(trajectory, frame_source), numbers
        if times is None and trajectory.times is not None:
            times = np.interp(wanted, known, trajectory.times)
    if times is None:
        raise InputError(f"{frame_source.path}: neither the images nor the poses have times. Give --fps.")
    _check_gaps(trajectory, known, wanted, times)

    matrices = interpolate(known, trajectory.positions, trajectory.rotations, wanted)
    return Track(times - times[0], matrices, np.interp(wanted, known, trajectory.floors))


def interpolate(known: np.ndarray, positions: np.ndarray, turns: Rotation, wanted: np.ndarray) -> np.ndarray:
    """(n, 4, 4) poses at the wanted times. Outside the known times, the nearest pose stands in."""
    wanted = wanted.clip(known[0], known[-1])
    matrices = np.tile(np.eye(4), (len(wanted), 1, 1))
    if len(known) > 1:  # of poses at a high rate, only those on either side of a wanted time are needed
        after = np.searchsorted(known, wanted).clip(1, len(known) - 1)
        near = np.unique([0, 1, *after, *(after - 1)])
        turns = Slerp(known[near], turns[near])(wanted)
    matrices[:, :3, :3] = turns.as_matrix()
    matrices[:, :3, 3] = np.column_stack([np.interp(wanted, known, axis) for axis in positions.T])
    return matrices


def _on_the_poses_clock(
    known: np.ndarray, times: np.ndarray, offset_s: float | None, path: Path
) -> np.ndarray:
    if offset_s is None and (known[0] > times[-1] + _SLACK_S or known[-1] < times[0] - _SLACK_S):
        # Two clocks. Only if both ran equally long is it safe to say that they started together.
        poses_s, video_s = np.ptp(known), np.ptp(times)
        if abs(poses_s - video_s) > _SLACK_S:
            raise InputError(
                f"{path}: the poses start at {known[0]:.3f} s, on another clock than the video, and last "
                f"{poses_s:,.1f} s against its {video_s:,.1f} s. Stamps must be in seconds. "
                "Give --time-offset: what to add to the video's times."
            )
        offset_s = known[0] - times[0]
    wanted = times + (offset_s or 0)
    if wanted[0] < known[0] - _SLACK_S or wanted[-1] > known[-1] + _SLACK_S:
        raise InputError(
            f"{path}: the poses do not cover the video. They run from {known[0]:.2f} to {known[-1]:.2f} s, "
            f"and its frames from {wanted[0]:.2f} to {wanted[-1]:.2f} s. "
            "Trim the video, or give --time-offset."
        )
    return wanted


def _frame_numbers(trajectory: Trajectory, frame_source: FrameSource) -> np.ndarray:
    frames, count = trajectory.frames, len(frame_source)
    if frames is None:
        if len(trajectory.positions) != count:
            raise InputError(
                f"{trajectory.path}: {len(trajectory.positions)} poses for the {count} images of "
                f"{frame_source.path}, whose times are unknown. Give --fps."
            )
        return np.arange(count, dtype=float)
    step = np.median(np.diff(frames)) if len(frames) > 1 else 1
    if frames[-1] >= count:
        covers = False
    elif (times := frame_source.times) is not None:
        covers = max(times[int(frames[0])] - times[0], times[-1] - times[int(frames[-1])]) <= _SLACK_S
    else:
        covers = frames[0] < step and count - step <= frames[-1]
    if not covers:
        hint = "" if trajectory.times is None else " To match them by time, give --fps."
        raise InputError(
            f"{trajectory.path}: the poses do not cover the video. They run from frame {frames[0]:.0f} to "
            f"{frames[-1]:.0f}, and {frame_source.path} from 0 to {count - 1}.{hint}"
        )
    return frames


def _check_gaps(trajectory: Trajectory, known: np.ndarray, wanted: np.ndarray, times: np.ndarray) -> None:
    moved_m = np.linalg.norm(np.diff(trajectory.positions, axis=0), axis=1)
    for gap in np.flatnonzero(moved_m > _GAP_M):
        start_s, end_s = np.interp(known[gap : gap + 2], wanted, times - times[0])
        unposed = np.searchsorted(wanted, known[gap + 1]) - np.searchsorted(wanted, known[gap], "right")
        if unposed and end_s - start_s > _GAP_S:
            raise InputError(
                f"{trajectory.path}: the poses do not cover the video. There is none from {start_s:.1f} to "
                f"{end_s:.1f} s into it, while the camera moved {moved_m[gap]:.1f} m."
            )
