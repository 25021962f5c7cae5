"""The depth models and mask models by name. A model's module is imported only when it is chosen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

SIGLIP, DINO = "google/siglip-base-patch16-224", "facebook/dinov2-small"
DEFAULT_MASKS = "siglip"
"""For a recording with no category images."""
HEAD, SHIPPED_HEAD = "head", "shipped"


class ModelKind(NamedTuple):
    maker: str | None
    """MODULE:CLASS of a `DepthEstimator`, `Detector` or `RegionEncoder`. ``None`` reads recorded files."""
    label: str
    """For results. ``{frames}`` is --neural-frames, and any of `settings` may be named too."""
    settings: Mapping[str, Any] = {}
    """Those that it uses, with their defaults. `maker` is called with their values, in this order."""
    embeds: bool = False
    """It is a `RegionEncoder`, and not a `Detector`."""
    is_prompted: bool = False
    """It detects any words, but only those that it is asked for."""
    is_own: bool = False
    is_head: bool = False
    """It is a `TrainedHead`, which gives both depth and masks."""

    @property
    def is_recorded(self) -> bool:
        return self.maker is None


def _head(output: str) -> ModelKind:
    label = f"{output} from the {{head}} head on {{frames}} frames for each three minutes"
    return ModelKind(
        "navmind.world2mind.perception.trained:TrainedHead", label, {"head": SHIPPED_HEAD}, is_head=True
    )


DEPTH_MODELS = {
    "recorded": ModelKind(None, "recorded depth and poses"),
    HEAD: _head("depth"),
    "depth-anything-3": ModelKind(
        "navmind.world2mind.perception.depth_anything:DepthAnything",
        "depth from {depth_model} on {frames} frames",
        {"depth_model": "depth-anything/DA3NESTED-GIANT-LARGE-1.1"},
    ),
}
MASK_MODELS = {
    "recorded": ModelKind(None, "recorded category masks"),
    HEAD: _head("masks"),
    "siglip": ModelKind(
        "navmind.world2mind.perception.encoders:Siglip",
        "{mask_model} regions in up to {frames} crops for each five minutes",
        {"mask_model": SIGLIP},
        embeds=True,
    ),
    "sam3": ModelKind(
        "navmind.world2mind.perception.sam3:Sam3",
        "{mask_model} masks on {frames} frames",
        {"mask_model": "facebook/sam3", "mask_threshold": 0.5},
        is_prompted=True,
    ),
    "detr": ModelKind(
        "navmind.world2mind.perception.detr:Detr",
        "{mask_model} boxes cut by depth on {frames} frames",
        {"mask_model": "facebook/detr-resnet-50", "mask_threshold": 0.9},
    ),
}


def model_kind(table: Mapping[str, ModelKind], name: str, output: str) -> ModelKind:
    """Look a model up. A name that is not in the table is a user's MODULE:FUNCTION."""
    return table.get(name) or ModelKind(name, f"{output} from {name} on {{frames}} frames", is_own=True)
