"""A home whose memory is drawn, and not mapped: four rooms in a ring, and a bathroom off the bedroom."""

import numpy as np
import shapely

from navmind.api.place import Place
from navmind.core.floor import Floor
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory
from navmind.planners.world2mind import World2MindPlanner
from navmind.world2mind.reconstruction.colours import ColourCloud, voxel_keys
from navmind.world2mind.reconstruction.scene import Instance, Scene

# As xmin, zmin, xmax, zmax.
ROOMS = {
    "entrance": (0, 0, 5, 3),
    "living room": (5, 0, 10, 5),
    "kitchen": (5, 5, 10, 9),
    "bedroom": (0, 3, 5, 9),
    "en suite": (0, 9, 3, 12),
}
DOORWAYS = [(5, 1.5), (8.5, 5), (5, 7.5), (3.9, 3), (1.5, 9)]
GREY, GREEN, RED = (128, 128, 130), (60, 140, 70), (190, 40, 40)
# Each is a label, its bounds in x, y and z, and perhaps a colour.
THINGS = {
    "front door": ("door", 1, 2, 0, 2, 0.05, 0.1),
    "coat rack": ("coat rack", 0.2, 0.7, 0, 1.8, 2.2, 2.7),
    "sofa": ("sofa", 9, 9.9, 0, 0.9, 1, 3),
    "coffee table": ("coffee table", 7.7, 8.3, 0, 0.4, 1.5, 2.5),
    "book": ("book", 7.9, 8.1, 0.4, 0.45, 1.8, 2.1),
    "tv": ("tv", 5.1, 5.2, 0.9, 1.5, 2.4, 3.4),
    "green armchair": ("armchair", 6, 6.8, 0, 0.9, 0.1, 0.9, GREEN),
    "red armchair": ("armchair", 5.6, 6.4, 0, 0.9, 4.1, 4.9, RED),
    "stove": ("stove", 7, 7.7, 0, 0.9, 8.3, 8.9),
    "kitchen sink": ("sink", 8, 8.7, 0, 0.9, 8.3, 8.9),
    "fridge": ("refrigerator", 9.2, 9.9, 0, 1.8, 8.2, 8.9),
    "stool opposite": ("stool", 7.1, 7.5, 0, 0.7, 5.6, 6),
    "stool aside": ("stool", 5.3, 5.7, 0, 0.7, 5.3, 5.7),
    "bed": ("bed", 0.1, 2.1, 0, 0.6, 5, 6.6),
    "left nightstand": ("nightstand", 0.1, 0.6, 0, 0.5, 6.7, 7.2),
    "right nightstand": ("nightstand", 0.1, 0.6, 0, 0.5, 4.4, 4.9),
    "lamp": ("table lamp", 0.2, 0.5, 0.5, 0.9, 4.5, 4.8),
    "ceiling lamp": ("ceiling lamp", 1.5, 1.9, 2.2, 2.5, 5.6, 6),
    "window": ("window", 0.05, 0.1, 1, 2, 7.6, 8.6),
    "toilet": ("toilet", 0.1, 0.8, 0, 0.8, 11.3, 11.9),
    "basin": ("sink", 2.3, 2.9, 0, 0.9, 10.8, 11.4),
    "mirror": ("mirror", 2.88, 2.92, 1.2, 1.8, 10.8, 11.4),
    "shelf mirror": ("mirror", 1.2, 1.8, 1.2, 1.8, 11.88, 11.92),
}


def scene(rooms=ROOMS, doorways=DOORWAYS, things=THINGS):
    inside = shapely.union_all(
        [shapely.box(*box).buffer(-0.06, join_style="mitre") for box in rooms.values()]
    )
    gaps = shapely.union_all([shapely.Point(at).buffer(0.45, cap_style="square") for at in doorways])
    space = inside | gaps
    instances = [
        Instance(
            id=id,
            label=label,
            outline=(),
            **dict(zip(("xmin", "xmax", "ymin", "ymax", "zmin", "zmax"), rest)),
        )
        for id, (label, *rest) in enumerate(things.values())
    ]
    standing = [shapely.box(t.xmin, t.zmin, t.xmax, t.zmax) for t in instances if t.ymin < 0.3]
    floor = Floor.from_polygon((space - shapely.union_all(standing)).buffer(-0.1, join_style="mitre"), 0)
    walls = shapely.get_coordinates(space.boundary.segmentize(0.025)).round(3).tolist()
    return Scene(instances=instances, floor=floor, walls=walls)


def place(up="y"):
    cells, colours = [], []
    for _, *rest in THINGS.values():
        low, high = np.reshape(rest[:6], (3, 2)).T / 0.1
        grid = np.mgrid[tuple(slice(int(a), int(b) + 1) for a, b in zip(low, high))].reshape(3, -1)
        cells.append(grid)
        colours += [(*rest, GREY)[6]] * grid.shape[1]
    keys, first = np.unique(voxel_keys(np.hstack(cells)), return_index=True)
    cloud = ColourCloud.pack(np.zeros(3), 0.1, keys, np.array(colours, np.uint8)[first])
    planner = World2MindPlanner(PlannerConfig(planner="world2mind"))
    return Place(planner.restore(Memory.of(planner.identity, up, [], scene=scene(), cloud=cloud)))


def box_of(name):
    _, xmin, xmax, _, _, zmin, zmax, *_ = THINGS[name]
    return xmin, xmax, zmin, zmax
