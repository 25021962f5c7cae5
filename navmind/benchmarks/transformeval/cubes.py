"""A chain of cubes, after Shepard and Metzler, under two rotations."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from navmind.benchmarks.config import Distractors
from navmind.benchmarks.pen import fill, stroke
from navmind.benchmarks.transformeval.distractors import Setting, tumbles
from navmind.benchmarks.transformeval.records import Tumble
from navmind.benchmarks.transformeval.studio import Studio
from navmind.reporting.fonts import font
from navmind.scenes.shapes import box, join, wide

_RULES = (
    "A rigid object is made of cubes. The axes X, Y and Z are drawn at the lower left; they stay fixed, and "
    "so does the camera. The object rotates about its own centre. A rotation is counterclockwise as seen "
    "from the tip of its axis (the right-hand rule)."
)
_COUNTS, _ARM_CUBES, _WIDEST = range(10, 21), (2, 4), 6
_CUBE_PX, _FAR = 44, 1000
# From so far off the view is orthographic, so edges run parallel to the drawn axes.
_STUDIO = Studio((0.47 * _FAR, 0.41 * _FAR, 0.7817 * _FAR), (0, 0, 0), _CUBE_PX * _FAR, 512, 512)
_LEAST_SHOWN_PX = 0.25 * _CUBE_PX**2
_ORIGIN_PX, _AXIS_PX = 62 + 462j, 56
_AXES = {"X": (210, 30, 30), "Y": (20, 140, 40), "Z": (30, 70, 220)}

_ROTATIONS = Rotation.create_group("O").as_matrix().round()  # the 24 of a cube
# A dark core, which shows as edges between three light slabs that stick out of it.
_CORE = box(wide(1), wide(1), wide(1), (50, 40, 30))
_CUBE = join(
    _CORE,
    *(box(wide(x), wide(y), wide(z), (255, 205, 110)) for x, y, z in 0.93 + 0.072 * np.eye(3)),
)


def cube_setting(rng: np.random.Generator, index: int, distractors: Distractors) -> Setting:
    choices = tumbles(rng, distractors)
    views = [np.eye(3), *(tumble.matrix for tumble, _ in choices)]
    while True:
        cubes = _chain(rng, _COUNTS[index % len(_COUNTS)])
        if cubes is not None and all(_all_show(cubes @ view.T) for view in views) and _is_asymmetric(cubes):
            break

    def draw(tumble: Tumble | None) -> np.ndarray:
        centres = cubes @ tumble.matrix.T if tumble else cubes
        return _with_axes(_STUDIO.render([_CUBE.at(*centre) for centre in centres]))

    return Setting(_RULES, {"cubes": cubes.tolist()}, choices, Tumble.words, draw)


def _chain(rng: np.random.Generator, count: int) -> np.ndarray | None:
    """A centred chain of arms at right angles; ``None`` if it touches itself, is flat or too wide."""
    axes = rng.integers(1, 3, count).cumsum() % 3  # never the same twice running
    arms = np.eye(3, dtype=int)[(axes + rng.integers(3)) % 3] * (2 * rng.integers(2, size=(count, 1)) - 1)
    cubes = arms.repeat(rng.integers(*_ARM_CUBES, count, endpoint=True), axis=0)[: count - 1].cumsum(axis=0)
    cubes = np.vstack([(0, 0, 0), cubes])
    size = np.ptp(cubes, axis=0) + 1
    if size.min() < 3 or size.max() > _WIDEST:
        return None
    if np.triu(np.abs(cubes[:, None] - cubes).max(axis=2) < 2, 3).any():
        return None
    return cubes - (cubes.min(axis=0) + cubes.max(axis=0)) / 2


def _is_asymmetric(cubes: np.ndarray) -> bool:
    """Whether the chain has no rotational symmetry."""
    return len({frozenset(map(tuple, cubes @ rotation)) for rotation in _ROTATIONS}) == len(_ROTATIONS)


def _all_show(cubes: np.ndarray) -> bool:
    return _STUDIO.areas([_CORE.at(*centre) for centre in cubes]).min() >= _LEAST_SHOWN_PX


def _with_axes(rgb: np.ndarray) -> np.ndarray:
    arrows = [_AXIS_PX * _STUDIO.on_screen(axis) for axis in np.eye(3)]
    for arrow, colour in zip(arrows, _AXES.values()):
        tip, along = _ORIGIN_PX + arrow, arrow / abs(arrow)
        stroke(rgb, [_ORIGIN_PX, tip - 8 * along], colour, 2)
        fill(rgb, tip + along * np.array([0, -12 + 5j, -12 - 5j]), colour)
    image = Image.fromarray(rgb)
    for arrow, (name, colour) in zip(arrows, _AXES.items()):
        at = _ORIGIN_PX + arrow + 14 * arrow / abs(arrow)
        ImageDraw.Draw(image).text((at.real, at.imag), name, colour, font(20, bold=True), anchor="mm")
    return np.asarray(image)
