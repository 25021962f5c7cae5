"""Open-vocabulary perception of one tour: keep keyframes, look at the best crops, and make instances."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp, softmax

from navmind.core.labels import is_structure
from navmind.recordings.frames import DepthFrame
from navmind.world2mind.perception.base import RegionSource
from navmind.world2mind.recognition.crops import covering_crops, shrunk
from navmind.world2mind.recognition.objects import Candidate, find_candidates
from navmind.world2mind.recognition.votes import gather_votes
from navmind.world2mind.reconstruction.alignment import Alignment
from navmind.world2mind.reconstruction.instances import make_instance
from navmind.world2mind.reconstruction.scene import Embedding, Instance, ranked, with_chances


class Recogniser:
    """Names objects once it has seen a whole tour, so that it can choose its views and weigh them."""

    def __init__(self, source: RegionSource) -> None:
        self._source = source
        self._keyframes: list[DepthFrame] = []

    def watch(self, frame: DepthFrame) -> None:
        if frame.index in self._source.frames:
            self._keyframes.append(shrunk(frame))

    def recognise(self, alignment: Alignment, floor_y: float) -> tuple[list[Instance], Alignment]:
        """Return the instances in an unlabelled cloud, and that cloud with their categories."""
        source, words = self._source, self._source.vocabulary.words
        voxels, frames, self._keyframes = alignment.voxels, self._keyframes, []
        crops = covering_crops(frames, voxels.points, floor_y, source.most_crops) if frames else []
        if not crops:
            return [], alignment
        votes = gather_votes(frames, crops, voxels.points, source.describe)
        instances, categories = [], np.zeros_like(voxels.categories)
        for candidate in find_candidates(voxels.points, floor_y, votes, source.vocabulary):
            instance = make_instance(0, words[candidate.word], voxels[candidate.rows], alignment)
            instance = _with_evidence(instance, words, candidate)
            if instance.is_on_the_map:
                categories[candidate.rows] = 1 + candidate.word
            if not (is_structure(instance.label) and instance.label_scores[instance.label] > 0.9):
                instances.append(instance)
        return ranked(instances), replace(alignment, voxels=replace(voxels, categories=categories))


def _with_evidence(instance: Instance, words: Sequence[str], candidate: Candidate) -> Instance:
    """Give the instance the candidate's score, the chances of its likeliest words, and its embedding."""
    packed = np.rint(candidate.embedding * 127 / abs(candidate.embedding).max()).astype(np.int8).tobytes()
    embedding = Embedding(
        values=base64.b64encode(packed).decode(), log_total=round(logsumexp(candidate.logits), 3)
    )
    instance = with_chances(instance, words, softmax(candidate.logits), candidate.score)
    return instance.model_copy(update={"views": candidate.views, "embedding": embedding})
