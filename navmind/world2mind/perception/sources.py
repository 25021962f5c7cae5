"""Opening the perception that the settings choose."""

from __future__ import annotations

from navmind.core.recording import Recording
from navmind.world2mind.perception.base import DepthSource, Segmenter
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.recorded import RecordedDepth, RecordedLabels


class Perception:
    """Any network is loaded once, at its first use, and serves every recording."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config = config

    def open(self, recording: Recording) -> tuple[DepthSource, Segmenter]:
        assert recording.poses and recording.depth and recording.labels
        return RecordedDepth(recording.video, recording.poses, recording.depth), RecordedLabels(
            recording.labels
        )
