"""Small hand-made scenes and records whose right answers can be worked out on paper."""

import numpy as np
import shapely
import trimesh

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor
from navmind.core.geometry import Box
from navmind.core.records import SceneObject, Step
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.scenes.mesh import SceneMesh

RED, GREEN, BLUE, GREY = (200, 30, 30), (30, 200, 30), (30, 30, 200), (150, 150, 150)


def thing(id, label, x, z, y=(0, 0.8), **more):
    return SceneObject(
        id=id, label=label, xmin=x[0], xmax=x[1], ymin=y[0], ymax=y[1], zmin=z[0], zmax=z[1], **more
    )


def two_rooms(y=0.0, first_id=1):
    """Two rooms, x 1 to 5 and x 5.2 to 9.2, both z 1 to 6, joined by a doorway at z 4.5 to 5.5."""
    high = (y, y + 2.6)
    parts = [
        ("floor", (0.8, 9.4), (0.8, 6.2), (y - 0.1, y), "0", GREY),
        ("ceiling", (0.8, 9.4), (0.8, 6.2), (y + 2.6, y + 2.7), "0", GREY),
        ("wall", (0.8, 9.4), (0.8, 1.0), high, "0", GREY),
        ("wall", (0.8, 9.4), (6.0, 6.2), high, "0", GREY),
        ("wall", (0.8, 1.0), (1.0, 6.0), high, "0", GREY),
        ("wall", (9.2, 9.4), (1.0, 6.0), high, "1", GREY),
        ("wall", (5.0, 5.2), (1.0, 4.5), high, "0", GREY),
        ("wall", (5.0, 5.2), (5.5, 6.0), high, "0", GREY),
        ("wardrobe", (4.4, 5.0), (1.0, 2.2), (y, y + 1.8), "0", RED),
        ("refrigerator", (1.0, 1.7), (5.2, 6.0), (y, y + 1.8), "0", GREEN),
        ("bed", (7.2, 9.2), (1.0, 2.6), (y, y + 0.6), "1", BLUE),
    ]
    return [
        (thing(first_id + index, label, x, z, heights, room=room), colour)
        for index, (label, x, z, heights, room, colour) in enumerate(parts)
    ]


def mesh_of(parts):
    boxes = [
        trimesh.creation.box(bounds=[[t.xmin, t.ymin, t.zmin], [t.xmax, t.ymax, t.zmax]]) for t, _ in parts
    ]
    return SceneMesh(
        vertices=np.concatenate([box.vertices for box in boxes]).astype(np.float32),
        colours=np.repeat([colour for _, colour in parts], 8, axis=0).astype(np.uint8),
        faces=np.concatenate([box.faces + 8 * index for index, box in enumerate(boxes)]).astype(np.int32),
        face_objects=np.repeat([t.id for t, _ in parts], 12).astype(np.int32),
        objects=[t for t, _ in parts],
    )


def navigator_in(polygon):
    return PolygonNavigator(Floor.from_polygon(polygon, 0.0), Agent())


def divided_floor():
    """20 m by 10 m, with a barrier at x 9.9 to 10.1 from z = 0 to z = 8."""
    return shapely.box(0, 0, 20, 10) - shapely.box(9.9, -1, 10.1, 8)


def step_to(x, z):
    """A step whose waypoint is exactly (x, z)."""
    return Step(lm=None, sem="passage", rel=0, bbox=Box(x - 0.5, x + 0.5, z - 1.5, z - 0.5))
