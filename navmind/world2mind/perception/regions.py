"""Cut an image into connected regions, each part of one object, by Ward's clustering."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph

from navmind.world2mind.perception.masks import resized

SIDE = 48
_REGIONS = 36
_COMPONENTS = 32
# Against DINOv2's features, which have unit length.
_COLOUR, _PER_M = 0.015, 0.6
_EDGE = 0.15  # a difference in those that stops a patch's features from spreading


def find_regions(image: np.ndarray, patches: np.ndarray, points: np.ndarray | None = None) -> np.ndarray:
    """(SIDE, SIDE) region numbers, from an RGB image, its patch features and any (height, width, 3) points.

    Patches say what belongs together. Colour and depth, which are finer, place the edges.
    """
    small = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    guide = cv2.cvtColor(small, cv2.COLOR_RGB2Lab) * _COLOUR
    if points is not None:
        points = resized(points, SIDE)
        guide = np.dstack([guide, ((points - points.mean(axis=(0, 1))) * _PER_M).astype(np.float32)])
    features = np.hstack([_upsampled(patches, guide), guide.reshape(SIDE * SIDE, -1)])
    clustering = AgglomerativeClustering(_REGIONS, connectivity=grid_to_graph(SIDE, SIDE))
    return clustering.fit_predict(features).reshape(SIDE, SIDE)


def _upsampled(patches: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """Joint bilateral upsampling: each pixel takes the features of the near patches that look like it."""
    side = len(patches)
    flat = patches.reshape(side * side, -1)
    flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
    left, spreads, _ = np.linalg.svd(flat - flat.mean(axis=0), full_matrices=False)
    places = (np.moveaxis(np.mgrid[:SIDE, :SIDE], 0, 2) + 0.5) * side / SIDE
    fine = np.dstack([places / 0.8, guide / _EDGE]).astype(np.float32)
    coarse = np.stack(
        [cv2.resize(one, (side, side), None, 0, 0, cv2.INTER_AREA) for one in cv2.split(fine)], 2
    )
    apart = cdist(fine.reshape(SIDE * SIDE, -1), coarse.reshape(side * side, -1), "sqeuclidean")
    return softmax(-apart / 2, axis=1) @ (left * spreads)[:, :_COMPONENTS]
