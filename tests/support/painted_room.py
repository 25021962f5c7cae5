"""A room whose every point has a colour of its own, and a walk through it.

From an opened frame alone, `assert_shows_the_room` tells whether depth, intrinsics, pose and colour agree.
"""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from navmind.recordings.config import RecordingConfig
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.frames import back_project

LOW, HIGH = np.array([-2.0, 0.0, -2.5]), np.array([3.0, 2.6, 2.0])
COUNT = 6
DEPTH_SIZE, COLOUR_SIZE = (64, 48), (160, 120)
Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
OPENGL = np.diag([1, -1, -1, 1])


def intrinsics(size, focal=0.8):
    """One view at any size. Its centre is off the image's, so that a mirrored or turned one shows."""
    width, height = size
    return np.array(
        [[focal * width, 0, 0.54 * width - 0.5], [0, focal * 1.4 * height, 0.45 * height - 0.5], [0, 0, 1]]
    )


def pose(step, roll_deg=0):
    """Optical camera-to-world, with Y up."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("YXZ", [20 + 9 * step, 15, 184 + roll_deg], degrees=True).as_matrix()
    matrix[:3, 3] = 0.2 * step - 0.5, 1.4, 0.3 - 0.1 * step
    return matrix


def quaternion(matrix):
    return Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()


def paint(points):
    return (points - LOW) / (HIGH - LOW) * 255


def _cast(camera_to_world, matrix, size):
    v, u = np.indices(size[::-1])
    rays = np.dstack([u, v, np.ones_like(u)]) @ (camera_to_world[:3, :3] @ np.linalg.inv(matrix)).T
    origin = camera_to_world[:3, 3]
    depth = ((np.where(rays > 0, HIGH, LOW) - origin) / rays).min(axis=2)
    return depth, origin + rays * depth[..., None]


def depth_m(camera_to_world, size=DEPTH_SIZE, matrix=None):
    return _cast(camera_to_world, intrinsics(size) if matrix is None else matrix, size)[0].astype(np.float32)


def depth_image(camera_to_world, units_per_m=1000, **camera):
    return (depth_m(camera_to_world, **camera) * units_per_m).round().astype(np.uint16)


def colour(camera_to_world, size=COLOUR_SIZE, matrix=None):
    points = _cast(camera_to_world, intrinsics(size) if matrix is None else matrix, size)[1]
    return paint(points).round().astype(np.uint8)


def patterned(camera_to_world, size=COLOUR_SIZE):
    """The view with blotches on every surface, by which frames can be matched."""
    points = _cast(camera_to_world, intrinsics(size), size)[1]
    blotches = np.random.default_rng(0).uniform(0, 255, (45, 25, 40))
    grey = map_coordinates(blotches, np.moveaxis((points - LOW) / 0.12, 2, 0), order=1, mode="nearest")
    return np.dstack([grey] * 3).astype(np.uint8)


def is_floor(camera_to_world):
    return _cast(camera_to_world, intrinsics(DEPTH_SIZE), DEPTH_SIZE)[1][..., 1] < 1e-6


def confidence(camera_to_world):
    """As ARKit's: high within 2 m, and medium within 3 m."""
    return (2 - np.digitize(depth_m(camera_to_world), [2, 3])).astype(np.uint8)


def save(path, content):
    """An image, or in a text file, rows of numbers."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".txt", ".csv"):
        np.savetxt(path, content, delimiter="," if path.suffix == ".csv" else " ")
    elif path.suffix == ".npy":
        np.save(path, content)
    else:
        cv2.imwrite(str(path), content[..., ::-1] if content.ndim == 3 else content)


def opened(path, **settings):
    return RecordingConfig(recording=path, **settings).recording()


def assert_shows_the_room(recording, count=COUNT, colour_error=2.5, seen=0.95):
    """Gives the frames."""
    frames = list(RecordedDepth(recording))
    assert len(frames) == count
    for frame in frames:
        offsets = back_project(frame, slice(None), slice(None)).transpose(1, 2, 0)
        points = offsets + frame.camera_to_world[:3, 3]
        assert abs(np.minimum(points - LOW, HIGH - points).min(axis=2)).max() < 0.01, "depth is off the walls"
        assert frame.camera_to_world[1, 1] < -0.8, "the image is not upright"
        rgb = cv2.resize(frame.rgb(), frame.depth.shape[::-1], interpolation=cv2.INTER_AREA)
        right = abs(rgb - paint(points)).mean(axis=2) < colour_error
        assert right.mean() > seen, "the colour shows another view"
    return frames
