"""The settings of ``navmind guidance``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator, model_validator

from navmind.core.config import OutFolder, flag
from navmind.core.plugins import check_choice
from navmind.core.records import Difficulty
from navmind.evaluation.config import SplitConfig
from navmind.evaluation.guidance.policies import POLICIES, policy_kind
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
    explore: bool = False
    """Compare with an agent that has only the words, and explores. The policy that is told the goal's
    position is then the upper bound, and all agents have the planner's perception."""
    given_pose: bool = False
    """With --explore, tell the guided agent its pose in the tour's frame, which it otherwise finds by
    matching its depth images to World2Mind's map."""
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
    """WIDTH HEIGHT of what the policy sees. By default 128 96 for local, and else the dataset's size. With
    --explore, local sees as much as the planner: 160 120, or 320 240 from pixels."""
    simulator: SimulatorName | None = None
    """By default the one that made the dataset."""
    scenes: list[Path] = []
    """The scans from which the dataset was made, if any."""
    planning: _GuideConfig = Field(default=_GuideConfig(), title="planner options")

    @field_validator("policy")
    @classmethod
    def _names_a_policy(cls, policy: str) -> str:
        return check_choice(policy, POLICIES)

    @model_validator(mode="after")
    def _suits_the_policy(self) -> GuidanceConfig:
        kind = policy_kind(self.policy)
        for name in kind.needs:
            if not getattr(self, name):
                raise ValueError(f"--policy {self.policy} needs {flag(name)}")
        for policy, other in POLICIES.items():
            for name in other.settings:
                if name in self.changed and name not in kind.settings:
                    raise ValueError(f"{flag(name)} is for --policy {policy}")
        if self.explore and not kind.takes_points:
            raise ValueError(
                f"--explore leads a policy to points, and {self.policy} reads only words. Without --explore, "
                "it already has to find the goal when it is alone."
            )
        if self.given_pose and not self.explore:
            raise ValueError("--given-pose is for --explore; without that, the pose is always given")
        if self.explore and not (self.given_pose or self.planning.kind.has_objects):
            raise ValueError(
                f"the {self.planning.planner} planner maps no walls by which the guided agent could find "
                "where it is. Add --given-pose."
            )
        if "policy_api_key_env" in self.changed and not self.policy_base_url:
            raise ValueError("--policy-api-key-env is for endpoints, and there is no --policy-base-url")
        return self
