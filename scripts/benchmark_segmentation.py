"""Score zero-shot segmentation on NYUv2's test photographs, and time it against the usual recipe.

Usage: python scripts/benchmark_segmentation.py NYU SPLITS.mat [--photographs 200] [--usual N]

NYU holds nyu_images/ and nyu_labels40/, as in markshih91/refinenet_pytorch. Each pixel takes the likeliest of
the 37 named classes, from colour alone. Pixels of the three "other" classes are not scored. The usual recipe
is SAM 2.1 tiny's automatic masks, then one SigLIP crop for each. It runs on the first N of the photographs.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from scipy.io import loadmat
from scipy.ndimage import distance_transform_edt
from transformers import pipeline

from navmind.recordings.images import read_picture
from navmind.runtime.progress import progress
from navmind.world2mind.perception.encoders import Dino, Siglip, describe
from navmind.world2mind.perception.masks import resized
from navmind.world2mind.perception.table import SIGLIP
from navmind.world2mind.perception.vocabulary import caption

NAMES = (
    "wall, floor, cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, blinds, desk, "
    "shelves, curtain, dresser, pillow, mirror, floor mat, clothes, ceiling, books, refrigerator, "
    "television, paper, towel, shower curtain, box, whiteboard, person, nightstand, toilet, sink, lamp, "
    "bathtub, bag"
)
CLASSES = NAMES.split(", ")
SAM = "facebook/sam2.1-hiera-tiny"
Method = Callable[[np.ndarray], np.ndarray]


def ours(dino: Dino, siglip: Siglip, texts: np.ndarray, image: np.ndarray) -> np.ndarray:
    """From the two squares that cover the photograph."""
    height, width = image.shape[:2]
    scores = np.zeros((height, width, len(texts)), np.float32)
    for columns in slice(height), slice(width - height, None):
        regions, embeddings = describe(dino, siglip, image[:, columns])
        scores[:, columns] += (embeddings @ texts.T)[resized(regions, height)]
    return scores.argmax(axis=2)


def usual(sam: Any, siglip: Siglip, texts: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Small masks lie on large ones, and a pixel in none takes the class of the nearest that is in one."""
    classes = np.full(image.shape[:2], -1)
    masks = [np.asarray(mask) for mask in sam(Image.fromarray(image), points_per_batch=64)["masks"]]
    for mask in sorted(filter(np.any, masks), key=np.sum, reverse=True):
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        with torch.inference_mode():
            embedding = siglip.head(siglip.tokens(image[top : top + height, left : left + width])[None])
        classes[mask] = (texts @ embedding[0].cpu().numpy()).argmax()
    nearest = distance_transform_edt(classes < 0, return_distances=False, return_indices=True)
    return classes[tuple(nearest)].clip(0)


def measure(name: str, method: Method, folder: Path, numbers: np.ndarray) -> float:
    """Print the method's accuracy, and return its CPU seconds a photograph."""
    size, seconds = len(CLASSES), 0.0
    confusion = np.zeros(size * size)
    for number in progress(numbers, name, "photograph", brief=True):
        image = read_picture(next((folder / "nyu_images").glob(f"{number}.*")))
        truth = cv2.imread(str(folder / "nyu_labels40" / f"{number}.png"), cv2.IMREAD_GRAYSCALE).astype(int)
        start = time.process_time()
        found = method(image)
        seconds += (time.process_time() - start) / len(numbers)
        confusion += np.bincount((truth * size + found)[truth < size], minlength=size * size)
    confusion = confusion.reshape(size, size)
    right, true = confusion.diagonal(), confusion.sum(axis=1)
    ious = right[true > 0] / (true + confusion.sum(axis=0) - right)[true > 0]
    print(
        f"{name}, {len(numbers)} photographs: mIoU {100 * ious.mean():.1f} over {len(ious)} classes, "
        f"pixel accuracy {100 * right.sum() / true.sum():.1f}, {seconds:.2f} s each",
        flush=True,
    )
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("splits", type=Path)
    parser.add_argument("--photographs", type=int, default=200)
    parser.add_argument("--usual", type=int, default=0)
    settings = parser.parse_args()
    torch.set_num_threads(1)
    numbers = np.random.default_rng(0).permutation(loadmat(settings.splits)["testNdxs"].ravel() - 1)
    siglip = Siglip(SIGLIP)
    texts = siglip.texts(list(map(caption, CLASSES)))
    method = partial(ours, Dino(), siglip, texts)
    if settings.photographs:
        measure("ours", method, settings.folder, numbers[: settings.photographs])
    if settings.usual:
        methods = {"ours": method, "usual": partial(usual, pipeline("mask-generation", SAM), siglip, texts)}
        fast, slow = (measure(*one, settings.folder, numbers[: settings.usual]) for one in methods.items())
        print(f"ours is {slow / fast:.0f}× as fast (10×)")
        return slow < 10 * fast
    return 0


if __name__ == "__main__":
    sys.exit(main())
