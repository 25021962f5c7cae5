"""Set an object down on the piece that carries it, whatever that piece's shape."""

from __future__ import annotations

import numpy as np

from navmind.scenes.shapes import POSITION, Piece

_STEPS_INWARD = 6


def rested(item: Piece, host: Piece) -> Piece:
    """Move a piece onto the host's surface that is nearest in height, if there is one.

    A piece that would miss the host, as at the corner of a round table, slides towards its middle.
    """
    low, high = item.shape.bounds
    centre = (low + high)[::2] / 2
    inward = host.shape.bounds.mean(axis=0)[::2] - centre
    triangles = host.shape.points[:, POSITION][host.shape.faces]
    for shift in np.linspace(0, 1, _STEPS_INWARD)[:, None] * inward:
        lifts = _surfaces(triangles, centre + shift, headroom=(high[1] - low[1]) / 2) - low[1]
        if len(lifts):
            return item.at(shift[0], lifts[np.abs(lifts).argmin()], shift[1])
    return item


def _surfaces(triangles: np.ndarray, point: np.ndarray, headroom: float) -> np.ndarray:
    """The heights at which (n, 3, 3) triangles face up at an (x, z) point, with open air above them."""
    x, z = triangles[:, :, 0] - point[0], triangles[:, :, 2] - point[1]
    weights = np.roll(z, -1, axis=1) * np.roll(x, 1, axis=1) - np.roll(x, -1, axis=1) * np.roll(z, 1, axis=1)
    areas = weights.sum(axis=1)
    hit = (weights * areas[:, None] >= 0).all(axis=1) & (np.abs(areas) > 1e-12)
    heights = (weights[hit] * triangles[hit, :, 1]).sum(axis=1) / areas[hit]
    tops, undersides = heights[areas[hit] > 0], heights[areas[hit] < 0]

    def next_above(others: np.ndarray) -> np.ndarray:
        gaps = others - tops[:, None]
        return np.where(gaps > 1e-4, gaps, np.inf).min(axis=1, initial=np.inf)

    # A top that comes before any underside belongs to a solid that holds this surface.
    ceiling = next_above(undersides)
    return tops[(ceiling >= headroom) & (next_above(tops) >= ceiling)]
