"""The settings that choose a model as the planner, and say how it is asked."""

from __future__ import annotations

from pydantic import PositiveInt, model_validator

from navmind.models.endpoint_config import EndpointConfig


class ModelConfig(EndpointConfig):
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
    def changed(self) -> list[str]:
        return [name for name, value in self if value != type(self).model_fields[name].default]

    @model_validator(mode="after")
    def _suits_the_back_end(self) -> ModelConfig:
        for name in (*EndpointConfig.model_fields, "served_name", "response_format"):
            if name in self.changed and not self.base_url:
                raise ValueError(f"--{name.replace('_', '-')} is for endpoints, and there is no --base-url")
        if self.base_url and not self.model:
            raise ValueError("--base-url needs --model: the endpoint's name for it, or a run's folder")
        return self
