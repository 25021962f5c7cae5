"""Users' poses, matched to their frames."""

import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from navmind.core.axes import heading_from, heading_to, point_from, point_to
from navmind.core.errors import InputError
from navmind.core.geometry import advance, left_turn_deg
from navmind.recordings.config import RecordingConfig
from navmind.recordings.recording import Recording
from navmind.recordings.video import write_video

EPOCH = 1_700_000_000.25
FRAME_TIMES = np.arange(41) / 4


def walk(time):
    """x, z and bearing. It passes north, where bearings wrap."""
    return 1 + 0.5 * time, 2 - 0.2 * time, (300 + 20 * time) % 360


def csv_lines(times):
    return ["time,x,y,z,yaw", *("{},{},0.5,{},{}".format(time, *walk(time)) for time in times)]


def tum_lines(times, up="y", pose_of="optical", clock=0.0):
    """Built from the camera's own directions, and not from the reader's matrices."""
    lines = ["# timestamp tx ty tz qx qy qz qw"]
    for time in times:
        x, z, yaw = walk(time)
        ahead_x, ahead_z = advance((0, 0), yaw, 1)
        forward, above = np.array([ahead_x, 0, ahead_z]), np.array([0, 1, 0])
        position = np.array([x, 0.5 if pose_of == "base" else 2.0, z])
        if up == "z":
            forward, above, position = (v[[0, 2, 1]] * [1, -1, 1] for v in (forward, above, position))
        right = np.cross(forward, above)
        axes = {"optical": [right, -above, forward], "opengl": [right, above, -forward]}
        turn = Rotation.from_matrix(np.column_stack(axes.get(pose_of, [forward, -right, above])))
        lines.append(" ".join(f"{value:.9f}" for value in [time + clock, *position, *turn.as_quat()]))
    return lines


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("walk") / "video.mp4"
    write_video(path, [np.zeros((16, 16, 3), np.uint8)] * len(FRAME_TIMES), 4, 16, 16)
    return path


@pytest.fixture
def recorded(video, tmp_path):
    def record(lines, **settings):
        (tmp_path / "poses.txt").write_bytes(("\r\n".join(lines) + "\r\n").encode("utf-8-sig"))
        return Recording(video, tmp_path / "poses.txt", **settings)

    return record


def assert_walked(recording, times=FRAME_TIMES):
    poses = recording.tour_poses()
    assert [pose.frame for pose in poses] == list(range(len(times)))
    for pose, time in zip(poses, times):
        x, z, yaw = walk(time)
        assert (pose.time, pose.x, pose.y, pose.z) == pytest.approx((time, x, 0.5, z), abs=1e-4)
        assert abs(left_turn_deg(pose.yaw, yaw)) < 1e-3


def test_our_tours_read_as_they_were_written(dataset):
    tour = dataset.tour(dataset.episodes("test_unseen")[0].tour_id)
    recording = RecordingConfig(video=tour.video, poses=tour.folder / "poses.csv").recording()
    assert (recording.depth, recording.labels) == (tour.depth, tour.labels)
    assert recording.tour_poses() == tour.poses()


@pytest.mark.parametrize("rate", [1, 4, 30])
def test_poses_at_another_rate(recorded, rate):
    lines = csv_lines(np.arange(10 * rate + 1) / rate)
    assert_walked(recorded(lines))
    assert_walked(recorded([f"{row - 1 if row else 'frame'},{line}" for row, line in enumerate(lines)]))


def test_poses_for_some_frames_by_number(recorded):
    rows = ["{},{},0.5,{},{}".format(frame, *walk(frame / 4)) for frame in range(0, 41, 5)]
    assert_walked(recorded(["frame,x,y,z,yaw", *rows]))
    with pytest.raises(InputError, match=r"do not cover the video. They run from frame 0 to 20"):
        recorded(["frame,x,y,z,yaw", *rows[:5]]).tour_poses()
    with pytest.raises(InputError, match=r"do not cover the video. They run from frame 0 to 30"):
        recorded(["frame,x,y,z,yaw", "0,0,0,0,0", "30,0,0,0,0"]).tour_poses()
    with pytest.raises(InputError, match=r"poses.txt: it has no times for --time-offset"):
        recorded(["frame,x,y,z,yaw", *rows], time_offset_s=2).tour_poses()


def test_a_spreadsheets_spelling(recorded):
    rows = [line.replace(",", ";").replace(".", ",") + ";fine" for line in csv_lines(FRAME_TIMES)[1:]]
    assert_walked(recorded(["Walk 3, upstairs", "", "Time; X ;Y;Z;YAW;Note", *rows, ";;;;;"]))


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("pose_of", ["optical", "opengl", "body", "base"])
def test_tum_in_every_convention(recorded, up, pose_of):
    recording = recorded(tum_lines(np.arange(101) / 10, up, pose_of, EPOCH), up=up, pose_of=pose_of)
    assert_walked(recording)
    assert recording.track().camera_to_world[0, :3, [1, 3]] == pytest.approx(
        np.array([[0, -1, 0], [1, 2, 2]]), abs=1e-6
    )


def test_tum_with_commas_and_a_header(recorded):
    header, *rows = (line.replace(" ", ",") for line in tum_lines(FRAME_TIMES))
    assert_walked(recorded([header.lstrip("#,").upper(), *rows, ",,,"]))


def test_wrong_axes_are_refused_with_no_guess_at_the_right_ones(recorded):
    for pose_of in "optical", "opengl":
        with pytest.raises(InputError, match=r"not upright. Check --up, --pose-of"):
            recorded(tum_lines(FRAME_TIMES, "z", "body"), pose_of=pose_of).tour_poses()


def test_tilt_and_roll_are_kept_for_depth(recorded):
    turn = Rotation.from_euler("YXZ", [70, 30, 170], degrees=True)
    recording = recorded(
        ["{} 0 1.2 0 {} {} {} {}".format(t, *turn.as_quat()) for t in (0, 10)], camera_height_m=1
    )
    assert recording.track().camera_to_world[7, :3, :3] == pytest.approx(turn.as_matrix())
    assert (recording.tour_poses()[7].y, recording.tour_poses()[7].yaw) == (0.2, 70)


def test_a_csv_in_the_axes_of_ros(recorded):
    """It drives along +X with yaw 0, and then turns left."""
    poses = recorded(["time,x,y,z,yaw", "0,0,0,0.1,0", "5,1,0,0.1,0", "10,1,1,0.1,90"], up="z").tour_poses()
    assert advance(poses[0].point, poses[0].yaw, 1) == pytest.approx(poses[20].point)
    assert advance(poses[20].point, poses[40].yaw, 1) == pytest.approx(poses[40].point)
    assert left_turn_deg(poses[20].yaw, poses[40].yaw) == 90 and poses[0].y == 0.1


def drive(unit, turn_deg):
    """A ROS robot's arc, at 0.5 m/s."""
    yaws = np.radians(np.linspace(0, turn_deg, 11))
    rows = zip(range(11), np.cumsum(np.cos(yaws)) / 2, np.cumsum(np.sin(yaws)) / 2, unit(yaws))
    return ["time,x,y,z,yaw", *("{},{},{},0,{}".format(*row) for row in rows)]


def test_a_robots_radians_and_forgotten_axis_are_named_and_a_corridor_is_not(recorded):
    with pytest.raises(InputError, match=r"follow the walk if they are radians"):
        recorded(drive(np.positive, 120), up="z").tour_poses()
    with pytest.raises(InputError, match=r"with --up y, the floor's height varies by 3.\d m.*give --up z"):
        recorded(drive(np.degrees, 120)).tour_poses()
    for turn_deg in (120, 6):
        assert recorded(drive(np.degrees, turn_deg), up="z").tour_poses()[-1].yaw == 90 + turn_deg


@pytest.mark.parametrize("up", ["y", "z"])
def test_axes_convert_both_ways_and_keep_handedness(up):
    assert point_to(up, point_from(up, (1, 2, 3))) == (1, 2, 3)
    assert np.linalg.det([point_from(up, axis) for axis in np.eye(3)]) == 1
    assert [heading_to(up, heading_from(up, yaw)) for yaw in (0, 30, 179)] == [0, 30, 179]


def test_another_clock_needs_an_offset_unless_the_lengths_agree(recorded):
    recording = recorded(tum_lines(np.arange(-30, 131) / 10, clock=EPOCH))
    with pytest.raises(InputError, match=r"another clock.*16.0 s against its 10.0 s.*--time-offset"):
        recording.tour_poses()
    assert_walked(replace(recording, time_offset_s=EPOCH))


def test_folders_get_their_times_from_names_rate_or_poses(recorded, tmp_path):
    for folder, names in ("counted", range(5)), ("stamped", [f"{EPOCH + t:.6f}" for t in range(5)]):
        (tmp_path / folder).mkdir()
        for name in names:
            Image.new("RGB", (4, 4)).save(tmp_path / folder / f"{name}.png")
    dense = recorded(tum_lines(np.arange(-20, 101) / 10, clock=EPOCH))
    assert_walked(replace(dense, video=tmp_path / "stamped"), range(5))
    with pytest.raises(InputError, match=r"121 poses for the 5 images.*--fps"):
        replace(dense, video=tmp_path / "counted").tour_poses()
    assert_walked(replace(dense, video=tmp_path / "counted", fps=0.5, time_offset_s=EPOCH), range(0, 10, 2))
    assert_walked(replace(recorded(csv_lines([0, 1, 3, 4, 7])), video=tmp_path / "counted"), [0, 1, 3, 4, 7])


STILL = "0 0 0 0 0 1 0"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            csv_lines(range(7)),
            "do not cover the video. They run from 0.00 to 6.00 s, and its frames from 0.00 to 10",
        ),
        (csv_lines(range(3, 11)), "do not cover the video. They run from 3.00"),
        (csv_lines([0, 1, 9, 10]), "none from 1.0 to 9.0 s into it, while the camera moved 4.3 m"),
        (csv_lines([0, 2, 1, 10]), "line 4: the time 1 comes before the 2 of line 3"),
        (["frame,x,y,z,yaw", "2,0,0,0,0", "2,1,0,0,0"], "line 3: the frame 2 repeats that of line 2"),
        (csv_lines([0, math.nan]), "line 3: .*finite number, not 'nan'"),
        (["time,x,y,z,yaw", "0,0,0,0,0", ",0,0,0,0"], "line 3: the time is missing"),
        (["time,x,y,z,yaw", "0,500000,0,0,0"], "line 2: the pose is over 10000 m from the origin"),
        (["time,x,y,z,yaw"], "no poses"),
        (["x,y,z,yaw", "0,0,0,0"], "needs a column 'time' or 'frame'"),
        (["time,x,y,yaw", "0,0,0,0"], "the header lacks z"),
        (["0,0,0,0,0"], "line 1: 5 values.*A CSV needs its header"),
        (["time,x,y,z,yaw", *[""] * 1_000_000], "limit of 1,000,000 lines"),
        (["time,x,y,z,yaw", "," * 10_001], "line 2: longer than the limit of 10,000"),
        (["# nothing"], "no poses"),
        (["0 0 0 0 0 0 0 2", "1 0 0 0 0 0 0 0"], "none of its 2 poses is valid"),
        (["#", f"0 {STILL}", "1 0 lost 0 0 0 1 0"], "line 3: expected a number, not 'lost'"),
        ([f"{EPOCH * 1e9:.0f} {STILL}", f"{(EPOCH + 10) * 1e9:.0f} {STILL}"], "Stamps must be in seconds"),
    ],
)
def test_bad_poses_name_their_cause(recorded, lines, cause):
    with pytest.raises(InputError, match=f"poses.txt.*{cause}"):
        recorded(lines).tour_poses()


def test_settings_load_no_decoder():
    code = "import sys, navmind.recordings.config; sys.exit('av' in sys.modules or 'cv2' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_lost_and_repeated_poses_are_skipped_with_one_warning(recorded, caplog):
    lines = tum_lines([*FRAME_TIMES[:9], FRAME_TIMES[8], *FRAME_TIMES[9:]])
    lines[3], lines[20] = "0.5 nan nan nan 0 0 0 1", "4.5 0 0 0 0 0 0 0"
    recording = recorded(lines)
    assert_walked(recording)
    assert_walked(recording)
    assert caplog.text.count("of 42 poses, skipped 2 that are invalid and 1 that repeat a time stamp") == 1
