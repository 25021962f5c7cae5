"""Recordings in other people's formats, opened as they are."""

import shutil
import zipfile

import numpy as np
import pytest

from navmind.core import extras
from navmind.core.errors import InputError
from navmind.recordings.conversion import write_own_layout
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.layers import match_frames
from navmind.recordings.readers.camera_files import read_intrinsics
from tests.support import made_formats as made
from tests.support.painted_room import (
    COLOUR_SIZE,
    COUNT,
    DEPTH_SIZE,
    OPENGL,
    Z_UP,
    assert_shows_the_room,
    colour,
    depth_image,
    intrinsics,
    opened,
    pose,
    quaternion,
    save,
)

PHONES = [made.scanner_app, made.stray, made.record3d]
UPS = {
    made.one_pose_file: "y",
    made.three_d_match: "y",
    made.replica: "z",
    made.scannet: "z",
    made.tum_rgbd: "z",
    **dict.fromkeys(PHONES, "y"),
}
VIDEO_ERROR = 5  # H.264 at its default quality


def edit(path, change):
    path.write_text(change(path.read_text()))


@pytest.mark.parametrize("write", UPS)
def test_each_format_opens_with_no_setting(tmp_path, write, caplog):
    recording = opened(write(tmp_path))
    frames = assert_shows_the_room(recording, colour_error=VIDEO_ERROR if write is made.stray else 2.5)
    assert recording.up == UPS[write] and not caplog.records
    for step, frame in enumerate(frames):
        assert frame.camera_to_world == pytest.approx(pose(step), abs=1e-4)


@pytest.mark.parametrize("write", UPS)
def test_settings_override_each_format(tmp_path, write):
    path = write(tmp_path)
    recording = opened(path)
    plain, camera = RecordedDepth(recording)[2], recording.camera()
    halved = RecordedDepth(opened(path, depth_units=2 * camera.units_per_m))[2]
    assert halved.depth == pytest.approx(plain.depth / 2)
    other_axes = opened(
        path, pose_of="opengl" if recording.pose_of == "optical" else "optical", up=recording.up
    )
    assert other_axes.track().camera_to_world[2] == pytest.approx(plain.camera_to_world @ OPENGL)
    other_up, turn = ("z", Z_UP.T) if recording.up == "y" else ("y", Z_UP)
    assert opened(path, up=other_up).track().camera_to_world[2] == pytest.approx(turn @ plain.camera_to_world)


@pytest.mark.parametrize("roll_deg", [90, 180, 270])
@pytest.mark.parametrize("write", PHONES)
def test_a_phone_held_any_way_comes_out_upright(tmp_path, write, roll_deg):
    recording = opened(write(tmp_path, roll_deg))
    frame = assert_shows_the_room(recording, colour_error=VIDEO_ERROR)[3]
    assert frame.camera_to_world == pytest.approx(pose(3), abs=1e-6)
    assert (
        next(recording.frame_source().frames([3])).shape[:2] == COLOUR_SIZE[:: -1 if roll_deg == 180 else 1]
    )
    assert (frame.confidence == np.select([frame.depth < 2, frame.depth < 3], [1, 0.5])).mean() > 0.99


def test_frames_with_only_depth_are_known_and_borrow_the_nearest_colour(tmp_path):
    recording = opened(made.scanner_app(tmp_path, 90, colour_every=3))
    depth = RecordedDepth(recording)
    assert (depth.indices, depth.coloured) == ([0, 1, 2, 3, 4, 5], [0, 3])
    assert_shows_the_room(recording, seen=0.4)
    assert not depth[5].rgb()[:, 0].any()  # the camera has since turned left


@pytest.mark.parametrize(("in_file", "focals"), [(False, (585, 525)), (True, (585, 525)), (True, (570, 570))])
def test_only_seven_scenes_has_a_wider_colour_camera_than_it_says(tmp_path, in_file, focals):
    depth, rgb = ({"size": (640, 480), "matrix": [[f, 0, 320], [0, f, 240], [0, 0, 1]]} for f in focals)
    if in_file:
        save(tmp_path / "camera-intrinsics.txt", depth["matrix"])
    save(tmp_path / "frame-000000.color.png", colour(pose(0), **rgb))
    save(tmp_path / "frame-000000.depth.png", depth_image(pose(0), **depth))
    save(tmp_path / "frame-000000.pose.txt", pose(0))
    assert_shows_the_room(opened(tmp_path), count=1)


@pytest.mark.parametrize(
    "rows",
    [
        lambda poses: poses.reshape(-1, 4),
        lambda poses: poses[:, :3].reshape(-1, 12),
        lambda poses: poses.transpose(0, 2, 1).reshape(-1, 16),
        lambda poses: np.array([pose((row - 3) / 3) for row in range(20)]).reshape(-1, 16),
    ],
    ids=["four lines each", "3x4", "by columns", "also for the frames that were left out"],
)
def test_other_spellings_of_one_pose_file(tmp_path, rows):
    save(made.one_pose_file(tmp_path) / "poses.txt", rows(np.array([pose(step) for step in range(COUNT)])))
    edit(
        tmp_path / "poses.txt",
        lambda text: "\ufeff# poses\r\n" + text.replace(" ", ", ").replace("\n", "\r\n"),
    )
    assert_shows_the_room(opened(tmp_path))


def with_decimal_commas(separator):
    return lambda rows: "\n".join(separator.join(f"{n:.6f}".replace(".", ",") for n in row) for row in rows)


SPELLINGS = {
    "semicolons and decimal commas": with_decimal_commas(";"),
    "spaces and decimal commas": with_decimal_commas(" "),
    "quoted": lambda rows: "\n".join(",".join(f'"{n}"' for n in row) for row in rows),
    "as Python lists": lambda rows: str(rows.tolist()).replace("], ", "],\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("write", "name"),
    [(made.one_pose_file, "K.txt"), (made.one_pose_file, "poses.txt"), (made.tum_rgbd, "groundtruth.txt")],
)
def test_numbers_as_other_programs_save_them(tmp_path, write, name, spelling):
    file = write(tmp_path) / name
    file.write_text(SPELLINGS[spelling](np.loadtxt(file)))
    assert_shows_the_room(opened(tmp_path))


@pytest.mark.parametrize(
    "text",
    ["[500 0 320; 0 500 240; 0 0 1]", "[500,0,320; 0,500,240; 0,0,1]", "500, 0, 320\n0, 500, 240\n0,0,1"],
)
def test_commas_between_whole_numbers_are_not_decimal(tmp_path, text):
    (tmp_path / "K.txt").write_text(text)
    assert read_intrinsics(tmp_path / "K.txt").tolist() == [[500, 0, 320], [0, 500, 240], [0, 0, 1]]


def test_float_depth_is_metres_and_no_depth_is_allowed(tmp_path):
    shutil.rmtree(made.one_pose_file(tmp_path) / "depth")
    assert opened(tmp_path).depth is None and len(opened(tmp_path).tour_poses()) == COUNT
    for step in range(COUNT):
        save(tmp_path / f"depth/{3 + 3 * step}.npy", depth_image(pose(step)) / 1000)
    assert_shows_the_room(opened(tmp_path))


@pytest.mark.parametrize("write", PHONES)
@pytest.mark.parametrize("roll_deg", [0, 90])
def test_a_phone_s_recording_with_no_depth_keeps_its_intrinsics(tmp_path, write, roll_deg):
    if (path := write(tmp_path / "walk", roll_deg)).is_file():
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path := tmp_path / "unzipped")
    expected = opened(path).colour_camera()
    for file in [*path.glob("depth*.png"), *path.glob("depth/*"), *path.glob("rgbd/*.depth")]:
        file.unlink()
    recording = opened(path)
    assert recording.depth is None
    camera = recording.colour_camera().resized(expected.width, expected.height)
    assert camera.matrix() == pytest.approx(expected.matrix())


def test_world_to_camera_poses_find_their_up_after_they_are_inverted(tmp_path):
    made.one_pose_file(tmp_path, lambda matrix: np.linalg.inv(Z_UP @ matrix))
    assert_shows_the_room(opened(tmp_path, invert_poses=True))


def test_qw_first(tmp_path):
    rows = np.loadtxt(made.tum_rgbd(tmp_path) / "groundtruth.txt")
    save(tmp_path / "groundtruth.txt", rows[:, [0, 1, 2, 3, 7, 4, 5, 6]])
    assert_shows_the_room(opened(tmp_path, qw_first=True))


def test_with_depth_a_world_upside_down_is_not_refused(tmp_path):
    made.one_pose_file(tmp_path, lambda matrix: OPENGL @ matrix)
    assert opened(tmp_path).track().camera_to_world[1] == pytest.approx(OPENGL @ pose(1))
    shutil.rmtree(tmp_path / "depth")
    with pytest.raises(InputError, match="not upright") as refusal:
        opened(tmp_path).track()
    assert "opengl" not in str(refusal.value)  # it would stand the camera up, facing backwards


def test_lost_frames_are_skipped_and_counted_and_labels_stay_with_their_frames(tmp_path, caplog):
    save(made.scannet(tmp_path) / "pose/4.txt", np.full((4, 4), -np.inf))
    save(tmp_path / "pose/8.txt", np.zeros((4, 4)))
    (tmp_path / "pose/20.txt").unlink()
    recording = opened(tmp_path)
    assert_shows_the_room(recording, count=3)
    assert (
        "of 5 poses, skipped 2 that are invalid" in caplog.text
        and "1 frames that have no pose" in caplog.text
    )
    labels = match_frames(tmp_path / "depth", recording.frame_source())
    assert {frame: file.stem for frame, file in labels.items()} == {0: "0", 1: "12", 2: "16"}


def test_a_repeated_stamp_and_a_gap_in_tum_poses(tmp_path, caplog):
    made.tum_rgbd(tmp_path, posed_steps=[0, 0.5, 0.5, 1, 3.8, 4.2, 5])
    frames = assert_shows_the_room(opened(tmp_path), count=4)
    assert frames[2].camera_to_world == pytest.approx(pose(4), abs=1e-4)
    assert caplog.text.count("skipped 1 that repeat a time stamp") == 1
    assert "skipped 2 frames that have no pose" in caplog.text


def test_a_repeated_stamp_in_a_tum_list(tmp_path, caplog):
    edit(made.tum_rgbd(tmp_path) / "depth.txt", lambda text: text + text.splitlines()[-1])
    assert_shows_the_room(opened(tmp_path))
    assert "depth.txt: of 7 images, skipped 1 that repeat a time stamp" in caplog.text


@pytest.mark.parametrize(("version", "first_in_video"), [(1, 0), (2, 1), (3, 1)])
def test_each_version_of_stray_and_its_video_that_starts_a_frame_late(tmp_path, version, first_in_video):
    recording = opened(made.stray(tmp_path, 0, version, first_in_video))
    assert RecordedDepth(recording).coloured == list(range(first_in_video, COUNT))
    assert_shows_the_room(recording, colour_error=VIDEO_ERROR, seen=0.7)


def test_record3d_old_new_and_unzipped(tmp_path):
    assert_shows_the_room(opened(made.record3d(tmp_path / "old", dw=None, dh=None)))
    (fx, _, cx), (_, fy, cy), _ = intrinsics(COLOUR_SIZE)
    per_frame = {"perFrameIntrinsicCoeffs": [[fx, fy, cx, cy]] * COUNT, "frameTimestamps": [0, 1, 1, 2, 4, 8]}
    with zipfile.ZipFile(
        made.record3d(tmp_path / "new", K=np.eye(3).ravel().tolist(), **per_frame)
    ) as archive:
        archive.extractall(tmp_path / "unzipped")
    recording = opened(tmp_path / "unzipped")
    assert_shows_the_room(recording, count=5)
    assert recording.track().times.tolist() == [0, 1, 2, 4, 8]


def test_record3d_poses_that_start_from_rest_turn_no_image(tmp_path):
    """The phone was then rolled, and its first pose is all that says which way is up."""
    moves = [np.linalg.inv(pose(0) @ OPENGL) @ pose(step, 90 * bool(step)) @ OPENGL for step in range(COUNT)]
    path = made.record3d(tmp_path, poses=[[*quaternion(move), *move[:3, 3]] for move in moves])
    assert RecordedDepth(opened(path))[0].depth.shape == DEPTH_SIZE[::-1]


def test_our_own_tour(dataset):
    tour = dataset.tour(dataset.episodes("test_unseen")[0].tour_id)
    assert opened(tour.folder) == tour.recording


def test_a_download_s_wrapping_folders_are_looked_through(tmp_path):
    made.scannet(tmp_path / "scans/scene0000_00")
    assert_shows_the_room(opened(tmp_path))
    made.scannet(tmp_path / "scans/scene0001_00")
    with pytest.raises(InputError, match=r"several recordings. Give one, such as scans/scene0000_00, scans/"):
        opened(tmp_path)


def test_a_fast_recording_is_thinned_and_a_slow_one_is_not(tmp_path):
    """Twenty seconds at 30 frames a second, at half a metre a second, with colour for every fourth."""
    save(tmp_path / "K.txt", intrinsics(DEPTH_SIZE))
    save(tmp_path / "images/0.png", colour(pose(0)))
    save(tmp_path / "depth/0.png", depth_image(pose(0)))
    poses = np.tile(pose(0), (600, 1, 1))
    poses[:, 0, 3] = np.minimum(np.arange(600), 300) / 60  # it stands still for the second half
    save(tmp_path / "poses.txt", poses.reshape(-1, 16))
    for number in range(1, 600):
        for folder in ("depth", "images") if number % 4 == 0 else ("depth",):
            shutil.copy(tmp_path / folder / "0.png", tmp_path / folder / f"{number}.png")
    depth = RecordedDepth(opened(tmp_path))
    assert 35 <= len(depth.coloured) <= len(depth) <= 80
    assert np.diff(poses[depth.coloured, 0, 3]).max() < 0.21 and np.diff(depth.indices).max() <= 30
    assert depth[-1].index == depth.indices[-1] > 570
    assert len(RecordedDepth(opened(tmp_path, fps=1))) == 600

    save(tmp_path / "labels/301.png", np.ones((48, 64), np.uint8))
    assert 301 not in depth.indices
    assert 301 in RecordedDepth(opened(tmp_path, labels=tmp_path / "labels")).indices


@pytest.mark.parametrize("write", [made.scannet, made.tum_rgbd, lambda path: made.scanner_app(path, 90)])
def test_any_format_converts_to_our_layout(tmp_path, write):
    recording = opened(write(tmp_path / "given"))
    converted = write_own_layout(recording, tmp_path / "ours")
    assert converted.contents is None and converted.up == recording.up
    for before, after in zip(RecordedDepth(recording), assert_shows_the_room(converted)):
        assert after.camera_to_world == pytest.approx(before.camera_to_world)
        assert before.confidence is None or after.confidence == pytest.approx(before.confidence, abs=0.01)


def without(name):
    return lambda path: shutil.rmtree(path / name) if (path / name).is_dir() else (path / name).unlink()


def written(name, content):
    return lambda path: (path / name).write_text(content)


@pytest.mark.parametrize(
    ("write", "damage", "cause"),
    [
        (made.one_pose_file, without("K.txt"), "no intrinsics. Put the 3×3 matrix"),
        (made.one_pose_file, without("images"), "no numbered colour images"),
        (made.one_pose_file, without("poses.txt"), "not a recording in a known format: .*ScanNet"),
        (made.one_pose_file, written("K.txt", "500 500 320 240"), "K.txt: it has 4 numbers"),
        (made.one_pose_file, written("K.txt", "0 0 0 0 0 0 0 0 1"), "K.txt: expected the intrinsics"),
        (made.one_pose_file, written("poses.txt", ""), "poses.txt: there are no numbers"),
        (made.one_pose_file, written("poses.txt", "1 2 3 4 5 6 7 8"), "1 lines of 8 numbers"),
        (
            made.one_pose_file,
            written("poses.txt", "1 " * 16 + "\n1 1"),
            "line 2: 2 numbers, after lines of 16",
        ),
        (made.one_pose_file, written("poses.txt", ("1 " * 16 + "\n") * 5), "5 poses for 6 frames"),
        (made.one_pose_file, written("poses.txt", ("1 " * 16 + "\n") * 6), "none of its 6 poses is valid"),
        (made.one_pose_file, written("depth/00003.png", "text"), "00003.png: it cannot be read as an image"),
        (made.scannet, without("color"), "color: No such file"),
        (made.scannet, written("pose/4.txt", "1 0 0 x"), "4.txt, line 1: expected a number, not 'x'"),
        (made.tum_rgbd, without("groundtruth.txt"), "groundtruth.txt: No such file"),
        (made.tum_rgbd, written("groundtruth.txt", "5 0 0 0 0 0 0 1"), "no image has a pose"),
        (
            made.tum_rgbd,
            lambda path: edit(path / "groundtruth.txt", lambda text: "My walk\n" + text),
            "line 1: 2 values, where a TUM trajectory has 8",
        ),
        (made.tum_rgbd, written("rgb.txt", "# none"), "rgb.txt: it lists no images"),
        (made.tum_rgbd, written("depth.txt", "1.5"), "depth.txt, line 1: expected a time stamp and a file"),
        (made.scanner_app, written("frame_00002.json", '{"time": 1}'), "frame_00002.json: intrinsics: Field"),
        (made.stray, written("odometry.csv", "timestamp, frame, x, y, qw"), "the header lacks z, qx"),
        (made.stray, written("odometry.csv", "nan, " * 7), "none of its 1 poses is valid"),
        (
            made.stray,
            lambda path: edit(path / "odometry.csv", lambda text: text.replace("811.7", "")),
            "line 3: the timestamp is missing",
        ),
        (made.stray, written("rgb.mp4", ""), "rgb.mp4: it cannot be read as a video"),
        (made.record3d, lambda path: path.write_bytes(path.read_bytes()[:999]), "not a whole zip"),
        (lambda path: made.record3d(path, poses=[[0, 0, 0, 1, 0, 0, 0]] * 6), str, "no poses.*Face ID"),
        (lambda path: made.record3d(path, dw=60), str, r"rgbd/0.depth: it has 3,072 values, not 60×48"),
        (lambda path: path / "absent", str, "absent: No such file"),
        (lambda path: path / "scan.zip", lambda path: path.touch(), "Unpack it first"),
    ],
)
def test_a_damaged_recording_names_its_fault(tmp_path, write, damage, cause):
    path = write(tmp_path)
    damage(path)
    with pytest.raises(InputError, match=cause):
        RecordedDepth(opened(path))


def test_one_damaged_picture_does_not_spoil_the_others(tmp_path):
    depth = RecordedDepth(opened(made.one_pose_file(tmp_path)))
    (tmp_path / "images/00006.png").write_text("text")
    with pytest.raises(InputError, match=r"00006.png: it cannot be read"):
        depth[1].rgb()
    assert np.array_equal(depth[2].rgb(), colour(pose(2)))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    path = made.record3d(tmp_path)
    monkeypatch.setitem(extras.EXTRAS, "record3d", extras.Extra("reading", ("no_such_module",)))
    with pytest.raises(InputError, match=r"needs the 'record3d' extra"):
        opened(path)
