"""Shared-prefix packs: one tour and its map, read once, then many questions with their plans."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from navmind.core.records import CognitiveMap, Episode, Landmark
from navmind.core.seeds import stream
from navmind.formats.dataset import Dataset
from navmind.formats.text_forms import plan_text
from navmind.mapping.numbering import renumbered, with_ids
from navmind.models.conversation import Conversation
from navmind.models.images import ShownFrames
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
    landmarks: Sequence[Landmark] = ()
    """As the map gives them, for filling in a short plan."""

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
    form, landmarks = talk.prompt.text_form, cognitive_map.landmarks
    return Pack(
        tour=tour,
        map=talk.answer(talk.prompt.map_text(cognitive_map)),
        questions=[talk.question(episode.query) for episode in episodes],
        plans=[talk.answer(plan_text(episode.plan, form, landmarks)) for episode in episodes],
        landmarks=landmarks,
    )


class Packer:
    """Packs for training. ``cached`` is empty if the model is shown no frames."""

    def __init__(
        self, dataset: Dataset, talk: Conversation, tour_ids: Iterable[str], cached: Mapping[str, CachedTour]
    ) -> None:
        self._talk, self._cached = talk, cached
        self._maps = {tour_id: talk.prompt.shown_map(dataset.tour(tour_id).map()) for tour_id in tour_ids}
        self._layouts: dict[str, TourTokens] = {}
        self._no_frames = None if cached else talk.show(ShownFrames.none().images, [])

    @property
    def has_frames(self) -> bool:
        return bool(self._cached)

    def pack(self, episodes: Sequence[Episode], shift: WorldShift | None = None) -> Pack:
        """The episodes are all of one tour. `with_images` completes the pack."""
        tour_id = episodes[0].tour_id
        cognitive_map, plans = self._maps[tour_id], [episode.plan for episode in episodes]
        if shift:
            cognitive_map, plans = shift.apply(cognitive_map), list(map(shift.apply, plans))
            if shift.numbering is not None:
                cognitive_map, ids = renumbered(cognitive_map, stream(shift.numbering))
                plans = [with_ids(plan, ids) for plan in plans]
        if self._no_frames:
            tokens = self._no_frames
        elif shift:
            cached = self._cached[tour_id]
            tokens = cached.layout(self._talk, [shift.pose(pose) for pose in cached.frames.poses])
        else:
            tokens = self._layout(tour_id)
        told = [episode.model_copy(update={"plan": plan}) for episode, plan in zip(episodes, plans)]
        return make_pack(self._talk, tokens, cognitive_map, told)

    def with_images(self, pack: Pack, tour_id: str) -> Pack:
        """Add a pack's images, in the training process: a loader's worker would keep a file open for each."""
        return pack if self._no_frames else replace(pack, tour=self._cached[tour_id].with_images(pack.tour))

    def _layout(self, tour_id: str) -> TourTokens:
        if tour_id in self._layouts:
            return self._layouts[tour_id]
        cached = self._cached[tour_id]
        tokens = cached.layout(self._talk, cached.frames.poses)
        # Tours come in random order, so keeping the first that fit does as well as any eviction.
        if (len(self._layouts) + 1) * sum(t.nbytes for t in tokens.media.values()) <= _MEMORY_BYTES:
            self._layouts[tour_id] = tokens
        return tokens
