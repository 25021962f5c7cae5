"""What the page draws a place from."""

from __future__ import annotations

import base64
import io

from PIL import Image

from navmind.api.export import footprint
from navmind.api.objects import user_box
from navmind.api.top_view import top_view
from navmind.api.user_frame import on_floor, pose_to
from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.planners.base import MappedTour
from navmind.serving.preview import FPS, Preview
from navmind.serving.wire import Layout, Outline, TopView
from navmind.world2mind.reconstruction.scene import Scene


def make_layout(tour: MappedTour, preview: Preview | None) -> Layout:
    up, scene, floor = tour.state().up, tour.state().scene, tour.floor
    rings = [floor.outline, *floor.holes] if floor else []
    outlines = [
        Outline(bbox=user_box(tour, thing), points=_given(tour, footprint(thing).tolist()))
        for thing in (scene.instances if scene else [])
    ]
    return Layout(
        floor=[[on_floor(up, point) for point in ring] for ring in rings],
        track=[on_floor(up, point) for point in tour.state().track],
        video_fps=FPS,
        video_poses=[pose_to(up, pose) for pose in preview.poses] if preview else [],
        top_view=_top_view(tour, scene, scene.floor) if scene and scene.floor else None,
        outlines=outlines,
    )


def _top_view(tour: MappedTour, scene: Scene, floor: Floor) -> TopView:
    image, view = top_view(scene, floor, tour.state().cloud)
    Image.fromarray(image).save(png := io.BytesIO(), "PNG", compress_level=3)
    corners = view.to_world([(0, 0), (view.width, 0), (0, view.height)]).tolist()
    return TopView(
        png=base64.b64encode(png.getvalue()).decode(),
        corners=_given(tour, corners),
        has_colour=tour.state().cloud is not None,
    )


def _given(tour: MappedTour, points: list[list[float]]) -> list[Point]:
    """From the scene's frame to the user's."""
    return [on_floor(tour.state().up, tour.frame.point((x, z))) for x, z in points]
