"""Filming a tour, noting which objects and walls it shows, and drawing its floor plan (paper §3.2)."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from navmind.core.embodiment import Camera
from navmind.core.files import write_bytes, write_json, write_text
from navmind.core.floor import Floor
from navmind.core.labels import canonical, is_wall
from navmind.core.records import SEEN_SHARE, Pose, SceneObject
from navmind.core.storeys import STOREY_BAND_M
from navmind.formats.dataset import Tour
from navmind.mapping.walls import Walls, thin
from navmind.recordings.rgbd import CAMERA_FILE, CATEGORIES_FILE, DepthCamera, image_path
from navmind.recordings.video import write_video
from navmind.reporting.floor_plan import filled, wall_mask
from navmind.sim.base import Observation, Simulator

SEEN_FRAMES = 3
_MAX_SCAN_M = 8.0
_MAX_DEPTH_UNITS = np.iinfo(np.uint16).max
# IMWRITE_PNG_FILTER_UP, by number, since OpenCV before 4.12 lacks the name and ignores it. Against the
# defaults, depth takes a sixth of the space and half the time to read.
_PNG = (cv2.IMWRITE_PNG_COMPRESSION, 1, 19, 32)


def film(
    simulator: Simulator, camera: Camera, poses: Sequence[Pose], fps: int, tour: Tour, save_depth: bool
) -> tuple[list[SceneObject], Walls]:
    """Write a tour's video, and return the objects seen in at least `SEEN_FRAMES` frames, and the walls.

    Frames go straight to the encoder, so memory does not grow with the tour's length. ``save_depth`` also
    keeps, for one frame a second, what an RGB-D camera and a perfect segmenter would have recorded.
    """
    objects = simulator.objects()
    # Tables are indexed by id + 1. Slot 0 is for no object, and the last for ids with no annotation.
    slots = max(obj.id for obj in objects) + 3
    frames_seen, first_frame, walls = np.zeros(slots, int), np.zeros(slots, int), np.zeros(slots, bool)
    walls[[obj.id + 1 for obj in objects if is_wall(obj.label)]] = True
    scans = [np.empty((0, 2))]
    if save_depth:
        depth_camera, categories = DepthCamera.of(camera), _category_numbers(objects, slots, tour)
        write_json(tour.depth / CAMERA_FILE, depth_camera)

    def frames() -> Iterator[np.ndarray]:
        for index, pose in enumerate(poses):
            view = simulator.observe(pose)
            showing = _pixel_counts(view.ids, slots) >= SEEN_SHARE * view.ids.size
            first_frame[showing & (frames_seen == 0)] = index
            frames_seen[showing] += 1
            scans.append(_scan_walls(view, camera, pose, walls))
            if len(scans) > 500:
                scans[:] = [thin(np.concatenate(scans))]
            if save_depth and index % fps == 0:
                depth = np.rint(view.depth * depth_camera.units_per_m)
                _write_png(image_path(tour.depth, index), np.where(depth <= _MAX_DEPTH_UNITS, depth, 0))
                _write_png(image_path(tour.labels, index), categories.take(view.ids + 1, mode="clip"))
            yield view.rgb

    write_video(tour.video, frames(), fps, camera.width, camera.height)
    seen = [
        obj.model_copy(update={"frames_seen": int(count), "first_frame": int(first_frame[obj.id + 1])})
        for obj in objects
        if (count := frames_seen[obj.id + 1]) >= SEEN_FRAMES
    ]
    return seen, Walls(np.concatenate(scans))


def _pixel_counts(ids: np.ndarray, slots: int) -> np.ndarray:
    """Count each id's pixels by runs of equal ids, which is several times quicker than one by one."""
    flat = ids.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), flat.size - 1)
    return np.bincount(np.minimum(flat[ends] + 1, slots - 1), np.diff(ends, prepend=-1), slots)


def _scan_walls(view: Observation, camera: Camera, pose: Pose, walls: np.ndarray) -> np.ndarray:
    """The world points of wall pixels in the image's middle row, which is level with the camera."""
    row = camera.height // 2
    columns = np.flatnonzero(walls.take(view.ids[row] + 1, mode="clip") & (view.depth[row] < _MAX_SCAN_M))
    ahead = view.depth[row, columns].astype(float)
    right = ahead * (columns - (camera.width - 1) / 2) / camera.focal_px
    sin, cos = math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))
    return np.column_stack([pose.x + ahead * sin - right * cos, pose.z + ahead * cos + right * sin])


def _category_numbers(objects: Sequence[SceneObject], slots: int, tour: Tour) -> np.ndarray:
    """Write the list of categories, and return each slot's number in it. No instance id is kept."""
    categories = sorted({canonical(obj.label) for obj in objects} - {""})
    write_text(tour.labels / CATEGORIES_FILE, "".join(f"{name}\n" for name in categories))
    number_of = {name: number for number, name in enumerate(categories, start=1)}
    numbers = np.zeros(slots, np.uint16)
    for obj in objects:
        numbers[obj.id + 1] = number_of.get(canonical(obj.label), 0)
    return numbers


def _write_png(path: Path, image: np.ndarray) -> None:
    write_bytes(path, cv2.imencode(".png", image.astype(np.uint16), _PNG)[1].tobytes())


_CUT_M = 1.95  # over most furniture, under the lintels
_UNEVEN_M = 0.2  # less than a ceiling is thick
_MARGIN_M = 0.1  # from the free space to the edge of the floor
WALL_RGB = (52, 56, 64)


def draw_floorplan(simulator: Simulator, floor: Floor, walls: Walls, path: Path) -> None:
    """Render the storey from above. Walls have no top at the cut, so they are drawn from the tour's scan.

    The view ends just under the floor, or the storey below would show around it and through its stairwell.
    Only over the free space does it reach deeper, to the floor of a sunken room.
    """
    shallow, deep = (
        simulator.top_down(floor.view, floor.height + _CUT_M, _CUT_M + _UNEVEN_M + sunk_m)
        for sunk_m in (0, STOREY_BAND_M)
    )
    image = np.where(filled([floor.polygon.buffer(_MARGIN_M)], floor.view)[..., None], deep, shallow)
    image[~image.any(axis=2)] = 255
    image[wall_mask(walls.points, floor.view)] = WALL_RGB
    Image.fromarray(image).save(path)
