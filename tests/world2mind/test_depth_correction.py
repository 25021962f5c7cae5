"""The poses mend a network's depth. The errors here are put in by hand, so that the truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from navmind.core.errors import InputError
from navmind.recordings.levelling import UP
from navmind.recordings.rgbd import DepthCamera
from navmind.world2mind.perception.base import FrameEstimate, Naming
from navmind.world2mind.perception.depth_correction import correct_depth
from navmind.world2mind.perception.depth_maps import DepthMaps
from navmind.world2mind.perception.head_sources import HeadDepth
from navmind.world2mind.perception.triangulation import grey_image
from tests.support.painted_room import (
    DEPTH_SIZE,
    depth_m,
    intrinsics,
    is_floor,
    opened,
    patterned,
    pose,
    save,
)

POSES = np.array([pose(step) for step in np.linspace(-3, 6, 16)])
TRUTH = np.log([depth_m(one) for one in POSES])
FLOOR = np.array([is_floor(one) for one in POSES])
SIZE = 320, 240
IMAGES = [patterned(one, SIZE) for one in POSES]
BLANK = [np.zeros(SIZE[::-1], np.uint8)] * len(POSES)


def spoilt(scale=1.0):
    """Each frame has a wrong scale and a wrong slant of its own."""
    offsets, slants = np.random.default_rng(0).normal(0, 0.07, (2, len(POSES), 1, 1))
    errors = offsets - offsets.mean() + slants * np.linspace(-0.5, 0.5, DEPTH_SIZE[0]) + np.log(scale)
    return (TRUTH + errors).astype(np.float32)


def corrected(log_depth, greys, floor=FLOOR, poses=POSES):
    camera = DepthCamera.of_matrix(intrinsics(DEPTH_SIZE), *DEPTH_SIZE)
    return correct_depth(DepthMaps(log_depth, np.full_like(log_depth, 0.02), poses, camera), greys, floor, UP)


@pytest.mark.parametrize("scale", [0.75, 1.3])
def test_patterns_give_the_true_scale_and_the_cameras_height(scale):
    maps, grown, height = corrected(spoilt(scale), list(map(grey_image, IMAGES)))
    assert abs(spoilt(scale) - TRUTH).mean() > 0.25 and abs(maps.log_depth - TRUTH).mean() < 0.015
    assert grown == pytest.approx(1 / scale, rel=0.03) and height == pytest.approx(1.4, abs=0.03)


def test_blank_frames_are_brought_to_agree():
    maps, _, height = corrected(spoilt(), BLANK, np.zeros_like(FLOOR))
    assert (spoilt() - TRUTH).std() > 0.05 and (maps.log_depth - TRUTH).std() < 0.025
    assert height is None


def test_the_floor_ties_together_frames_that_share_nothing():
    apart = POSES.copy()
    apart[:, 0, 3] += 50 * np.arange(len(POSES))
    with_floor, without = (corrected(spoilt(), BLANK, floor, apart).maps for floor in (FLOOR, FLOOR & False))
    errors = [(maps.log_depth - TRUTH).mean(axis=(1, 2)).std() for maps in (with_floor, without)]
    assert errors[0] < 0.4 * errors[1]


def test_a_surface_that_other_views_see_through_is_dropped():
    log_depth, ghost = TRUTH.astype(np.float32), np.s_[8, 18:28, 26:38]
    log_depth[ghost] -= 0.5
    dropped = np.isinf(corrected(log_depth, BLANK).maps.error)
    assert dropped[ghost].mean() > 0.9 and dropped.mean() < 0.01


def test_one_frame_is_left_as_it_is():
    maps = corrected(spoilt()[:1], BLANK[:1], FLOOR[:1] & False, POSES[:1]).maps
    assert maps.log_depth == pytest.approx(spoilt()[:1])


class Spoiler:
    """Answers each frame in turn with depth that is a tenth too long."""

    categories = ("wall", "floor")

    def __init__(self):
        self.rows, self.ups = iter(zip(np.exp(spoilt(1.1)), FLOOR)), []

    def estimate_frame(self, rgb, lens, up):
        depth, floor = next(self.rows)
        self.ups.append(up)
        naming = Naming(floor[..., None].astype(np.int16), np.ones((*floor.shape, 1), np.float16))
        return FrameEstimate(depth, np.full_like(depth, 0.02), naming)


def without_a_scale(folder, units_per_m, images=IMAGES, **settings):
    """The walk in a world that is tilted too, as structure from motion leaves it."""
    poses = POSES.copy()
    poses[:, :3] = Rotation.from_euler("xz", [14, -9], degrees=True).as_matrix() @ poses[:, :3]
    poses[:, :3, 3] *= units_per_m
    for number, image in enumerate(images):
        save(folder / f"images/{number}.png", image)
    save(folder / "poses.txt", poses.reshape(-1, 16))
    save(folder / "K.txt", intrinsics(SIZE))
    head, recording = Spoiler(), replace(opened(folder, **settings), pose_scale=None)
    return HeadDepth("depth", head, recording, range(len(poses)), poses), head


@pytest.mark.parametrize("units_per_m", [0.02, 70])
@pytest.mark.parametrize(
    ("height", "scale", "basis"), [(None, 1.1, "network's depth"), (1.4, 1, "camera's height")]
)
def test_poses_with_no_scale_get_one_and_say_from_what(tmp_path, caplog, units_per_m, height, scale, basis):
    depth, head = without_a_scale(tmp_path, units_per_m, camera_height=height)
    walked_m = np.linalg.norm(depth[-1].camera_to_world[:3, 3] - depth[0].camera_to_world[:3, 3])
    assert walked_m == pytest.approx(scale * np.linalg.norm(POSES[-1, :3, 3] - POSES[0, :3, 3]), rel=0.06)
    assert np.median(depth[5].depth / np.exp(TRUTH[5])) == pytest.approx(scale, rel=0.06)
    assert basis in depth.label and basis in caplog.text
    assert (np.sum(head.ups * POSES[:, 1, :3], axis=1) > np.cos(np.radians(6))).all()


def test_black_frames_cannot_give_a_scale(tmp_path):
    with pytest.raises(InputError, match="--pose-scale"):
        without_a_scale(tmp_path, 3, [np.zeros_like(image) for image in IMAGES])
