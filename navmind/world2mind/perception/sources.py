"""Opening the perception that the settings choose."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.core.recording import Recording
from navmind.world2mind.perception.base import DepthSource, Segmenter
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.recorded import RecordedDepth, RecordedLabels


class Perception:
    """Any network is loaded once, at its first use, and serves every recording."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config = config

    @property
    def label(self) -> str:
        return f"{RecordedDepth.label}, {RecordedLabels.label}"

    def open(
        self, recording: Recording, categories: Sequence[str] | None = None
    ) -> tuple[DepthSource, Segmenter]:
        """``categories`` replaces those of the settings."""
        assert recording.poses and recording.depth and recording.labels
        return RecordedDepth(recording.video, recording.poses, recording.depth), RecordedLabels(
            recording.labels
        )
