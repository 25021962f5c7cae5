"""How many tokens each sample takes, known before any weights are loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from accelerate.utils import gather_object

from navmind.core.errors import InputError
from navmind.core.records import Episode
from navmind.formats.dataset import Dataset, Tour, by_tour
from navmind.models.conversation import Conversation
from navmind.models.images import ShownFrames, load_frames
from navmind.models.run import AnswerLimits
from navmind.training import processes
from navmind.training.packing import Pack, make_pack
from navmind.training.tour_cache import Frames

_NAMED = 3


class Lengths(NamedTuple):
    """One episode's tokens, piece by piece."""

    tour: int
    map: int
    question: int
    plan: int


def blank_pack(talk: Conversation, tour: Tour, episodes: Sequence[Episode]) -> tuple[Pack, Frames]:
    """A pack whose frames are black. Only the last frame is decoded, which a cut video lacks."""
    shown, shape = [], ShownFrames.none().images.shape
    if talk.prompt.frames:
        poses = tour.poses()
        shown = talk.prompt.shown(poses)
        shape = (len(shown), *load_frames(tour.video, poses[-1:], talk.prompt.frame_width).shape[1:])
    tokens = talk.show(np.zeros(shape, np.uint8), shown)
    return make_pack(talk, tokens, tour.map(), episodes), Frames(shown, shape)


def count_tokens(
    dataset: Dataset, talk: Conversation, episodes: Sequence[Episode]
) -> tuple[dict[str, Lengths], dict[str, Frames]]:
    """Each episode's lengths and each tour's frames, by id. A broken tour thus stops a run at once."""
    lengths, chosen = [], []
    for tour_id, members in processes.share_tours(list(by_tour(episodes).items()), "Counting tokens"):
        pack, frames = blank_pack(talk, dataset.tour(tour_id), members)
        chosen.append((tour_id, frames))
        lengths += [
            (episode.episode_id, Lengths(len(pack.tour.ids), len(pack.map), len(question), len(plan)))
            for episode, question, plan in zip(members, pack.questions, pack.plans)
        ]
    return dict(gather_object(lengths)), dict(gather_object(chosen))


def check_budget(lengths: Mapping[str, Lengths], budget: int) -> None:
    """Refuse samples over the budget. None is cut to fit, since the cut would fall on the answer."""
    over = sorted((-sum(size), name) for name, size in lengths.items() if sum(size) > budget)
    if over:
        longest = lengths[over[0][1]]
        named = ", ".join(f"{name} ({-total:,})" for total, name in over[:_NAMED])
        raise InputError(
            f"{len(over):,} of {len(lengths):,} samples are over the budget of {budget:,} tokens: "
            f"{named}{', …' if len(over) > _NAMED else ''}. The longest spends {longest.tour:,} "
            f"on the tour and {longest.map:,} on the map. Lower frames or frame_width, use the compact "
            "text_form, or raise max_tokens if the model's context allows."
        )


def answer_limits(lengths: Mapping[str, Lengths], earlier: AnswerLimits | None) -> AnswerLimits:
    """Twice the longest answers that any stage was taught."""
    map_tokens = 2 * max(size.map for size in lengths.values())
    plan_tokens = 2 * max(size.plan for size in lengths.values())
    if earlier:
        map_tokens, plan_tokens = max(map_tokens, earlier.map_tokens), max(plan_tokens, earlier.plan_tokens)
    return AnswerLimits(map_tokens=map_tokens, plan_tokens=plan_tokens)
