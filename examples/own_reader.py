"""A recording reader of your own: a Nerfstudio dataset, whose transforms.json lists the images and poses.

navmind tree --recording FOLDER --reader examples.own_reader:make --out tree
"""

import json

import numpy as np

OPENGL_TO_OPTICAL = np.diag([1, -1, -1, 1])


class NerfstudioReader:
    def recognises(self, path):
        return (path / "transforms.json").is_file()

    def read(self, path):
        """Each list has an item for each frame. The images are read later, when they are needed."""
        meta = json.loads((path / "transforms.json").read_text())
        frames = sorted(meta["frames"], key=lambda frame: frame["file_path"])
        lens = meta | frames[0]  # the intrinsics are given once, or in each frame
        # Nerfstudio's first pixel has its centre at (0.5, 0.5), and NavMind's at (0, 0).
        cx, cy = lens["cx"] - 0.5, lens["cy"] - 0.5
        depth = [frame.get("depth_file_path") for frame in frames]
        return {
            "frames": [path / frame["file_path"] for frame in frames],
            "poses": [frame["transform_matrix"] @ OPENGL_TO_OPTICAL for frame in frames],
            "intrinsics": [[lens["fl_x"], 0, cx], [0, lens["fl_y"], cy], [0, 0, 1]],
            "depth": [name and path / name for name in depth],
        }


def make():
    return NerfstudioReader()
