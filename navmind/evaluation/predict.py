"""``navmind predict``: put a split's questions to a planner, and append its answers as they come."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from navmind.core.dataset import Dataset, by_tour
from navmind.core.errors import InputError, require_extra
from navmind.core.files import parse_jsonl
from navmind.core.predictions import Prediction
from navmind.core.progress import progress
from navmind.core.records import Episode
from navmind.evaluation.predict_config import PredictConfig
from navmind.evaluation.selection import index_predictions, sample, split_episodes
from navmind.models.run import DEFAULT_MODEL
from navmind.planners.base import Briefing, Planner, Question
from navmind.planners.baselines import Baseline

log = logging.getLogger(__name__)

_LINE_START = b'{"episode_id":"'


def predict(config: PredictConfig) -> None:
    dataset = Dataset(config.data)
    episodes = split_episodes(dataset, config.split)
    planner = _make_planner(config, dataset, episodes)
    done = _resume(config.out, episodes, planner.label, config.gt_map) if config.out.exists() else set()
    missing = [episode for episode in sample(episodes, config.limit) if episode.episode_id not in done]
    log.info("Planner: %s", planner.label)
    if done:
        log.info("Resuming: %s already answers %d episodes.", config.out, len(done))

    config.out.parent.mkdir(parents=True, exist_ok=True)
    with config.out.open("a", encoding="utf-8", buffering=1) as file:
        answers = _ask(planner, dataset, missing, config.gt_map)
        for prediction in progress(answers, "Predicting", "episode", len(missing)):
            file.write(prediction.model_dump_json(exclude_none=True) + "\n")


def _make_planner(config: PredictConfig, dataset: Dataset, episodes: Sequence[Episode]) -> Planner:
    if config.planner != "vlm":
        return Baseline(config.planner, dataset, episodes, config.seed)
    require_extra("train", "The vlm planner")
    from navmind.planners.vlm import VlmPlanner

    manifest = dataset.manifest
    return VlmPlanner(config.model or DEFAULT_MODEL, manifest.model_frames, manifest.max_landmarks)


def _resume(path: Path, episodes: Sequence[Episode], source: str, gt_map: bool) -> set[str]:
    """The ids that an earlier run answered. A line that it left unfinished is removed, to be asked again."""
    whole, newline, torn = path.read_bytes().rpartition(b"\n")
    earlier = index_predictions(parse_jsonl(whole, Prediction, path), episodes, path)
    found = list(earlier.values())
    with suppress(ValidationError):
        found.append(Prediction.model_validate_json(torn))
    # Nothing is cut from a file until it is known to be this run's own.
    ours = all((answer.source, answer.gt_map) == (source, gt_map) for answer in found)
    if not ours or not _LINE_START.startswith(torn[: len(_LINE_START)]):
        raise InputError(f"{path} was not written by this planner in this setting. Choose another --out.")
    os.truncate(path, len(whole + newline))
    return set(earlier)


def _ask(
    planner: Planner, dataset: Dataset, episodes: Sequence[Episode], gt_map: bool
) -> Iterator[Prediction]:
    for tour_id, group in by_tour(episodes).items():
        tour = dataset.tour(tour_id)
        briefing = Briefing(tour_id, tour.video, tour.poses(), tour.map() if gt_map else None)
        questions = [Question(episode.episode_id, episode.query) for episode in group]
        for question, answer in zip(questions, planner.answer(briefing, questions)):
            yield Prediction(
                episode_id=question.episode_id,
                plan_text=answer.plan_text,
                map_text=answer.map_text,
                source=planner.label,
                gt_map=gt_map,
            )
