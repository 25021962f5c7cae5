"""Which perception to use."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, PositiveInt

from navmind.core.config import Config

DEFAULT_MODELS = {
    "depth-anything-3": "depth-anything/DA3NESTED-GIANT-LARGE-1.1",
    "sam3": "facebook/sam3",
    "detr": "facebook/detr-resnet-50",
}


class PerceptionConfig(Config):
    depth_from: Literal["recorded", "depth-anything-3"] = "recorded"
    """Where World2Mind gets depth."""
    masks_from: Literal["recorded", "sam3", "detr"] = "recorded"
    """Where World2Mind gets masks."""
    categories: list[str] = []
    """What to look for. By default all that are recorded, or a list of common furniture."""
    depth_model: str | None = None
    """Depth Anything 3's weights, by name or folder. By default depth-anything/DA3NESTED-GIANT-LARGE-1.1."""
    mask_model: str | None = None
    """The segmenter's weights, by name or folder. By default facebook/sam3 or facebook/detr-resnet-50."""
    mask_threshold: float | None = Field(None, ge=0, le=1)
    """The score from which a detection counts. By default 0.5 for SAM 3 and 0.9 for DETR."""
    neural_frames: PositiveInt = 128
    """How many frames of a video a network looks at, chosen to cover the floor, or without poses evenly."""
    depth_chunk: int = Field(32, ge=4)
    """How many frames Depth Anything 3 sees at once. Its memory follows this."""
    depth_noise: float = Field(0, ge=0, le=10)
    """Add a depth camera's faults. At 1, an error of 3 mm × metres², dropouts and flying pixels."""
    pose_noise: float = Field(0, ge=0, le=10)
    """Add a tracker's faults. At 1, a jitter of 1 cm and 0.3°, and a slow drift of 5 cm and 1°."""
    noise_seed: int = 0
    """The seed of that noise."""

    @property
    def in_a_dataset(self) -> str:
        """What a table must call this perception there, where all that was recorded is the simulator's."""
        depth, masks = (
            "simulator" if one == "recorded" else "learned" for one in (self.depth_from, self.masks_from)
        )
        return f"{depth} perception" if depth == masks else f"{depth} depth, {masks} masks"
