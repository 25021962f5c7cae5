"""A software renderer for RGB, depth and object ids. It needs no GL and no display.

Triangles are rasterised in homogeneous pixel coordinates (Olano and Greer, 1997), which needs no
clipping and interpolates with correct perspective. A first pass finds each pixel's triangle, and a
second shades each pixel once.
"""

from __future__ import annotations

import math

import numpy as np
from numba import njit

from navmind.core.embodiment import Camera
from navmind.core.floor import PlanView
from navmind.core.records import Pose
from navmind.scenes.mesh import SceneMesh
from navmind.sim.base import NOTHING, Observation

_NEAR_M = 0.01
_CHUNK_FACES = 128
# From this far up, perspective differs from an orthographic view by under a millimetre.
_TOP_DOWN_DISTANCE_M = 1e5
_CORNERS = np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)], dtype=bool)

Vector = tuple[float, float, float]


class Rasteriser:
    def __init__(self, mesh: SceneMesh) -> None:
        order = np.argsort(mesh.face_objects, kind="stable")
        self._triangles = np.ascontiguousarray(mesh.vertices[mesh.faces[order]], dtype=np.float32)
        self._colours = np.ascontiguousarray(mesh.colours[mesh.faces[order]], dtype=np.uint8)
        self._ids = mesh.face_objects[order].astype(np.int32)

        # Runs of one object's faces are culled together.
        rank = np.arange(len(order)) - np.searchsorted(self._ids, self._ids)
        starts = np.flatnonzero(rank % _CHUNK_FACES == 0)
        self._chunks = np.append(starts, len(order))
        self._low = np.minimum.reduceat(self._triangles.min(axis=1), starts)
        self._high = np.maximum.reduceat(self._triangles.max(axis=1), starts)
        self._corners = np.where(_CORNERS, self._high[:, None], self._low[:, None])

    def first_person(self, camera: Camera, pose: Pose) -> Observation:
        sin, cos = math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))
        axes = np.array([[-cos, 0, sin], [0, -1, 0], [sin, 0, cos]])
        eye = np.array([pose.x, pose.y + camera.elevation_m, pose.z])
        return self._render(eye, axes, camera.focal_px, camera.width, camera.height, _NEAR_M)

    def top_down(self, view: PlanView, cut_height: float) -> Observation:
        x, z = view.to_world([view.width / 2, view.height / 2])
        eye = np.array([x, cut_height + _TOP_DOWN_DISTANCE_M, z])
        axes = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
        focal_px = view.pixels_per_m * _TOP_DOWN_DISTANCE_M
        return self._render(eye, axes, focal_px, view.width, view.height, _TOP_DOWN_DISTANCE_M)

    def _render(
        self, eye: np.ndarray, axes: np.ndarray, focal_px: float, width: int, height: int, near_m: float
    ) -> Observation:
        """``axes`` holds the camera's right, down and forward directions as rows."""
        # Pixel centres fall on whole numbers.
        intrinsics = np.array([[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]])
        matrix = intrinsics @ np.column_stack([axes, -axes @ eye])
        offsets = np.clip(eye, self._low, self._high) - eye
        nearest_first = np.argsort(np.einsum("ij,ij->i", offsets, offsets), kind="stable")
        nearness = np.zeros((height, width))
        faces = np.full((height, width), -1, np.int32)
        _draw(self._triangles, self._chunks, self._corners, nearest_first, matrix, near_m, nearness, faces)
        return Observation(*_shade(self._triangles, self._colours, self._ids, matrix, nearness, faces))


@njit(cache=True, inline="always")
def _project(m: np.ndarray, points: np.ndarray, i: int, j: int) -> Vector:
    x, y, z = points[i, j, 0], points[i, j, 1], points[i, j, 2]
    return (
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3],
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3],
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3],
    )


@njit(cache=True, inline="always")
def _edge(a: Vector, b: Vector) -> Vector:
    """The line (A, B, C) with A·column + B·row + C ≥ 0 inside a front face's edge from a to b."""
    return b[1] * a[2] - b[2] * a[1], b[2] * a[0] - b[0] * a[2], b[0] * a[1] - b[1] * a[0]


@njit(cache=True, error_model="numpy")
def _hidden(corners: np.ndarray, chunk: int, matrix: np.ndarray, near: float, nearness: np.ndarray) -> bool:
    """Whether a chunk's box is out of view, or behind all that has been drawn where it would show."""
    height, width = nearness.shape
    left = top = closest = np.inf
    right = bottom = -np.inf
    outside = 0b11111
    for corner in range(8):
        x, y, z = _project(matrix, corners, chunk, corner)
        outside &= (z < near) | (x < -z) << 1 | (x > width * z) << 2 | (y < -z) << 3 | (y > height * z) << 4
        closest = min(closest, z)
        left, right, top, bottom = min(left, x / z), max(right, x / z), min(top, y / z), max(bottom, y / z)
    if outside or closest < near:
        return outside != 0
    limit = 1 / closest
    for row in range(math.ceil(max(top, 0.0)), math.floor(min(bottom, height - 1.0)) + 1):
        for column in range(math.ceil(max(left, 0.0)), math.floor(min(right, width - 1.0)) + 1):
            if nearness[row, column] < limit:
                return False
    return True


@njit(cache=True, error_model="numpy")
def _draw(
    triangles: np.ndarray,
    chunks: np.ndarray,
    corners: np.ndarray,
    order: np.ndarray,
    matrix: np.ndarray,
    near: float,
    nearness: np.ndarray,
    faces: np.ndarray,
) -> None:
    """Fill ``nearness`` (1 / depth) and ``faces`` with each pixel's nearest front face."""
    height, width = nearness.shape
    nearest = 1 / near
    for chunk in order:
        if _hidden(corners, chunk, matrix, near, nearness):
            continue
        for face in range(chunks[chunk], chunks[chunk + 1]):
            a = _project(matrix, triangles, face, 0)
            b = _project(matrix, triangles, face, 1)
            c = _project(matrix, triangles, face, 2)
            e0 = _edge(b, c)
            volume = a[0] * e0[0] + a[1] * e0[1] + a[2] * e0[2]
            if volume <= 0 or max(a[2], b[2], c[2]) < near:
                continue
            left, right, top, bottom = 0.0, width - 1.0, 0.0, height - 1.0
            if min(a[2], b[2], c[2]) > 0:
                xs, ys = (a[0] / a[2], b[0] / b[2], c[0] / c[2]), (a[1] / a[2], b[1] / b[2], c[1] / c[2])
                left, right = max(left, np.ceil(min(xs))), min(right, np.floor(max(xs)))
                top, bottom = max(top, np.ceil(min(ys))), min(bottom, np.floor(max(ys)))
                if left > right or top > bottom:
                    continue
            e1, e2 = _edge(c, a), _edge(a, b)
            slope = (e0[0] + e1[0] + e2[0]) / volume
            for row in range(int(top), int(bottom) + 1):
                first, last, level = left, right, 0.0
                for edge in (e0, e1, e2):
                    offset = edge[1] * row + edge[2]
                    level += offset
                    if edge[0] > 0:
                        first = max(first, -offset / edge[0])
                    elif edge[0] < 0:
                        last = min(last, -offset / edge[0])
                    elif offset < 0:
                        last = -1.0
                if first > last:
                    continue
                level /= volume
                # Unsigned columns spare numba its check for negative indices, so that the loop vectorises.
                for column in range(np.uint32(math.ceil(first)), np.uint32(math.floor(last) + 1)):
                    value = slope * column + level
                    if nearness[row, column] < value <= nearest:
                        nearness[row, column] = value
                        faces[row, column] = face


@njit(cache=True, error_model="numpy", fastmath=True)
def _shade(
    triangles: np.ndarray,
    colours: np.ndarray,
    face_ids: np.ndarray,
    matrix: np.ndarray,
    nearness: np.ndarray,
    faces: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, width = nearness.shape
    rgb = np.zeros((height, width, 3), np.uint8)
    depth = np.zeros((height, width), np.float32)
    ids = np.full((height, width), NOTHING, np.int32)
    for row in range(height):
        start = 0
        while start < width:
            face, stop = faces[row, start], start + 1
            while stop < width and faces[row, stop] == face:
                stop += 1
            if face >= 0:
                a = _project(matrix, triangles, face, 0)
                b = _project(matrix, triangles, face, 1)
                c = _project(matrix, triangles, face, 2)
                e0, e1, e2 = _edge(b, c), _edge(c, a), _edge(a, b)
                scale = 1 / (a[0] * e0[0] + a[1] * e0[1] + a[2] * e0[2])
                w0, w1, w2 = e0[1] * row + e0[2], e1[1] * row + e1[2], e2[1] * row + e2[2]
                columns = range(np.uint32(start), np.uint32(stop))
                for column in columns:
                    depth[row, column] = 1 / nearness[row, column]
                    ids[row, column] = face_ids[face]
                for channel in range(3):
                    c0, c1, c2 = (
                        colours[face, 0, channel],
                        colours[face, 1, channel],
                        colours[face, 2, channel],
                    )
                    slope = (c0 * e0[0] + c1 * e1[0] + c2 * e2[0]) * scale
                    level = (c0 * w0 + c1 * w1 + c2 * w2) * scale
                    for column in columns:
                        rgb[row, column, channel] = int((slope * column + level) * depth[row, column] + 0.5)
            start = stop
    return rgb, depth, ids
