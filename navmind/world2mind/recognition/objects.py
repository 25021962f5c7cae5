"""Candidate objects from voxels and their votes, each with a chance for every word."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from navmind.core.labels import is_structure
from navmind.world2mind.perception.vocabulary import FLAT, WALL_PARTS, Vocabulary
from navmind.world2mind.recognition.crops import FLOOR_M
from navmind.world2mind.recognition.details import find_details
from navmind.world2mind.recognition.grouping import TEMPERATURE, group_voxels
from navmind.world2mind.recognition.shapes import on_walls, standing_on_surfaces
from navmind.world2mind.recognition.votes import Votes, unit
from navmind.world2mind.reconstruction.cluster_refinement import box_fit
from navmind.world2mind.reconstruction.points import between, bounds, rows_of, touching

SOFTENING = 0.7  # the model is surer than it is right
_HIGHEST_M = 2.5
_ON_A_WALL, _FREE = -1, 0  # kinds of voxel; small objects on surfaces are numbered from 1
_LEAST_VOXELS, _LEAST_SMALL_VOXELS = 10, 4
_HALF_SURE, _HALF_SURE_SMALL = 20.0, 3.0  # votes, at which an object's score is a half
_NOT_FLAT = 4.0  # the log odds against a solid object lying in a wall
_MERGE_LOSS = 0.3
_ECHO = 0.25  # of its score
_ECHO_M, _ECHO_ON_A_WALL_M = 0.15, 0.7
_NAMED_ALREADY = 0.3  # of a detail's voxels


class Candidate(NamedTuple):
    rows: np.ndarray
    """Its voxels."""
    embedding: np.ndarray
    logits: np.ndarray
    """Each word's log odds, from the object's looks, size and place."""
    score: float
    views: int
    """How many crops showed it."""

    @property
    def word(self) -> int:
        return int(self.logits.argmax())


def find_candidates(
    points: np.ndarray, floor_y: float, votes: Votes, vocabulary: Vocabulary
) -> list[Candidate]:
    heights, support = points[:, 1] - floor_y, np.asarray(votes.weights.sum(axis=1)).ravel()
    kept = np.flatnonzero((heights > FLOOR_M) & (heights < _HIGHEST_M) & (support > 0))
    if not len(kept):
        return []
    cloud = _Cloud(
        points[kept], floor_y, replace(votes, weights=votes.weights[kept]), support[kept], vocabulary
    )
    candidates = cloud.wholes()
    candidates += list(cloud.details(candidates))
    return [candidate._replace(rows=kept[candidate.rows]) for candidate in cloud.doubting_echoes(candidates)]


class _Cloud:
    """Voxels that each have some votes."""

    def __init__(
        self, points: np.ndarray, floor_y: float, votes: Votes, support: np.ndarray, vocabulary: Vocabulary
    ) -> None:
        self._points, self._floor_y, self._votes, self._support = points, floor_y, votes, support
        self._vocabulary, self._is_solid = vocabulary, ~np.isin(vocabulary.words, FLAT)
        self._chances = softmax(TEMPERATURE * votes.embeddings @ vocabulary.embeddings.T, axis=1)
        wall_like = self._chances[:, np.isin(vocabulary.words, WALL_PARTS)].sum(axis=1)
        is_wall, self._pairs = on_walls(points, votes.weights @ wall_like / support), touching(points)
        small = standing_on_surfaces(points, self._pairs[~is_wall[self._pairs].any(axis=1)], floor_y)
        self._kinds = np.where(is_wall, _ON_A_WALL, small)

    def wholes(self) -> list[Candidate]:
        """Objects that share no voxel."""
        alike = self._pairs[self._kinds[self._pairs[:, 0]] == self._kinds[self._pairs[:, 1]]]
        groups = group_voxels(alike, self._votes, self._vocabulary.embeddings)
        candidates = [self._whole(rows) for rows in rows_of(groups)]
        groups = self._joined(candidates, groups)[groups]
        return [candidate for candidate in map(self._whole, rows_of(groups)) if candidate.score]

    def details(self, wholes: list[Candidate]) -> Iterator[Candidate]:
        """Objects within the wholes, under other names."""
        names = np.full(len(self._points), -1)
        for candidate in wholes:
            names[candidate.rows] = candidate.word
        for word, label in enumerate(self._vocabulary.words):
            if is_structure(label):
                continue
            chances = self._chances[:, word]
            for rows, weights, score in find_details(self._points, self._votes, self._support, chances):
                if (names[rows] == word).mean() < _NAMED_ALREADY:
                    candidate = self._candidate(rows, weights, score)
                    if candidate.word == word:  # its size may speak against the word
                        yield candidate

    def doubting_echoes(self, candidates: list[Candidate]) -> Iterator[Candidate]:
        """Lower the scores of likely duplicates.

        An object beside a surer one of its name is likely a piece of it, or wall that took on its looks.
        """
        low, high = (corners[:, ::2] for corners in bounds(self._points, [one.rows for one in candidates]))
        names = np.array([candidate.word for candidate in candidates])
        sureness = np.array([candidate.score * softmax(candidate.logits).max() for candidate in candidates])
        for candidate, centre, own in zip(candidates, (low + high) / 2, sureness):
            surer = (names == candidate.word) & (sureness > own)
            gaps_m = np.linalg.norm(centre - centre.clip(low[surer], high[surer]), axis=1)
            is_echo = (gaps_m < (_ECHO_ON_A_WALL_M if self._is_on_a_wall(candidate.rows) else _ECHO_M)).any()
            yield candidate._replace(score=candidate.score * _ECHO) if is_echo else candidate

    def _is_on_a_wall(self, rows: np.ndarray) -> bool:
        return bool((self._kinds[rows] == _ON_A_WALL).mean() > 0.5)

    def _whole(self, rows: np.ndarray) -> Candidate:
        weights = np.asarray(self._votes.weights[rows].sum(axis=0)).ravel()
        is_small, total = np.median(self._kinds[rows]) > _FREE, weights.sum()
        least, half = (_LEAST_SMALL_VOXELS, _HALF_SURE_SMALL) if is_small else (_LEAST_VOXELS, _HALF_SURE)
        return self._candidate(rows, weights, total / (total + half) if len(rows) >= least else 0.0)

    def _candidate(self, rows: np.ndarray, weights: np.ndarray, score: float) -> Candidate:
        """Score some voxels against the vocabulary. ``weights`` has one for each region."""
        regions = np.flatnonzero(weights)
        embedding = unit(weights[regions] @ self._votes.embeddings[regions])
        logits = TEMPERATURE * self._vocabulary.embeddings @ embedding
        logits += box_fit(self._vocabulary.words, *bounds(self._points, [rows]), self._floor_y)[0]
        if self._is_on_a_wall(rows):
            logits -= _NOT_FLAT * self._is_solid
        return Candidate(rows, embedding, SOFTENING * logits, score, len(set(self._votes.crops[regions])))

    def _joined(self, candidates: list[Candidate], groups: np.ndarray) -> np.ndarray:
        """A whole's number for each object. Touching objects of one name join while they suit its size."""
        names, scores = np.array([t.word for t in candidates]), np.array([t.score for t in candidates])
        low, high = bounds(self._points, [candidate.rows for candidate in candidates])
        linked = between(self._pairs, groups)
        linked = linked[names[linked[:, 0]] == names[linked[:, 1]]]
        wholes = np.arange(len(candidates))
        for pair in linked[np.argsort(-scores[linked].prod(axis=1), kind="stable")]:
            one, other = both = wholes[pair]
            lows = np.vstack([low[both], low[both].min(axis=0)])
            highs = np.vstack([high[both], high[both].max(axis=0)])
            *apart, together = box_fit(
                [self._vocabulary.words[names[one]]], lows, highs, self._floor_y
            ).ravel()
            if together >= max(apart) - _MERGE_LOSS:
                wholes[wholes == other], low[one], high[one] = one, lows[-1], highs[-1]
        return np.unique(wholes, return_inverse=True)[1]
