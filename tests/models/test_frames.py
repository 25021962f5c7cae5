import numpy as np
import pytest

from navmind.core.embodiment import Agent, Camera
from navmind.core.records import SEEN_SHARE, TourPose
from navmind.mapping.cleaning import foreground
from navmind.mapping.landmarks import select_landmarks
from navmind.models.frames import choose_frames
from navmind.models.images import load_frames
from navmind.recordings.video import write_video
from navmind.scenes.layout import find_scenes
from navmind.sim.backends import open_simulator

CHOICES = ["coverage", "uniform"]


def tour(views):
    return [TourPose(frame=i, time=i / 2, x=x, y=0, z=z, yaw=yaw) for i, (x, z, yaw) in enumerate(views)]


def spinning(frames, period):
    return tour((i, 0, 360 * i / period % 360) for i in range(frames))


def turn_at(x, z, turns=1):
    return [(x, z, 20 * i % 360) for i in range(18 * turns)]


def wander(length):
    """Made with whole numbers alone, so that it is the same tour everywhere."""
    return tour((abs(i % 97 - 48) / 4, abs(i % 61 - 30) / 4, i * 37 % 360) for i in range(length))


def frames(poses):
    return [pose.frame for pose in poses]


@pytest.mark.parametrize(("count", "expected"), [(1, [0]), (2, [0, 100]), (4, [0, 33, 67, 100])])
def test_uniform_frames_are_equally_spaced_from_the_first_to_the_last(count, expected):
    assert frames(choose_frames(spinning(101, 12), count, "uniform")) == expected


@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize(("length", "count"), [(0, 8), (5, 8), (8, 8), (9, 8), (300, 1), (300, 299)])
def test_frames_are_distinct_and_in_time_order(choice, length, count):
    chosen = frames(choose_frames(wander(length), count, choice))
    assert chosen == sorted(set(chosen))
    assert len(chosen) == min(length, count)


def test_a_camera_that_turns_on_the_spot_is_shown_facing_all_ways():
    poses = tour(turn_at(3, 4, turns=8))
    yaws = sorted(pose.yaw for pose in choose_frames(poses, 6))
    assert np.diff([*yaws, yaws[0] + 360]).max() <= 90


def test_a_still_camera_is_spread_over_time():
    assert frames(choose_frames(tour([(1, 2, 30)] * 65), 5)) == [0, 16, 32, 48, 64]


def test_lingering_in_a_place_earns_it_no_more_frames():
    poses = tour(turn_at(0, 0, turns=20) + turn_at(15, 0) + turn_at(30, 0))
    assert [pose.x for pose in choose_frames(poses, 12)] == [0] * 4 + [15] * 4 + [30] * 4


def test_the_first_choice_looks_along_the_track_and_not_off_it():
    corridor = [(x / 4, 0, yaw) for x in range(24) for yaw in (0, 90, 180, 270)]
    (pose,) = choose_frames(tour(corridor), 1)
    assert pose.yaw == (90 if pose.x < 3 else 270)


def test_the_worlds_origin_and_whole_turns_of_yaw_do_not_matter():
    poses = wander(400)
    moved = tour((pose.x - 9000.13, pose.z + 77.7, pose.yaw - 720) for pose in poses)
    assert frames(choose_frames(moved, 16)) == frames(choose_frames(poses, 16))


def test_the_choice_is_the_same_in_every_environment():
    """Trained runs rely on it: a change to the rule needs a new `FrameChoice`."""
    assert frames(choose_frames(wander(500), 8)) == [15, 56, 115, 156, 346, 401, 484, 499]


def test_an_hour_long_recording_is_covered_to_its_end():
    rooms = [view for room in range(20) for view in turn_at(15 * room, 0, turns=100)]
    assert {pose.x for pose in choose_frames(tour(rooms), 64)} == set(range(0, 300, 15))


def test_coverage_sees_more_landmarks_than_uniform_frames(dataset):
    seen = dict.fromkeys(CHOICES, 0)
    for files in find_scenes([dataset.houses]):
        walk = dataset.tour(f"{files.id}-f0")
        landmarks = [
            thing.id for thing in select_landmarks(foreground(walk.objects()), walk.floor().height, 99)
        ]
        simulator = open_simulator("embedded", files, Camera(width=96, height=72), Agent())
        for choice in CHOICES:
            ids = np.stack([simulator.observe(pose).ids for pose in choose_frames(walk.poses(), 8, choice)])
            seen[choice] += sum((ids == id).mean(axis=(1, 2)).max() >= SEEN_SHARE for id in landmarks)
    assert seen["coverage"] > 1.1 * seen["uniform"]


@pytest.mark.parametrize(("max_width", "shape"), [(32, (24, 32)), (640, (48, 64))])
def test_the_chosen_frames_are_read_and_never_enlarged(tmp_path, max_width, shape):
    video = tmp_path / "video.mp4"
    write_video(video, (np.full((48, 64, 3), 5 * i, np.uint8) for i in range(48)), 2, 64, 48)
    chosen = choose_frames(spinning(48, 12), 4)
    frames = load_frames(video, chosen, max_width)
    assert frames.shape == (4, *shape, 3)
    assert frames.mean(axis=(1, 2, 3)) == pytest.approx([5 * pose.frame for pose in chosen], abs=2.4)
