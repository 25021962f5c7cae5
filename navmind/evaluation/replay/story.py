"""Gathering what happened in one episode, from results or from a prediction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from navmind.core.dataset import Dataset, SimulatorName
from navmind.core.errors import InputError, suggest
from navmind.core.files import read_jsonl
from navmind.core.geometry import waypoint
from navmind.core.parsing import UnusableAnswer, parse_plan
from navmind.core.predictions import Prediction
from navmind.core.records import SPLITS, Episode, Plan
from navmind.evaluation.causes import true_things
from navmind.evaluation.legs import Leg, walked_legs
from navmind.evaluation.metrics import EpisodeResult, score_plan, unasked
from navmind.evaluation.replay.config import ReplayConfig
from navmind.sim.backends import open_navigator

Line = TypeVar("Line", Prediction, EpisodeResult)


@dataclass(frozen=True)
class Story:
    episode: Episode
    result: EpisodeResult
    legs: Sequence[Leg]
    plan: Plan | None
    """Results alone hold the waypoints, but neither the steps' names nor their boxes."""


def load_story(config: ReplayConfig, dataset: Dataset, simulator: SimulatorName) -> Story:
    episode = _find_episode(dataset, config.episode)
    tour = dataset.tour(episode.tour_id)
    line = _find_line(config.predictions, Prediction, episode) if config.predictions else None
    if config.results:
        result = _find_line(config.results / "episodes.jsonl", EpisodeResult, episode)
    else:
        assert line
        navigator = open_navigator(simulator, dataset, tour, episode.scene_id)
        things = true_things(tour.map(), tour.objects())
        result = (
            unasked(episode, line.error)
            if line.error
            else score_plan(line.plan_text, episode, navigator, things)
        )
    if not result.waypoints:
        raise InputError(
            f"{config.results or config.predictions}: episode {episode.episode_id} has no walk to replay "
            f"({result.failure})"
        )
    plan = line and _plan_behind(result, line)
    if line and not plan:
        raise InputError(
            f"{config.predictions}: its plan for {episode.episode_id} is not the one that {config.results} "
            "scored. Evaluate again, or leave out one of the two."
        )
    return Story(episode, result, walked_legs(result, tour.floor(), dataset.manifest.agent), plan)


def _find_episode(dataset: Dataset, episode_id: str) -> Episode:
    known: list[str] = []
    # The training split is far the largest, and the least often scored.
    for split in reversed(SPLITS):
        episodes = {episode.episode_id: episode for episode in dataset.episodes(split)}
        if episode_id in episodes:
            return episodes[episode_id]
        known += episodes
    raise InputError(f"{dataset.root} has no episode {episode_id!r}.{suggest(episode_id, known)}")


def _find_line(path: Path, record: type[Line], episode: Episode) -> Line:
    lines = [line for line in read_jsonl(path, record) if line.episode_id == episode.episode_id]
    if not lines:
        raise InputError(f"{path} has no line for episode {episode.episode_id}. Is it of another split?")
    return lines[-1]


def _plan_behind(result: EpisodeResult, line: Prediction) -> Plan | None:
    """The line's plan, if it gives the result's waypoints."""
    try:
        plan = parse_plan(line.plan_text or "")
    except UnusableAnswer:
        return None
    points = [waypoint(step.bbox, step.rel) for step in plan.steps]
    same = len(points) == len(result.waypoints) and np.allclose(points, result.waypoints, atol=0.001)
    return plan if same else None
