"""``navmind probe generate``: write a probe's items and their images."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, product

import cv2
import numpy as np

from navmind.benchmarks.config import GenerateProbeConfig
from navmind.benchmarks.folder import ITEMS_FILE, MANIFEST_FILE, Manifest, read_manifest
from navmind.benchmarks.items import Item, Problem
from navmind.core.errors import InputError
from navmind.core.files import write_bytes, write_json, write_jsonl
from navmind.runtime.progress import progress
from navmind.runtime.workers import default_workers

# The renderer and OpenCV release the interpreter's lock, which the rest of the work holds.
_MAX_THREADS = 4


def generate_items(config: GenerateProbeConfig) -> list[Item]:
    out, manifest = config.out, Manifest(probe=config.probe, settings=config.settings)
    if (out / MANIFEST_FILE).exists():
        if (theirs := read_manifest(out)) != manifest:
            raise InputError(
                f"{out} holds {theirs.probe} items with {theirs.settings}. Choose another --out."
            )
    elif (out / ITEMS_FILE).exists():
        raise InputError(f"{out / ITEMS_FILE} is not NavMind's. Choose another --out.")
    write_json(out / MANIFEST_FILE, manifest)

    def finish(make: Callable[[], Problem]) -> Sequence[Item]:
        problem = make()
        for path, draw in problem.images.items():
            if not (out / path).exists():
                write_bytes(out / path, _png(draw()))
        return problem.items

    problems = _problems(config)
    with ThreadPoolExecutor(min(default_workers(), _MAX_THREADS)) as pool:
        items = list(chain(*progress(pool.map(finish, problems), "Drawing", "problem", len(problems))))
    write_jsonl(out / ITEMS_FILE, items)
    return items


def _problems(config: GenerateProbeConfig) -> list[Callable[[], Problem]]:
    """A function to make each problem. The kinds take turns, so that any prefix is a balanced sample."""
    rounds = range(config.problems)
    if config.probe == "transformeval":
        from navmind.benchmarks.transformeval.problems import FAMILIES, transform_problem

        make = partial(transform_problem, seed=config.seed, distractors=config.distractors)
        return [partial(make, family, index) for index, family in product(rounds, FAMILIES)]
    from navmind.benchmarks.largest_circle.problems import circle_problem

    make = partial(circle_problem, seed=config.seed, placements=config.placements)
    return [partial(make, n, index) for index, n in product(rounds, config.sizes)]


def _png(image: np.ndarray) -> bytes:
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(".png", pixels)[1].tobytes()
