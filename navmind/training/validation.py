"""``sr_t`` on a fixed sample of the val split, from the maps and plans that the network itself writes."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from accelerate.utils import gather_object

from navmind.core.records import Episode
from navmind.core.seeds import digest
from navmind.evaluation.selection import sample
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.parsing import UnusableAnswer, parse_predicted_plan
from navmind.formats.text_forms import map_text
from navmind.models.conversation import Conversation
from navmind.models.images import ShownFrames
from navmind.models.run import AnswerLimits
from navmind.navigation.target import finds_target
from navmind.planners.base import Query
from navmind.planners.local_model import QUESTIONS_AT_ONCE, LocalModel, LocalTourChat
from navmind.training import processes


def validation_sample(dataset: Dataset, tours: int) -> list[list[Episode]]:
    """Some questions of each of a few tours, since writing a tour's map is most of the cost."""
    groups = by_tour(dataset.episodes("val"))
    return [sample(groups[tour_id], QUESTIONS_AT_ONCE) for tour_id in sorted(groups, key=digest)[:tours]]


def validation_sr_t(
    dataset: Dataset,
    groups: Sequence[Sequence[Episode]],
    talk: Conversation,
    limits: AnswerLimits,
    gt_map: bool,
    network: Any,
) -> float:
    hits, model, prompt = [], LocalModel(network, talk, limits), talk.prompt
    for episodes in processes.share_tours(groups):
        tour = dataset.tour(episodes[0].tour_id)
        frames = ShownFrames.choose(tour.video, tour.poses(), prompt)
        chat = LocalTourChat(model, frames, map_text(tour.map(), prompt.text_form) if gt_map else None)
        answers = chat.answers([Query(episode.query) for episode in episodes])
        hits += [_hits(answer.text, episode) for answer, episode in zip(answers, episodes)]
    return 100 * fmean(gather_object(hits))


def _hits(text: str, episode: Episode) -> bool:
    try:
        return finds_target(parse_predicted_plan(text), episode)
    except UnusableAnswer:
        return False
