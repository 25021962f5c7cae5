"""How a model is asked and what it is called: all that is decided before any weights are loaded."""

from __future__ import annotations

from dataclasses import dataclass

from navmind.models.prompts import Prompt, zero_shot_prompt
from navmind.models.run import ZERO_SHOT_LIMITS, AnswerLimits, Run, finished_run


@dataclass(frozen=True)
class ModelSetup:
    name: str
    run: Run | None
    prompt: Prompt
    limits: AnswerLimits

    @property
    def label(self) -> str:
        return self.run.label if self.run else f"{self.name}, zero-shot"


def model_setup(
    name: str, frames: int, max_landmarks: int = 30, limits: AnswerLimits | None = None
) -> ModelSetup:
    """One of our runs is prompted as it was trained; any other model zero-shot, with these numbers."""
    run = finished_run(name)
    prompt = run.prompt if run else zero_shot_prompt(frames, max_landmarks)
    return ModelSetup(name, run, prompt, limits or (run and run.limits) or ZERO_SHOT_LIMITS)
