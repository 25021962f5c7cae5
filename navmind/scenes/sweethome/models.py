"""Turn a library's OBJ model into a shape: coloured at its vertices, and whole under back-face culling.

Textures are blurred into vertex colours, and glass is opaque.
"""

from __future__ import annotations

import io
import posixpath
import zipfile
from typing import Any

import numpy as np
import trimesh
from PIL import Image

from navmind.core.errors import InputError
from navmind.scenes.components import components
from navmind.scenes.shapes import NORMAL, POSITION, RGB, Shape
from navmind.scenes.style import GLASS, WHITE, blend
from navmind.scenes.sweethome.catalogue import Entry, opened, read_member

_CREASE_COSINE = 0.85
_MAX_TEXELS = 128
_SHEEN = 0.1  # stands in for highlights, without which a black piece is a silhouette
_UNPAINTED = (200, 200, 200)


class _Neighbours:
    """The files that a model names, which trimesh asks for as it goes."""

    def __init__(self, archive: zipfile.ZipFile, folder: str) -> None:
        self._archive, self._folder = archive, folder

    def get(self, name: str) -> bytes:
        if name.startswith("-"):  # options come before a texture's name
            name = name.split()[-1]
        return read_member(self._archive, posixpath.normpath(posixpath.join(self._folder, name.strip())))

    __getitem__ = get


def load_model(entry: Entry) -> Shape:
    """Load a model at its catalogue size, about the origin, facing +Z."""
    corners, colours = _read(entry)
    corners = corners @ np.reshape(entry.rotation, (3, 3)).T
    low, extent = corners.min(axis=(0, 1)), np.ptp(corners, axis=(0, 1))
    if not (np.isfinite(extent) & (extent > 0)).all():
        raise InputError(f"{entry.archive}: {entry.member}: the model has no volume.")
    corners = ((corners - low) / extent - 0.5) * entry.size

    places = _distinct(np.rint(corners.reshape(-1, 3) * 1e5))[1].reshape(-1, 3)
    # Some models repeat each face to show its back. Both sides are made afresh below.
    kept = _distinct(np.sort(places, axis=1))[0]
    kept = np.sort(kept[np.linalg.norm(_crosses(corners[kept]), axis=1) > 1e-11])
    corners, colours, places = corners[kept], colours[kept], places[kept]

    front, back = _visible_sides(corners, places)
    corners, colours, places = (
        np.concatenate([values[front], values[back, ::-1]]) for values in (corners, colours, places)
    )
    sides = np.repeat([0, 1], [front.sum(), back.sum()])
    points = np.zeros((len(corners), 3, 10))
    points[..., POSITION], points[..., RGB] = corners, colours
    points[..., NORMAL] = _normals(corners, 2 * places + sides[:, None])
    rows = points.reshape(-1, 10)
    looks = np.column_stack([places.ravel(), np.rint(rows[:, NORMAL] * 8), np.rint(rows[:, RGB])])
    firsts, faces = _distinct(looks)
    return Shape(rows[firsts], faces.reshape(-1, 3))


def _read(entry: Entry) -> tuple[np.ndarray, np.ndarray]:
    """(m, 3, 3) positions and (m, 3, 3) colours of the faces' corners."""
    with opened(entry.archive) as archive:
        source = io.BytesIO(read_member(archive, entry.member))
        neighbours: Any = _Neighbours(archive, posixpath.dirname(entry.member))
        try:
            scene = trimesh.load(source, file_type="obj", resolver=neighbours, force="scene", process=False)
            assert isinstance(scene, trimesh.Scene)
            parts = [one for one in scene.geometry.values() if isinstance(one, trimesh.Trimesh)]
            if not any(len(part.faces) for part in parts):
                raise ValueError("it holds no triangles")
            return (
                np.concatenate([part.triangles for part in parts]),
                np.concatenate([_colours(part)[part.faces] for part in parts]),
            )
        except Exception as error:  # trimesh meets a damaged file with whichever error comes first
            raise InputError(f"{entry.archive}: {entry.member}: the model is damaged ({error}).") from error


def _colours(part: trimesh.Trimesh) -> np.ndarray:
    material, uv = getattr(part.visual, "material", None), getattr(part.visual, "uv", None)
    if material is None:
        return np.full((len(part.vertices), 3), _UNPAINTED, float)
    colours = np.full((len(part.vertices), 3), material.diffuse[:3], float)
    # trimesh gives a material that has no texture a tiny grey one.
    if material.image is not None and uv is not None and material.image.format:
        colours = _sampled(material.image, uv, part.faces, part.area_faces)
    opacity = float(np.ravel(material.kwargs.get("d", 1))[0])
    return blend(GLASS, blend(colours, WHITE, _SHEEN), opacity)


def _sampled(image: Image.Image, uv: np.ndarray, faces: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Sample a texture, first shrunk to about a texel a face, or one fleck would colour a whole door."""
    reach = np.average(np.ptp(uv[faces], axis=1).max(axis=1), weights=areas + 1e-12)
    side = int(np.clip(1 / (reach + 1e-6), 1, _MAX_TEXELS))
    texels = np.asarray(image.convert("RGBA").resize((side, side), Image.Resampling.BOX), float)
    opacity = texels[..., 3:] / 255
    usual = np.average(texels[..., :3], axis=(0, 1), weights=(opacity + 1e-6).repeat(3, axis=2))
    texels = np.where(opacity > 0.1, texels[..., :3], usual)
    u, v = np.minimum((np.where((uv < 0) | (uv > 1), uv % 1, uv) * side).astype(int), side - 1).T
    return texels[side - 1 - v, u]


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal whole-numbered rows, and each row's set."""
    packed = np.ascontiguousarray(rows, dtype=np.int32).view(f"V{4 * rows.shape[1]}").ravel()
    return np.unique(packed, return_index=True, return_inverse=True)[1:]


def _crosses(corners: np.ndarray) -> np.ndarray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _visible_sides(corners: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which faces show their fronts, and which their backs.

    A closed shell, wound one way throughout, needs only its outside. Leaves, cloth and shells that are
    wound at random need both.
    """
    count = int(places.max()) + 1
    shell = components(places, np.zeros(count, int))[places[:, 0]]
    onward = np.roll(places, -1, axis=1)
    unpaired = ~np.isin(places * count + onward, onward * count + places).all(axis=1)
    is_open = np.bincount(shell, unpaired)[shell] > 0
    inside_out = np.bincount(shell, np.linalg.det(corners))[shell] < 0
    return is_open | ~inside_out, is_open | inside_out


def _normals(corners: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The (m, 3, 3) normals of the corners: smooth over a curve, and sharp at a crease."""
    crosses = _crosses(corners)
    flat = (crosses / np.linalg.norm(crosses, axis=1, keepdims=True))[:, None]
    sums = np.stack([np.bincount(places.ravel(), axis.repeat(3)) for axis in crosses.T], axis=1)[places]
    smooth = sums / (np.linalg.norm(sums, axis=2, keepdims=True) + 1e-30)
    return np.where((smooth * flat).sum(axis=2, keepdims=True) > _CREASE_COSINE, smooth, flat)
