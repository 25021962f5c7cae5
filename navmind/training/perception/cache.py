"""Each tour's training views, with the backbone's features, in one file that is computed once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor

from navmind.core.files import write_bytes
from navmind.core.seeds import digest, stream
from navmind.formats.dataset import Tour
from navmind.recordings.depth import RecordedDepth
from navmind.training.perception.views import SIZE, View, own_lens, random_view, seen_by
from navmind.world2mind.perception.backbone import Backbone, patch_grid
from navmind.world2mind.perception.head import OUTPUTS_A_PATCH, head_inputs
from navmind.world2mind.perception.masks import RecordedLabels

_VERSION = 1  # of what a file holds
_BATCH = 4


class Batch(NamedTuple):
    features: Tensor
    colours: Tensor
    cameras: Tensor
    depth: Tensor
    """(views, height, width), 0 where it is unknown."""
    labels: Tensor
    """The same shape. `CachedViews` gives places in the head's categories, or `UNNAMED`."""


class TourViews(NamedTuple):
    """The views of one tour, and so all that its file depends on."""

    tour: Tour
    dataset_id: str
    backbone: str
    size: int
    seed: int
    augmented: bool

    def path(self, cache: Path) -> Path:
        return cache / f"{self.tour.id}-{digest(_VERSION, self.tour.id, *self[1:])[:16]}.safetensors"

    def categories(self) -> list[str]:
        """What its labels count, from 1."""
        return RecordedLabels(self.tour.recording).categories

    def views(self) -> Iterator[View]:
        """Frames are drawn by how many categories they show, since most of a tour is bare wall."""
        depth, labels = RecordedDepth(self.tour.recording), RecordedLabels(self.tour.recording)
        rng = stream("views", self.seed, self.dataset_id, self.tour.id)
        shown = np.array([np.count_nonzero(np.bincount(labels.masks(one).ravel())) for one in depth]) ** 2
        places = rng.choice(len(depth), self.size, self.size > len(depth), shown / shown.sum())
        for place in np.sort(places):
            frame = depth[place]
            if self.augmented:
                yield random_view(frame, labels.masks(frame), rng)
            else:
                yield seen_by(frame, labels.masks(frame), own_lens(frame), frame.camera_to_world)


def fill(cache: Path, wanted: TourViews, backbone: Callable[[], Backbone]) -> Path:
    """Write the tour's file unless it is there. Its labels are numbered as the tour's own are."""
    path, grid = wanted.path(cache), patch_grid(*SIZE)
    if path.exists():
        return path
    size = grid[0] * OUTPUTS_A_PATCH, grid[1] * OUTPUTS_A_PATCH
    views, batches = wanted.views(), []
    while some := list(islice(views, _BATCH)):
        images, depths, labels, lenses, ups = zip(*some)
        colours, cameras = head_inputs(images, lenses, ups, grid)
        features = backbone().features(images, grid).to("cpu", torch.bfloat16)
        numbers = [one.astype(np.int16) for one in labels]
        batches.append(Batch(features, colours, cameras, _thinned(depths, size), _thinned(numbers, size)))
    write_bytes(path, save(dict(zip(Batch._fields, map(torch.cat, zip(*batches))))))
    return path


def _thinned(images: Sequence[np.ndarray], size: tuple[int, int]) -> Tensor:
    return torch.from_numpy(
        np.stack([cv2.resize(a, size, None, 0, 0, cv2.INTER_NEAREST_EXACT) for a in images])
    )
