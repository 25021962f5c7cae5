"""Build a stand-in for an HM3D scene from its real navmesh, labels and boxes, with boxes for a mesh.

Usage: python scripts/make_standin.py X.basis.navmesh X.semantic.txt SCENE_INFO.json --out FOLDER

It needs Habitat. SCENE_INFO.json holds `scene_id`, `scene_name` and `regions`, whose `objects` each have a
`semantic_id`, a `center` and a `size`. docs/scans.md says where the files of scene 00800 are published.

The box of an L-shaped wall or a slanting sofa takes in free space, so each is drawn without the part in which
the navmesh lets an agent stand. Floors and ceilings are drawn as thin slabs. The simulators still report the
whole boxes.
"""

from __future__ import annotations

import argparse
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.floor import box_shape
from navmind.core.labels import head_word
from navmind.core.records import SceneObject
from navmind.core.seeds import stream
from navmind.scenes.annotations import read_hm3d_annotations
from navmind.scenes.mesh import SceneMesh, boxed_object
from navmind.scenes.shapes import NORMAL, POSITION, RGB, Shape, box, join
from navmind.scenes.writing import write_hm3d
from navmind.sim.habitat_navigator import islands, load_navmesh
from navmind.sim.recast import level_surfaces
from navmind.sim.storeys import MIN_AREA_M2

AGENT = Agent()
SLAB_M, STRIP_M = 0.02, 0.1
LIGHT = np.array([0.1, 0.2, -0.15])

Surface = tuple[float, shapely.Polygon]


def read_objects(annotations: Path, regions: Sequence[dict]) -> list[SceneObject]:
    labelled = {one.id: one for one in read_hm3d_annotations(annotations)}
    objects = []
    for row in (row for region in regions for row in region["objects"]):
        one = labelled[row["semantic_id"]]
        corners = row["center"] + np.outer([-0.5, 0.5], row["size"])
        objects.append(boxed_object(one.id, one.label, one.room, corners))
    return objects


def drawn_heights(obj: SceneObject, objects: Sequence[SceneObject]) -> tuple[float, float]:
    """A floor's box is as thick as its scan is uneven, so its slab goes under what stands on it."""
    kind = head_word(obj.label)
    if kind == "floor":
        feet = [one.ymin for one in objects if obj.ymin <= one.ymin <= obj.ymax]
        return median(feet) - SLAB_M, median(feet)
    return obj.ymin, (min(obj.ymax, obj.ymin + SLAB_M) if kind == "ceiling" else obj.ymax)


def footprints(obj: SceneObject, low: float, high: float, surfaces: Sequence[Surface]) -> Iterator[tuple]:
    """The (xmin, zmin, xmax, zmax) of strips that fill the box, less the free space between two heights."""
    whole = box_shape(obj.box)
    free = shapely.union_all(
        [part for y, part in surfaces if high > y + AGENT.climb_m and low < y + AGENT.height_m]
    )
    if not whole.intersects(free):
        yield whole.bounds
        return
    solid = whole - free.buffer(AGENT.radius_m)
    edges = np.linspace(obj.zmin, obj.zmax, int((obj.zmax - obj.zmin) / STRIP_M) + 2)
    for near, far in zip(edges, edges[1:]):
        middle = shapely.LineString([(obj.xmin, (near + far) / 2), (obj.xmax, (near + far) / 2)])
        for run in shapely.get_parts(middle & solid):
            if run.length > 0:
                yield run.bounds[0], near, run.bounds[2], far


def shape_of(obj: SceneObject, objects: Sequence[SceneObject], surfaces: Sequence[Surface]) -> Shape:
    colour = stream("colour", 0, obj.label).uniform(70, 200, 3)
    heights = drawn_heights(obj, objects)
    strips = [box(ends[::2], heights, ends[1::2], colour) for ends in footprints(obj, *heights, surfaces)]
    whole = box(obj.box[:2], (obj.ymin, obj.ymax), obj.box[2:], colour)
    # Faces with no area, which hold the real box's corners and cannot be seen.
    return join(*strips, Shape(whole.points, whole.faces[:, [0, 1, 1]]))


def mesh_of(objects: list[SceneObject], surfaces: Sequence[Surface]) -> SceneMesh:
    shapes = [shape_of(obj, objects, surfaces) for obj in objects]
    whole = join(*shapes)
    return SceneMesh(
        vertices=whole.points[:, POSITION].astype(np.float32),
        colours=(whole.points[:, RGB] * (1 + whole.points[:, NORMAL] @ LIGHT)[:, None]).astype(np.uint8),
        faces=whole.faces.astype(np.int32),
        face_objects=np.repeat([obj.id for obj in objects], [len(shape.faces) for shape in shapes]),
        objects=objects,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("navmesh", "annotations", "scene_info"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    info = json.loads(args.scene_info.read_text())
    folder = args.out / info["scene_id"]
    if folder.exists():
        parser.error(f"{folder} already exists")
    surfaces = [
        (height, surface)
        for triangles in islands(load_navmesh(args.navmesh))
        for height, surface in level_surfaces(triangles)
        if surface.area >= MIN_AREA_M2  # the smaller ones are mostly the tops of beds
    ]
    mesh = mesh_of(read_objects(args.annotations, info["regions"]), surfaces)
    stage = write_hm3d(mesh, args.out, info["scene_name"]).stage
    shutil.copyfile(args.navmesh, stage.with_suffix(".navmesh"))
    stage.parent.rename(folder)
    print(f"{folder}: {len(mesh.objects)} objects, {len(mesh.faces)} triangles")


if __name__ == "__main__":
    main()
