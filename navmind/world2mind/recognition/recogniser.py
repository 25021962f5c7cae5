"""Open-vocabulary perception of one tour: keep keyframes, look at the best crops, and make instances."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from navmind.core.labels import is_structure
from navmind.recordings.frames import DepthFrame
from navmind.world2mind.recognition.crops import covering_crops
from navmind.world2mind.recognition.matching import with_evidence
from navmind.world2mind.recognition.small_frames import shrunk
from navmind.world2mind.recognition.things import find_things
from navmind.world2mind.recognition.vocabulary import Vocabulary
from navmind.world2mind.recognition.votes import Describe, gather_votes
from navmind.world2mind.reconstruction.alignment import Alignment
from navmind.world2mind.reconstruction.instances import make_instance
from navmind.world2mind.reconstruction.scene import MAX_INSTANCES, Instance

KEYFRAMES_A_VIEW = 3


@dataclass
class OpenVocabulary:
    """A `Recogniser`. It serves one pass over one tour."""

    label: str
    encoder: str
    describe: Describe
    vocabulary: Vocabulary
    frames: Collection[int]
    """The frames from which crops may be taken."""
    most_views: int
    _keyframes: list[DepthFrame] = field(default_factory=list)

    @property
    def categories(self) -> list[str]:
        return self.vocabulary.words

    def watch(self, frame: DepthFrame) -> None:
        if frame.index in self.frames:
            self._keyframes.append(shrunk(frame))

    def recognise(self, alignment: Alignment, floor_y: float) -> tuple[list[Instance], Alignment]:
        voxels, frames, self._keyframes = alignment.voxels, self._keyframes, []
        crops = covering_crops(frames, voxels.points, floor_y, self.most_views) if frames else []
        if not crops:
            return [], alignment
        votes = gather_votes(frames, crops, voxels.points, self.describe)
        instances, categories = [], np.zeros_like(voxels.categories)
        for thing in find_things(voxels.points, floor_y, votes, self.vocabulary):
            instance = make_instance(0, self.categories[thing.word], voxels[thing.rows], alignment)
            instance = with_evidence(instance, self.categories, thing)
            if instance.is_on_the_map:
                categories[thing.rows] = 1 + thing.word
            if not (is_structure(instance.label) and instance.label_scores[instance.label] > 0.9):
                instances.append(instance)
        instances = sorted(instances, key=lambda one: (not one.is_on_the_map, -one.score))[:MAX_INSTANCES]
        instances.sort(key=lambda one: (not one.is_on_the_map, one.first_frame))
        numbered = [instance.model_copy(update={"id": id}) for id, instance in enumerate(instances)]
        return numbered, replace(alignment, voxels=replace(voxels, categories=categories))
