"""``--reader MODULE:FUNCTION``: the example, and what a reader may return."""

import json
import sys

import cv2
import numpy as np
import pytest

import navmind
from navmind.cli.main import main
from navmind.core.errors import InputError
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.video import write_video
from tests.support import painted_room as room
from tests.support.painted_room import OPENGL, Z_UP, assert_shows_the_room, opened, save
from tests.support.paths import FIXTURES, ROOT
from tests.support.short_tours import serving

EXAMPLE, SCRIPTED = "examples.own_reader:make", f"{__name__}:Scripted"
TOUR = FIXTURES / "v1/dataset/tours/house-0000-f0"
POSES = np.array([room.pose(step) for step in range(room.COUNT)])
ARRAYS = {
    "frames": [room.colour(pose) for pose in POSES],
    "poses": POSES,
    "intrinsics": room.intrinsics(room.COLOUR_SIZE),
    "depth": [room.depth_m(pose) for pose in POSES],
}


class Scripted:
    def recognises(self, path):
        return True


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.fixture
def reading(monkeypatch, tmp_path):
    def read(**changes):
        monkeypatch.setattr(Scripted, "read", lambda *_: ARRAYS | changes, raising=False)
        return opened(tmp_path, reader=SCRIPTED)

    return read


@pytest.fixture(scope="module")
def nerfstudio(tmp_path_factory):
    """The frames of a tour that have depth, with Z up, in a folder within the one that is given."""
    folder, frames, ours = tmp_path_factory.mktemp("download") / "scan", [], opened(TOUR)
    for number, frame in enumerate(RecordedDepth(ours)):
        files = {"file_path": f"images/{number:05}.png", "depth_file_path": f"depths/{number:05}.png"}
        save(folder / files["file_path"], frame.rgb())
        save(folder / files["depth_file_path"], (frame.depth * 1000).round().astype(np.uint16))
        save(folder / f"labels/{number}.png", cv2.imread(str(TOUR / f"labels/{frame.index:06}.png"), -1))
        frames.append(files | {"transform_matrix": (Z_UP @ frame.camera_to_world @ OPENGL).tolist()})
    (folder / "labels/categories.txt").write_text((TOUR / "labels/categories.txt").read_text())
    camera = ours.camera()
    lens = {"fl_x": camera.fx, "fl_y": camera.fy, "cx": camera.cx + 0.5, "cy": camera.cy + 0.5}
    (folder / "transforms.json").write_text(json.dumps(lens | {"frames": frames[::-1]}))
    return folder.parent


def objects(place):
    return sorted(landmark.label for landmark in place.map.landmarks)


def test_an_own_planner_gets_it_in_navminds_layout(nerfstudio):
    planner = navmind.load_planner("examples.own_planner:make")
    place = planner.watch(nerfstudio, reader=EXAMPLE, labels=nerfstudio / "scan/labels")
    x, y = place.route("the sofa", "the wardrobe").waypoints[-1]
    ours = planner.watch(TOUR).route("the sofa", "the wardrobe").waypoints[-1]
    assert place.up == "z" and (x, -y) == pytest.approx(ours, abs=0.05)


def test_the_example_gives_the_tree_that_our_own_layout_does(nerfstudio, tmp_path):
    assert len((ROOT / "examples" / "own_reader.py").read_text().splitlines()) < 60
    theirs = ["--recording", nerfstudio, "--reader", EXAMPLE, "--labels", nerfstudio / "scan/labels"]
    boxes = []
    for flags in theirs, ["--recording", TOUR]:
        assert not main(["tree", *map(str, flags), "--out", str(tmp_path)])
        lines = (tmp_path / "tree.yaml").read_text().splitlines()
        boxes.append([line for line in lines if "box:" in line])
    assert boxes[0] == boxes[1] != []


def test_a_client_reads_the_recording_and_the_server_takes_no_readers_name(nerfstudio, monkeypatch):
    pytest.importorskip("fastapi", reason="needs the serve extra")
    httpx = pytest.importorskip("httpx")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    settings = {"reader": EXAMPLE, "labels": nerfstudio / "scan/labels"}
    local = navmind.load_planner("world2mind").watch(nerfstudio, **settings)
    with serving() as url:
        remote = navmind.connect(url, token="").watch(nerfstudio, **settings)
        assert remote.up == local.up == "z" and objects(remote) == objects(local) != []

        monkeypatch.delitem(sys.modules, "examples.own_reader")
        files = {"video": ("video.mp4", b"never read")}
        reply = httpx.post(f"{url}/v1/places", data={"reader": EXAMPLE}, files=files, trust_env=False)
    assert reply.is_client_error and "reader" in reply.text and "examples.own_reader" not in sys.modules


def test_images_may_be_arrays_and_an_invalid_pose_is_skipped(reading, caplog):
    assert_shows_the_room(reading())
    poses = POSES.copy()
    poses[2] = np.nan
    millimetres = [None, *(room.depth_image(pose) for pose in POSES[1:])]
    assert_shows_the_room(reading(poses=poses, depth=millimetres), room.COUNT - 2)
    assert "skipped 1 that are invalid" in caplog.text


def test_a_video_and_poses_are_enough(reading, tmp_path):
    write_video(tmp_path / "walk.mp4", ARRAYS["frames"], 2, *room.COLOUR_SIZE)
    least = {"frames": str(tmp_path / "walk.mp4"), "depth": None, "intrinsics": None}
    assert reading(**least).depth is None and reading(**least).track().times[-1] == 2.5
    assert reading(**least, times=range(room.COUNT)).track().times[-1] == 5


@pytest.mark.parametrize(("world", "up"), [(np.eye(4), "y"), (Z_UP, "z")])
@pytest.mark.parametrize(("roll_deg", "pan"), [(0, 0), (0, 5), (90, 5), (180, 1)])
def test_up_is_guessed_from_how_the_camera_is_held_and_pans(reading, world, up, roll_deg, pan):
    poses = [world @ room.pose(pan * step, roll_deg) for step in range(room.COUNT)]
    assert reading(poses=poses).up == up


def test_an_up_that_is_stated_is_not_guessed(reading, tmp_path):
    assert reading(up="z").up == "z" and opened(tmp_path, reader=SCRIPTED, up="y").up == "y"
    reading()
    assert opened(tmp_path, reader=SCRIPTED, up="z").up == "z"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"poses": None}, "returned no 'poses'"),
        ({"intrinsic": np.eye(3)}, "unknown key 'intrinsic'. Did you mean intrinsics"),
        ({"poses": POSES[1:]}, "poses must be .*6, 4, 4., not .5, 4, 4."),
        ({"frames": []}, "frames must be a list of files or arrays"),
        ({"frames": iter(ARRAYS["frames"])}, "frames must be a list of files or arrays"),
        ({"frames": ARRAYS["depth"]}, "frame 0 must be .*height, width, 3"),
        ({"frames": np.array(ARRAYS["frames"]) / 255}, "frame 0 must be uint8"),
        ({"depth": "depth/"}, "depth must be a list of files or arrays"),
        ({"depth": ARRAYS["depth"][1:]}, "5 depth images for 6 frames"),
        ({"depth": ARRAYS["frames"]}, "depth image 0 must be .*height, width"),
        ({"intrinsics": None}, "intrinsics must be .*3, 3., not None"),
        ({"intrinsics": -np.eye(3)}, "expected the intrinsics fx 0 cx"),
        ({"times": [0, 1]}, "times must be .*6., not .2,."),
        ({"up": "x"}, "up must be 'y' or 'z'"),
    ],
)
def test_a_readers_mistakes_are_named(reading, changes, cause):
    with pytest.raises(InputError, match=f"--reader {SCRIPTED}: read.*{cause}"):
        reading(**changes)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--reader", "scannet"], "expected MODULE:FUNCTION"),
        (["--reader", "examples/own_reader.py:make"], "expected MODULE:FUNCTION"),
        (["--reader", "absent:make"], "--reader absent:make: No module named"),
        (["--reader", SCRIPTED], "has no read()"),
        (["--reader", EXAMPLE], "recognises neither it nor anything in it"),
        (["--reader", EXAMPLE, "--poses", "poses.csv"], "Leave out --poses"),
    ],
)
def test_a_wrong_reader_is_refused(flags, cause, tmp_path, capsys):
    assert main(["tree", "--video", str(TOUR), *flags, "--out", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err
