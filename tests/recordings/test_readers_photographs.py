"""COLMAP's models and transforms.json, and the intrinsics of other recordings with no depth."""

import json
import shutil
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from navmind.core.errors import InputError
from navmind.recordings.conversion import write_own_layout
from navmind.recordings.rgbd import DepthCamera
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from tests.support.made_formats import one_pose_file
from tests.support.painted_room import (
    COLOUR_SIZE,
    COUNT,
    OPENGL,
    assert_shows_the_room,
    colour,
    depth_image,
    intrinsics,
    opened,
    pose,
    save,
)
from tests.support.short_tours import tours_of

UNITS_PER_M = 4
(FX, _, CX), (_, FY, CY), _ = intrinsics(COLOUR_SIZE) + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
DISTORTION = 0.2, 0.0, 0.01, 0.0
STEPS = (3, 0, 5, 1, 4, 2)  # neither format keeps its images in order


def save_images(folder):
    """As a lens with `DISTORTION` shows the room."""
    lens, pixels = intrinsics(COLOUR_SIZE), np.mgrid[:120, :160][::-1].T.reshape(-1, 1, 2).astype(np.float32)
    ideal = (
        cv2.undistortPoints(pixels, lens, np.array(DISTORTION), P=lens).reshape(160, 120, 2).swapaxes(0, 1)
    )
    for step in STEPS:
        image = cv2.remap(colour(pose(step)), ideal.copy(), None, cv2.INTER_LINEAR)
        save(folder / f"images/photo {5 * step}.png", image)


def colmap_rows():
    for step in STEPS:
        inverse = np.linalg.inv(pose(step))
        turn = np.roll(Rotation.from_matrix(inverse[:3, :3]).as_quat(), 1)
        yield step + 1, [*turn.tolist(), *(inverse[:3, 3] * UNITS_PER_M).tolist()], f"photo {5 * step}.png"


def colmap_text(folder, model="OPENCV", newline="\n", start=""):
    save_images(folder)
    (sparse := folder / "sparse/0").mkdir(parents=True)
    camera = ["# Camera list", " ".join(map(str, [7, model, *COLOUR_SIZE, FX, FY, CX, CY, *DISTORTION]))]
    images = ["# Image list"]
    for id, numbers, name in colmap_rows():
        images += [" ".join(map(str, [id, *numbers, 7, name])), "1.5 2.5 -1" if id % 2 else ""]
    for name, lines in ("cameras.txt", camera), ("images.txt", images):
        (sparse / name).write_bytes((start + newline.join([*lines, ""])).encode())
    return folder


def colmap_from_windows(folder):
    return colmap_text(folder, newline="\r\n", start="\ufeff") / "sparse/0"


def colmap_binary(folder):
    save_images(folder)
    (sparse := folder / "sparse").mkdir()
    camera = struct.pack("<QIiQQ8d", 1, 7, 4, *COLOUR_SIZE, FX, FY, CX, CY, *DISTORTION)
    images = struct.pack("<Q", COUNT)
    for id, numbers, name in colmap_rows():
        images += (
            struct.pack("<I7dI", id, *numbers, 7) + name.encode() + struct.pack("<xQ", id) + bytes(24 * id)
        )
    (sparse / "cameras.bin").write_bytes(camera)
    (sparse / "images.bin").write_bytes(images)
    return folder


def transforms(folder, each=None, units_per_m=UNITS_PER_M, **changes):
    save_images(folder)
    lens = {"w": 160.0, "h": 120.0, "fl_x": FX, "fl_y": FY, "cx": CX, "cy": CY, "k1": 0.2, "p1": 0.01}
    frames = []
    for step in STEPS:
        matrix = pose(step) @ OPENGL
        matrix[:3, 3] *= units_per_m
        frame = {"file_path": f".\\images\\photo {5 * step}", "transform_matrix": matrix.tolist()}
        frames.append(frame | (each(step, lens) if each else {}))
    (folder / "transforms.json").write_text(json.dumps(lens | {"frames": frames} | changes))
    return folder


def transforms_with_a_lens_each(folder):
    return transforms(folder, lambda step, lens: lens, fl_x=1) / "transforms.json"


@pytest.mark.parametrize(
    "write", [colmap_text, colmap_from_windows, colmap_binary, transforms, transforms_with_a_lens_each]
)
def test_photographs_come_in_order_undistorted_and_with_their_poses(write, tmp_path):
    path = write(tmp_path)
    assert opened(path).pose_scale is None
    with pytest.raises(InputError, match="--pose-scale"):
        opened(path).track()
    recording = opened(path, pose_scale=1 / UNITS_PER_M)
    assert recording.colour_camera().matrix() == pytest.approx(intrinsics(COLOUR_SIZE))
    assert recording.track().camera_to_world == pytest.approx(np.array([pose(n) for n in range(COUNT)]))
    for step, image in enumerate(recording.frame_source().frames(range(COUNT))):
        assert abs(image.astype(int) - colour(pose(step)))[15:-15, 20:-20].mean() < 0.4


def test_pose_of_names_the_axes_that_transforms_json_has(tmp_path):
    def poses(axes):
        return opened(transforms(tmp_path), pose_scale=1 / UNITS_PER_M, pose_of=axes).track().camera_to_world

    assert poses("opengl")[2] == pytest.approx(pose(2))
    assert poses("optical")[2] == pytest.approx(pose(2) @ OPENGL)


def test_depth_in_transforms_gives_the_scale(tmp_path):
    def with_depth(step, lens):
        save(tmp_path / f"depth/{step}.png", depth_image(pose(step)))
        return {"depth_file_path": f"depth/{step}.png"}

    transforms(tmp_path, with_depth, units_per_m=1, k1=0, p1=0)
    for step in STEPS:
        save(tmp_path / f"images/photo {5 * step}.png", colour(pose(step)))
    assert_shows_the_room(opened(tmp_path))


def test_missing_images_are_counted_and_none_is_an_error(tmp_path, caplog):
    (colmap_binary(tmp_path) / "images/photo 10.png").unlink()
    assert len(opened(tmp_path).frame_source()) == COUNT - 1 and "skipped 1 images" in caplog.text
    shutil.rmtree(tmp_path / "images")
    with pytest.raises(InputError, match=r"none of its images, such as .*photo 15"):
        opened(tmp_path)


@pytest.mark.parametrize("name", ["cameras.bin", "images.bin"])
def test_a_binary_model_that_is_cut_short_is_named(name, tmp_path):
    file = colmap_binary(tmp_path) / "sparse" / name
    whole = file.read_bytes()
    for length in 0, 5, 40, len(whole) // 2:
        file.write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"{name}: it is cut short"):
            opened(tmp_path)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda folder: colmap_text(folder, "OPENCV_FISHEYE"), "image_undistorter"),
        (lambda folder: colmap_text(folder, "PINHOLE"), "has 8 numbers"),
        (lambda folder: transforms(folder, camera_model="EQUIRECTANGULAR"), "panorama"),
        (lambda folder: transforms(folder, fl_x=None), "neither fl_x nor camera_angle_x"),
        (lambda folder: transforms(folder, frames=[]), "none of its images"),
        (lambda folder: transforms(folder, w=120, h=160), "its camera 120×160"),
    ],
)
def test_a_lens_that_cannot_be_used_is_refused(write, message, tmp_path):
    with pytest.raises(InputError, match=message):
        next(opened(write(tmp_path)).frame_source().frames([0]))


def test_a_recording_with_no_depth_keeps_its_intrinsics_when_it_is_converted(tmp_path):
    shutil.rmtree(one_pose_file(tmp_path / "walk") / "depth")
    converted = write_own_layout(opened(tmp_path / "walk"), tmp_path / "own")
    assert converted.colour_camera().matrix() == pytest.approx(intrinsics(COLOUR_SIZE))


def test_a_tour_with_no_depth_has_its_datasets_camera_or_the_one_beside_it(dataset, tmp_path):
    folder = tmp_path / "tours" / "one"
    shutil.copytree(tours_of(dataset)[0].folder, folder, ignore=shutil.ignore_patterns("depth"))
    assert opened(folder).colour_camera() is None
    shutil.copy(dataset.root / "manifest.json", tmp_path)
    assert opened(folder).colour_camera() == DepthCamera.of(dataset.manifest.camera)
    lens = '{"width": 4, "height": 3, "fx": 5, "fy": 5, "cx": 2, "cy": 1}'
    (folder / "camera.json").write_text(lens, encoding="utf-8-sig")
    assert opened(folder).colour_camera().fx == 5


def test_images_in_subfolders_keep_together(tmp_path):
    def moved(step, _):
        name = f"{'ab'[step // 3]}/{step % 3}.png"
        save(tmp_path / name, colour(pose(step)))
        return {"file_path": name}

    positions = opened(transforms(tmp_path, moved, units_per_m=1)).contents.poses.positions
    assert positions == pytest.approx(np.array([pose(step)[:3, 3] for step in range(COUNT)]))


@pytest.mark.parametrize("wrong", [{"cx": 640}, {"fx": 0.5, "fy": 0.5, "cx": 0.5, "cy": 0.5}])
def test_intrinsics_of_another_size_are_refused_though_the_recording_has_its_own(wrong, tmp_path):
    lens = {"width": 160, "height": 120, "fx": 100, "fy": 100, "cx": 80, "cy": 60}
    (file := tmp_path / "mine.json").write_text(json.dumps(lens | wrong))
    recording = opened(one_pose_file(tmp_path / "walk"), intrinsics=file)
    with pytest.raises(InputError, match=r"mine.json: fx, fy, cx and cy should be in pixels"):
        Perception(PerceptionConfig()).recorded(replace(recording, depth=None))
    assert recording.colour_camera().fx == (lens | wrong)["fx"]
