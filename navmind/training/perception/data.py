"""Which tours a head trains and validates on, and batches of their cached views."""

from __future__ import annotations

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
    """The tours to train on, and those to validate on. A scene's storeys stay together."""
    scenes: dict[tuple[str, str], list[Tour]] = {}
    for root in roots:
        dataset = Dataset(root)
        if not dataset.manifest.has_depth:
            raise InputError(f"{root} has no depth or category images. Generate it with --save-depth.")
        dataset.episodes("train")  # refuses an unfinished dataset
        id, unseen = dataset.manifest.dataset_id, dataset.manifest.settings.get("unseen_scenes", [])
        if any(id == other for other, _ in scenes):
            raise InputError(f"{root}: --data names this dataset twice")
        for folder in sorted((root / "tours").glob("*-f[0-9]*")):
            if (scene := folder.name.rpartition("-f")[0]) not in unseen:
                scenes.setdefault((id, scene), []).append(Tour(folder))
    if not scenes:
        raise InputError("every scene in --data is kept for test_unseen, so there is nothing to train on")
    names = sorted(scenes)
    count = min(max(round(recipe.val_share * len(names)), recipe.val_share > 0), len(names) - 1)
    held = {names[place] for place in stream("val", recipe.seed).permutation(len(names))[:count]}
    views = [
        TourViews(tour, name[0], recipe.backbone, recipe.views, recipe.seed, augmented=name not in held)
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
