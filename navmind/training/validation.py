"""Scores on a fixed sample of the val split, from the maps and plans that the network itself writes."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from accelerate.utils import gather_object

from navmind.core.records import Episode
from navmind.core.seeds import digest
from navmind.evaluation.selection import sample
from navmind.formats.dataset import Dataset, by_tour
from navmind.models.conversation import Conversation
from navmind.models.images import ShownFrames
from navmind.models.run import AnswerLimits
from navmind.navigation.metrics import score_plan
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.planners.base import Query
from navmind.planners.local_model import QUESTIONS_AT_ONCE, LocalModel, LocalTourChat
from navmind.planners.vlm import VlmTour
from navmind.training import processes


def validation_sample(dataset: Dataset, tours: int) -> list[list[Episode]]:
    """Some questions of each of a few tours, since writing a tour's map is most of the cost."""
    groups = by_tour(dataset.episodes("val"))
    return [sample(groups[tour_id], QUESTIONS_AT_ONCE) for tour_id in sorted(groups, key=digest)[:tours]]


def validation_scores(
    dataset: Dataset,
    groups: Sequence[Sequence[Episode]],
    talk: Conversation,
    limits: AnswerLimits,
    gt_map: bool,
    network: Any,
) -> dict[str, float]:
    """The embedded navigator walks the plans, on a Habitat dataset too."""
    results, model, prompt = [], LocalModel(network, talk, limits), talk.prompt
    for episodes in processes.share_tours(groups):
        tour = dataset.tour(episodes[0].tour_id)
        given = prompt.map_text(tour.map()) if gt_map else None
        mapped = VlmTour("", LocalTourChat(model, ShownFrames.of_tour(tour, prompt), given), prompt.text_form)
        answers = mapped.plan([Query(episode.query) for episode in episodes])
        navigator = PolygonNavigator(tour.floor(), dataset.manifest.agent)
        results += [score_plan(answer.text, episode, navigator) for answer, episode in zip(answers, episodes)]
    scores = gather_object([(result.sr_t, result.sr_strict, result.spl_strict) for result in results])
    return dict(zip(("val_sr_t", "val_sr_strict", "val_spl_strict"), map(fmean, zip(*scores))))
