"""The painted room's walk, written as each app and dataset writes it."""

import json
import zipfile

import numpy as np
import pytest

from navmind.recordings.video import write_video
from tests.support.painted_room import (
    COLOUR_SIZE,
    COUNT,
    DEPTH_SIZE,
    OPENGL,
    Z_UP,
    colour,
    confidence,
    depth_image,
    depth_m,
    intrinsics,
    pose,
    quaternion,
    save,
)

EPOCH = 1_305_031_100.0


def one_pose_file(folder, stored=lambda matrix: matrix, poses=None):
    """As DeepVideoMVS's samples. The matrix describes the colour images, which are larger than the depth."""
    poses = [pose(step) for step in range(COUNT)] if poses is None else poses
    for step, matrix in enumerate(poses):
        save(folder / f"images/{3 + 3 * step:05d}.png", colour(matrix))
        save(folder / f"depth/{3 + 3 * step:05d}.png", depth_image(matrix))
    save(folder / "poses.txt", [stored(matrix).ravel() for matrix in poses])
    save(folder / "K.txt", intrinsics(COLOUR_SIZE))
    return folder


def three_d_match(folder):
    for step in range(COUNT):
        save(folder / f"seq-01/frame-{step:06d}.color.png", colour(pose(step)))
        save(folder / f"seq-01/frame-{step:06d}.depth.png", depth_image(pose(step)))
        save(folder / f"seq-01/frame-{step:06d}.pose.txt", pose(step))
    save(folder / "camera-intrinsics.txt", intrinsics(DEPTH_SIZE))
    return folder / "seq-01"


def replica(folder):
    for step in range(COUNT):
        save(folder / f"room0/results/frame{step:06d}.jpg", colour(pose(step)))
        save(folder / f"room0/results/depth{step:06d}.png", depth_image(pose(step), 6553.5))
    save(folder / "room0/traj.txt", [(Z_UP @ pose(step)).ravel() for step in range(COUNT)])
    (fx, _, cx), (_, fy, cy), _ = intrinsics(DEPTH_SIZE)
    camera = {"w": 64, "h": 48, "fx": fx, "fy": fy, "cx": cx, "cy": cy, "scale": 6553.5}
    (folder / "cam_params.json").write_text(json.dumps({"camera": camera}))
    return folder / "room0"


def scannet(folder):
    """The depth was shrunk on export, and the colour camera sees more than the depth camera."""
    wide = intrinsics(COLOUR_SIZE, focal=0.65)
    for step in range(COUNT):
        save(folder / f"color/{4 * step}.jpg", colour(pose(step), matrix=wide))
        save(folder / f"depth/{4 * step}.png", depth_image(pose(step)))
        save(folder / f"pose/{4 * step}.txt", Z_UP @ pose(step))
    for name, matrix in ("color", wide), ("depth", intrinsics((640, 480))):
        save(folder / f"intrinsic/intrinsic_{name}.txt", np.block([[matrix, np.zeros((3, 1))], [0, 0, 0, 1]]))
    return folder


def tum_rgbd(folder, posed_steps=None):
    """A step is a second. Poses come ten times as often as images, and colour 10 ms after depth."""
    matrix = np.array([[52.09, 0, 32.06], [0, 52.1, 24.52], [0, 0, 1]])  # Freiburg 2's, at a tenth
    lists = {name: ["# file: 'rgbd_dataset_freiburg2_desk.bag'"] for name in ("rgb", "depth", "groundtruth")}
    for step in range(COUNT):
        images = {
            "depth": (EPOCH + step, depth_image(pose(step), 5000, matrix=matrix)),
            "rgb": (EPOCH + step + 0.01, colour(pose(step), DEPTH_SIZE, matrix)),
        }
        for name, (time, image) in images.items():
            save(folder / f"{name}/{time:.6f}.png", image)
            lists[name].append(f"{time:.6f} {name}/{time:.6f}.png")
    for step in np.arange(-0.27, COUNT, 0.1) if posed_steps is None else posed_steps:
        stored = Z_UP @ pose(step)
        row = [EPOCH + step, *stored[:3, 3], *quaternion(stored)]
        lists["groundtruth"].append(" ".join(f"{value:.6f}" for value in row))
    for name, lines in lists.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    return folder


def scanner_app(folder, roll_deg=0, colour_every=1):
    for step in range(COUNT):
        held = pose(step, roll_deg)
        save(folder / f"depth_{step:05d}.png", depth_image(held))
        save(folder / f"conf_{step:05d}.png", confidence(held))
        if step % colour_every == 0:
            save(folder / f"frame_{step:05d}.jpg", colour(held))
        about = {
            "time": 104137.3 + step / 6,
            "intrinsics": intrinsics(COLOUR_SIZE).ravel().tolist(),
            "cameraPoseARFrame": (held @ OPENGL).ravel().tolist(),
        }
        (folder / f"frame_{step:05d}.json").write_text(json.dumps(about))
    save(folder / "thumb_00000.jpg", np.zeros((8, 8, 3), np.uint8))
    return folder


def stray(folder, roll_deg=0, version=2, first_in_video=0):
    """Version 1 has only poses in odometry.csv, 2 adds times and frames, and 3 the intrinsics."""
    held = [pose(step, roll_deg) for step in range(COUNT)]
    (fx, _, cx), (_, fy, cy), _ = matrix = intrinsics(COLOUR_SIZE)
    header = "timestamp, frame, x, y, z, qx, qy, qz, qw"
    lines = [[], [header], [f"{header}, fx, fy, cx, cy, distortion_center_x, distortion_center_y"]][
        version - 1
    ]
    for step, one in enumerate(held):
        save(folder / f"depth/{step:06d}.{'npy' if version == 1 else 'png'}", depth_image(one))
        save(folder / f"confidence/{step:06d}.png", confidence(one))
        before = [811.5 + step / 5, f"{step:06d}"] if version > 1 else []
        after = [fx, fy, cx, cy, "", ""] if version > 2 else []
        lines.append(", ".join(map(str, [*before, *one[:3, 3], *quaternion(one), *after])))
    (folder / "odometry.csv").write_text("\n".join(lines) + "\n")
    save(folder / "camera_matrix.csv", matrix if version < 3 else intrinsics(COLOUR_SIZE, focal=0.9))
    write_video(folder / "rgb.mp4", map(colour, held[first_in_video:]), 60, *COLOUR_SIZE)
    return folder


def record3d(folder, roll_deg=0, **changes):
    lzfse = pytest.importorskip("lzfse", reason="the record3d extra is not installed")
    held = [pose(step, roll_deg) for step in range(COUNT)]
    about = {
        **dict(zip(("w", "h", "dw", "dh"), COLOUR_SIZE + DEPTH_SIZE)),
        "fps": 5,
        "K": intrinsics(COLOUR_SIZE).T.ravel().tolist(),
        "poses": [[*quaternion(one @ OPENGL), *one[:3, 3]] for one in held],
        **changes,
    }
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / "walk.r3d", "w") as archive:
        archive.writestr("metadata", json.dumps({key: value for key, value in about.items() if value}))
        for step, one in enumerate(held):
            save(folder / "frame.jpg", colour(one))
            archive.write(folder / "frame.jpg", f"rgbd/{step}.jpg")
            archive.writestr(f"rgbd/{step}.depth", lzfse.compress(depth_m(one).tobytes()))
            archive.writestr(f"rgbd/{step}.conf", lzfse.compress(confidence(one).tobytes()))
    return folder / "walk.r3d"
