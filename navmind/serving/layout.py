"""What the page draws a place from."""

from __future__ import annotations

import base64
import io

from PIL import Image

from navmind.api.export import footprint
from navmind.api.mind import Knowledge
from navmind.api.top_view import top_view
from navmind.api.user_frame import box_on_floor, on_floor, pose_to
from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.serving.preview import FPS, Preview
from navmind.serving.wire import Layout, Outline, TopView
from navmind.world2mind.reconstruction.scene import Scene


def make_layout(knowledge: Knowledge, preview: Preview | None) -> Layout:
    up, scene, floor = knowledge.memory.up, knowledge.memory.scene, knowledge.floor
    rings = [floor.outline, *floor.holes] if floor else []
    outlines = [
        Outline(
            bbox=box_on_floor(up, knowledge.frame.box(thing.box)),
            points=_given(knowledge, footprint(thing).tolist()),
        )
        for thing in (scene.instances if scene else [])
    ]
    return Layout(
        floor=[[on_floor(up, point) for point in ring] for ring in rings],
        track=[on_floor(up, point) for point in knowledge.memory.track],
        video_fps=FPS,
        video_poses=[pose_to(up, pose) for pose in preview.poses] if preview else [],
        top_view=_top_view(knowledge, scene, scene.floor) if scene and scene.floor else None,
        outlines=outlines,
    )


def _top_view(knowledge: Knowledge, scene: Scene, floor: Floor) -> TopView:
    image, view = top_view(scene, floor, knowledge.memory.cloud)
    Image.fromarray(image).save(png := io.BytesIO(), "PNG", compress_level=3)
    corners = view.to_world([(0, 0), (view.width, 0), (0, view.height)]).tolist()
    return TopView(
        png=base64.b64encode(png.getvalue()).decode(),
        corners=_given(knowledge, corners),
        has_colour=knowledge.memory.cloud is not None,
    )


def _given(knowledge: Knowledge, points: list[list[float]]) -> list[Point]:
    """From the scene's frame to the user's."""
    return [on_floor(knowledge.memory.up, knowledge.frame.point((x, z))) for x, z in points]
