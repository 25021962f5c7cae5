"""The settings of ``navmind guidance``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator, model_validator

from navmind.core.config import OutFolder, flag
from navmind.core.plugins import check_choice
from navmind.core.records import Difficulty
from navmind.evaluation.config import SplitConfig
from navmind.formats.dataset import SimulatorName
from navmind.models.endpoint_config import DEFAULT_KEY_VARIABLE
from navmind.planners.config import PlannerConfig

_Pixels = Annotated[int, Field(ge=16, le=4096)]


class _GuideConfig(PlannerConfig):
    planner: str = "world2mind"
    """Who guides: world2mind, which needs a dataset made with --save-depth or learned perception; vlm; or
    MODULE:FUNCTION that makes your own."""


class GuidanceConfig(SplitConfig):
    out: OutFolder
    """The folder for the walks, the scores and the figure. A rerun walks only what is missing."""
    difficulty: list[Difficulty] = Field(default=["long"], min_length=1)
    """Which routes to walk: any of short, medium and long."""
    policy: str = "local"
    """local, a point navigator; vlm, which needs --policy-model; or MODULE:FUNCTION that makes your own."""
    policy_model: str | None = None
    """For the vlm policy: a model's name or folder, or the endpoint's name for it."""
    policy_base_url: str | None = None
    """For the vlm policy: an OpenAI-compatible endpoint."""
    policy_api_key_env: str = DEFAULT_KEY_VARIABLE
    """The name of the environment variable that holds that endpoint's key; '' sends none."""
    max_actions: int = Field(default=500, ge=1, le=100_000)
    """Steps, turns and the stop."""
    image_size: tuple[_Pixels, _Pixels] | None = None
    """WIDTH HEIGHT of what the policy sees. By default 128 96 for local, and else the dataset's size."""
    simulator: SimulatorName | None = None
    """By default the one that made the dataset."""
    scenes: list[Path] = []
    """The scans from which the dataset was made, if any."""
    planning: _GuideConfig = Field(default=_GuideConfig(), title="planner options")

    @field_validator("policy")
    @classmethod
    def _names_a_policy(cls, policy: str) -> str:
        return check_choice(policy, ("local", "vlm"))

    @model_validator(mode="after")
    def _suits_the_policy(self) -> GuidanceConfig:
        if self.policy == "vlm" and not self.policy_model:
            raise ValueError("--policy vlm needs --policy-model")
        for name in self.changed:
            if name.startswith("policy_") and self.policy != "vlm":
                raise ValueError(f"{flag(name)} is for --policy vlm")
        if "policy_api_key_env" in self.changed and not self.policy_base_url:
            raise ValueError("--policy-api-key-env is for endpoints, and there is no --policy-base-url")
        return self
