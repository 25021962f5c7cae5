"""Naming all that an upload lacks at once. A reader stops at the first thing, and speaks in flags."""

from __future__ import annotations

import re
from collections.abc import Collection

from navmind.core.extras import has_extra
from navmind.planners.config import PlannerConfig
from navmind.recordings.images import SUFFIXES
from navmind.recordings.rgbd import CAMERA_FILE, CATEGORIES_FILE

# Each pattern is for a path in lower case, and covers the names that any reader knows.
VIDEO = r"\.(mp4|m4v|mov|mkv|webm|avi|mpe?g|m?ts|wmv|flv|og[gv])$"
POSE_FILE = r"(pose|traj|groundtruth|odom)[^/]*\.(csv|txt)$|\.tum$"
_IMAGE = f"({'|'.join(map(re.escape, SUFFIXES))})$"
_LAYER = r"(^|/)(depths?|confidence|labels|masks)/|(depth|conf|label|mask)[^/]*$"
_BAG = r"\.(bag|db3|mcap)(\.zstd)?$"
_HAS_ALL_CAMERAS = rf"{_BAG}|(^|/)(transforms\.json|metadata|frame_\d+\.json)$"
_POSES = rf"{_HAS_ALL_CAMERAS}|{POSE_FILE}|(^|/)poses?/|images\.(bin|txt)$"
_SEVEN_SCENES = r"frame-\d{6}\.depth\.png$"  # whose camera is known
_INTRINSICS = (
    rf"{_HAS_ALL_CAMERAS}|{_SEVEN_SCENES}|(^|/)(k\.txt|rgb\.txt|cam[^/]*\.(json|txt|csv|bin))$|intrinsic"
)
_DEPTH = rf"{_BAG}|(^|/)depths?/|depth[^/]*\.(png|npy|tiff?|pgm)$|\.depth$"
_OF_A_LACK = r"--[a-z]|No such file|in a known format"


def is_colour(name: str) -> bool:
    """Whether a file, by its path in the upload, is a video or a colour image."""
    name = name.lower()
    return bool(re.search(VIDEO, name) or (re.search(_IMAGE, name) and not re.search(_LAYER, name)))


def with_all_missing(error: str, names: Collection[str], config: PlannerConfig) -> str:
    """The message for an upload that failed with this error, which is left out if it is only of a lack."""
    if not (missing := _missing_parts(names, config)):
        return error
    lacks = "\n• ".join(["the upload lacks:", *missing])
    return lacks if re.search(_OF_A_LACK, error) else f"{lacks}\nBesides, {error}"


def _missing_parts(names: Collection[str], config: PlannerConfig) -> list[str]:
    """What this planner needs, and no file seems to be. It goes by names, so it only explains a failure."""

    def has(pattern: str) -> bool:
        return any(re.search(pattern, name.lower()) for name in names)

    has_depth, has_labels = has(_DEPTH), has(r"(^|/)labels/")
    needs_poses, needs_camera, needs_depth, needs_labels = config.kind.needs_poses, False, False, False
    if "masks_from" in config.kind.settings:
        chosen, has_networks = config.perception.settled(has_labels, has_depth), has_extra("world2mind")
        depth, masks = chosen.depth_kind, chosen.mask_kind
        needs_camera = depth.is_recorded or depth.is_head
        needs_poses |= needs_camera
        needs_depth = depth.is_recorded or (depth.is_head and not has_networks)
        needs_labels = masks.is_recorded or not (masks.is_own or has_networks)
    parts = {
        "The colour images: a video, or a folder of frames.": not (has(_BAG) or any(map(is_colour, names))),
        "The camera's poses: poses.csv with time,x,y,z,yaw, a TUM trajectory in poses.txt, or the "
        "format's own files.": (needs_poses and not has(_POSES)),
        f"The camera's intrinsics: {CAMERA_FILE} with width, height, fx, fy, cx and cy, or the format's own "
        "file.": needs_camera and not has(_INTRINSICS),
        "The depth images, in a folder named depth. This server cannot estimate depth.": (
            needs_depth and not has_depth
        ),
        f"The category images, in a folder named labels with {CATEGORIES_FILE}. This server cannot name "
        "objects from pixels.": needs_labels and not has_labels,
        f"The categories' names: {CATEGORIES_FILE}.": has_labels and not has(re.escape(CATEGORIES_FILE)),
    }
    return [part for part, is_missing in parts.items() if is_missing]
