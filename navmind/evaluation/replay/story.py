"""Gathering what happened in one episode, from results or from a prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from navmind.core.errors import InputError, suggest
from navmind.core.files import read_jsonl
from navmind.core.geometry import waypoint
from navmind.core.records import SPLITS, Episode, PredictedPlan
from navmind.evaluation.replay.config import ReplayConfig
from navmind.evaluation.scoring import score_episodes
from navmind.evaluation.submission import read_submission
from navmind.formats.dataset import Dataset, SimulatorName
from navmind.formats.parsing import UnusableAnswer, parse_predicted_plan
from navmind.formats.predictions import Prediction
from navmind.navigation.metrics import EpisodeResult

Line = TypeVar("Line", Prediction, EpisodeResult)


@dataclass(frozen=True)
class Story:
    episode: Episode
    result: EpisodeResult
    plan: PredictedPlan | None
    """``None`` with results alone, which hold neither the steps' names nor their boxes."""


def load_story(config: ReplayConfig, dataset: Dataset, simulator: SimulatorName) -> Story:
    episode, whole_split = _find_episode(dataset, config.episode)
    line = None
    if config.predictions:
        submission = read_submission([config.predictions], whole_split)
        line = _line_for(episode, submission.answers, config.predictions)
    if config.results:
        path = config.results / "episodes.jsonl"
        result = _line_for(episode, {r.episode_id: r for r in read_jsonl(path, EpisodeResult)}, path)
    else:
        (result,) = score_episodes(dataset, [episode], submission, simulator, workers=1)
    if not result.waypoints:
        raise InputError(
            f"{config.results or config.predictions}: episode {episode.episode_id} has no walk to replay "
            f"({result.failure})"
        )
    if len(result.walked_path) > 1 and not result.legs:
        raise InputError(f"{config.results}: its walks are not divided into legs. Evaluate again.")
    plan = _plan_behind(result, line) if line else None
    if line and not plan:
        raise InputError(
            f"{config.predictions}: its plan for {episode.episode_id} is not the one that {config.results} "
            "scored. Evaluate again, or leave out one of the two."
        )
    return Story(episode, result, plan)


def _find_episode(dataset: Dataset, episode_id: str) -> tuple[Episode, list[Episode]]:
    """The episode, and its whole split."""
    known: list[str] = []
    # The training split is far the largest, and the least often scored.
    for split in reversed(SPLITS):
        episodes = {episode.episode_id: episode for episode in dataset.episodes(split)}
        if episode_id in episodes:
            return episodes[episode_id], list(episodes.values())
        known += episodes
    raise InputError(f"{dataset.root} has no episode {episode_id!r}.{suggest(episode_id, known)}")


def _line_for(episode: Episode, lines: Mapping[str, Line], path: Path) -> Line:
    if episode.episode_id not in lines:
        raise InputError(f"{path} has no line for episode {episode.episode_id}")
    return lines[episode.episode_id]


def _plan_behind(result: EpisodeResult, line: Prediction) -> PredictedPlan | None:
    """The line's plan, if it gives the result's waypoints."""
    try:
        plan = parse_predicted_plan(line.plan_text or "")
    except UnusableAnswer:
        return None
    points = [waypoint(step.bbox, step.rel) for step in plan.steps]
    same = len(points) == len(result.waypoints) and np.allclose(points, result.waypoints, atol=0.001)
    return plan if same else None
