"""Opening the perception that the settings choose."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.core.recording import Recording
from navmind.world2mind.perception.base import DepthSource, Segmenter
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.noise import NoisyDepth, noise_label
from navmind.world2mind.perception.recorded import RecordedDepth, RecordedLabels


class Perception:
    """Any network is loaded once, at its first use, and serves every recording."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config = config

    @property
    def label(self) -> str:
        noise = noise_label(self._config.depth_noise, self._config.pose_noise)
        return f"{RecordedDepth.label}{noise}, {RecordedLabels.label}"

    def open(
        self, recording: Recording, categories: Sequence[str] | None = None
    ) -> tuple[DepthSource, Segmenter]:
        """``categories`` replaces those of the settings."""
        config = self._config
        depth: DepthSource = RecordedDepth(recording)
        if config.depth_noise or config.pose_noise:
            depth = NoisyDepth(depth, config.depth_noise, config.pose_noise, config.noise_seed)
        return depth, RecordedLabels(recording, categories or config.categories)
