import numpy as np
import pytest

from navmind.core.records import TourPose
from navmind.core.video import write_video
from navmind.models.frames import choose_frames, load_frames


def spinning(frames, period):
    return [TourPose(frame=i, time=i / 2, x=i, y=0, z=0, yaw=360 * i / period % 360) for i in range(frames)]


def test_uniform_frames_are_equally_spaced_from_the_first_to_the_last():
    assert [pose.frame for pose in choose_frames(spinning(101, 12), 5, "uniform")] == [0, 25, 50, 75, 100]


@pytest.mark.parametrize("length", [5, 8, 9])
def test_a_short_tour_repeats_no_frame(length):
    assert len({pose.frame for pose in choose_frames(spinning(length, 12), 8)}) == min(length, 8)


@pytest.mark.parametrize(("max_width", "shape"), [(32, (24, 32)), (640, (48, 64))])
def test_the_chosen_frames_are_read_and_never_enlarged(tmp_path, max_width, shape):
    video = tmp_path / "video.mp4"
    write_video(video, (np.full((48, 64, 3), 5 * i, np.uint8) for i in range(48)), 2, 64, 48)
    chosen = choose_frames(spinning(48, 12), 4)
    frames = load_frames(video, chosen, max_width)
    assert frames.shape == (4, *shape, 3)
    assert frames.mean(axis=(1, 2, 3)) == pytest.approx([5 * pose.frame for pose in chosen], abs=2.4)
