"""Vehicles on a tiled floor, of which one is named and moves. A place is x + iz, in cells."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from navmind.benchmarks.config import Distractors
from navmind.benchmarks.transformeval.distractors import Setting, pick, slides
from navmind.benchmarks.transformeval.records import Slide
from navmind.benchmarks.transformeval.studio import Studio
from navmind.benchmarks.transformeval.vehicles import PAINTS, VEHICLES
from navmind.scenes.shapes import RGB, Shape, mosaic

_RULES = (
    "Vehicles stand on a floor of 10 × 10 cells. Only the {target} is transformed; the others and the camera "
    "stay still. It rotates about its own centre, clockwise or counterclockwise as seen from above, and "
    "moves by whole cells. Left and right are the picture's."
)
_COUNTS = range(3, 11)
_ANGLES_DEG = (-135, -90, -45, 45, 90, 135, 180)
_PLACES = [complex(*place) for place in product(range(-4, 5), repeat=2)]
_LEAST_APART, _LEAST_SHOWN = 2, 0.9
_STUDIO = Studio((0, 19, 16), (0, 0, 0.3), 1330, 640, 480)
_CUTS = np.arange(-5, 6)
_TILES = np.where(np.indices((10, 10, 1)).sum(axis=0) % 2, 222, 204)
_FLOOR = mosaic(_CUTS, _CUTS, _TILES).tipped(-90).glowing()
_SHADOW = (150, 150, 150)


class Vehicle(NamedTuple):
    paint: str
    kind: str
    x: float
    z: float
    yaw_deg: int

    def after(self, slide: Slide) -> Vehicle:
        # A bearing grows counterclockwise as seen from above.
        yaw_deg = self.yaw_deg - slide.clockwise_deg
        return self._replace(x=self.x + slide.right, z=self.z + slide.down, yaw_deg=yaw_deg)


def scene_setting(rng: np.random.Generator, index: int, distractors: Distractors) -> Setting:
    choices = slides(rng, distractors, _ANGLES_DEG)
    motions, names = [slide for slide, _ in choices], _names(rng, _COUNTS[index % len(_COUNTS)])
    while True:
        places = _places(rng, len(names), [slide.shift for slide in motions])
        if places is None:
            continue
        target, *others = (
            Vehicle(*name, place.real, place.imag, pick(rng, range(0, 360, 45)))
            for name, place in zip(names, places)
        )
        if all(_is_in_sight(state, others) for state in (target, *map(target.after, motions))):
            break
    return Setting(
        _RULES.format(target=f"{target.paint} {target.kind}"),
        {"target": target._asdict(), "others": [other._asdict() for other in others]},
        choices,
        partial(Slide.words, up="away from the camera", down="towards the camera"),
        lambda slide: draw_scene([target.after(slide) if slide else target, *others]),
    )


def draw_scene(vehicles: Sequence[Vehicle]) -> np.ndarray:
    solids = [_solid(vehicle) for vehicle in vehicles]
    return _STUDIO.render([*solids, *map(_shadow, solids), _FLOOR])


def _names(rng: np.random.Generator, count: int) -> list[tuple[str, str]]:
    """Distinct (paint, kind) pairs. The target is first, and shares its paint and its kind with others."""
    names = list(product(PAINTS, VEHICLES))
    target, *rest = (names[at] for at in rng.permutation(len(names)))
    lookalikes = [next(name for name in rest if name[part] == target[part]) for part in (0, 1)]
    return list(dict.fromkeys([target, *lookalikes, *rest]))[:count]


def _places(rng: np.random.Generator, count: int, shifts: Sequence[complex]) -> list[complex] | None:
    """Positions, the target's first, with room at the end of every shift. ``None`` if the floor fills up."""
    places = [pick(rng, [place for place in _PLACES if all(place + shift in _PLACES for shift in shifts)])]
    ends = [places[0] + shift for shift in shifts]
    while len(places) < count:
        free = [place for place in _PLACES if all(abs(place - at) >= _LEAST_APART for at in places + ends)]
        if not free:
            return None
        places.append(pick(rng, free))
    return places


def _is_in_sight(target: Vehicle, others: Sequence[Vehicle]) -> bool:
    solids = [_solid(vehicle) for vehicle in (target, *others)]
    return _STUDIO.areas(solids)[0] >= _LEAST_SHOWN * _STUDIO.areas(solids[:1])[0]


def _solid(vehicle: Vehicle) -> Shape:
    return _model(vehicle.kind, vehicle.paint).at(vehicle.x, 0, vehicle.z, vehicle.yaw_deg)


@cache
def _model(kind: str, paint: str) -> Shape:
    return VEHICLES[kind](PAINTS[paint])


def _shadow(solid: Shape) -> Shape:
    shadow = solid.stretched(y=0.001).at(y=0.005).glowing()
    shadow.points[:, RGB] = _SHADOW
    return shadow
