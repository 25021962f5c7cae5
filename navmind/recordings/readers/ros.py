"""A ROS 1 or ROS 2 bag with colour images, poses from tf or odometry, and perhaps depth.

Opening a bag reads the header of every image on the chosen topics once. On Python 3.9, rosbags 0.9.23 needs
a ROS 2 bag's folder, and not the file in it.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.layers import DepthImages, Layer
from navmind.recordings.limits import check_frame_count
from navmind.recordings.readers.assembly import assemble, timed_frames
from navmind.recordings.readers.camera_files import for_depth
from navmind.recordings.readers.ros_bag import Address, Bag, frame_name, stamp_s
from navmind.recordings.readers.ros_images import is_colour, is_depth, is_grey, read_colour, read_depth
from navmind.recordings.readers.ros_transforms import Transforms
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera, pinhole
from navmind.recordings.trajectory import StoredPoses

log = logging.getLogger(__name__)

_FLOOR_FRAMES = ("base_footprint", "base_link")
_LOWEST_CAMERA_M = 0.1  # below this, base_link is the camera's own mount, and not a robot on the floor


def recognises(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").is_file() and any(any(path.glob(f"*.{s}*")) for s in ("db3", "mcap"))
    return path.suffix in (".bag", ".db3", ".mcap")


def read(path: Path) -> Recording:
    require_extra("ros", "A ROS bag")
    bag = Bag(path)
    firsts = {topic: bag.first(topic) for topic in bag.topics("Image", "CompressedImage")}
    colour, depth = _choose_topics(bag, firsts)
    frame = frame_name(firsts[depth or colour].header.frame_id)
    transforms = Transforms(bag, frame)
    log.info(
        "%s: colour from %s, depth from %s, and poses of %s in %s.",
        *(path, colour, depth or "no topic", frame, transforms.root(frame)),
    )

    def name(address: Address) -> Path:
        return path / f"{address.topic.lstrip('/')} at {address.received_ns / 1e9:.3f} s"

    def decoded(decode: Any, address: Address) -> np.ndarray:
        return decode(bag.message(address), name(address))

    stamped = _index(bag, [colour, depth] if depth else [colour])
    layers = {
        t: Layer(name(at), partial(decoded, read_depth, at)) for t, at in stamped.get(depth, {}).items()
    }
    # A correction such as map to odom may come seldom. The link that moves the camera comes most often.
    fastest = max((link.poses for link in transforms.chain(frame) if link.moves), key=len, default=None)
    if fastest is None:
        raise InputError(f"{path}: the camera's frame {frame!r} never moves")
    frames, times = timed_frames(np.array(list(stamped[colour])), layers, fastest)
    poses = StoredPoses.of_matrices(path, transforms.to_root(frame, times), times)

    pictures = list(stamped[colour].values())
    frame_source = FrameSource(
        path, len(pictures), None, lambda wanted: (decoded(read_colour, pictures[i]) for i in wanted)
    )
    cameras = _cameras(bag, transforms, firsts, colour, depth, times[0]) if depth else None

    def camera() -> DepthCamera | None:
        found = _camera(bag, colour, frame)
        return found and _mounted(found, transforms, frame, times[0])

    return assemble(path, frames, poses, frame_source, cameras, up="z", camera=camera)


def _choose_topics(bag: Bag, firsts: Mapping[str, Any]) -> tuple[str, str]:
    """The colour topic, and the depth topic or "". A pair from one camera is best, and best if registered."""
    colours = [topic for topic, first in firsts.items() if is_colour(first)]
    if not colours:
        topics = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(bag.types.items())[:20])
        raise InputError(f"{bag.path}: no topic in it has colour images. It has {topics or 'no messages'}.")
    depths = [topic for topic, first in firsts.items() if is_depth(topic, first)]

    def fit(pair: tuple[str, str]) -> tuple[bool, bool, bool, int, bool]:
        colour, depth = pair
        registered = bool(depth) and firsts[colour].header.frame_id == firsts[depth].header.frame_id
        shared = set(Path(colour).parents) & set(Path(depth).parents)
        return "depth" not in colour, not is_grey(firsts[colour]), registered, len(shared), "rect" in colour

    return max(((colour, depth) for colour in colours for depth in depths or [""]), key=fit)


def _index(bag: Bag, topics: list[str]) -> dict[str, dict[float, Address]]:
    """Each topic's images by their time stamps, in order."""
    stamped: dict[str, dict[float, Address]] = {topic: {} for topic in topics}
    repeats = 0
    for address, message in bag.messages(topics):
        images = stamped[address.topic]
        repeats += images.setdefault(stamp_s(message.header, address), address) != address
        check_frame_count(bag.path, len(images))
    if repeats:
        log.warning("%s: skipped %s images that repeat a time stamp.", bag.path, f"{repeats:,}")
    return {topic: dict(sorted(images.items())) for topic, images in stamped.items()}


def _cameras(
    bag: Bag, transforms: Transforms, firsts: Mapping[str, Any], colour: str, depth: str, time: float
) -> DepthImages:
    depth_frame, colour_frame = (frame_name(firsts[topic].header.frame_id) for topic in (depth, colour))
    image = read_depth(firsts[depth], bag.path / depth.lstrip("/"))
    camera = _camera(bag, depth, depth_frame)
    if camera is None:
        raise InputError(f"{bag.path}: no CameraInfo topic in it describes {depth}")
    camera = _mounted(for_depth(camera, image), transforms, depth_frame, time)
    apart = None if depth_frame == colour_frame else transforms.between(depth_frame, colour_frame, time)
    colour_camera = _camera(bag, colour, colour_frame)
    return DepthImages(camera, bag.path, colour_camera=colour_camera, depth_to_colour=apart)


def _mounted(camera: DepthCamera, transforms: Transforms, frame: str, time: float) -> DepthCamera:
    """The camera with its height above the floor, if tf gives it."""
    for floor in _FLOOR_FRAMES:
        mount = transforms.between(frame, floor, time)
        if mount is not None and mount[2, 3] > _LOWEST_CAMERA_M:
            return camera.model_copy(update={"elevation_m": float(mount[2, 3])})
    return camera


def _camera(bag: Bag, topic: str, frame: str) -> DepthCamera | None:
    """Read the CameraInfo beside the image topic, or else one in the same coordinate frame."""
    infos = {name: bag.first(name) for name in bag.topics("CameraInfo")}
    beside = [name for name in infos if topic.startswith(name.rpartition("/")[0] + "/")]
    same_frame = [name for name, info in infos.items() if frame_name(info.header.frame_id) == frame]
    if not (names := [name for name in beside if name in same_frame] or beside or same_frame):
        return None
    name = max(names, key=len)
    info = infos[name]
    raw, rectified = (np.array(getattr(info, key, getattr(info, key.upper(), None))) for key in "kp")
    matrix = rectified.reshape(3, 4)[:, :3] if "rect" in topic and rectified.any() else raw.reshape(3, 3)
    if not (info.width and info.height and matrix.any()):  # how a driver says that it is not calibrated
        return None
    return DepthCamera.of_matrix(pinhole(matrix, bag.path / name.lstrip("/")), info.width, info.height)
