"""The frames of a fast recording that are worth reading: those in which the camera has moved on."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence

from navmind.recordings.track import Track

_FEW = 300  # so many are quickly read, and a short recording needs every view
_MOVED_M, _TURNED_DEG = 0.15, 10.0
_WAITED_S = 0.9  # under 1 s, so that one frame a second is never thinned


def choose_keyframes(track: Track, frames: Sequence[int], preferred: Container[int]) -> list[int]:
    """Keep a frame if the camera has moved, turned or waited enough since the last that was kept.

    A ``preferred`` frame is compared only with the last of its kind, so that no other frame displaces it.
    """
    if len(frames) <= _FEW:
        return list(frames)
    least_trace = 1 + 2 * math.cos(math.radians(_TURNED_DEG))

    def is_new(frame: int, last: int | None) -> bool:
        if last is None or track.times[frame] - track.times[last] >= _WAITED_S:
            return True
        now, then = track.camera_to_world[frame], track.camera_to_world[last]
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
