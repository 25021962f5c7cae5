"""What the networks saw in each crop, carried over to the voxels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_matrix, hstack

from navmind.recordings.frames import DepthFrame
from navmind.runtime.progress import progress
from navmind.world2mind.perception.base import Describe
from navmind.world2mind.perception.masks import check_same_view, resized
from navmind.world2mind.recognition.crops import Crop, view_quality, world_points
from navmind.world2mind.reconstruction.voxels import VoxelIndex

_POOR_VIEW = 0.05  # the weight that any view has


@dataclass(frozen=True)
class Votes:
    weights: csr_matrix
    """(voxels, regions): how well each region showed each voxel. An ideal view gives a voxel 1 in all."""
    embeddings: np.ndarray
    """(regions, features)."""
    crops: np.ndarray
    """The crop that each region is from."""


def gather_votes(
    frames: Sequence[DepthFrame], crops: Sequence[Crop], points: np.ndarray, describe: Describe
) -> Votes:
    """The votes of at least one crop for the voxels at ``points``."""
    index, weights, embeddings = VoxelIndex(points), [], []
    colour = lru_cache(1)(lambda keyframe: frames[keyframe].rgb())
    for crop in progress(crops, "Recognising", "view", brief=True):
        frame, rgb = frames[crop.keyframe], colour(crop.keyframe)
        check_same_view(rgb, frame, f"frame {frame.index} of the video")
        depth, positions = crop.of(frame.depth), crop.of(world_points(frame))
        regions, described = describe(crop.of(rgb, frame.depth.shape), positions)
        rows = index.rows(positions)
        shown = (depth > 0) & (rows >= 0)
        rows, regions = rows[shown], resized(regions, len(depth))[shown]
        quality = _POOR_VIEW + view_quality(depth[shown], crop.side, frame.intrinsics[0, 0])
        shares = (quality / np.bincount(rows)[rows]).astype(np.float32)
        weights.append(csr_matrix((shares, (rows, regions)), (len(points), len(described))).tocsc())
        embeddings.append(described)
    owners = np.repeat(np.arange(len(crops)), [len(described) for described in embeddings])
    return Votes(hstack(weights).tocsr(), np.vstack(embeddings), owners)


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale each row to unit length."""
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)
