"""How a model is asked and what it is called: all that is decided before any weights are loaded."""

from __future__ import annotations

from dataclasses import dataclass

from navmind.core.errors import InputError
from navmind.models.prompts import Prompt, zero_shot_prompt
from navmind.models.run import DEFAULT_MODEL, ZERO_SHOT_LIMITS, AnswerLimits, Run, finished_run
from navmind.planners.model_config import VlmConfig

REASONING_LIMITS = AnswerLimits(map_tokens=32_768, plan_tokens=32_768)  # thinking counts against the limit


@dataclass(frozen=True)
class ModelSetup:
    name: str
    run: Run | None
    prompt: Prompt
    limits: AnswerLimits
    by_endpoint: bool = False

    @property
    def identity(self) -> str:
        """The same wherever the model runs."""
        return self.run.label if self.run else f"{self.name}, zero-shot"

    @property
    def label(self) -> str:
        return f"{self.identity}, by endpoint" if self.by_endpoint else self.identity


def choose_model(config: VlmConfig, frames: int, max_landmarks: int) -> ModelSetup:
    """One of our runs is prompted as it was trained; any other model zero-shot, with these numbers."""
    name = config.model or DEFAULT_MODEL
    if run := finished_run(name):
        if config.frames not in (None, run.prompt.frames):
            raise InputError(f"{name} was trained on {run.prompt.frames} frames. Leave out --frames.")
        if config.response_format and run.prompt.text_form != "json":
            raise InputError(f"{name} writes compact lines, not JSON. Leave out --response-format.")
    elif config.served_name:  # or a misspelt folder would be asked zero-shot
        raise InputError(f"--served-name is for a NavMind run, and {name} is not a run's folder")
    prompt = run.prompt if run else zero_shot_prompt(config.frames or frames, max_landmarks)
    default = REASONING_LIMITS if config.reasoning else (run and run.limits) or ZERO_SHOT_LIMITS
    limits = AnswerLimits(
        map_tokens=config.map_tokens or default.map_tokens,
        plan_tokens=config.plan_tokens or default.plan_tokens,
    )
    return ModelSetup(name, run, prompt, limits, by_endpoint=bool(config.base_url))
