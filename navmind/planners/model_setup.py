"""How a model is asked and what it is called: all that is decided before any weights are loaded."""

from __future__ import annotations

from dataclasses import dataclass, replace

from navmind.core.errors import InputError
from navmind.models.prompts import Prompt, zero_shot_prompt
from navmind.models.run import DEFAULT_MODEL, ZERO_SHOT_LIMITS, AnswerLimits, Run, finished_run
from navmind.planners.model_config import ModelConfig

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
        return self.identity + ", by endpoint" * self.by_endpoint


def model_setup(
    name: str, frames: int, max_landmarks: int = 30, limits: AnswerLimits | None = None
) -> ModelSetup:
    """One of our runs is prompted as it was trained; any other model zero-shot, with these numbers."""
    run = finished_run(name)
    prompt = run.prompt if run else zero_shot_prompt(frames, max_landmarks)
    return ModelSetup(name, run, prompt, limits or (run and run.limits) or ZERO_SHOT_LIMITS)


def choose_model(config: ModelConfig, frames: int, max_landmarks: int) -> ModelSetup:
    """``frames`` applies unless the settings or a run say otherwise."""
    setup = model_setup(config.model or DEFAULT_MODEL, config.frames or frames, max_landmarks)
    if run := setup.run:
        if config.frames not in (None, run.prompt.frames):
            raise InputError(f"{setup.name} was trained on {run.prompt.frames} frames. Leave out --frames.")
        if config.response_format and run.prompt.text_form != "json":
            raise InputError(f"{setup.name} writes compact lines, not JSON. Leave out --response-format.")
    elif config.served_name:  # or a misspelt folder would be asked zero-shot
        raise InputError(f"--served-name is for a NavMind run, and {setup.name} is not a run's folder")
    default = REASONING_LIMITS if config.reasoning else setup.limits
    limits = AnswerLimits(
        map_tokens=config.map_tokens or default.map_tokens,
        plan_tokens=config.plan_tokens or default.plan_tokens,
    )
    return replace(setup, limits=limits, by_endpoint=bool(config.base_url))
