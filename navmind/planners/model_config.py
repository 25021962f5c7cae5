"""The settings that choose a model as the planner, and say how it is asked."""

from __future__ import annotations

from typing import ClassVar

from pydantic import PositiveInt

from navmind.models.endpoint_config import NamedModelConfig


class VlmConfig(NamedModelConfig):
    FOR_ENDPOINTS: ClassVar[tuple[str, ...]] = (
        *NamedModelConfig.FOR_ENDPOINTS,
        "served_name",
        "response_format",
    )

    model: str | None = None
    """A run's folder, or a model's name or folder. For vlm, by default Qwen/Qwen3-VL-8B-Instruct. For
    world2mind, a model that reads the descriptions which its rules cannot."""
    frames: PositiveInt | None = None
    """How many frames of a tour a zero-shot model sees. By default a dataset's number, or else 64."""
    map_tokens: PositiveInt | None = None
    """Where a map is cut off. By default a run's own limit, or 16384; with --reasoning, 32768."""
    plan_tokens: PositiveInt | None = None
    """Where a plan is cut off. By default a run's own limit, or 2048; with --reasoning, 32768."""
    served_name: str | None = None
    """The endpoint's name for the run that --model gives, if it is not that folder's path."""
    response_format: bool = False
    """Send the JSON schemas of the map and the plan, for an endpoint that can hold a model to them."""

    @property
    def name_at_endpoint(self) -> str | None:
        return self.served_name or self.model
