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
_PLANE_SLOTS = 2048
# From this far up, perspective differs from an orthographic view by under a millimetre.
TOP_DOWN_DISTANCE_M = 1e5
_CORNERS = np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)], dtype=bool)

Vector = tuple[float, float, float]


def camera_axes(forward: np.ndarray) -> np.ndarray:
    """Right, down and forward as rows, for an upright camera that looks neither straight up nor down."""
    right = np.cross(forward, (0, 1, 0))
    axes = np.array([right, np.cross(forward, right), forward])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


class Rasteriser:
    def __init__(self, mesh: SceneMesh, portable: bool = False) -> None:
        self._portable = portable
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
        # Kept from frame to frame, since fresh pages cost about as much as drawing on them.
        self._nearness, self._faces = np.empty((0, 0)), np.empty((0, 0), np.int32)

    def first_person(self, camera: Camera, pose: Pose) -> Observation:
        sin, cos = math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))
        axes = np.array([[-cos, 0, sin], [0, -1, 0], [sin, 0, cos]])
        eye = np.array([pose.x, pose.y + camera.elevation_m, pose.z])
        return self._render(eye, axes, camera.focal_px, camera.width, camera.height, _NEAR_M)

    def top_down(self, view: PlanView, cut_height: float) -> Observation:
        x, z = view.to_world([view.width / 2, view.height / 2])
        eye = np.array([x, cut_height + TOP_DOWN_DISTANCE_M, z])
        axes = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
        focal_px = view.pixels_per_m * TOP_DOWN_DISTANCE_M
        return self._render(eye, axes, focal_px, view.width, view.height, TOP_DOWN_DISTANCE_M)

    def aimed(
        self, eye: np.ndarray, target: np.ndarray, focal_px: float, width: int, height: int
    ) -> Observation:
        """Render from a camera at ``eye`` that is aimed at ``target``, with no roll."""
        return self._render(eye, camera_axes(target - eye), focal_px, width, height, _NEAR_M)

    def _render(
        self, eye: np.ndarray, axes: np.ndarray, focal_px: float, width: int, height: int, near_m: float
    ) -> Observation:
        """Render one view. ``axes`` holds the camera's right, down and forward directions as rows."""
        # Pixel centres fall on whole numbers.
        intrinsics = np.array([[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]])
        matrix = intrinsics @ np.column_stack([axes, -axes @ eye])
        offsets = np.clip(eye, self._low, self._high) - eye
        nearest_first = np.argsort(np.einsum("ij,ij->i", offsets, offsets), kind="stable")
        if self._nearness.shape != (height, width):
            self._nearness, self._faces = np.empty((height, width)), np.empty((height, width), np.int32)
        nearness, faces = self._nearness, self._faces
        nearness.fill(0)
        faces.fill(-1)
        _draw(self._triangles, self._chunks, self._corners, nearest_first, matrix, near_m, nearness, faces)
        images = (
            np.empty((height, width, 3), np.uint8),
            np.empty_like(faces, np.float32),
            np.empty_like(faces),
        )
        _shade(self._triangles, self._colours, self._ids, matrix, nearness, faces, *images)
        if self._portable:  # `_shade` estimates the reciprocal, and each make of CPU does so differently
            np.divide(1, nearness, out=images[1], where=faces >= 0, casting="same_kind")
        return Observation(*images)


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


@njit(cache=True, inline="always")
def _outside(point: Vector, near: float, width: int, height: int) -> int:
    """A bit for each of the view's five bounding planes that the point lies beyond."""
    x, y, z = point
    return (z < near) | (x < -z) << 1 | (x > width * z) << 2 | (y < -z) << 3 | (y > height * z) << 4


@njit(cache=True, error_model="numpy")
def _hidden(corners: np.ndarray, chunk: int, matrix: np.ndarray, near: float, nearness: np.ndarray) -> bool:
    """Whether a chunk's box is out of view, or behind all that has been drawn where it would show."""
    height, width = nearness.shape
    left = top = closest = np.inf
    right = bottom = -np.inf
    outside = 0b11111
    for corner in range(8):
        x, y, z = _project(matrix, corners, chunk, corner)
        outside &= _outside((x, y, z), near, width, height)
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


@njit(cache=True, error_model="numpy", nogil=True)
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
            if volume <= 0:
                continue
            if (
                _outside(a, near, width, height)
                & _outside(b, near, width, height)
                & _outside(c, near, width, height)
            ):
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
            # An edge bounds each row on one side. Both its faces find the same bound, so no crack opens.
            bounds = (e0, -1 / e0[0]), (e1, -1 / e1[0]), (e2, -1 / e2[0])
            for row in range(int(top), int(bottom) + 1):
                first, last, level = left, right, 0.0
                for edge, scale in bounds:
                    offset = edge[1] * row + edge[2]
                    level += offset
                    if edge[0] > 0:
                        first = max(first, offset * scale)
                    elif edge[0] < 0:
                        last = min(last, offset * scale)
                    elif offset < 0:
                        last = -1.0
                if first > last:
                    continue
                level /= volume
                # With unsigned columns and no branch, numba vectorises this loop.
                for column in range(np.uint32(math.ceil(first)), np.uint32(math.floor(last) + 1)):
                    value = slope * column + level
                    old_value, old_face = nearness[row, column], faces[row, column]
                    wins = (old_value < value) & (value <= nearest)
                    nearness[row, column] = max(old_value, value * wins)
                    faces[row, column] = old_face + wins * (face - old_face)


@njit(cache=True, error_model="numpy", fastmath=True, nogil=True)
def _shade(
    triangles: np.ndarray,
    colours: np.ndarray,
    face_ids: np.ndarray,
    matrix: np.ndarray,
    nearness: np.ndarray,
    faces: np.ndarray,
    rgb: np.ndarray,
    depth: np.ndarray,
    ids: np.ndarray,
) -> None:
    """Fill the three images. Colour over depth is linear across the image, like ``nearness``."""
    height, width = nearness.shape
    # A face mostly shows again in the next row, so its planes are kept in a small hash table.
    owners = np.full(_PLANE_SLOTS, -1, np.int32)
    planes = np.empty((_PLANE_SLOTS, 3, 3))
    for row in range(height):
        for column in range(width):
            depth[row, column] = np.float32(1) / np.float32(nearness[row, column])
        current, label = -1, NOTHING
        r_slope = g_slope = b_slope = r_level = g_level = b_level = 0.0
        for column in range(width):
            face = faces[row, column]
            if face < 0:
                rgb[row, column, 0] = rgb[row, column, 1] = rgb[row, column, 2] = 0
                depth[row, column], ids[row, column] = 0, NOTHING
                continue
            if face != current:
                current, label, slot = face, face_ids[face], face % _PLANE_SLOTS
                if owners[slot] != face:
                    owners[slot] = face
                    a = _project(matrix, triangles, face, 0)
                    b = _project(matrix, triangles, face, 1)
                    c = _project(matrix, triangles, face, 2)
                    e0, e1, e2 = _edge(b, c), _edge(c, a), _edge(a, b)
                    scale = 1 / (a[0] * e0[0] + a[1] * e0[1] + a[2] * e0[2])
                    for channel in range(3):
                        c0, c1, c2 = (
                            colours[face, 0, channel],
                            colours[face, 1, channel],
                            colours[face, 2, channel],
                        )
                        planes[slot, channel, 0] = (c0 * e0[0] + c1 * e1[0] + c2 * e2[0]) * scale
                        planes[slot, channel, 1] = (c0 * e0[1] + c1 * e1[1] + c2 * e2[1]) * scale
                        planes[slot, channel, 2] = (c0 * e0[2] + c1 * e1[2] + c2 * e2[2]) * scale
                r_slope, r_level = planes[slot, 0, 0], planes[slot, 0, 1] * row + planes[slot, 0, 2]
                g_slope, g_level = planes[slot, 1, 0], planes[slot, 1, 1] * row + planes[slot, 1, 2]
                b_slope, b_level = planes[slot, 2, 0], planes[slot, 2, 1] * row + planes[slot, 2, 2]
            z = depth[row, column]
            rgb[row, column, 0] = np.int32((r_slope * column + r_level) * z + 0.5)
            rgb[row, column, 1] = np.int32((g_slope * column + g_level) * z + 0.5)
            rgb[row, column, 2] = np.int32((b_slope * column + b_level) * z + 0.5)
            ids[row, column] = label
