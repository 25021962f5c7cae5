"""Load an HM3D or MP3D scene without Habitat, with the ids and boxes that Habitat gives it."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

from navmind.core.errors import InputError
from navmind.core.records import SceneObject
from navmind.scenes.annotations import read_hm3d_annotations, read_mp3d_objects
from navmind.scenes.components import largest_component_bounds
from navmind.scenes.conventions import to_srgb, to_world_frame
from navmind.scenes.layout import SceneFiles
from navmind.scenes.mesh import SceneMesh, boxed_object

_COMPRESSION = ("basis", "draco", "meshopt")
_Labelled = tuple[np.ndarray, np.ndarray, list[SceneObject], int]
"""Triangles (m, 3, 3), their ids (m,), the objects, and the id that stands for no object."""


def read_scene(files: SceneFiles) -> SceneMesh:
    """The stage's triangles and colours, each with the id of the semantic triangle in its place."""
    vertices, colours, faces = _read_glb(files.stage, _shown_colours)
    triangles, ids, objects, unknown = (_hm3d_semantics if files.kind == "hm3d" else _mp3d_semantics)(files)
    centres, labelled_centres = vertices[faces].mean(axis=1), triangles.mean(axis=1)
    if centres.shape != labelled_centres.shape or not np.allclose(centres, labelled_centres, atol=1e-5):
        ids = ids[KDTree(labelled_centres).query(centres)[1]]
    ids = np.where(np.isin(ids, [obj.id for obj in objects]), ids, unknown)
    if (ids == unknown).any():
        objects.append(boxed_object(unknown, "unknown", None, vertices[faces[ids == unknown].ravel()]))
    return SceneMesh(vertices, colours, faces, ids.astype(np.int32), sorted(objects, key=lambda one: one.id))


def _hm3d_semantics(files: SceneFiles) -> _Labelled:
    annotations = read_hm3d_annotations(files.annotations)
    vertices, colours, faces = _read_glb(files.semantic_mesh, _semantic_colours)
    id_of = {annotation.colour_code: annotation.id for annotation in annotations}
    codes, which = np.unique(colours.astype(np.int64) @ [1 << 16, 1 << 8, 1], return_inverse=True)
    ids = np.array([id_of.get(code, 0) for code in codes.tolist()])[which]
    bounds = largest_component_bounds(vertices, faces, ids)
    objects = [
        boxed_object(one.id, one.label, one.room, bounds[one.id])
        for one in annotations
        if one.id and one.id in bounds
    ]
    if not objects:
        raise InputError(f"{files.semantic_mesh}: none of its colours is listed in {files.annotations.name}.")
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]  # stitches only join parts
    return vertices[faces], ids[faces[:, -1]], objects, 0


def _mp3d_semantics(files: SceneFiles) -> _Labelled:
    objects = read_mp3d_objects(files.annotations)
    if not objects:
        raise InputError(f"{files.annotations}: it lists no objects.")
    with _decoding(files.semantic_mesh):
        mesh = trimesh.load_mesh(files.semantic_mesh, process=False)
        ids = np.asarray(mesh.metadata["_ply_raw"]["face"]["data"]["object_id"]).reshape(len(mesh.faces))
    return to_world_frame(mesh.triangles), ids.astype(np.int64), objects, max(one.id for one in objects) + 1


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # trimesh meets a damaged file with whichever error comes first
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(
            f"{path}: the embedded simulator cannot read it ({cause}). Try --simulator habitat."
        ) from error


def _read_glb(
    path: Path, colours_of: Callable[[trimesh.Trimesh], np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """World vertices, colours and faces of all the file's meshes."""
    vertices, colours, faces, count = [], [], [], 0
    with _decoding(path):
        _refuse_compression(path)
        scene = trimesh.load(path, file_type="glb", force="scene", process=False)
        assert isinstance(scene, trimesh.Scene)
        for node in scene.graph.nodes_geometry:
            transform, name = scene.graph[node]
            mesh = scene.geometry[name]
            if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
                vertices.append(to_world_frame(trimesh.transform_points(mesh.vertices, transform)))
                colours.append(colours_of(mesh))
                mirrored = np.linalg.det(transform) < 0
                faces.append(np.asarray(mesh.faces)[:, :: -1 if mirrored else 1] + count)
                count += len(mesh.vertices)
                if faces[-1].max() >= count or not np.isfinite(vertices[-1]).all():
                    raise ValueError("its geometry is damaged")
        if not faces:
            raise ValueError("it holds no triangles")
    return np.vstack(vertices).astype(np.float32), np.vstack(colours), np.vstack(faces).astype(np.int32)


def _refuse_compression(path: Path) -> None:
    """Raise for a compressed GLB, of which trimesh would silently make a grey or empty scene."""
    with path.open("rb") as file:
        header = file.read(20)
        if len(header) < 20 or header[:4] != b"glTF":
            raise ValueError("it is not a GLB file")
        tree = json.loads(file.read(struct.unpack_from("<I", header, 12)[0]))
    formats = [
        *tree.get("extensionsUsed", []),
        *(image.get("mimeType", "") for image in tree.get("images", [])),
    ]
    for name in formats:
        if any(word in name.lower() for word in _COMPRESSION):
            raise ValueError(f"it is compressed with {name}")


def _vertex_colours(mesh: trimesh.Trimesh) -> np.ndarray | None:
    """The (n, 3) colours stored at the vertices, from 0 to 1."""
    visual = mesh.visual
    if isinstance(visual, trimesh.visual.TextureVisuals):
        stored = visual.vertex_attributes.get("color")
    else:
        stored = visual.vertex_colors if visual is not None and visual.kind == "vertex" else None
    if stored is None:
        return None
    stored = np.asarray(stored)[:, :3]
    return stored / np.iinfo(stored.dtype).max if stored.dtype.kind == "u" else stored.astype(float)


def _texture_colours(mesh: trimesh.Trimesh) -> np.ndarray | None:
    """The (n, 3) colours of the texels under the vertices, from 0 to 1."""
    texture = getattr(getattr(mesh.visual, "material", None), "baseColorTexture", None)
    uv = getattr(mesh.visual, "uv", None)
    if texture is None or uv is None:
        return None
    pixels = np.asarray(texture.convert("RGB"))
    height, width = pixels.shape[:2]
    u, v = np.where((uv < 0) | (uv > 1), uv % 1, uv).T
    rows, columns = ((1 - v) * height).astype(int), (u * width).astype(int)
    return pixels[np.minimum(rows, height - 1), np.minimum(columns, width - 1)] / 255


def _shown_colours(mesh: trimesh.Trimesh) -> np.ndarray:
    """What a flat shader shows: the product of the material's, the texture's and the vertices' colours."""
    tint = getattr(getattr(mesh.visual, "material", None), "baseColorFactor", None)
    colours = np.ones((len(mesh.vertices), 3)) * (255 if tint is None else tint[:3])
    for layer in (_vertex_colours(mesh), _texture_colours(mesh)):
        if layer is not None:
            colours *= layer
    return np.rint(colours.clip(0, 255)).astype(np.uint8)


def _semantic_colours(mesh: trimesh.Trimesh) -> np.ndarray:
    linear = _vertex_colours(mesh)
    if linear is not None:
        return to_srgb(linear)
    texels = _texture_colours(mesh)
    if texels is None:
        raise ValueError("it has neither vertex colours nor a texture")
    return np.rint(texels * 255).astype(np.uint8)
