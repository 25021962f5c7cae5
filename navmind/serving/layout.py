"""What the page draws a place from."""

from __future__ import annotations

import base64
import io

import numpy as np
from PIL import Image

from navmind.api.export import footprint
from navmind.api.objects import user_box
from navmind.api.place import Place
from navmind.api.top_view import CUT_M, WALL, top_view
from navmind.api.user_frame import on_floor, pose_to
from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.labels import is_background
from navmind.planners.base import MappedTour
from navmind.serving.preview import FPS, Preview
from navmind.serving.wire import Layout, Outline, TopView
from navmind.world2mind.reconstruction.scene import Instance, Scene


def make_layout(tour: MappedTour, preview: Preview | None) -> Layout:
    up, scene, floor = tour.state().up, tour.state().scene, tour.floor
    rings = [floor.outline, *floor.holes] if floor else []
    outlines = [_outline(tour, scene, thing) for thing in scene.instances] if scene else []
    return Layout(
        floor=[[on_floor(up, point) for point in ring] for ring in rings],
        track=[on_floor(up, point) for point in tour.state().track],
        video_fps=FPS,
        video_poses=[pose_to(up, pose) for pose in preview.poses] if preview else [],
        top_view=_top_view(tour, scene, scene.floor) if scene and scene.floor else None,
        outlines=outlines,
        suggestions=Place(tour).suggestions,
    )


def _outline(tour: MappedTour, scene: Scene, thing: Instance) -> Outline:
    return Outline(
        id=thing.id,
        label=thing.label,
        bbox=user_box(tour, thing),
        points=_given(tour, footprint(thing).tolist()),
        is_in_view=thing.is_on_the_map
        and not is_background(thing.label)
        and thing.ymin < scene.floor_y + CUT_M,
    )


def _top_view(tour: MappedTour, scene: Scene, floor: Floor) -> TopView:
    image, view = top_view(scene, floor, tour.state().cloud)
    corners = view.to_world([(0, 0), (view.width, 0), (0, view.height)]).tolist()
    return TopView(
        png=_png(image),
        walls_png=_png(image * (image[..., :3] == WALL).all(axis=2, keepdims=True)),
        corners=_given(tour, corners),
        has_colour=tour.state().cloud is not None,
    )


def _png(image: np.ndarray) -> str:
    Image.fromarray(image).save(png := io.BytesIO(), "PNG", compress_level=3)
    return base64.b64encode(png.getvalue()).decode()


def _given(tour: MappedTour, points: list[list[float]]) -> list[Point]:
    """From the scene's frame to the user's."""
    return [on_floor(tour.state().up, tour.frame.point((x, z))) for x, z in points]
