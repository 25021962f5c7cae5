"""Real recordings, untouched.

NAVMIND_SAMPLES names a folder of checkouts, each under its repository's name. docs/results.md#recordings
lists the repositories and their commits.
"""

import os
from pathlib import Path

import numpy as np
import pytest

from navmind.core.errors import InputError
from navmind.recordings.agreement import check_agreement
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.frames import back_project
from navmind.recordings.levelling import level
from navmind.recordings.pose_files import read_poses
from navmind.recordings.readers.ros_bag import Bag
from navmind.recordings.readers.ros_transforms import Transforms
from tests.support.painted_room import opened


def sample(name):
    path = Path(os.environ.get("NAVMIND_SAMPLES", "absent")) / name
    if not path.exists():
        pytest.skip(f"the public sample {name} is not in the folder that NAVMIND_SAMPLES names")
    return path


def depth_error_m(one, other):
    """The median difference between ``other``'s depth and what ``one`` predicts for it."""
    points = back_project(one, slice(None), slice(None))[:, one.depth > 0] + one.camera_to_world[:3, 3:]
    seen = other.intrinsics @ other.camera_to_world[:3, :3].T @ (points - other.camera_to_world[:3, 3:])
    u, v = (seen[:2] / seen[2]).round().astype(int)
    inside = (u >= 0) & (u < other.depth.shape[1]) & (v >= 0) & (v < other.depth.shape[0])
    measured = other.depth[v[inside], u[inside]]
    return np.median(abs(measured - seen[2, inside])[measured > 0])


def assert_sound(path, frames, up, upside_down=False):
    recording = opened(path)
    check_agreement(recording)
    depth = RecordedDepth(recording)
    assert (len(recording.frame_source()), recording.up) == (frames, up)
    places = range(0, len(depth) - 1, len(depth) // 10 + 1)
    assert np.median([depth_error_m(depth[place], depth[place + 1]) for place in places]) < 0.04
    assert depth.track.camera_to_world[:, 1, 1].mean() * (1 if upside_down else -1) > 0.6
    return depth


def test_the_office_lounge(shared_data):
    assert_sound(shared_data / "real/office-lounge", 125, "y")


def test_scannet():
    assert_sound(sample("DELTAS/assets/sample_data/scannet_sample"), 3, "z")


def test_tum_rgbd():
    assert len(assert_sound(sample("gpu_odometry/data"), 722, "z")) < 200


def test_the_usual_unit_is_named_where_a_camera_that_only_turns_fits_several():
    with pytest.raises(InputError, match=r"They do if you give --depth-units 5000\."):
        check_agreement(opened(sample("gpu_odometry/data"), depth_units=1000))


def test_seven_scenes_whose_y_points_down():
    depth = assert_sound(sample("tsdf-fusion-python/data"), 1000, "y", upside_down=True)
    assert len(depth) < 100
    assert np.mean([frame.camera_to_world[1, 1] for frame in level(depth)[0]]) < -0.6


def test_3d_scanner_app():
    depth = assert_sound(
        sample("3dScannerApp_samples/rgbd_dataset_renaissance_03_corridor01/All_Data"), 436, "y"
    )
    assert {index % 3 for index in depth.coloured} == {0} and depth[9].confidence.max() == 1


def test_a_tum_trajectory_that_repeats_a_stamp(caplog):
    poses = read_poses(sample("evo/test/data/fr2_desk_groundtruth.txt"))
    assert np.diff(poses.times).min() > 0 and "skipped 1 that repeat a time stamp" in caplog.text


def test_record3d_metadata():
    with pytest.raises(InputError, match="it has 49 poses, but no images"):
        opened(sample("record3d-blender-import/data.r3d"))


def test_ros_1_and_2_give_the_same_poses():
    pytest.importorskip("rosbags", reason="the ros extra is not installed")
    found = []
    for name in "tf_example.bag", "tf_example":
        transforms = Transforms(Bag(sample(f"evo/test/data/{name}")), "base_link")
        times = max((link.poses.times for link in transforms.chain("base_link")), key=len)
        found.append(transforms.to_root("base_link", times))
    assert found[0] == pytest.approx(found[1]) and np.ptp(found[0][:, :2, 3], axis=0).max() > 0.1
