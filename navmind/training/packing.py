"""Shared-prefix packs: one tour and its map, read once, then many questions with their plans."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from navmind.core.records import CognitiveMap, Episode
from navmind.formats.dataset import Dataset
from navmind.formats.text_forms import map_text, plan_text
from navmind.models.conversation import Conversation
from navmind.models.tour_tokens import TourTokens
from navmind.training.augmentation import WorldShift
from navmind.training.tour_cache import CachedTour

_MEMORY_BYTES = 2**30


@dataclass(frozen=True)
class Pack:
    tour: TourTokens
    map: list[int]
    questions: list[list[int]]
    plans: list[list[int]]

    @property
    def prefix_length(self) -> int:
        return len(self.tour.ids) + len(self.map)

    @property
    def branch_lengths(self) -> list[int]:
        return [len(question) + len(plan) for question, plan in zip(self.questions, self.plans)]

    @property
    def length(self) -> int:
        return self.prefix_length + sum(self.branch_lengths)


def make_pack(
    talk: Conversation, tour: TourTokens, cognitive_map: CognitiveMap, episodes: Sequence[Episode]
) -> Pack:
    form = talk.prompt.text_form
    return Pack(
        tour=tour,
        map=talk.answer(map_text(cognitive_map, form)),
        questions=[talk.question(episode.query) for episode in episodes],
        plans=[talk.answer(plan_text(episode.plan, form)) for episode in episodes],
    )


class Packer:
    """Packs for training, from cached tours."""

    def __init__(self, dataset: Dataset, talk: Conversation, cached: Mapping[str, CachedTour]) -> None:
        self._talk = talk
        self._cached = cached
        self._maps = {tour_id: dataset.tour(tour_id).map() for tour_id in cached}
        self._layouts: dict[str, TourTokens] = {}

    def pack(self, episodes: Sequence[Episode], shift: WorldShift | None = None) -> Pack:
        """The episodes are all of one tour. `with_images` completes the pack."""
        tour_id = episodes[0].tour_id
        cached, cognitive_map = self._cached[tour_id], self._maps[tour_id]
        if shift:
            tokens = cached.layout(self._talk, [shift.pose(pose) for pose in cached.frames.poses])
            cognitive_map = shift.apply(cognitive_map)
            episodes = [e.model_copy(update={"plan": shift.apply(e.plan)}) for e in episodes]
        else:
            tokens = self._layout(tour_id)
        return make_pack(self._talk, tokens, cognitive_map, episodes)

    def with_images(self, pack: Pack, tour_id: str) -> Pack:
        """Add a pack's images, in the training process: a loader's worker would keep a file open for each."""
        return replace(pack, tour=self._cached[tour_id].with_images(pack.tour))

    def _layout(self, tour_id: str) -> TourTokens:
        if tour_id in self._layouts:
            return self._layouts[tour_id]
        cached = self._cached[tour_id]
        tokens = cached.layout(self._talk, cached.frames.poses)
        # Tours come in random order, so keeping the first that fit does as well as any eviction.
        if (len(self._layouts) + 1) * sum(t.nbytes for t in tokens.media.values()) <= _MEMORY_BYTES:
            self._layouts[tour_id] = tokens
        return tokens
