"""A cognitive map, drawn from above."""

from __future__ import annotations

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from navmind.core.geometry import Point, advance
from navmind.core.records import DOORWAY, MAX_COORDINATE_M, CognitiveMap, MapObject
from navmind.reporting.captions import Caption, plate, write_captions
from navmind.reporting.top_down import box_corners, draw_key, map_axes, map_png

_MAX_NAMED_LANDMARKS, _MAX_NAMED_OBJECTS = 200, 40
_MAX_DRAWN_OBJECTS = 1000
_MAX_LISTED_REGIONS = 30


def draw_map(cognitive_map: CognitiveMap) -> bytes:
    """The map as PNG."""
    axes = map_axes(map_points(cognitive_map))
    draw_landmarks(axes, cognitive_map)
    return map_png(axes)


def map_points(cognitive_map: CognitiveMap) -> list[Point]:
    """The points that a drawing of the map must hold."""
    corners = [(x, z) for landmark in cognitive_map.landmarks for x, z in box_corners(landmark.bbox)]
    return corners + [point for _, _, point in placed_objects(cognitive_map)]


def draw_landmarks(axes: Axes, cognitive_map: CognitiveMap, route: shapely.Geometry | None = None) -> None:
    """Draw the landmarks in their regions' colours, with their ids and objects unless there is a route.

    ``route`` is the area that one covers, in pixels.
    """
    regions = cognitive_map.regions
    palette = colormaps["Set2" if len(regions) <= 8 else "tab20"]
    colours = {id: palette(region.id % palette.N) for region in regions for id in region.landmarks}
    captions = []
    for landmark in cognitive_map.landmarks:
        box, label = landmark.bbox, landmark.label[:30]
        colour = "0.25" if label == DOORWAY else colours.get(landmark.id, "0.8")
        axes.add_patch(Rectangle((box.xmin, box.zmin), *box.size, facecolor=colour, edgecolor="0.25"))
        if not route:
            captions.append(
                Caption(f"{landmark.id} {label}", box_corners(box), {"size": 9, "weight": "bold"})
            )
        elif label != DOORWAY:
            captions.append(Caption(label, box_corners(box), plate(8.5)))
    del captions[_MAX_NAMED_LANDMARKS:]
    for one, origin, point in [] if route else placed_objects(cognitive_map):
        axes.plot(*zip(origin, point), ":o", color="0.35", linewidth=0.8, markersize=3.5, markevery=[1])
        if len(cognitive_map.objects) <= _MAX_NAMED_OBJECTS:
            captions.append(Caption(one.label[:30], np.array([point]), {"size": 8}))
    write_captions(axes, captions, route)
    keys = {
        f"{r.id} {r.label[:30]}": Patch(color=palette(r.id % palette.N))
        for r in regions[:_MAX_LISTED_REGIONS]
    }
    if keys:
        draw_key(axes, keys, "Regions")


def placed_objects(cognitive_map: CognitiveMap) -> list[tuple[MapObject, Point, Point]]:
    """Each object, its landmark's centre, and where its bearing and distance put it."""
    centres = {landmark.id: landmark.bbox.centre for landmark in cognitive_map.landmarks}
    return [
        (one, centres[one.landmark], advance(centres[one.landmark], one.dir, one.dist))
        for one in cognitive_map.objects[:_MAX_DRAWN_OBJECTS]
        # A model's map may name a landmark that it lacks, or give any distance.
        if one.landmark in centres and abs(one.dist) <= MAX_COORDINATE_M
    ]
