"""``navmind serve`` and its client, over loopback."""

import http.client
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from tests.api.test_place_contents import near
from tests.serving.uploading import zipped
from tests.support.box_world import PAINT, rotation
from tests.support.short_tours import FRAMES, GIVE_UP_S, cut, routes_from, serving, tours_of

pytest.importorskip("fastapi", reason="needs the serve extra")
pytest.importorskip("python_multipart", reason="needs the serve extra")

import navmind
from navmind import InputError, NoRoute, Unavailable
from navmind.cli.main import main
from navmind.core.geometry import advance, bearing_deg
from navmind.planners.config import PlannerConfig
from navmind.planners.world2mind import World2MindPlanner
from navmind.recordings.recording import own_layout
from navmind.recordings.video import read_frames
from navmind.serving import archives, guard
from navmind.serving.uploads import TourForm

pytestmark = pytest.mark.slow

LIMIT_MB = 5
FORM = {"Content_Type": "multipart/form-data; boundary=b"}
OPENING = b'--b\r\nContent-Disposition: form-data; name="video"; filename="v"\r\n\r\n'


@pytest.fixture(scope="module")
def url():
    with serving(max_upload_mb=LIMIT_MB, allowed_hosts=["Robot.lab"]) as url:
        yield url


@pytest.fixture(scope="module")
def remote(url, files):
    return navmind.connect(url, token="").watch(*files)


def begin_upload(url, **headers):
    """The headers alone are sent."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=GIVE_UP_S)
    connection.putrequest("POST", "/v1/places")
    for name, value in (FORM | headers).items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return closing(connection)


def test_a_remote_place_is_the_local_one(url, remote, local, routes, start, memory, tmp_path):
    assert remote.map == local.map and routes_from(remote, start) == routes
    route = remote.route(list(routes)[-1], next(iter(routes)))
    assert remote.picture(route) == local.picture(route) != remote.picture()
    with pytest.raises(NoRoute, match="unicorn"):
        remote.route(start, "the unicorn")

    remote.save(tmp_path / "home.json")
    assert (tmp_path / "home.json").read_bytes() == memory.read_bytes()
    planner = navmind.connect(url)
    again = planner.load(memory)
    assert routes_from(planner.place(again.id), start) == routes and planner.places()[-1].id == again.id
    again.delete()
    assert again.id not in [place.id for place in planner.places()]
    with pytest.raises(InputError, match="no such place") as fault:
        again.route(start, "the bed")
    assert not isinstance(fault.value, NoRoute)


def test_rooms_and_candidates_cross_the_wire(url, house, house_memory):
    remote = navmind.connect(url).load(house_memory)
    assert remote.rooms == house.rooms and len(remote.rooms) > 1
    refusals = []
    for place in remote, house:
        with pytest.raises(NoRoute) as refusal:
            place.route("the armchair", "the sofa")
        refusals.append((str(refusal.value), refusal.value.candidates))
    assert refusals[0] == refusals[1] and len(refusals[0][1]) == 2


def test_an_objects_image_shows_its_colour(url, house, house_memory):
    objects = f"{url}/v1/places/{navmind.connect(url).load(house_memory).id}/objects"
    for thing in (thing for thing in house.objects if thing.label in ("sofa", "bed")):
        image = np.asarray(Image.open(io.BytesIO(httpx.get(f"{objects}/{thing.id}/image").content)))
        assert near(image, PAINT[thing.label]).mean() > 0.08
    assert httpx.get(f"{objects}/999/image").status_code == 404


def test_frames_arrays_confidence_and_z_up_poses_arrive_as_they_are(url, dataset, local, tmp_path):
    video, poses = cut(tours_of(dataset)[0], tmp_path, z_up=True)
    for folder in ("frames", "depth/confidence"):
        (tmp_path / folder).mkdir()
    for index, frame in enumerate(read_frames(video, range(FRAMES))):
        Image.fromarray(frame).save(tmp_path / "frames" / f"{index}.jpg")
    first, *others = sorted((tmp_path / "depth").glob("*.png"))
    np.save(first.with_suffix(".npy"), depth := np.asarray(Image.open(first)))
    first.unlink()
    for doubted in others[len(others) // 2 :]:
        Image.fromarray(np.zeros(depth.shape, np.uint8)).save(doubted.parent / "confidence" / doubted.name)
    there, here = (
        planner.watch(tmp_path / "frames", poses, up="z")
        for planner in (navmind.connect(url), navmind.load_planner("world2mind"))
    )
    assert there.map == here.map and 0 < len(there.map.landmarks) < len(local.map.landmarks)
    assert there.up == navmind.connect(url).place(there.id).up == "z"


class Walker:
    """Heads straight for its point goal, in the upright world, as a body would whatever its poses' frame."""

    def __init__(self, pose):
        self.point, self.yaw = pose.point, pose.yaw

    def reset(self):
        pass

    def act(self, observations):
        metres, left = observations["pointgoal_with_gps_compass"]
        if metres < 0.2:
            return "stop"
        if abs(left) > 0.15:
            self.yaw += 10 * np.sign(left)
            return "turn_left" if left > 0 else "turn_right"
        self.point = advance(self.point, self.yaw, 0.25)
        return "move_forward"


@pytest.mark.parametrize("angles", [(25, 20), (25, 180), (-40, 165)], ids=str)
def test_an_agent_is_led_through_a_world_that_is_tilted_or_upside_down(
    url, dataset, start, routes, angles, tmp_path
):
    world = rotation("yx", *angles)
    video, _ = cut(tours_of(dataset)[0], tmp_path)
    poses = turned_poses(video, world)
    place = navmind.connect(url).watch(video, poses)
    assert place.upside_down == (angles[1] > 90)

    def given(point, yaw):
        here, ahead = (world @ (x, start.y, z) for x, z in (point, advance(point, yaw, 1)))
        return navmind.Pose(x=here[0], y=here[1], z=here[2], yaw=bearing_deg(here[::2], ahead[::2]))

    shown = httpx.get(f"{url}/v1/places/{place.id}/layout").json()["video_poses"][0]
    assert shown == pytest.approx(dict(given(start.point, start.yaw)), abs=0.5)
    goal = max(routes, key=lambda goal: routes[goal].goal.bbox.distance(start.point))
    agent = navmind.GuidedAgent(walker := Walker(start), place)
    agent.reset(goal)
    assert any(agent.act({"pose": given(walker.point, walker.yaw)}) == "stop" for _ in range(300))
    assert routes[goal].goal.bbox.distance(walker.point) < 1 < routes[goal].goal.bbox.distance(start.point)
    assert agent.replans == 0 and place.picture(agent.route).startswith(b"\x89PNG")
    place.delete()


def turned_poses(video, world):
    """The poses beside a video as a TUM trajectory, in a world that is turned about its origin."""
    track = own_layout(video, video.with_name("poses.csv")).track()
    cameras = world @ track.camera_to_world[:, :3]
    rows = np.column_stack([track.times, cameras[..., 3], Rotation.from_matrix(cameras[..., :3]).as_quat()])
    np.savetxt(path := video.with_name("turned.txt"), rows)
    return path


def test_a_tour_with_no_floor_is_no_route_there_as_here(url, files, monkeypatch):
    monkeypatch.setattr("navmind.world2mind.pipeline.find_floor", lambda *_: None)
    for planner in (navmind.connect(url), navmind.load_planner("world2mind")):
        with pytest.raises(NoRoute, match="no floor"):
            planner.watch(*files)


def test_eight_clients_at_once_get_the_routes_that_they_get_alone(url, dataset, tmp_path):
    cuts = [(tour, first) for first in range(0, 3 * FRAMES, FRAMES) for tour in tours_of(dataset)][:8]
    jobs = [
        (cut(tour, tmp_path / str(n), first), tour.poses()[first]) for n, (tour, first) in enumerate(cuts)
    ]
    together = threading.Barrier(8, timeout=GIVE_UP_S)

    def client(job, wait=lambda: None):
        planner = navmind.connect(url)
        wait()
        place = planner.watch(*job[0])
        wait()
        return routes_from(place, job[1])

    alone = [client(job) for job in jobs]
    assert len({str(routes) for routes in alone}) == 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda job: client(job, together.wait), jobs)) == alone


def test_a_slow_tour_holds_up_no_one_else_and_uploads_are_counted(files, memory, start, routes):
    entered, released = threading.Event(), threading.Event()

    class Slow(World2MindPlanner):
        def map_tour(self, recording):
            entered.set()
            assert released.wait(GIVE_UP_S)
            return super().map_tour(recording)

    with serving(Slow(PlannerConfig(planner="world2mind")), workers=1, max_uploads=1) as url:
        planner = navmind.connect(url, timeout_s=GIVE_UP_S / 2)
        place = planner.load(memory)
        with ThreadPoolExecutor() as pool:
            slow = pool.submit(planner.watch, *files)
            try:
                assert entered.wait(GIVE_UP_S)
                assert routes_from(place, start) == routes and len(planner.places()) == 1
                with pytest.raises(Unavailable, match="uploads are under way"):
                    planner.load(memory)
            finally:
                released.set()
            assert slow.result().map == planner.load(memory).map


def test_bad_uploads_are_refused_leave_nothing_and_stop_nothing(
    url, remote, files, start, routes, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(archives, "MAX_FILES", 50)
    video, poses = (path.read_bytes() for path in files)
    png = next((files[0].parent / "depth").glob("*.png")).read_bytes()
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{files[0]}\n#EXT-X-ENDLIST\n".encode()
    before = len(navmind.connect(url).places())
    for changes, cause in [
        ({"video": b"words"}, "video: it is not a whole video"),
        ({"video": video[: len(video) // 2]}, "video: it is not a whole video"),
        ({"video": playlist}, "video: it is not a whole video"),
        ({"video": b"ffconcat version 1.0\nfile poses\n", "poses": video}, "video: it is not a whole video"),
        (
            {"video": zipped({"0.png": b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n"})},
            "video/0.png: it cannot",
        ),
        ({"poses": b"time,x,y,z,yaw\n0,nan,0,0,0\n"}, "poses, line 2"),
        ({"poses": b"time,x,y,z,yaw\n0,0,0,0,0\n1,0,0,0,0\n"}, "poses: the poses do not cover"),
        ({"depth": b"words"}, "depth.zip: it cannot be read as a zip"),
        ({"depth": zipped({"0.png": bytes(LIMIT_MB * 10**6 + 1)})}, "depth.zip: it unpacks to 5,000,001"),
        (
            {"depth": zipped({f"{n}.txt": b"" for n in range(51)})},
            "depth.zip: more than the limit of 50 files",
        ),
        ({"depth": zipped({"a/0.png": png, "b/0.png": png})}, "depth.zip: 0.png appears twice"),
        ({"depth": zipped({"0.png": png}, zipfile.ZIP_BZIP2)}, "depth.zip: 0.png is compressed"),
        ({"depth": zipped({"0.npy": zipped({})})}, "depth/0.npy: it cannot be read"),
        ({"depth": zipped({"C:0.png": png})}, "depth.zip: 'C:0.png' is not a plain"),
        ({"depth": zipped({"图" * 100 + ".png": png})}, "is not a plain"),
        ({"depth": zipped({"../../0.png": png, f"{tmp_path}/1.png": png})}, "camera.json"),
        ({}, "depth"),
    ]:
        sent = {
            name: ("../a.m3u8", data) for name, data in ({"video": video, "poses": poses} | changes).items()
        }
        response = httpx.post(f"{url}/v1/places", files=sent, timeout=GIVE_UP_S)
        assert response.status_code == 422 and cause in response.json()["detail"]
        assert "navmind-upload" not in response.text and not list(tmp_path.iterdir())
    for named in ("video", "depth", "model"):  # a path, where a file or nothing belongs
        sent = {"video": ("v", video), named: (None, str(files[0]))}
        assert httpx.post(f"{url}/v1/places", files=sent).json()["detail"].startswith(f"{named}: ")
    with pytest.raises(InputError, match="memory: Invalid JSON"):
        navmind.connect(url).load(files[1])
    assert len(navmind.connect(url).places()) == before and routes_from(remote, start) == routes


def test_a_size_is_refused_before_or_while_the_body_is_read(url, remote, tmp_path, monkeypatch):
    with begin_upload(url, Content_Length=10**12) as connection:
        assert connection.getresponse().status == 413
    with begin_upload(url, Transfer_Encoding="chunked") as connection:
        for chunk in (OPENING, bytes(LIMIT_MB * 10**6)):  # and no last chunk
            connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        assert connection.getresponse().status == 413
    with begin_upload(
        url, Content_Type="application/x-www-form-urlencoded", Content_Length=10**6
    ) as connection:
        assert connection.getresponse().status == 413
    many = httpx.post(f"{url}/v1/places", files=[("video", b"")] * (len(TourForm.model_fields) + 1))
    assert many.status_code == 400 and "Too many files" in many.json()["detail"]
    routes = f"{url}/v1/places/{remote.id}/routes"
    assert httpx.post(routes, json={"start": "a", "goal": "b" * guard.MAX_JSON_BYTES}).status_code == 413

    (tmp_path / "long.mp4").write_bytes(bytes(LIMIT_MB * 10**6 + 1))
    with pytest.raises(InputError, match=r"long\.mp4: the upload is 5,000,001 bytes"):
        navmind.connect(url).watch(tmp_path / "long.mp4")
    monkeypatch.setattr(guard, "SILENCE_S", 0.05)
    with begin_upload(url, Content_Length=1000) as connection:
        assert connection.getresponse().status == 408


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            '{"start": {"x": NaN, "y": 0, "z": 0, "yaw": 0}, "goal": "a"}',
            "start.pose.x: Input should be a finite",
        ),
        ('{"start": {"x": 1e300, "y": 0, "z": 0, "yaw": 0}, "goal": "a"}', "within 10000 m"),
        ('{"start": "a", "to": "b"}', "goal: Field required"),
        ('{"start": "\\ud800", "goal": "b"}', "start.description"),
        ("{", "JSON"),
    ],
)
def test_a_bad_question_names_its_fault(url, remote, body, cause):
    headers = {"Content-Type": "application/json"}
    response = httpx.post(f"{url}/v1/places/{remote.id}/routes", content=body, headers=headers)
    assert response.status_code == 422 and cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "robot.lab"}, 200),
        ({"Host": "elsewhere.test", "Origin": "http://elsewhere.test"}, 403),
        ({"Host": "127.0.0.1.elsewhere.test"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_page_elsewhere_cannot_drive_it(url, headers, status):
    assert httpx.get(f"{url}/v1/places", headers=headers).status_code == status


def test_storage_is_bounded_and_nothing_is_dropped(memory, tmp_path):
    (tmp_path / "large.json").write_text(
        json.dumps(json.loads(memory.read_text()) | {"map_text": "x" * 10**7})
    )
    with serving(max_places=1, max_storage_mb=10) as url:
        planner = navmind.connect(url)
        with pytest.raises(InputError, match="limit of 10,000,000 bytes"):
            planner.load(tmp_path / "large.json")
        first = planner.load(memory)
        with pytest.raises(InputError, match="limit of 1 places"):
            planner.load(memory)
        first.delete()
        assert planner.load(memory).id != first.id


def test_the_command_serves_with_a_token_and_describes_itself(memory, start, routes, monkeypatch, capsys):
    command = ["serve", "--planner", "world2mind", "--port"]
    environment = os.environ | {"NAVMIND_TOKEN": "open sesame"}
    arguments = [sys.executable, "-m", "navmind", *command, "0"]
    with subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            for token in (None, "open sesam"):
                with pytest.raises(InputError, match="token is missing or wrong"):
                    navmind.connect(url, token=token)
            with begin_upload(url, Content_Length=1000) as connection:
                assert connection.getresponse().status == 401
            monkeypatch.setenv("NAVMIND_TOKEN", "open sesame")
            assert routes_from(navmind.connect(url).load(memory), start) == routes

            described = httpx.get(f"{url}/openapi.json").json()["paths"]
            assert "multipart/form-data" in described["/v1/places"]["post"]["requestBody"]["content"]
            for path, methods in described.items():
                for method in methods:
                    assert httpx.request(method, url + path).status_code == 401
            assert "needs no internet" in httpx.get(f"{url}/docs").text
            assert (
                main([*command, url.rpartition(":")[2]]) == 2 and "cannot listen" in capsys.readouterr().err
            )
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    with pytest.raises(Unavailable, match="no connection"):
        navmind.connect(url)
    with pytest.raises(InputError, match="expected a URL"):
        navmind.connect("localhost:8765")


def test_photographs_in_a_world_with_no_up_are_refused_with_advice(url, tmp_path):
    Image.new("RGB", (8, 6)).save(tmp_path / "a.png")
    frames = [{"file_path": "a.png", "transform_matrix": np.eye(4).tolist()}]
    (tmp_path / "transforms.json").write_text(json.dumps({"w": 8, "h": 6, "fl_x": 8, "frames": frames}))
    with pytest.raises(InputError, match="Map it on this machine"):
        navmind.connect(url).watch(tmp_path, pose_scale=1)
