"""A place in 3D, as a PLY or GLB file: its coloured cloud, and a wire frame around each object."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from navmind.core.axes import point_to
from navmind.core.errors import InputError
from navmind.planners.memory import Memory
from navmind.world2mind.reconstruction.scene import Instance, Scene

_DOT_M, _MAX_DOTS = 0.01, 1_000_000
_WALL_HEIGHTS_M, _WALL_GREY = (0.0, 0.5, 1.0, 1.5), 128
_PLY_VERTEX = np.dtype([("point", "<f4", 3), ("colour", "u1", 3), ("instance", "<i4")])


@dataclass(frozen=True)
class _WireFrame:
    id: int
    label: str
    edges: np.ndarray
    """(n, 2, 3)"""

    @property
    def colour(self) -> tuple[int, ...]:
        hue = self.id % 360 * 0.618 % 1  # far from those of the ids around it
        return tuple(round(255 * share) for share in colorsys.hsv_to_rgb(hue, 0.85, 1))


def export_bytes(memory: Memory, scene: Scene, path: Path) -> bytes:
    """The file, in the format of the path's suffix and the frame of the user's poses."""
    writer = {".ply": _ply, ".glb": _glb}.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"{path}: the name of an export must end in .ply or .glb")
    to_user = np.array([point_to(memory.up, row) for row in scene.rotation or np.eye(3).tolist()])
    points, colours = memory.cloud.unpack() if memory.cloud else _grey_walls(scene)
    frames = [
        _WireFrame(thing.id, thing.label, _edges(thing) @ to_user)
        for thing in scene.instances
        if thing.is_on_the_map
    ]
    if not (len(points) or frames):
        raise InputError("the place has no colour, walls or objects to export")
    return writer(points @ to_user, colours, frames)


def _grey_walls(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    walls, floor = np.reshape(scene.walls, (-1, 2)), scene.floor.height if scene.floor else 0
    points = np.concatenate([np.insert(walls, 1, floor + height, axis=1) for height in _WALL_HEIGHTS_M])
    return points, np.full(points.shape, _WALL_GREY, np.uint8)


def footprint(thing: Instance) -> np.ndarray:
    """The (n, 2) corners of an object's outline, or of its box if it has none."""
    xmin, xmax, zmin, zmax = thing.box
    return np.array(thing.outline or [(xmin, zmin), (xmax, zmin), (xmax, zmax), (xmin, zmax)], float)


def _edges(thing: Instance) -> np.ndarray:
    """The edges of the upright prism on an object's footprint."""
    low, high = (np.insert(footprint(thing), 1, height, axis=1) for height in (thing.ymin, thing.ymax))
    ends = [(low, np.roll(low, 1, axis=0)), (high, np.roll(high, 1, axis=0)), (low, high)]
    return np.concatenate([np.stack(pair, axis=1) for pair in ends])


def _ply(points: np.ndarray, colours: np.ndarray, frames: Sequence[_WireFrame]) -> bytes:
    """A PLY file. Wire frames are dotted, since viewers of point clouds show only vertices."""
    lengths = [np.linalg.norm(frame.edges[:, 1] - frame.edges[:, 0], axis=1) for frame in frames]
    step_m = max(_DOT_M, sum(map(np.sum, lengths)) / _MAX_DOTS)
    parts = [_vertices(points, colours, -1)]
    for frame, metres in zip(frames, lengths):
        counts = (metres / step_m).astype(int) + 1
        starts, ends = np.repeat(frame.edges, counts, axis=0).transpose(1, 0, 2)
        shares = (np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)) / counts.repeat(
            counts
        )
        parts.append(_vertices(starts + shares[:, None] * (ends - starts), frame.colour, frame.id))
    header = [
        "ply",
        "format binary_little_endian 1.0",
        # A header is lines of ASCII, and some readers look for its keywords anywhere in them.
        *(f"comment instance {frame.id} {quote(frame.label).replace('_', '%5F')}" for frame in frames),
        f"element vertex {sum(map(len, parts))}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "property int instance",
        "end_header\n",
    ]
    return "\n".join(header).encode() + b"".join(part.tobytes() for part in parts)


def _vertices(points: np.ndarray, colours: np.ndarray | tuple[int, ...], id: int) -> np.ndarray:
    vertices = np.empty(len(points), _PLY_VERTEX)
    vertices["point"], vertices["colour"], vertices["instance"] = points, colours, min(id, 2**31 - 1)
    return vertices


def _glb(points: np.ndarray, colours: np.ndarray, frames: Sequence[_WireFrame]) -> bytes:
    import trimesh
    from trimesh.path.entities import Line

    scene = trimesh.Scene()
    if len(points):
        scene.add_geometry(trimesh.PointCloud(points, _linear(colours)), node_name="cloud", geom_name="cloud")
    for frame in frames:
        lines = [Line(ends) for ends in np.arange(2 * len(frame.edges)).reshape(-1, 2)]
        wires = trimesh.path.Path3D(lines, frame.edges.reshape(-1, 3), process=False)
        wires.colors = np.tile([*_linear(np.array(frame.colour)), 255], (len(lines), 1)).astype(np.uint8)
        name = f"#{frame.id} {frame.label}"
        scene.add_geometry(wires, node_name=name, geom_name=name)
    return bytes(trimesh.exchange.gltf.export_glb(scene))


def _linear(colours: np.ndarray) -> np.ndarray:
    """Convert sRGB to linear colours, as glTF wants them."""
    levels = np.arange(256) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return np.rint(255 * linear).astype(np.uint8)[colours]
