"""The frames of a recording that a model is shown."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from navmind.models.messages import image_part
from navmind.recordings.frames import spread
from navmind.recordings.recording import Recording

_KEPT = 16  # questions come grouped by recording, so few are in use at once


def viewer(most: int, max_width: int) -> Callable[[Recording], list[dict[str, Any]]]:
    """Gives those frames as parts of a message. Threads that ask for one recording decode it once."""
    lock = threading.Lock()

    @lru_cache(_KEPT)
    def encode(recording: Recording) -> list[dict[str, Any]]:
        frame_source = recording.frame_source()
        return list(map(image_part, frame_source.frames(spread(len(frame_source), most), max_width)))

    def views(recording: Recording) -> list[dict[str, Any]]:
        with lock:
            return encode(recording)

    return views
