"""Recast navmeshes, without Habitat: their level surfaces, and the agent for which a file was baked."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.storeys import BUMP_M, STOREY_BAND_M
from navmind.sim.storeys import MIN_AREA_M2, MIN_PATCH_M2, triangle_levels

_GRID_M = 0.001
_RIM_M = 0.05
_NECK_M = 0.01
# Detour's tile header: its mark, fourteen integers, and the agent's height, radius and climb.
_TILE_MARK, _TILE_HEADER = b"VAND", struct.Struct("<60x3f")
_HEADERS_BYTES = 512


def level_surfaces(triangles: np.ndarray) -> Iterator[tuple[float, shapely.Polygon]]:
    """Cut one island's (n, 3, 3) triangles into connected, level surfaces, each with its height.

    HM3D marks no levels, and stairs join its storeys into one island. Triangles are cut where they leave a
    level, not dropped, since one long triangle can hold both a doorway and the top of a staircase.
    """
    for height in triangle_levels(triangles, MIN_AREA_M2) or triangle_levels(triangles, MIN_PATCH_M2)[:1]:
        level = _between(triangles, height - STOREY_BAND_M, height + STOREY_BAND_M)
        bumps = [bump for side in (1, -1) for bump in _bumps(triangles, height, side)]
        surface = _joined(shapely.union_all([level, *bumps], grid_size=_GRID_M))
        for part in shapely.get_parts(shapely.simplify(surface, 2 * _GRID_M)):
            if part.area >= MIN_PATCH_M2:
                yield height, part


def _joined(surface: shapely.Geometry) -> shapely.Geometry:
    """Join the parts that touch. A door just as wide as the agent is a single point, which Habitat passes."""
    parts = shapely.get_parts(surface)
    one, other = shapely.STRtree(parts).query(parts, "intersects")
    doors = shapely.intersection(parts[one[one < other]], parts[other[one < other]])
    return shapely.union_all([surface, *shapely.buffer(doors, _NECK_M, quad_segs=1)], grid_size=_GRID_M)


def _bumps(triangles: np.ndarray, height: float, side: int) -> list[shapely.Polygon]:
    """The patches above a level (or below, if ``side`` is -1) that lead nowhere else.

    Stairs go on past `BUMP_M`, and a bed or a platform is too large.
    """
    edge, top, beyond = height + side * np.array([STOREY_BAND_M, BUMP_M, BUMP_M + _RIM_M])
    onward = _between(triangles, *sorted((top, beyond)))
    patches = shapely.get_parts(_between(triangles, *sorted((edge, beyond))))
    return [patch for patch in patches if patch.area < MIN_PATCH_M2 and not patch.intersects(onward)]


def _between(triangles: np.ndarray, low: float, high: float) -> shapely.Geometry:
    """What lies of the triangles between two heights, seen from above."""
    # A triangle's piece is convex. Its corners are the vertices between the heights, and the cuts of sides.
    heights, ends = triangles[..., 1], np.roll(triangles, 1, axis=1)
    corners, is_corner = [triangles], [(low <= heights) & (heights <= high)]
    for cut in (low, high):
        crosses = (heights < cut) != (ends[..., 1] < cut)
        share = (cut - heights) / np.where(crosses, ends[..., 1] - heights, 1)
        corners.append(triangles + share[..., None] * (ends - triangles))
        is_corner.append(crosses)
    owners, slots = np.nonzero(np.hstack(is_corner))
    if not len(owners):
        return shapely.MultiPolygon()
    points = np.hstack(corners)[owners, slots][:, ::2]
    _, numbers = np.unique(owners, return_inverse=True)
    pieces = shapely.convex_hull(shapely.multipoints(points, indices=numbers))
    return shapely.union_all(pieces[shapely.area(pieces) > 0], grid_size=_GRID_M)


def baked_for(path: Path, agent: Agent) -> Agent:
    """The agent with the radius, height and climb that a navmesh file gives it, whatever its own are.

    Habitat's ``nav_mesh_settings`` will not do: older files have none, and it reports its defaults instead.
    """
    try:
        with path.open("rb") as file:
            headers = file.read(_HEADERS_BYTES)
        sizes = _TILE_HEADER.unpack_from(headers, headers.index(_TILE_MARK))
        names = ("height_m", "radius_m", "climb_m")
        return Agent(**agent.model_dump() | {name: round(size, 4) for name, size in zip(names, sizes)})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, struct.error):
        raise InputError(f"{path}: not a whole navmesh") from None


def body(agent: Agent) -> str:
    """What a navmesh depends on, in words."""
    return f"radius {agent.radius_m:g} m, height {agent.height_m:g} m and climb {agent.climb_m:g} m"
