"""A place drawn from above, with a route on it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from navmind.api.export import footprint
from navmind.api.objects import user_box
from navmind.api.route import Route
from navmind.api.top_view import CUT_M, UNSEEN_FLOOR, WALL, top_view
from navmind.api.user_frame import UserFrame, on_floor
from navmind.core.axes import Up
from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.labels import is_background
from navmind.core.records import MAX_COORDINATE_M, Room
from navmind.core.storeys import on_storey
from navmind.planners.base import MappedTour
from navmind.reporting.captions import INK, Caption, plate, write_captions
from navmind.reporting.map_drawing import draw_landmarks, map_points
from navmind.reporting.top_down import (
    box_corners,
    draw_image,
    draw_key,
    draw_outline,
    draw_path,
    draw_stop,
    draw_track,
    map_axes,
)
from navmind.world2mind.reconstruction.scene import Instance, Scene

_ROUTE, _START, _PLAIN_OBJECT = "#c2410c", "#15803d", "#cbd9ea"
_ROOMS = ("#1d4ed8", "#9333ea", "#0f766e", "#be185d", "#a16207", "#0369a1", "#4d7c0f", "#6d28d9")
_SAME_SPOT_M, _LINING_M = 0.25, 0.16
_NAMED, _NAMED_WITH_ROUTE, _MAX_OBJECTS = 45, 22, 1000
_MOST_SHARED = 0.4  # of the smaller footprint
_LEAST_M2 = 0.3  # with its margin: beside a route, the names of smaller objects are clutter
_DISC_PX, _LINE_PX = 24, 6
_FAR_M = 1000  # points this far apart give the frame's turn exactly, though each is rounded


def place_axes(tour: MappedTour, route: Route | None) -> Axes:
    """Draw the scene if there is one, or else the map. Data are in NavMind's frame, whatever the axes say."""
    scene = tour.state().scene
    axes = _draw_scene(tour, scene, scene.floor, route) if scene and scene.floor else _draw_map(tour, route)
    if tour.state().up == "z":  # the same view, since y is -z
        axes.yaxis.label.set_text("y (m)")
        axes.yaxis.set_major_formatter(lambda z, _: f"{0.0 - z:g}")
    return axes


def _draw_map(tour: MappedTour, route: Route | None) -> Axes:
    up, track = tour.state().up, tour.state().track
    goal = box_corners(UserFrame(up).box(route.goal.bbox)) if route else np.empty((0, 2))
    axes = map_axes([*map_points(tour.map), *track, *_way(route, up), *goal])
    draw_track(axes, track)
    if route:
        draw_outline(axes, goal, _ROUTE, 2.4)
    draw_landmarks(axes, tour.map, _draw_route(axes, route, up) if route else None)
    return axes


def _draw_scene(tour: MappedTour, scene: Scene, floor: Floor, route: Route | None) -> Axes:
    up, point, cloud = tour.state().up, tour.frame.point, tour.state().cloud
    image, view = top_view(scene, floor, cloud)
    origin, along_x, along_z = np.array([point((0, 0)), point((_FAR_M, 0)), point((0, _FAR_M))])
    to_given = Affine2D.from_values(*(along_x - origin) / _FAR_M, *(along_z - origin) / _FAR_M, *origin)
    shown = to_given.transform(view.to_world(np.argwhere(image[::2, ::2, 3])[:, ::-1] * 2))
    axes = map_axes(np.vstack([shown, _way(route, up)]))
    if tour.frame.is_upside_down:  # +Y points down, so from above +Z runs up the page
        axes.invert_yaxis()
    draw_image(axes, image, view, transform=to_given + axes.transData, interpolation="bilinear")
    keys = {
        "wall": Patch(color=tuple(np.divide(WALL, 255))),
        "free, floor not seen" if cloud else "free": Patch(color=tuple(np.divide(UNSEEN_FLOOR, 255))),
        "unknown" if cloud else "unknown or occupied": Patch(facecolor="white", edgecolor="0.7"),
        "the tour": draw_track(axes, tour.state().track),
    }
    draw_key(axes, keys)
    keep_clear = None
    if route:  # measured in the scene's frame, since a tilted one foreshortens it
        length_m = shapely.LineString(to_given.inverted().transform(_way(route, up))).length
        keep_clear = _draw_route(axes, route, up, f": {length_m:.1f} m")
    _draw_objects(axes, tour, scene, floor, route, keep_clear)
    return axes


def _way(route: Route | None, up: Up) -> np.ndarray:
    if route is None:
        return np.empty((0, 2))
    way = [route.origin, *(point for step in route.steps for point in (*step.via, step.waypoint))]
    return _on_floor(way, up)


def _on_floor(points: list[Point], up: Up) -> np.ndarray:
    """The points in NavMind's frame, and within bounds, since a route may come from anywhere."""
    return np.clip([on_floor(up, point) for point in points], -MAX_COORDINATE_M, MAX_COORDINATE_M)


def _draw_route(axes: Axes, route: Route, up: Up, title_end: str = "") -> shapely.Geometry:
    """Draw the route and its title, and return the area that it covers, in pixels."""
    title = f"From {_short(route.start.label)} to {_short(route.goal.label)}{title_end}"
    axes.set_title(title, loc="left", size=15, weight="bold", color=INK, pad=10, parse_math=False)
    way, stops = _way(route, up), _on_floor([route.origin, *route.waypoints], up)
    draw_path(axes, way, _ROUTE, 3.5)
    marks = [[0]]
    for number in range(1, len(stops)):  # stops at one spot share a mark
        if math.dist(stops[number], stops[marks[-1][0]]) < _SAME_SPOT_M:
            marks[-1].append(number)
        else:
            marks.append([number])
    for first, *others in marks:
        name = "·".join(str(number or "S") for number in (first, *others[-1:]))
        draw_stop(axes, stops[first], name, _ROUTE if first else _START, 10)
    line = shapely.LineString(axes.transData.transform(way))
    return line.buffer(_LINE_PX) | shapely.MultiPoint(axes.transData.transform(stops)).buffer(_DISC_PX)


def _short(label: str) -> str:
    return " ".join(label.split())[:26]


def _draw_objects(
    axes: Axes,
    tour: MappedTour,
    scene: Scene,
    floor: Floor,
    route: Route | None,
    keep_clear: shapely.Geometry | None,
) -> None:
    """Outline and name the route's ends, then its landmarks, then the largest objects that have room."""
    frame, up, has_colour = tour.frame, tour.state().up, tour.state().cloud is not None
    by_box = {user_box(tour, instance): instance for instance in scene.instances}

    def outline(instance: Instance) -> np.ndarray:
        return np.array([frame.point((x, z)) for x, z in footprint(instance).tolist()])

    ends, captions = [], []
    for end, colour in [(route.goal, _ROUTE), (route.start, _START)] if route else []:
        if instance := by_box.get(end.bbox):
            ends.append(instance)
        elif colour == _START:  # a pose
            continue
        corners = outline(instance) if instance else box_corners(UserFrame(up).box(end.bbox))
        draw_outline(axes, corners, colour, 2.4)
        captions.append(Caption(_short(end.label), corners, plate(11, "bold", "white", colour)))

    passed = {by_box[step.bbox].id for step in route.steps if step.bbox in by_box} if route else set()
    instances = [
        instance for instance in scene.instances if instance.id in passed or _is_in_view(instance, floor)
    ]
    instances.sort(key=lambda instance: (instance.id not in passed, -instance.box.area))
    del instances[_MAX_OBJECTS:]
    # Under true colour these show only where the top of an object was not seen.
    plain = PolyCollection(
        [outline(instance) for instance in instances], facecolor=_PLAIN_OBJECT, edgecolor="0.5"
    )
    plain.set(linewidth=0.6, zorder=-1 if has_colour else 0.2)
    axes.add_collection(plain)

    others = [
        Caption(
            _short(instance.label) if route else f"#{instance.id} {_short(instance.label)}",
            outline(instance),
            plate(8.5, "bold" if instance.id in passed else "normal"),
        )
        for instance in (_apart(instances, ends, passed) if route else instances[:_NAMED])
    ]
    for caption in write_captions(axes, captions + _draw_rooms(axes, tour.rooms) + others, keep_clear):
        if has_colour and caption in others:
            draw_outline(axes, caption.outline, "white", 0.9, zorder=2)


def _draw_rooms(axes: Axes, rooms: Sequence[Room]) -> list[Caption]:
    """Line the inside of each room with a colour, and return their names in the same."""
    captions = []
    for room, colour in zip(rooms, cycle(_ROOMS)):
        shape = shapely.make_valid(shapely.Polygon(room.outline))
        for part in shapely.get_parts(shape.buffer(-_LINING_M, join_style="mitre")):
            draw_outline(axes, shapely.get_coordinates(part), colour, 1.4, zorder=1)
        style = plate(9.5, "bold", colour) | {"style": "italic"}
        captions.append(Caption(_short(room.label), np.array(room.outline), style))
    return captions


def _is_in_view(instance: Instance, floor: Floor) -> bool:
    believed = instance.is_on_the_map and not is_background(instance.label)
    return believed and on_storey(instance, floor.height) and instance.ymin < floor.height + CUT_M


def _apart(instances: list[Instance], ends: list[Instance], passed: set[int]) -> list[Instance]:
    """The first of the large objects that lie neither over nor under an earlier one, and those passed."""

    def shape(instance: Instance) -> shapely.Geometry:
        return shapely.MultiPoint(footprint(instance)).convex_hull.buffer(0.05)

    taken, chosen = [shape(end) for end in ends], []
    for instance in instances:
        own = shape(instance)
        shared = shapely.area(shapely.intersection(taken, own)) / np.minimum(shapely.area(taken), own.area)
        stands_out = own.area > _LEAST_M2 and not (shared > _MOST_SHARED).any()
        if instance not in ends and (instance.id in passed or stands_out):
            taken.append(own)
            chosen.append(instance)
        if len(chosen) == _NAMED_WITH_ROUTE:
            break
    return chosen
