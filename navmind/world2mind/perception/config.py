"""Which perception to use."""

from __future__ import annotations

from typing import Any, Literal, TypeVar

from pydantic import Field, PositiveInt

from navmind.core.config import Config

DEFAULT_MODELS = {
    "depth-anything-3": "depth-anything/DA3NESTED-GIANT-LARGE-1.1",
    "siglip": "google/siglip-base-patch16-224",
    "sam3": "facebook/sam3",
    "detr": "facebook/detr-resnet-50",
}

P = TypeVar("P", bound="PerceptionConfig")


class PerceptionConfig(Config):
    depth_from: Literal["recorded", "depth-anything-3"] = "recorded"
    """Where World2Mind gets depth."""
    masks_from: Literal["auto", "recorded", "siglip", "sam3", "detr"] = "auto"
    """Where World2Mind gets masks. By default the recorded ones, and where there are none, siglip."""
    categories: list[str] = []
    """What to look for. By default all that are recorded, or common things, to which siglip adds these."""
    depth_model: str | None = None
    """Depth Anything 3's weights, by name or folder. By default depth-anything/DA3NESTED-GIANT-LARGE-1.1."""
    mask_model: str | None = None
    """The segmenter's weights, by name or folder. By default google/siglip-base-patch16-224, facebook/sam3 or
    facebook/detr-resnet-50."""
    mask_threshold: float | None = Field(None, ge=0, le=1)
    """The score from which a detection counts. By default 0.5 for SAM 3 and 0.9 for DETR."""
    neural_frames: PositiveInt = 128
    """The most frames of a video that a network looks at, or for siglip, crops for each five minutes."""
    depth_chunk: int = Field(32, ge=4)
    """How many frames Depth Anything 3 sees at once. Its memory follows this."""
    depth_noise: float = Field(0, ge=0, le=10)
    """Add a depth camera's faults. At 1, an error of 3 mm × metres², dropouts and flying pixels."""
    pose_noise: float = Field(0, ge=0, le=10)
    """Add a tracker's faults. At 1, a jitter of 1 cm and 0.3°, and a slow drift of 5 cm and 1°."""
    noise_seed: int = 0
    """The seed of that noise."""

    @property
    def changed(self) -> dict[str, Any]:
        """``recorded`` masks count as the default, which they are to older scripts and stored runs."""
        return {name: v for name, v in super().changed.items() if (name, v) != ("masks_from", "recorded")}

    def idle(self, has_labels: bool) -> list[str]:
        """The settings that were given, and that the source of such a recording's masks does not use."""
        unused = {"recorded": ("mask_model", "mask_threshold"), "siglip": ("mask_threshold",)}
        return [name for name in unused.get(self.masks_for(has_labels), ()) if name in self.changed]

    def masks_for(self, has_labels: bool) -> str:
        """Where masks come from, for recordings with or without category images."""
        return ("recorded" if has_labels else "siglip") if self.masks_from == "auto" else self.masks_from

    def settled(self: P, has_labels: bool) -> P:
        """With that choice made once for many recordings, so that one label holds for all their results."""
        return self.model_copy(update={"masks_from": self.masks_for(has_labels)})

    @property
    def in_a_dataset(self) -> str:
        """What a table must call this perception there, where all that was recorded is the simulator's."""
        depth, masks = (
            "simulator" if one == "recorded" else "learned" for one in (self.depth_from, self.masks_from)
        )
        return f"{depth} perception" if depth == masks else f"{depth} depth, {masks} masks"
