"""The settings that choose World2Mind's perception."""

from __future__ import annotations

from typing import Any, TypeVar

from pydantic import Field, PositiveInt, field_validator

from navmind.core.config import Config
from navmind.core.plugins import check_choice
from navmind.world2mind.perception.table import (
    DEFAULT_MASKS,
    DEPTH_MODELS,
    HEAD,
    MASK_MODELS,
    ModelKind,
    model_kind,
)

P = TypeVar("P", bound="PerceptionConfig")


class PerceptionConfig(Config):
    depth_from: str = Field(
        default="auto",
        description=f"Where World2Mind gets depth: {', '.join(DEPTH_MODELS)}, or MODULE:FUNCTION that makes "
        f"your own model. auto takes the recorded depth, and where there is none, {HEAD}.",
    )
    masks_from: str = Field(
        default="auto",
        description=f"Where World2Mind gets masks: {', '.join(MASK_MODELS)}, or MODULE:FUNCTION that makes "
        f"your own detector. auto takes the recorded ones, and where there are none, {DEFAULT_MASKS}; but "
        f"{HEAD} where that gives the depth too, unless a recording of your own is unlike what it was "
        "trained on.",
    )
    categories: list[str] = []
    """What to look for. By default all that are recorded, or common objects, to which siglip adds these."""
    head: str | None = None
    """The folder of a head that train-perception made. By default the one that comes with NavMind."""
    depth_model: str | None = None
    """Depth Anything 3's weights, by name or folder. By default depth-anything/DA3NESTED-GIANT-LARGE-1.1."""
    mask_model: str | None = None
    """The segmenter's weights, by name or folder. By default google/siglip-base-patch16-224, facebook/sam3 or
    facebook/detr-resnet-50."""
    mask_threshold: float | None = Field(None, ge=0, le=1)
    """The score from which a detection counts. By default 0.5 for SAM 3 and 0.9 for DETR."""
    neural_frames: PositiveInt = 128
    """The most frames of a video that a network looks at. For head it is frames for each three minutes, and
    for siglip, crops for each five."""
    depth_chunk: int = Field(32, ge=4)
    """How many frames a depth model sees at once. Its memory follows this."""
    depth_noise: float = Field(0, ge=0, le=10)
    """Add a depth camera's errors. At 1, an error of 3 mm × metres², dropouts and flying pixels."""
    pose_noise: float = Field(0, ge=0, le=10)
    """Add a tracker's errors. At 1, a jitter of 1 cm and 0.3°, and a slow drift of 5 cm and 1°."""
    noise_seed: int = 0
    """The seed of that noise."""

    @field_validator("depth_from")
    @classmethod
    def _names_a_depth_model(cls, name: str) -> str:
        return check_choice(name, ["auto", *DEPTH_MODELS])

    @field_validator("masks_from")
    @classmethod
    def _names_a_mask_model(cls, name: str) -> str:
        return check_choice(name, ["auto", *MASK_MODELS])

    @property
    def changed(self) -> dict[str, Any]:
        """``recorded`` counts as the default, which it is to older scripts and stored runs."""
        return {
            name: v for name, v in super().changed.items() if not (name.endswith("_from") and v == "recorded")
        }

    @property
    def depth_kind(self) -> ModelKind:
        """The source of depth. Until it is `settled`, that for a recording with depth images."""
        return model_kind(DEPTH_MODELS, self.settled(has_labels=False).depth_from, "depth")

    @property
    def mask_kind(self) -> ModelKind:
        """The source of masks. Until it is `settled`, that for a recording with no category images."""
        return model_kind(MASK_MODELS, self.settled(has_labels=False).masks_from, "masks")

    def settled(self: P, has_labels: bool, has_depth: bool = True) -> P:
        """Resolve ``auto`` once for many recordings, so that one label holds for all their results."""
        depth, masks = self.depth_from, self.masks_from
        if depth == "auto":
            depth = "recorded" if has_depth else HEAD
        if masks == "auto":
            masks = "recorded" if has_labels else HEAD if depth == HEAD or self.head else DEFAULT_MASKS
        return self.model_copy(update={"depth_from": depth, "masks_from": masks})

    def values_for(self, kind: ModelKind) -> dict[str, Any]:
        """The settings that a model uses, as given or else at its defaults."""
        given = {name: value for name, value in self if value not in (None, "")}
        return {name: given.get(name, default) for name, default in kind.settings.items()}

    def label_for(self, kind: ModelKind) -> str:
        return kind.label.format(frames=self.neural_frames, **self.values_for(kind))

    @property
    def in_a_dataset(self) -> str:
        """What a results table calls this perception on a dataset, whose recordings are the simulator's."""
        depth, masks = (
            "simulator" if kind.is_recorded else "custom" if kind.is_own else "learned"
            for kind in (self.depth_kind, self.mask_kind)
        )
        return f"{depth} perception" if depth == masks else f"{depth} depth, {masks} masks"
