"""Perception that needs no network: recorded RGB-D, noise, and the geometry around the networks."""

import json
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from navmind.core import extras
from navmind.core.errors import InputError
from navmind.recordings.config import RecordingConfig
from navmind.world2mind.perception import sources
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.estimated_depth import EstimatedDepth, chunks
from navmind.world2mind.perception.masks import DetectedMasks
from navmind.world2mind.perception.noise import NoisyDepth
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.perception.stitching import DepthChunk
from navmind.world2mind.perception.surfaces import cut_box, smooth_surfaces

CAMERA = {"width": 8, "height": 6, "fx": 4, "fy": 4, "cx": 3.5, "cy": 2.5}


def write(path, image):
    path.parent.mkdir(exist_ok=True)
    assert cv2.imwrite(str(path), image)


def depth_image(millimetres=2000):
    return np.full((6, 8), millimetres, np.uint16)


@pytest.fixture
def walk(tmp_path):
    """A user's folder of four frames, numbered from 1, with depth for the second and the fourth."""
    for number in range(1, 5):
        write(tmp_path / "rgb" / f"rgb_{number}.png", np.full((12, 16, 3), number, np.uint8))
    for number in 2, 4:
        write(tmp_path / "depth" / f"depth_{number}.png", depth_image(1000 * number))
        write(tmp_path / "labels" / f"{number}.png", np.tile(np.arange(4, dtype=np.uint8).repeat(4), (12, 1)))
    (tmp_path / "depth" / "camera.json").write_text(json.dumps(CAMERA | {"elevation_m": 0.8}))
    (tmp_path / "labels" / "categories.txt").write_text("Couch\r\nbed\r\nsofas\r\n", "utf-8-sig")
    (tmp_path / "poses.csv").write_text("time,x,y,z,yaw\n" + "".join(f"{t},{t},0,0,90\n" for t in range(4)))
    return tmp_path


def perceive(walk, categories=None):
    recording = RecordingConfig(video=walk / "rgb", poses=walk / "poses.csv").recording()
    depth, masks = Perception(PerceptionConfig(masks_from="recorded")).open(recording, categories)
    frames = list(depth)
    return frames, masks.categories, [masks.masks(frame) for frame in frames]


def test_a_users_folder(walk):
    frames, categories, masks = perceive(walk)
    assert [(frame.index, frame.depth[0, 0], frame.rgb()[0, 0, 0]) for frame in frames] == [
        (1, 2, 2),
        (3, 4, 4),
    ]
    assert frames[1].camera_to_world @ [0, 0, 2, 1] == pytest.approx([5, 0.8, 0, 1])
    assert categories == ["sofa", "bed"] and masks[0][0].tolist() == [0, 0, 1, 1, 2, 2, 1, 1]


def test_recorded_categories_are_kept_whole_or_the_cut_is_told(walk, caplog):
    (walk / "labels" / "categories.txt").write_text("washer/dryer\n=cmd()\nbed\n")
    assert perceive(walk)[1] == ["washer/dryer", "cmd()", "bed"] and "'=cmd()' to 'cmd()'" in caplog.text


def test_categories_restrict_recorded_labels(walk, caplog):
    _, categories, masks = perceive(walk, ["piano", "settees"])
    assert categories[0] == "piano" and masks[0][0].tolist() == [0, 0, 2, 2, 0, 0, 2, 2]
    assert caplog.messages == [f"{walk / 'labels' / 'categories.txt'} has no category piano"]


@pytest.mark.parametrize(("posed", "frames"), [([], [0, 10, 20, 30]), ([0, 13, 14], [0, 13, 14, 30])])
def test_a_depth_network_sees_the_frames_whose_poses_are_wanted(walk, monkeypatch, posed, frames):
    for number in range(1, 32):
        write(walk / "rgb" / f"rgb_{number}.png", np.zeros((12, 16, 3), np.uint8))
        write(walk / "labels" / f"{number}.png", np.zeros((12, 16), np.uint8))
    monkeypatch.setattr(sources, "require_extra", lambda *_: None)
    monkeypatch.setattr(Perception, "_model", lambda *_: None)
    perception = Perception(PerceptionConfig(depth_from="depth-anything-3", neural_frames=4))
    assert perception.open(RecordingConfig(video=walk / "rgb").recording(), posed=posed)[0].frames == frames


def test_a_palettes_indices_are_the_labels_and_missing_labels_are_none(walk):
    picture = Image.new("P", (8, 6), 2)
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    picture.save(walk / "labels" / "2.png")
    (walk / "labels" / "4.png").unlink()
    first, second = perceive(walk)[2]
    assert (first == 2).all() and not second.any()


def test_float_depth_and_confidence(walk):
    for old in (walk / "depth").glob("*.png"):
        old.unlink()
    metres = np.full((6, 8), 1.5, np.float32)
    metres[0, :3] = np.nan, np.inf, -1
    np.save(walk / "depth" / "1.npy", metres)
    write(walk / "depth" / "confidence" / "1.png", np.ones((6, 8), np.uint8))
    (walk / "depth" / "camera.json").write_text(json.dumps(CAMERA | {"units_per_m": 1, "full_confidence": 2}))
    (frame,) = perceive(walk)[0]
    assert frame.depth[0, :4].tolist() == [0, 0, 0, 1.5] and (frame.confidence == 0.5).all()


def test_depth_is_matched_by_time_as_in_tum_rgbd(walk):
    for number in range(1, 5):
        (walk / "rgb" / f"rgb_{number}.png").rename(walk / "rgb" / f"{number - 1}.000.png")
    (walk / "depth" / "depth_2.png").rename(walk / "depth" / "0.985.png")
    (walk / "depth" / "depth_4.png").rename(walk / "depth" / "2.500.png")
    (walk / "labels" / "2.png").rename(walk / "labels" / "1.000.png")
    (walk / "labels" / "4.png").unlink()
    assert [(frame.index, frame.depth[0, 0]) for frame in perceive(walk)[0]] == [(1, 2)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("depth/depth_2.png", np.ones((6, 8), np.uint8), "depth_2.png: 8 bits are too few"),
        ("depth/depth_2.png", np.ones((6, 8, 3), np.uint8), "depth_2.png: expected one number a pixel"),
        (
            "depth/depth_2.png",
            np.ones((8, 6), np.uint16),
            "depth_2.png: it is 6×8, but .*camera.json says 8×6",
        ),
        ("depth/depth_2.png", b"", "depth_2.png: it cannot be read as an image"),
        ("depth/1.npy", b"1 2 3", "1.npy: it is not an array"),
        ("depth/depth_0.png", depth_image(), "has no frame 0. Its frames run from 1 to 4"),
        ("depth/2.png", depth_image(), "is for the same frame"),
        ("depth/camera.json", json.dumps(CAMERA | {"units_per_m": 1}).encode(), "median depth is 3000 m"),
        ("depth/camera.json", b'{"width": 8}', "camera.json: height"),
        ("depth/camera.json", None, "no depth was recorded"),
        ("labels/categories.txt", None, "no category images were recorded"),
        ("labels/2.png", np.full((6, 8), 4, np.uint8), "2.png: it holds uint8 from 4 to 4.*3 lines"),
        ("labels/2.png", np.ones((8, 6), np.uint8), "2.png: .*cannot show the same view"),
    ],
)
def test_bad_rgbd_names_its_cause(walk, name, content, cause):
    if content is None:
        (walk / name).unlink()
    elif isinstance(content, bytes):
        (walk / name).write_bytes(content)
    else:
        write(walk / name, content)
    with pytest.raises(InputError, match=cause):
        perceive(walk)


def test_a_model_that_recorded_labels_leave_idle_is_reported_once(walk, caplog):
    perception = Perception(PerceptionConfig(mask_model="some/siglip"))
    for _ in range(2):
        perception.open(RecordingConfig(video=walk / "rgb", poses=walk / "poses.csv").recording())
    assert caplog.messages == ["--mask-model is not used, since the masks are from --masks-from recorded."]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda extra: False)
    with pytest.raises(InputError, match="--masks-from sam3 needs the 'world2mind' extra"):
        Perception(PerceptionConfig(masks_from="sam3"))


@pytest.fixture(scope="module")
def recording(dataset):
    return dataset.tour(dataset.episodes("test_unseen")[0].tour_id).recording


@pytest.fixture(scope="module")
def truth(recording):
    depth, labels = Perception(PerceptionConfig()).open(recording)
    return list(islice(depth, 0, 120, 3)), labels


def test_noise_is_seeded_and_labelled(recording):
    def first(**settings):
        perception = Perception(PerceptionConfig(depth_from="recorded", masks_from="recorded", **settings))
        depth, masks = perception.open(recording)
        assert perception.label == f"{depth.label}, {masks.label}"
        return next(iter(depth)), depth.label

    (clean, _), (noisy, label) = first(), first(depth_noise=1, pose_noise=0.5)
    assert label.endswith("with depth noise 1 and pose noise 0.5")
    alone, _ = first(depth_noise=1)
    assert np.array_equal(alone.depth, noisy.depth) and np.array_equal(
        alone.camera_to_world, clean.camera_to_world
    )
    assert not np.array_equal(first(depth_noise=1, noise_seed=1)[0].depth, noisy.depth)


def test_depth_noise_is_as_stated(truth):
    step = np.ones((240, 320), np.float32)
    step[:, 160:] = 4
    depths = np.array([f.depth for f in NoisyDepth([replace(truth[0][0], depth=step)] * 8, 1, 0, seed=0)])
    for part, metres in (depths[..., :150], 1), (depths[..., 170:], 4):
        assert part[part > 0].std() == pytest.approx(0.003 * metres**2, rel=0.1)
        assert (part == 0).mean() == pytest.approx(0.015 * metres, rel=0.35)
    flying = (depths > 1.2) & (depths < 3.7)
    assert set(flying.nonzero()[2]) == {159, 160} and 0.15 < flying[..., 159:161].mean() < 0.3


def test_poses_jitter_and_drift_slowly(truth):
    poses = np.tile(np.eye(4), (4000, 1, 1))
    poses[:, 2, 3] = np.arange(4000) * 0.25
    noisy = NoisyDepth([replace(truth[0][0], camera_to_world=pose) for pose in poses], 0, 1, seed=0)
    errors_m = np.array([frame.camera_to_world[0, 3] for frame in noisy])
    assert errors_m.std() == pytest.approx(0.05, rel=0.25)
    assert 0.014 < np.diff(errors_m).std() < 0.022


def test_depth_cuts_a_thing_out_of_its_box(truth):
    frames, labels = truth
    boxed = kept = right = whole = 0
    for frame in frames:
        masks, surfaces = labels.masks(frame), smooth_surfaces(frame.depth, frame.intrinsics)
        for name in {"sofa", "bed", "chair", "dining table", "plant", "toilet"} & set(labels.categories):
            thing = masks == 1 + labels.categories.index(name)
            left, top, width, height = cv2.boundingRect(thing.astype(np.uint8))
            if thing.sum() > 300:
                box = np.array([left, top, left + width, top + height])
                mask = cut_box(box, frame.depth, frame.intrinsics, surfaces)
                boxed, kept = boxed + width * height, kept + mask.sum()
                right, whole = right + (mask & thing).sum(), whole + thing.sum()
    assert whole / boxed < 0.65 and right / kept > whole / boxed + 0.15 and right / whole > 0.8


def test_small_things_lie_on_large_ones_and_the_surer_name_stands(walk):
    def rows(count):
        return np.arange(6)[:, None].repeat(8, axis=1) < count

    class Detector:
        def detect(self, rgb, frame, categories):
            return [("pillow", 0.6, rows(1)), ("chair", 0.7, rows(4)), ("armchair", 0.9, rows(5))]

    masks = DetectedMasks("", Detector(), ["pillow", "chair", "armchair"], frames={1})
    seen, passed_over = map(masks.masks, perceive(walk)[0])
    assert seen[:, 0].tolist() == [1, 3, 3, 3, 3, 0] and not passed_over.any()


@pytest.mark.parametrize("shared", [0, 2])
def test_chunks_cover_everything_and_overlap(shared):
    for count in range(1, 60):
        parts = chunks(count, 8, shared)
        assert (parts[0].start, parts[-1].stop) == (0, count)
        assert all(min(count, 4) <= len(part) <= 8 for part in parts)
        assert all(one.stop - other.start == shared for one, other in zip(parts, parts[1:]))


def scrambled(frames, recording, metric):
    """A perfect network: the true geometry, but each chunk in a world of its own, and of any scale."""
    pictures = recording.frame_source().frames([frame.index for frame in frames])
    by_pixels = {picture.tobytes(): frame for picture, frame in zip(pictures, frames)}
    random = np.random.default_rng(0)

    def estimate(pictures, poses, camera):
        assert len(pictures) <= 12
        seen = [by_pixels[picture.tobytes()] for picture in pictures]
        depth, intrinsics, own = (
            np.array([getattr(frame, name) for frame in seen])
            for name in ("depth", "intrinsics", "camera_to_world")
        )
        views = DepthChunk(depth, np.ones_like(depth), intrinsics, own, pictures, metric)
        views = views.moved(Rotation.from_rotvec(random.normal(0, 2, 3)), random.normal(0, 5, 3), np.zeros(3))
        return vars(views.scaled(1 if metric else random.uniform(0.2, 5))) | {"metric": metric}

    return SimpleNamespace(estimate=estimate)


@pytest.mark.parametrize("given_poses", [False, True])
@pytest.mark.parametrize(("metric", "count"), [(True, 30), (False, 30), (False, 3)])
def test_chunks_come_back_in_one_metric_level_world(recording, truth, metric, count, given_poses):
    frames = truth[0][:count]
    indices = [frame.index for frame in frames]
    poses = recording.track().camera_to_world if given_poses else None
    found = list(EstimatedDepth("", scrambled(frames, recording, metric), recording, indices, poses, 12))
    assert [frame.index for frame in found] == indices

    # Without poses, the world starts under the first camera, which faces +Z.
    start = np.array([[-1, 0, 0, 0], [0, -1, 0, 1.5], [0, 0, 1, 0], [0, 0, 0, 1]])
    to_found = np.eye(4) if given_poses else start @ np.linalg.inv(frames[0].camera_to_world)
    for one, true in zip(found, frames):
        assert one.camera_to_world == pytest.approx(to_found @ true.camera_to_world, abs=0.06)
        assert np.allclose(one.depth, true.depth, rtol=0.015)
