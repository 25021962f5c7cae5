"""Save a mesh in the HM3D layout, so that Habitat and the embedded simulator load the same files.

Three of Habitat's rules apply. Files are Z-up. Semantic colours are linear floats, which it converts to
the sRGB bytes of X.semantic.txt. A box covers an object's largest part, so zero-area faces join the parts.
"""

from __future__ import annotations

import json
import re
import struct
from pathlib import Path

import numpy as np

from navmind.core.files import write_bytes
from navmind.scenes.components import stitches
from navmind.scenes.conventions import to_file_frame, to_linear
from navmind.scenes.layout import ANNOTATIONS_HEADER, CONFIG_SUFFIX, SceneFiles
from navmind.scenes.mesh import SceneMesh

_MAX_ID = 65535  # Habitat keeps ids in 16 bits, and 0 for itself
_CONFIG = {
    "stages": {
        "paths": {".glb": ["*/*.basis.glb"]},
        "default_attributes": {
            "shader_type": "flat",
            "up": [0, 0, 1],
            "front": [0, 1, 0],
            "origin": [0, 0, 0],
            "semantic_descriptor_filename": "%%CONFIG_NAME_AS_ASSET_FILENAME%%.semantic.txt",
            "semantic_asset": "%%CONFIG_NAME_AS_ASSET_FILENAME%%.semantic.glb",
            "has_semantic_textures": False,
        },
    },
    "objects": {},
    "light_setups": {},
    "scene_instances": {"default_attributes": {"default_lighting": "no_lights"}},
}
_GLTF_TYPES = {"uint8": 5121, "uint32": 5125, "float32": 5126}


def write_hm3d(mesh: SceneMesh, root: Path, scene_id: str) -> SceneFiles:
    """Write ``root/ID/`` and the config that all scenes under ``root`` share. Rooms are whole numbers."""
    if not re.fullmatch(r"[\w-]+", scene_id):
        raise ValueError(f"a scene's id holds only letters, digits, _ and -, not {scene_id!r}")
    if not all(1 <= obj.id <= _MAX_ID for obj in mesh.objects):
        raise ValueError(f"HM3D numbers objects from 1 to {_MAX_ID}")
    root = root.absolute()
    config = root / f"navmind{CONFIG_SUFFIX}"
    files = SceneFiles(scene_id, "hm3d", root / scene_id / f"{scene_id}.basis.glb", config)
    opaque = np.column_stack([mesh.colours, np.full(len(mesh.colours), 255)]).astype(np.uint8)
    write_bytes(config, json.dumps(_CONFIG, indent=2).encode() + b"\n")
    write_bytes(files.annotations, _annotations(mesh).encode())
    write_bytes(files.semantic_mesh, _semantic_mesh(mesh))
    write_bytes(files.stage, _glb(mesh.vertices, opaque, mesh.faces))
    return files


def _colour_code(ids: np.ndarray) -> np.ndarray:
    """Each id's RRGGBB. An odd factor permutes the 24-bit numbers, so no two match and only 0 is black."""
    return ids.astype(np.int64) * 0x9E3779 % 0x1000000


def _annotations(mesh: SceneMesh) -> str:
    lines = [ANNOTATIONS_HEADER]
    for obj in sorted(mesh.objects, key=lambda obj: obj.id):
        region = -1 if obj.room is None else int(obj.room)
        lines.append(f'{obj.id},{int(_colour_code(np.array(obj.id))):06X},"{obj.label}",{region}')
    return "\n".join(lines) + "\n"


def _semantic_mesh(mesh: SceneMesh) -> bytes:
    # Ids belong to vertices in this file, so a vertex that two objects share is doubled.
    pairs = mesh.faces.astype(np.int64) * (_MAX_ID + 1) + mesh.face_objects[:, None]
    distinct, corners = np.unique(pairs.ravel(), return_inverse=True)
    sources, ids = np.divmod(distinct, _MAX_ID + 1)
    faces = corners.reshape(-1, 3)
    colours = to_linear(_colour_code(ids)[:, None] >> np.array([16, 8, 0]) & 255).astype(np.float32)
    return _glb(mesh.vertices[sources], colours, np.concatenate([faces, stitches(faces, ids)]))


def _glb(vertices: np.ndarray, colours: np.ndarray, faces: np.ndarray) -> bytes:
    """Encode one unlit mesh. trimesh would round float colours to bytes, which merges dark ids."""
    positions = to_file_frame(vertices).astype(np.float32)
    arrays = (positions, colours, faces.astype(np.uint32).reshape(-1, 1))
    views, accessors, offset = [], [], 0
    for number, array in enumerate(arrays):
        views.append({"buffer": 0, "byteOffset": offset, "byteLength": array.nbytes})
        accessors.append(
            {
                "bufferView": number,
                "componentType": _GLTF_TYPES[array.dtype.name],
                "normalized": array.dtype.name == "uint8",
                "count": len(array),
                "type": "SCALAR" if array.shape[1] == 1 else f"VEC{array.shape[1]}",
            }
        )
        offset += array.nbytes
    accessors[0].update(min=positions.min(axis=0).tolist(), max=positions.max(axis=0).tolist())
    unlit = "KHR_materials_unlit"
    tree = {
        "asset": {"version": "2.0", "generator": "NavMind"},
        "extensionsUsed": [unlit],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2, "material": 0}]}
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1.0] * 4}, "extensions": {unlit: {}}}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": offset}],
    }
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + offset, len(text), b"JSON")
    return b"".join(
        [header, text, struct.pack("<I4s", offset, b"BIN"), *(array.tobytes() for array in arrays)]
    )
