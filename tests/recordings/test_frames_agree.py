"""Wrong recordings are refused with advice that works, and right ones are accepted however poor."""

import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from navmind.core.errors import InputError
from navmind.recordings.agreement import check_agreement
from navmind.recordings.agreement.reprojection import ComparedFrames, Geometry
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.readers import open_recording
from navmind.recordings.recording import Contents, Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.world2mind.perception.noise import NoisyDepth
from tests.support.box_world import FLAT, HEIGHT, INTRINSICS, WIDTH, Recorded, camera
from tests.support.paths import FIXTURES

pytestmark = pytest.mark.slow

CAMERA = DepthCamera.of_matrix(INTRINSICS, WIDTH, HEIGHT)
NO_ADVICE = "No other reading"
OPENGL = np.diag([1, -1, -1, 1])
BODY = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


def by_hand(centre_x, way):
    """Once round a room, looking about, with a camera that nods and rolls."""
    cameras = []
    for step in range(72):
        angle = way * np.radians(5 * step)
        x, z = centre_x + 1.4 * np.sin(angle), 3 + 1.6 * np.cos(angle)
        yaw = np.degrees(angle) + way * 120 + 35 * np.sin(step / 4)
        cameras.append(camera(x, z, yaw, 15 + 8 * np.sin(step / 3), 5 * np.cos(step / 5)))
    return Recorded(cameras)


@pytest.fixture(scope="module")
def walk():
    return by_hand(2.5, 1)


def poses_of(frames):
    return np.array([frame.camera_to_world for frame in frames])


def save(folder, frames, poses=None, *, units=1000, lens=CAMERA, colour=(8, 6), order=(0, 1, 2, 3)):
    """A recording with a TUM trajectory. ``units`` and ``order`` are how it is stored, and go unstated."""
    poses = poses_of(frames) if poses is None else poses
    for name in "frames", "depth":
        (folder / name).mkdir()
    picture = cv2.imencode(".png", np.zeros((*colour[::-1], 3), np.uint8))[1].tobytes()
    for number, frame in enumerate(frames):
        (folder / "frames" / f"{number}.png").write_bytes(picture)
        cv2.imwrite(
            str(folder / "depth" / f"{number}.png"), (frame.depth * units).clip(0, 65535).astype("u2")
        )
    (folder / "depth" / "camera.json").write_text(lens.model_dump_json())
    turns = Rotation.from_matrix(poses[:, :3, :3]).as_quat()[:, order]
    np.savetxt(folder / "poses.txt", np.column_stack([np.arange(len(poses)) / 3, poses[:, :3, 3], turns]))
    return Recording(folder / "frames", folder / "poses.txt", folder / "depth")


def refusal(recording):
    with pytest.raises(InputError, match="do not agree") as caught:
        check_agreement(recording)
    return str(caught.value)


def advice(recording):
    found = re.search(r"They do if you (.*)\. In \d+ pairs", refusal(recording))
    return found and found[1]


def scaled(poses, factor):
    poses = poses.copy()
    poses[:, :3, 3] *= factor
    return poses


def facing_backwards(poses):
    poses = poses.copy()
    poses[:, :3, :3] = np.diag([-1, 1, -1]) @ poses[:, :3, :3]
    return poses


def with_people(frames, count):
    """Each frame has them at new places."""
    random, crowded = np.random.default_rng(0), []
    for frame in frames:
        depth = frame.depth.copy()
        for away_m, column in random.uniform((1, 0), (3, WIDTH), (count, 2)):
            half = 0.25 * CAMERA.fx / away_m
            person = depth[int(HEIGHT / 2 - half) :, max(0, int(column - half)) : int(column + half)]
            person[(person > away_m) | (person == 0)] = away_m
        crowded.append(replace(frame, depth=depth))
    return crowded


# How it is stored, the advice, and the settings that follow it.
MISTAKES = {
    "world to camera": (
        lambda poses: {"poses": np.linalg.inv(poses)},
        "give --invert-poses",
        {"invert_poses": True},
    ),
    "qw first": (lambda poses: {"order": (3, 0, 1, 2)}, "give --qw-first", {"qw_first": True}),
    "5000 a metre": (lambda poses: {"units": 5000}, "give --depth-units 5000", {"depth_units": 5000}),
}


@pytest.mark.parametrize(
    ("stored", "words", "settings"),
    [
        *MISTAKES.values(),
        (lambda poses: {"poses": poses @ OPENGL}, "give --pose-of opengl", {"pose_of": "opengl"}),
        (lambda poses: {"poses": poses @ BODY}, "give --pose-of body", {"pose_of": "body"}),
        (
            lambda poses: {"lens": CAMERA.model_copy(update={"units_per_m": 5000})},
            "give --depth-units 1000",
            {"depth_units": 1000},
        ),
        (
            lambda poses: {"poses": np.linalg.inv(poses), "order": (3, 0, 1, 2)},  # as COLMAP has them
            "give --invert-poses and give --qw-first",
            {"invert_poses": True, "qw_first": True},
        ),
        (
            lambda poses: {"poses": poses @ OPENGL, "units": 5000},
            "give --pose-of opengl and give --depth-units 5000",
            {"pose_of": "opengl", "depth_units": 5000},
        ),
    ],
)
def test_the_setting_that_is_named_mends_the_recording(tmp_path, walk, stored, words, settings):
    recording = save(tmp_path, walk, **stored(poses_of(walk)))
    assert advice(recording) == words
    check_agreement(replace(recording, **settings))


def test_a_setting_that_was_wrongly_given_is_named(tmp_path, walk):
    recording = save(tmp_path, walk)
    assert advice(replace(recording, invert_poses=True)) == "leave out --invert-poses"
    assert advice(replace(recording, pose_of="opengl")) == "give --pose-of optical"


def test_noise_does_not_hide_the_cause(tmp_path, walk):
    noisy = list(NoisyDepth(walk, 3, 3, seed=0))
    assert advice(save(tmp_path, noisy, np.linalg.inv(poses_of(noisy)))) == "give --invert-poses"


def test_full_poses_that_face_backwards(tmp_path, walk):
    poses = facing_backwards(poses_of(walk))
    assert advice(save(tmp_path, walk, poses)) == "turn each pose by 180° about the vertical"


@pytest.mark.parametrize("colour", [(1280, 960), (8, 6)], ids=["as the colour images", "as neither image"])
def test_the_intrinsics_of_a_larger_image(tmp_path, walk, colour):
    lens = CAMERA.resized(1280, 960).model_copy(update={"width": WIDTH, "height": HEIGHT})
    assert advice(save(tmp_path, walk, lens=lens, colour=colour)) == (
        "scale the intrinsics from 1280×960 to the depth images' 160×120 "
        "(fx 80.00, fy 80.00, cx 79.50, cy 59.50)"
    )


@pytest.mark.parametrize(
    ("unit", "metres"), [("millimetres", 0.001), ("centimetres", 0.01), ("feet", 0.3048)]
)
def test_positions_in_another_unit(tmp_path, walk, unit, metres):
    recording = save(tmp_path, walk, scaled(poses_of(walk), 1 / metres))
    assert advice(recording) == f"convert the positions from {unit} to metres"


@pytest.mark.parametrize("factor", [0.06, 2.5, 400])
def test_positions_with_no_unit_are_given_a_factor(tmp_path, walk, factor):
    words = advice(save(tmp_path, walk, scaled(poses_of(walk), 1 / factor)))
    assert float(re.match(r"multiply the positions by (\S+)", words)[1]) == pytest.approx(factor, rel=0.06)


def test_no_setting_is_named_for_another_walk(tmp_path, walk):
    message = refusal(save(tmp_path, walk, poses_of(by_hand(7.5, -1))))
    assert NO_ADVICE in message and "--" not in message.replace(str(tmp_path), "")


def test_depth_that_froze_while_the_camera_went_on(tmp_path, walk):
    assert NO_ADVICE in refusal(save(tmp_path, [walk[0]] * len(walk), poses_of(walk)))


@pytest.fixture(scope="module")
def tours(dataset):
    return [open_recording(folder) for folder in sorted((dataset.root / "tours").iterdir())]


def with_table(recording, path, yaws=lambda yaws: yaws, z_up=False):
    """A tour with its poses written again."""
    stored = recording.stored_poses()
    (x, y, z), turns = stored.positions.T, stored.turns
    columns = (x, -z, y, yaws((turns + 90) % 360 - 180)) if z_up else (x, y, z, yaws(turns))
    rows = np.column_stack([stored.times, *columns])
    np.savetxt(path, rows, delimiter=",", header="time,x,y,z,yaw", comments="")
    return replace(recording, poses=path)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ({"yaws": lambda yaws: yaws + 180}, "add 180 to the yaws"),
        ({"yaws": np.negative}, "negate the yaws"),
        ({"yaws": np.radians}, "convert the yaws from radians to degrees"),
        ({"z_up": True}, "give --up z"),
        ({"z_up": True, "yaws": np.radians}, "give --up z and convert the yaws from radians to degrees"),
    ],
)
def test_mistakes_in_a_table_of_yaws(tmp_path, tours, written, words):
    assert advice(with_table(tours[0], tmp_path / "poses.csv", **written)) == words


def test_another_tours_poses_or_depth(tmp_path, tours):
    short, long = sorted(tours[:2], key=lambda tour: len(tour.frame_source()))
    assert NO_ADVICE in refusal(replace(short, poses=long.poses))
    assert NO_ADVICE in refusal(replace(long, depth=short.depth))


def test_generated_tours_are_accepted(tours):
    for tour in tours:
        check_agreement(tour)


def test_sparse_depth_is_accepted_and_leaves_a_table_to_the_walk(tmp_path):
    sparse = open_recording(FIXTURES / "v1/dataset/tours/house-0000-f0")
    check_agreement(sparse)
    with pytest.raises(InputError, match="radians"):
        check_agreement(with_table(sparse, tmp_path / "poses.csv", np.radians))


def corridor():
    walls = [("floor", 0, 2.4, -0.1, 0, 0, 40), *(("wall", x, x + 0.1, 0, 2.6, 0, 40) for x in (-0.1, 2.4))]
    return Recorded([camera(1.2, z, 0) for z in np.arange(1, 12, 0.25)], walls)


def with_an_arm(frame):
    depth = frame.depth.copy()
    depth[-45:, 50:110] = 0.4
    return replace(frame, depth=depth)


def with_holes(frame):
    depth = np.where(frame.depth < 3, frame.depth, 0)
    depth[:, : frame.index] = 0
    return replace(frame, depth=depth)


def with_a_jump(frame):
    pose = frame.camera_to_world.copy()
    pose[0, 3] += 3 * (frame.index > 30) + 50 * (frame.index == 12)
    return replace(frame, camera_to_world=pose)


RIGHT = {
    "clean": lambda walk: walk,
    "noise 3": lambda walk: list(NoisyDepth(walk, 3, 3, seed=1)),
    "noise 6": lambda walk: list(NoisyDepth(walk, 6, 6, seed=2)),
    "sparse and noisy": lambda walk: list(NoisyDepth(walk, 3, 3, seed=3))[::7],
    "one frame": lambda walk: walk[:1],
    "three frames": lambda walk: walk[:30:10],
    "no depth in range": lambda walk: [replace(frame, depth=frame.depth * 0) for frame in walk],
    "holes": lambda walk: list(map(with_holes, walk)),
    "tracking that jumps": lambda walk: list(map(with_a_jump, walk)),
    "a robot's own arm": lambda walk: list(map(with_an_arm, walk)),
    "people": lambda walk: with_people(walk, 3),
    "a still camera and people": lambda walk: with_people(
        NoisyDepth(Recorded(poses_of(walk[:1]).repeat(30, axis=0)), 3, 3, seed=4), 3
    ),
    "turning on the spot": lambda walk: Recorded(
        [camera(2.5, 3, yaw, 10) for yaw in range(0, 360, 10)], FLAT
    ),
    "a bare corridor and people": lambda walk: with_people(corridor(), 2),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_recording_is_accepted(tmp_path, walk, name):
    check_agreement(save(tmp_path, RIGHT[name](walk)))


@pytest.mark.parametrize("angles_deg", [(0, 30, 0), (20, 0, 0), (180, 0, 0), (71, -130, 48)])
def test_the_world_may_lie_any_way(tmp_path, walk, angles_deg):
    world = np.eye(4)
    world[:3, :3], world[:3, 3] = Rotation.from_euler("xyz", angles_deg, degrees=True).as_matrix(), 300
    check_agreement(save(tmp_path, walk, world @ poses_of(walk)))


def test_a_recording_with_no_depth_or_no_poses_passes(tmp_path, walk):
    wrong = save(tmp_path, walk, np.linalg.inv(poses_of(walk)))
    check_agreement(replace(wrong, depth=None))
    check_agreement(replace(wrong, poses=None))


def test_points_of_low_confidence_are_left_out(walk):
    geometry, top = Geometry.of(poses_of(walk)), np.arange(HEIGHT)[:, None].repeat(WIDTH, axis=1) < 60
    spoilt = [replace(frame, depth=np.where(top, 0.5, frame.depth)) for frame in walk]
    marked = [replace(frame, confidence=1.0 - top) for frame in spoilt]
    assert ComparedFrames(spoilt.__getitem__).agreement(geometry, "moved", 8).on < 0.7
    assert ComparedFrames(marked.__getitem__).agreement(geometry, "moved", 8).on > 0.9


def test_a_long_recording_costs_no_more_images(tmp_path, walk, monkeypatch):
    read, item = [], RecordedDepth.__getitem__
    monkeypatch.setattr(
        RecordedDepth, "__getitem__", lambda self, place: read.append(place) or item(self, place)
    )
    check_agreement(save(tmp_path, list(walk) * 8))
    assert 12 <= len(read) <= 64


@pytest.fixture
def lounge(shared_data):
    return open_recording(shared_data / "real" / "office-lounge")


def test_a_real_walk_is_accepted(lounge):
    check_agreement(lounge)


@pytest.mark.parametrize("level", [3, 6])
def test_a_real_walk_with_more_noise_is_accepted(tmp_path, lounge, level):
    frames = list(NoisyDepth(RecordedDepth(lounge), level, level, seed=0))
    check_agreement(save(tmp_path, frames, lens=lounge.camera()))


@pytest.mark.parametrize(("stored", "words", "settings"), MISTAKES.values(), ids=MISTAKES)
def test_the_setting_that_is_named_mends_a_real_walk(tmp_path, lounge, stored, words, settings):
    frames = list(RecordedDepth(lounge))
    recording = save(tmp_path, frames, lens=lounge.camera(), **stored(poses_of(frames)))
    assert advice(recording) == words
    check_agreement(replace(recording, **settings))


def test_a_real_walk_that_faces_backwards(tmp_path, lounge):
    frames = list(RecordedDepth(lounge))
    recording = save(tmp_path, frames, facing_backwards(poses_of(frames)), lens=lounge.camera())
    assert advice(recording) == "turn each pose by 180° about the vertical"


def test_the_intrinsics_that_are_named_mend_a_real_walk(lounge):
    def with_camera(lens):
        depth = replace(lounge.depth_images(), camera=lens)
        return replace(lounge, contents=Contents(lounge.frame_source(), lounge.stored_poses(), depth, True))

    camera = lounge.camera()
    large = camera.resized(3 * camera.width, 3 * camera.height)
    wrong = large.model_copy(update={"width": camera.width, "height": camera.height})
    named = re.findall(r"([fc][xy]) ([\d.]+)", advice(with_camera(wrong)))
    mended = wrong.model_copy(update={name: float(value) for name, value in named})
    assert mended.matrix() == pytest.approx(camera.matrix(), rel=0.03)
    check_agreement(with_camera(mended))


def test_a_real_walk_with_the_poses_of_its_other_half(tmp_path, lounge):
    frames = list(RecordedDepth(lounge))
    assert NO_ADVICE in refusal(save(tmp_path, frames[:62], poses_of(frames[63:]), lens=lounge.camera()))


def test_a_real_walk_with_the_depth_of_another_place(tmp_path, lounge, walk):
    poses = poses_of(RecordedDepth(lounge))[: len(walk)]
    assert NO_ADVICE in refusal(save(tmp_path, walk, poses))
