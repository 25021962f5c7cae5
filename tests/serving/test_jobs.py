"""Uploads in any format, and mapping them in the background."""

import json
import tempfile
import zipfile
from functools import partial

import httpx
import pytest
from PIL import Image

pytest.importorskip("fastapi", reason="needs the serve extra")
pytest.importorskip("python_multipart", reason="needs the serve extra")

import navmind
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import read_memory
from navmind.planners.world2mind import World2MindPlanner
from navmind.recordings.conversion import write_own_layout
from navmind.serving import archives
from tests.recordings import test_readers_photographs as photographs
from tests.serving.uploading import contents, ended, jobs, outcome, post, until, zipped
from tests.support import made_formats as made
from tests.support.painted_room import COUNT, assert_shows_the_room, opened
from tests.support.short_tours import GIVE_UP_S, serving

pytestmark = pytest.mark.slow

LIMIT_MB = 8


@pytest.fixture(scope="module")
def url():
    with serving(max_upload_mb=LIMIT_MB) as url:
        yield url


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where a server with no store keeps its uploads."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="module")
def checking_url(house_memory):
    """A server whose planner checks that it was given the painted room, which is too bare to map."""

    class Checking(World2MindPlanner):
        def map_tour(self, recording):
            if recording.depth:
                assert_shows_the_room(recording, colour_error=8)
            else:
                assert len(recording.frame_source()) == COUNT and recording.colour_camera()
            return self.restore(read_memory(house_memory))

    with serving(Checking(PlannerConfig(planner="world2mind"))) as url:
        yield url


def bag(ros, folder):
    from tests.recordings.test_readers_ros import robot

    folder.mkdir()
    robot(ros).write(folder)


def frames_with_a_tum_trajectory(folder):
    write_own_layout(opened(made.one_pose_file(folder.with_name("source"))), folder)


FORMATS = {
    "ScanNet": made.scannet,
    "TUM RGB-D": made.tum_rgbd,
    "3D Scanner App": made.scanner_app,
    "Stray Scanner": made.stray,
    "Record3D": made.record3d,
    "ROS 1": partial(bag, 1),
    "ROS 2": partial(bag, 2),
    "4x4 poses": made.one_pose_file,
    "3DMatch": made.three_d_match,
    "Replica": made.replica,
    "transforms.json": photographs.transforms,
    "COLMAP": photographs.colmap_binary,
    "frames and a trajectory": frames_with_a_tum_trajectory,
}


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
def test_every_format_arrives_as_a_folder_as_loose_files_and_as_a_zip(checking_url, write, tmp_path):
    write(folder := tmp_path / "scan")
    litter = {"__MACOSX/._scan": b"", "scan/.DS_Store": b""}
    for members in (
        contents(folder, "my scan/"),
        contents(folder),
        {"scan.zip": zipped(contents(folder, "scan/") | litter)},
        {"Scan.ZIP": zipped(contents(folder))},
    ):
        job = outcome(checking_url, members)
        assert job["error"] is None and job["place"]


def test_a_tour_is_the_same_place_however_its_parts_are_dropped(url, files, local):
    folder, (video, poses) = files[0].parent, (path.read_bytes() for path in files)
    zips = {
        "depth.zip": zipped(contents(folder / "depth")),
        "l.zip": zipped(contents(folder / "labels", "labels/")),
    }
    lacking = contents(folder, "walk/") | {"walk/poses.csv": b"the wrong file"}
    late = {"camera.json": lacking.pop("walk/depth/camera.json"), "poses.csv": poses}
    for members in {"IMG_1.MOV": video, "my trajectory.csv": poses} | zips, lacking | late:
        job = outcome(url, members, name=" Home ")
        place = navmind.connect(url).place(job["place"])
        assert place.map == local.map and place.name == "Home"


def test_a_memory_is_known_by_its_content(url, memory, local):
    for members in {"home": memory.read_bytes()}, {"a.zip": zipped({"a/home.json": memory.read_bytes()})}:
        assert navmind.connect(url).place(outcome(url, members)["place"]).map == local.map
    both = {name: memory.read_bytes() for name in ("a.json", "b.json")}
    assert "several memories: a.json, b.json" in outcome(url, both)["error"]
    assert outcome(url, {"a.json": memory.read_bytes()[:999]})["error"].startswith("a.json: Invalid JSON")


def test_all_that_is_missing_is_named_at_once_and_not_in_flags(url, files, tmp_path, monkeypatch):
    tour, scannet = contents(files[0].parent), contents(made.scannet(tmp_path))
    kinds = (
        "colour images",
        "camera's poses",
        "intrinsics",
        "depth images",
        "category images",
        "categories' names",
    )

    def missing(members, *without):
        error = outcome(url, {name: data for name, data in members.items() if not name.startswith(without)})[
            "error"
        ]
        assert "--" not in error
        return [kind for kind in kinds if kind in error]

    monkeypatch.setattr("navmind.serving.missing.has_extra", lambda extra: True)
    assert missing({"notes.txt": b"words"}) == [*kinds[:3]]
    assert missing(tour, "poses", "depth", "labels") == [*kinds[1:3]]
    assert missing(tour, "video", "depth/camera", "labels/cat") == [kinds[0], kinds[2], kinds[5]]
    assert missing(scannet, "pose", "intrinsic") == [*kinds[1:3]]
    monkeypatch.setattr("navmind.serving.missing.has_extra", lambda extra: False)
    assert missing(tour, "poses", "depth", "labels") == [*kinds[1:5]]
    assert outcome(url, tour | {"poses.csv": b"time,x,y,z,yaw\n0,nan,0,0,0\n"})["error"].startswith(
        "poses.csv, line 2"
    )


@pytest.mark.parametrize("lead", ["{}", "../../../../../{}"], ids=["absolute", "upwards"])
def test_a_recording_cannot_name_a_file_outside_the_upload(checking_url, lead, scratch, tmp_path):
    Image.new("RGB", (160, 120)).save(outside := tmp_path / "private.png")
    name = lead.format(outside if lead == "{}" else outside.name)
    tum, nerf, colmap = (
        contents(write(tmp_path / write.__name__))
        for write in (made.tum_rgbd, photographs.transforms, photographs.colmap_text)
    )

    def transforms(**changes):
        fields = json.loads(nerf["transforms.json"])
        fields["frames"][0] |= changes
        return nerf | {"transforms.json": json.dumps(fields).encode()}

    images = colmap["sparse/0/images.txt"] + f"99 1 0 0 0 0 0 0 7 {name}\n\n".encode()
    for members in (
        tum | {"rgb.txt": tum["rgb.txt"] + f"{made.EPOCH + 9} {name}\n".encode()},
        transforms(file_path=name),
        transforms(depth_file_path=name),
        colmap | {"sparse/0/images.txt": images},
    ):
        assert "which is outside the upload" in outcome(checking_url, members)["error"]


def test_readers_find_nothing_in_the_folders_above_an_upload(checking_url, scratch, tmp_path):
    colmap = contents(photographs.colmap_text(scratch))  # the server's folder now has images/ in it
    model = {name: data for name, data in colmap.items() if name.startswith("sparse")}
    assert "colour images" in outcome(checking_url, model)["error"]


def test_a_video_in_any_format_must_be_a_plain_container(checking_url, files, tmp_path):
    stray = contents(made.stray(tmp_path))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{files[0]}\n#EXT-X-ENDLIST\n".encode()
    for content in playlist, stray["depth/000000.png"]:  # FFmpeg would take the image for a video
        error = outcome(checking_url, stray | {"rgb.mp4": content})["error"]
        assert "rgb.mp4: it is not a whole video" in error


def test_bad_uploads_are_refused_and_leave_nothing(url, files, scratch, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 50)
    for members, settings, cause in [
        ({"../../../../../a.png": b""}, {}, "not a plain file name"),
        ({"a": b"", "a/b": b""}, {}, "a: a file and a folder have the same name"),
        ({f"{n}.txt": b"" for n in range(51)}, {}, "more than the limit of 50 files"),
        ({".hidden": b""}, {}, "has no files"),
        ({"a": b""}, {"fps": "many"}, "fps: Input should be a valid number"),
        ({"a": b""}, {"reader": "os:getcwd"}, "reader: it is not a file, nor the value of a setting"),
    ]:
        response = post(url, members, **settings)
        assert response.status_code == 422 and cause in response.json()["detail"]
    half = zipped({"a": bytes(LIMIT_MB * 10**6 // 2 + 1)})
    two = contents(made.tum_rgbd(tmp_path / "a"), "all/a/") | contents(tmp_path / "a", "all/b/")
    for members, cause in [
        ({"a.zip": b"words"}, "a.zip: it cannot be read as a zip"),
        ({"a.zip": zipped({"../../../../../a.png": b""})}, "not a plain file name"),
        ({"a.zip": half, "b/c.r3d": half}, "b/c.r3d: it unpacks to"),
        ({"a.r3d": zipped({"metadata": b""}, zipfile.ZIP_BZIP2)}, "another method than deflate"),
        (two, "several recordings: a, b"),
    ]:
        assert cause in outcome(url, members)["error"]
    for body in (
        {"json": {}},
        {"content": b"words", "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
    ):
        assert httpx.post(f"{url}/v1/jobs", **body).status_code == 422
    until(lambda: not list(scratch.iterdir()))
    assert not (tmp_path / "a.png").exists()


def test_a_job_shows_its_progress_and_cancel_stops_it(files, memory, pause, scratch):
    with serving(workers=1, max_uploads=3) as url:
        tour, kept = contents(files[0].parent), {"home.json": memory.read_bytes()}
        running = post(url, tour, name="Home").json()["id"]
        assert pause.reached.wait(GIVE_UP_S)
        dropped, waiting = (post(url, members).json()["id"] for members in (tour, kept))
        shown = jobs(url)
        assert [job["state"] for job in shown.values()] == ["running", "waiting", "waiting"]
        assert shown[running]["stage"] == "Mapping" and 0 < shown[running]["share"] < 0.5
        assert post(url, {"a": b""}).status_code == 503

        for id in dropped, running:
            assert httpx.delete(f"{url}/v1/jobs/{id}").status_code == 204
        pause.released.set()
        place = ended(url, waiting)["place"]
        assert pause.frames == 3 and list(jobs(url)) == [waiting]
        assert [one.id for one in navmind.connect(url).places()] == [place]
        until(lambda: not list(scratch.iterdir()))
        assert httpx.delete(f"{url}/v1/jobs/{running}").status_code == 404


def test_a_mapping_is_stopped_at_the_time_limit(files, pause):
    with serving(max_mapping_s=1e-9) as url:
        assert "longer than the server's limit" in outcome(url, contents(files[0].parent))["error"]
        with pytest.raises(navmind.Unavailable, match="longer than the server's limit"):
            navmind.connect(url).watch(*files)
        assert not pause.frames and not navmind.connect(url).places()


def test_a_crash_fails_one_job_and_is_logged(url, files, memory, monkeypatch, caplog):
    monkeypatch.setattr(World2MindPlanner, "map_tour", lambda *_: 1 / 0)
    assert "See the server's log" in outcome(url, contents(files[0].parent))["error"]
    until(lambda: "ZeroDivisionError" in caplog.text)
    assert outcome(url, {"home.json": memory.read_bytes()})["place"]
