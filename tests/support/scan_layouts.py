"""A three-room flat of boxes, written as HM3D and MP3D lay out their scans.

This shares no code with `navmind.scenes`, so that the reader is checked against the formats and not against
our own writer. It also has what that writer's files lack: textures, a folder whose name is not the stage's,
an object with the id 0, and oriented boxes. Everything here is in the files' frame, which is Z-up: a point
(x, y, z) is the world's (x, z, -y).
"""

import io
import itertools
import json
import struct
from typing import NamedTuple

import numpy as np
from PIL import Image


class Part(NamedTuple):
    label: str
    region: int
    x: tuple[float, float]
    y: tuple[float, float]
    z: tuple[float, float]


def _shell(region, x):
    return [
        Part("floor", region, x, (2, 7), (-0.2, 0)),
        Part("ceiling", region, x, (2, 7), (2.5, 2.7)),
        Part("wall", region, x, (1.8, 2), (0, 2.5)),
        Part("wall", region, x, (7, 7.2), (0, 2.5)),
    ]


# A lounge, a kitchen and a bedroom in a row along X, well away from the origin, with two doorways.
FLAT = [
    *_shell(0, (2, 6.5)),
    *_shell(1, (6.5, 10.5)),
    *_shell(2, (10.5, 15)),
    Part("wall", 0, (1.8, 2), (2, 7), (0, 2.5)),
    Part("wall", 0, (6.4, 6.6), (2, 5.2), (0, 2.5)),
    Part("wall", 0, (6.4, 6.6), (6.2, 7), (0, 2.5)),
    Part("wall", 1, (10.4, 10.6), (2, 2.8), (0, 2.5)),
    Part("wall", 1, (10.4, 10.6), (3.8, 7), (0, 2.5)),
    Part("wall", 2, (15, 15.2), (2, 7), (0, 2.5)),
    Part("sofa", 0, (2.6, 4.8), (6.1, 7), (0, 0.85)),
    Part("tv stand", 0, (3, 4.4), (2, 2.4), (0, 0.6)),
    Part("table", 1, (7.8, 9.2), (4.2, 5), (0, 0.75)),
    Part("refrigerator", 1, (6.6, 7.3), (2, 2.7), (0, 1.8)),
    Part("bed", 2, (13, 15), (5, 6.6), (0, 0.6)),
    Part("chair", 2, (14.3, 14.8), (2.2, 2.7), (0, 0.9)),
]

_CONFIG = "sample.scene_dataset_config.json"
_STEM = "%%CONFIG_NAME_AS_ASSET_FILENAME%%"  # Habitat puts the stage's name here
_Z_UP = {"shader_type": "flat", "up": [0, 0, 1], "front": [0, 1, 0], "origin": [0, 0, 0]}
# Corner i of a box is high in x, y and z by the bits 4, 2 and 1 of i. Sides wind anticlockwise from outside.
_SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_TEXTURE_SIDE = 8
_NEAREST, _UINT32, _FLOAT = 9728, 5125, 5126


def shown_colour(index):
    """The colour of a part in the stage."""
    return 40 + 8 * index, 230 - 7 * index, 60 + 50 * (index % 4)


def _semantic_colour(index):
    """Close to its neighbours', so that an inexact conversion from linear colour confuses them."""
    return 1 + index, 12, 250 - index


def write_layout(kind, root, parts=FLAT):
    """Write one scene in the ``hm3d`` or the ``mp3d`` layout, and return the dataset's folder."""
    for name, content in {"hm3d": _hm3d, "mp3d": _mp3d}[kind](parts).items():
        path = root / kind / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root / kind


def _hm3d(parts):
    lines = ["HM3D Semantic Annotations"]
    for index, part in enumerate(parts):
        lines.append(
            f'{index + 1},{bytes(_semantic_colour(index)).hex().upper()},"{part.label}",{part.region}'
        )
    semantics = {
        "semantic_asset": f"{_STEM}.semantic.glb",
        "semantic_descriptor_filename": f"{_STEM}.semantic.txt",
        "has_semantic_textures": True,
    }
    config = {
        "stages": {"paths": {".glb": ["00042-Flat/*.basis.glb"]}, "default_attributes": _Z_UP | semantics},
        "objects": {},
        "light_setups": {},
        "scene_instances": {"default_attributes": {"default_lighting": "no_lights"}},
    }
    return {
        _CONFIG: json.dumps(config),
        "00042-Flat/Flat.basis.glb": _glb(parts, shown_colour),
        "00042-Flat/Flat.semantic.glb": _glb(parts, _semantic_colour, colour_vertices=True),
        "00042-Flat/Flat.semantic.txt": "\n".join(lines) + "\n",
    }


def _mp3d(parts):
    semantics = {
        "semantic_asset": f"{_STEM}_semantic.ply",
        "semantic_descriptor_filename": f"{_STEM}.house",
        # The semantic mesh is Z-up too, but these are the axes with which Habitat is known to load it.
        "semantic_up": [0, 1, 0],
        "semantic_front": [0, 0, -1],
    }
    config = {"stages": {"paths": {".glb": ["*/*.glb"]}, "default_attributes": _Z_UP | semantics}}
    return {
        _CONFIG: json.dumps(config),
        "Flat/Flat.glb": _glb(parts, shown_colour),
        "Flat/Flat.house": _house(parts),
        "Flat/Flat_semantic.ply": _ply(parts),
    }


def _geometry(parts):
    """Vertices and triangles: 8 and 12 for each part, in order."""
    vertices = np.array([corner for part in parts for corner in itertools.product(*part[2:])], "<f4")
    box = _SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(12, 3)
    return vertices, np.concatenate([box + 8 * index for index in range(len(parts))]).astype("<u4")


def _glb(parts, colour_of, colour_vertices=False):
    """One textured mesh, in which each part has a texel of its own."""
    vertices, faces = _geometry(parts)
    colours = np.array([colour_of(index) for index in range(len(parts))], np.uint8)
    rows, columns = np.divmod(np.arange(len(parts)), _TEXTURE_SIDE)
    texels, png = np.zeros((_TEXTURE_SIDE, _TEXTURE_SIDE, 3), np.uint8), io.BytesIO()
    texels[rows, columns] = colours
    Image.fromarray(texels).save(png, "PNG")
    uv = (np.column_stack([columns, rows]) + 0.5) / _TEXTURE_SIDE  # glTF's v runs down the image
    attributes = {"POSITION": vertices, "TEXCOORD_0": uv.repeat(8, axis=0).astype("<f4")}
    if colour_vertices:  # glTF's vertex colours are linear, where its textures are sRGB
        srgb = colours / 255
        linear = np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)
        attributes["COLOR_0"] = linear.repeat(8, axis=0).astype("<f4")

    accessors = [
        {"bufferView": view, "componentType": _FLOAT, "count": len(values), "type": f"VEC{values.shape[1]}"}
        for view, values in enumerate(attributes.values())
    ]
    accessors[0] |= {"min": vertices.min(axis=0).tolist(), "max": vertices.max(axis=0).tolist()}
    indices = len(accessors)
    accessors.append({"bufferView": indices, "componentType": _UINT32, "count": faces.size, "type": "SCALAR"})
    binary, views = b"", []
    for data in (*(values.tobytes() for values in attributes.values()), faces.tobytes(), png.getvalue()):
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)})
        binary += data + bytes(-len(data) % 4)
    primitive = {"attributes": dict(zip(attributes, itertools.count())), "indices": indices, "material": 0}
    tree = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": _NEAREST, "minFilter": _NEAREST}],
        "images": [{"bufferView": len(views) - 1, "mimeType": "image/png"}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary)}],
    }
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN") + binary
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _house(parts):
    """Matterport's records of the house, its level, regions, categories and objects. Zeros are padding."""
    labels = sorted({part.label for part in parts})
    regions = sorted({part.region for part in parts})

    def extent(members):
        """The centre, the lowest corner and the highest."""
        spans = np.array([part[2:] for part in members])
        low, high = spans.min(axis=(0, 2)), spans.max(axis=(0, 2))
        return (low + high) / 2, low, high

    centre, low, high = extent(parts)
    # Images, panoramas, vertices, surfaces, segments, objects, categories, regions, portals and levels.
    counts = [0, 0, 0, 0, 0, len(parts), len(labels), len(regions), 0, 1]
    records = [
        ["H", "Flat", "-", *counts, *[0] * 5, *low, *high, *[0] * 5],
        ["L", 0, len(regions), "-", *centre, *low, *high, *[0] * 5],
    ]
    for region in regions:
        centre, low, high = extent([part for part in parts if part.region == region])
        kind = "lkb"[region]  # living room, kitchen, bedroom
        records.append(["R", region, 0, 0, 0, kind, *centre, *low, *high, high[2] - low[2], *[0] * 4])
    for index, label in enumerate(labels):
        name = label.replace(" ", "#")
        records.append(["C", index, index + 1, name, index + 1, name, *[0] * 5])
    for index, part in enumerate(parts):
        centre, low, high = extent([part])
        axes, radii = [1, 0, 0, 0, 1, 0], (high - low) / 2
        records.append(["O", index, part.region, labels.index(part.label), *centre, *axes, *radii, *[0] * 8])
    lines = [
        " ".join(word if isinstance(word, str) else f"{word:g}" for word in record) for record in records
    ]
    return "\n".join(["ASCII 1.1", *lines]) + "\n"


def _ply(parts):
    """Binary, with an object's id on each face."""
    vertices, faces = _geometry(parts)
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "property int object_id",
        "end_header\n",
    ]
    return b"".join(
        [
            "\n".join(header).encode(),
            *(struct.pack("<3f3B", *vertex, *_semantic_colour(i // 8)) for i, vertex in enumerate(vertices)),
            *(struct.pack("<B3ii", 3, *face, i // 12) for i, face in enumerate(faces)),
        ]
    )
