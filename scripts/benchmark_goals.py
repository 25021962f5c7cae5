"""Score routes to things that are named in a few words, in places mapped with no labels.

Usage: python scripts/benchmark_goals.py RECORDING GOALS.csv
       python scripts/benchmark_goals.py DATA

GOALS.csv has the columns words, x and z, in the recording's own frame. With no x, the thing is absent and
must be refused. RECORDING is any that `navmind plan` opens, or a folder with Replica frames and GT_pose.npy.
DATA is from `navmind generate --save-depth --unseen-share 1`: its goals are "a" and each label of a house's
true map, and what is absent is any other house's label that could mean nothing in this one, and
five things that no house has.

A goal is found if the route's goal box has its centre within 1 m of a thing with those words. Routes start
where the tour does.
"""

from __future__ import annotations

import argparse
import csv
import math
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from navmind import NoRoute, Planner, load_planner
from navmind.core.geometry import Point
from navmind.core.records import DOORWAY
from navmind.formats.dataset import Dataset, by_tour
from navmind.mapping.cleaning import tidy
from navmind.mapping.referents import called
from navmind.recordings.readers import open_recording
from navmind.scenes.layout import find_scenes
from navmind.scenes.reading import read_scene

Goals = dict[str, list[Point]]
WITHIN_M = 1.0
STRANGERS = ("kayak", "harp", "trampoline", "telescope", "rocking horse")  # outside the vocabulary too
REPLICA_POSES = "GT_pose.npy"


def read_goals(path: Path) -> Goals:
    goals: Goals = {}
    for row in csv.DictReader(path.read_text("utf-8-sig").splitlines()):
        goals.setdefault(row["words"], []).extend([(float(row["x"]), float(row["z"]))] if row["x"] else [])
    return goals


def generated_goals(dataset: Dataset) -> Iterator[tuple[Path, Goals]]:
    tours = by_tour(dataset.episodes("test_unseen"))
    maps = {id: dataset.tour(id).map() for id in tours}
    labels = {id: {t.label for t in (*one.landmarks, *one.objects)} - {DOORWAY} for id, one in maps.items()}
    for id, episodes in tours.items():
        mesh = read_scene(*find_scenes([dataset.houses / episodes[0].scene_id]))
        things, goals = list(map(tidy, mesh.objects)), {}
        for label in (*sorted(set().union(*labels.values())), *STRANGERS):
            fitting = [thing.box.centre for thing in called(label, things)]
            if label in labels[id] or not fitting:
                goals[f"a {label}"] = fitting
        yield dataset.tour(id).video.parent, goals


def convert_replica(source: Path, target: Path) -> Path:
    """To 4×4 poses. Its depth has 8 bits over 10 m, and its poses are x y z qw qx qy qz in OpenGL's axes."""
    rows = np.load(source / REPLICA_POSES)
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rows[:, [4, 5, 6, 3]]).as_matrix() @ np.diag([1, -1, -1])
    poses[:, :3, 3] = rows[:, :3]
    np.savetxt(target / "poses.txt", poses.reshape(-1, 16))
    np.savetxt(target / "K.txt", [[256, 0, 255.5], [0, 256, 255.5], [0, 0, 1]])
    shutil.copytree(source / "rgb", target / "rgb")
    (target / "depth").mkdir()
    for file in (source / "depth").iterdir():
        steps = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        millimetres = (steps > 0) * (steps + 0.5) * 1000 / 25.5
        cv2.imwrite(str(target / "depth" / file.name), millimetres.astype(np.uint16))
    return target


def score(planner: Planner, recording: Path, goals: Goals) -> Counter[str]:
    place, start = planner.watch(recording), open_recording(recording).track().tour_poses()[0]
    counts: Counter[str] = Counter()
    for words, points in goals.items():
        try:
            goal = place.route(start, words).goal
        except NoRoute as refusal:
            outcome = str(refusal).partition(" It has")[0]
            right = not points and outcome.startswith("nothing on the map fits")
        else:
            off_m = min((math.dist(goal.bbox.centre, point) for point in points), default=math.inf)
            right = off_m <= WITHIN_M
            outcome = f"{goal.label}, " + (f"{off_m:.2f} m off" if points else "though there is none")
        counts.update(["present" if points else "absent"])
        counts.update(found=bool(points) and right, accepted=not points and not right)
        print("right" if right else "WRONG", f"{words}: {outcome}", flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a recording, or a dataset")
    parser.add_argument("goals", type=Path, nargs="?")
    parser.add_argument("--least", type=int, default=0, help="fail if fewer goals are found")
    parser.add_argument("--most-absent", type=float, default=math.inf, help="or if more absent ones are")
    parser.add_argument("--depth-from", default="recorded", help="head withholds the recorded depth")
    parser.add_argument("--masks-from", default="siglip")
    settings = parser.parse_args()
    perception = {"depth_from": settings.depth_from, "masks_from": settings.masks_from}
    planner, source = load_planner("world2mind", **perception), settings.source
    with tempfile.TemporaryDirectory() as scratch:
        if (source / REPLICA_POSES).exists():
            source = convert_replica(source, Path(scratch))
        places = (
            [(source, read_goals(settings.goals))] if settings.goals else generated_goals(Dataset(source))
        )
        total = sum((score(planner, *place) for place in places), Counter())
    print(
        f"{planner.label}: found {total['found']} of {total['present']}; "
        f"accepted {total['accepted']} of {total['absent']} absent things"
    )
    return total["found"] < settings.least or total["accepted"] > settings.most_absent


if __name__ == "__main__":
    sys.exit(main())
