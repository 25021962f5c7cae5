"""Which tours a head trains and validates on, and batches of their cached views."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open

from navmind.core.errors import InputError
from navmind.core.labels import noun_phrase
from navmind.core.seeds import stream
from navmind.formats.dataset import Dataset, Tour
from navmind.training.perception.cache import Batch, TourViews
from navmind.training.perception.config import HeadRecipe

UNNAMED = -1


def split_tours(roots: Sequence[Path], recipe: HeadRecipe) -> tuple[list[TourViews], list[TourViews]]:
    """The tours to train on, and those to validate on.

    A scene that one dataset keeps for testing, or that is held out, is trained on in no other.
    """
    scenes: dict[tuple[str, str], list[Tour]] = {}
    seeds: dict[str, object] = {}
    tested: list[tuple[str, str]] = []

    def place(name: tuple[str, str]) -> tuple[object, str]:
        """A procedural house's name means the same house only under the same seed."""
        return seeds[name[0]] if re.fullmatch(r"house-\d+", name[1]) else None, name[1]

    for root in roots:
        dataset = Dataset(root)
        if not dataset.manifest.has_depth:
            raise InputError(f"{root} has no depth or category images. Generate it with --save-depth.")
        dataset.episodes("train")  # refuses an unfinished dataset
        id, settings = dataset.manifest.dataset_id, dataset.manifest.settings
        if id in seeds:
            raise InputError(f"{root}: --data names this dataset twice")
        seeds[id] = dataset.manifest.seed
        tested += [(id, scene) for scene in settings.get("unseen_scenes", [])]
        for tour in map(Tour, sorted((root / "tours").glob("*-f[0-9]*"))):
            scenes.setdefault((id, tour.scene_id), []).append(tour)
    unseen = set(map(place, tested))
    if not (names := sorted(name for name in scenes if place(name) not in unseen)):
        raise InputError("every scene in --data is kept for test_unseen, so there is nothing to train on")
    places = list(dict.fromkeys(map(place, names)))
    count = min(max(round(recipe.val_share * len(places)), recipe.val_share > 0), len(places) - 1)
    held = {places[row] for row in stream("val", recipe.seed).permutation(len(places))[:count]}
    views = [
        TourViews(
            tour, name[0], recipe.backbone, recipe.views, recipe.seed, augmented=place(name) not in held
        )
        for name in names
        for tour in scenes[name]
    ]
    return [one for one in views if one.augmented], [one for one in views if not one.augmented]


class CachedViews:
    """The views of some tours, read from their files as they are needed."""

    def __init__(self, tours: Sequence[TourViews], cache: Path, categories: Sequence[str]) -> None:
        places = {noun_phrase(name): place for place, name in enumerate(categories)}
        self._paths = [tour.path(cache) for tour in tours]
        self._places = [
            torch.tensor([UNNAMED, *(places.get(noun_phrase(name), UNNAMED) for name in tour.categories())])
            for tour in tours
        ]
        self._views = [(number, row) for number, tour in enumerate(tours) for row in range(tour.size)]

    def __len__(self) -> int:
        return len(self._views)

    def __getitem__(self, index: int) -> Batch:
        number, row = self._views[index]
        with safe_open(self._paths[number], "pt") as file:
            view = Batch(*(file.get_slice(name)[row] for name in Batch._fields))
        return view._replace(labels=self._places[number][view.labels.long()])
