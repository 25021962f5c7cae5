"""How likely each thing is to be the one described, where labels are uncertain."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from navmind.core.records import SceneObject
from navmind.mapping.referents import TIE_M, read_description

Chances = Callable[[str], np.ndarray]
"""For a noun, the chance that each thing is one."""

_ANCHORS = 5
_NEAR_M, _ON_M = 2.0, 0.2  # over these, the likelihood of such a description falls by 1/e
_LOWEST_SUPPORT_M = 0.3
_SURE = 0.9
_MISSED = 1e-4  # that a thing fits against all the evidence, so that a guess can use the other words


def rank(description: str, things: Sequence[SceneObject], chances: Chances, least: float = 0.0) -> np.ndarray:
    """A weight for each thing, given that one of them fits the description.

    All are 0 if it cannot be read, or if it has a noun for which no thing has a chance of ``least``.
    """
    parts = read_description(description)
    if parts is None or not things:
        return np.zeros(len(things))
    size, noun, relation, other = parts
    named = _given_that_there_is_one(chances(noun), least)
    boxes = np.array([thing.box for thing in things])
    if size:
        areas = np.log([thing.box.area + 0.01 for thing in things])
        return _first(named, -areas if size == "larg" else areas)
    if other is None:
        return named
    anchors, weights = _given_that_there_is_one(chances(other), least), np.zeros(len(things))
    centres, tops = np.array([thing.box.centre for thing in things]), np.array([t.ymax for t in things])
    for anchor in np.argsort(-anchors, kind="stable")[: len(things) if relation == "on" else _ANCHORS]:
        others = named * (np.arange(len(things)) != anchor)
        apart_m = cdist(centres, centres[anchor, None]).ravel()
        gaps = np.maximum(boxes[:, ::2] - boxes[anchor, 1::2], boxes[anchor, ::2] - boxes[:, 1::2])
        gaps_m = np.linalg.norm(gaps.clip(0), axis=1)
        if relation == "on":
            rests = np.exp(-gaps_m / _ON_M) * (tops > things[anchor].ymin + _LOWEST_SUPPORT_M)
            fits = others * (rests >= least) * (rests + _MISSED)
        elif relation == "nearest":
            fits = _first(others, apart_m) * np.exp(-gaps_m / _NEAR_M)
        else:
            fits = _first(others, -apart_m)
        weights += anchors[anchor] * fits
    return weights


def _given_that_there_is_one(chances: np.ndarray, least: float) -> np.ndarray:
    return (chances >= least) * (chances + _MISSED) * _SURE / (chances.max() + _MISSED)


def _first(chances: np.ndarray, measures: np.ndarray) -> np.ndarray:
    """The chance that each thing is one, and that none with a clearly lower measure is."""
    order = np.argsort(measures, kind="stable")
    none_yet = np.append(1, np.cumprod(1 - chances[order]))
    return chances * none_yet[np.searchsorted(measures[order], measures - TIE_M)]
