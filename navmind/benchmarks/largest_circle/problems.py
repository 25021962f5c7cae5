"""One puzzle under every placement. To reach a corner, the answer swaps places with the circle there."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from functools import cache, partial
from typing import get_args

import numpy as np

from navmind.benchmarks.config import PLACEMENTS, Placement
from navmind.benchmarks.items import IMAGE, Problem
from navmind.benchmarks.largest_circle.drawing import blank, draw
from navmind.benchmarks.largest_circle.layout import Slot, place
from navmind.benchmarks.largest_circle.records import TARGET, Circle, CircleItem, Tag
from navmind.core.seeds import stream

_PROMPT = (
    f"{IMAGE}Some of the numbered circles are joined by a line to a small tag. Among the circles whose tag "
    "is a small hollow circle, which is the largest? Reply with only its number, or NONE if there is no such "
    "circle."
)
_RADIUS_PX = (20, 44)
_RUNNER_UP_PX = (24, 31)
_AREA_RATIO = (1.402, 1.598)  # radii are rounded afterwards
_LEAST_DECOY_RATIO = 1.25
_OTHER_TAGS: list[Tag | None] = [None, *(tag for tag in get_args(Tag) if tag != TARGET)]


def circle_problem(n: int, index: int, seed: int, placements: Sequence[Placement]) -> Problem:
    rng, name = stream("largest-circle", seed, n, index), f"n{n}-{index:04d}"
    slots = None
    while slots is None:
        radii, tags = _radii_and_tags(n, rng)
        room = radii.copy()  # each of the five that swap must fit where it goes
        room[0], room[1:5] = radii[:5].max(), np.maximum(radii[1:5], radii[0])
        slots = place(room, rng)
    labels = (rng.permutation(n) + 1).tolist()
    still = list(map(_circle, labels, radii, tags, slots))[5:]
    background = cache(lambda: draw(still, blank(n)))

    def draw_image(swapping: list[Circle]) -> np.ndarray:
        return draw(swapping, background())

    items, images = [], {}
    for placement in placements:
        seats, corner = slots[:5], PLACEMENTS.index(placement)
        seats[0], seats[corner] = seats[corner], seats[0]
        swapping, path = list(map(_circle, labels, radii, tags, seats)), f"images/{name}-{placement}.png"
        images[path] = partial(draw_image, swapping)
        items.append(
            CircleItem(
                id=f"{name}-{placement}",
                problem=name,
                prompt=_PROMPT,
                images=[path],
                answer=str(labels[0]),
                n=n,
                placement=placement,
                circles=sorted(swapping + still, key=lambda circle: circle.label),
            )
        )
    return Problem(items, images)


def _radii_and_tags(n: int, rng: np.random.Generator) -> tuple[np.ndarray, list[Tag | None]]:
    """Radii and tags, with the answer first and the rest in no order."""
    candidates = max(2, round(n / 5))
    runner_up = rng.uniform(*_RUNNER_UP_PX)
    answer = runner_up * math.sqrt(rng.uniform(*_AREA_RATIO))
    decoy = rng.uniform(answer * math.sqrt(_LEAST_DECOY_RATIO), _RADIUS_PX[1])
    smaller = rng.uniform(_RADIUS_PX[0], runner_up, candidates - 2)
    # These span all sizes, so that the answer has no fixed rank in the image.
    rest = rng.uniform(*_RADIUS_PX, n - candidates - 1)
    picks = [rng.integers(1, len(_OTHER_TAGS)), *rng.integers(len(_OTHER_TAGS), size=len(rest))]
    tags: list[Tag | None] = [*[TARGET] * candidates, *(_OTHER_TAGS[pick] for pick in picks)]
    order = [0, *(1 + rng.permutation(n - 1))]
    return np.array([answer, runner_up, *smaller, decoy, *rest]).round(2)[order], [tags[at] for at in order]


def _circle(label: int, radius: float, tag: Tag | None, slot: Slot) -> Circle:
    centre, tag_deg = slot.knot - float(radius) * slot.outward, math.degrees(cmath.phase(slot.outward))
    x, y = round(centre.real, 1), round(centre.imag, 1)
    return Circle(label=label, x=x, y=y, radius=radius, tag=tag, tag_deg=round(tag_deg, 1))
