"""The baselines that show what a metric does not measure."""

import math

import numpy as np

from navmind.cli.main import main
from navmind.core.geometry import Box, path_length
from navmind.core.records import CognitiveMap, Landmark
from navmind.navigation.map_metrics import landmark_iou, landmark_precision
from navmind.planners.baselines import CameraTrack


def track_through(*corners):
    """A camera that takes steps of 0.25 m, and pauses at each corner."""
    legs = (np.linspace(a, b, round(4 * math.dist(a, b)) + 1) for a, b in zip(corners, corners[1:]))
    return CameraTrack([tuple(point) for leg in legs for point in leg.tolist()])


def test_the_track_skips_a_loop_but_does_not_cross_a_wall():
    loop = track_through((0, 0), (6, 0), (6, 3), (3, 3), (3, -4))
    assert loop.waypoints((0, 1), (4, -4), 63) == [(0, 0), (2, 0), (3, -1), (3, -3), (3, -4)]
    hairpin = track_through((0, 0), (5, 0), (5, 0.3), (0, 0.3))
    assert path_length(hairpin.waypoints((0, -1), (0, 1), 63)) > 8


def test_a_long_track_fits_the_limit_on_steps_and_a_still_camera_has_one():
    points = track_through((0, 0), (200, 0)).waypoints((0, 0), (200, 0), 63)
    assert 50 < len(points) <= 63 and (points[0], points[-1]) == ((0, 0), (200, 0))
    assert CameraTrack([(1, 2)] * 3).waypoints((0, 0), (5, 5), 63) == [(1, 2)]


def test_the_track_needs_a_filmed_dataset(unfilmed, tmp_path, capsys):
    flags = f"--data {unfilmed.root} --split train --planner track --out {tmp_path / 'out.jsonl'}"
    assert main(["predict", *flags.split()]) == 2
    assert "the track baseline needs a filmed dataset" in capsys.readouterr().err


def test_a_thousand_random_boxes_earn_some_iou_and_no_precision(dataset):
    truth, rng = dataset.tour("house-0000-f0").map(), np.random.default_rng(0)
    centres = np.array([one.bbox.centre for one in truth.landmarks])
    guesses = []
    for id in range(1000):
        centre = rng.uniform(centres.min(axis=0), centres.max(axis=0))
        box = Box.around(tuple(centre), *rng.uniform(0.3, 1, 2))
        guesses.append(Landmark(id=id, label=truth.landmarks[id % 16].label, bbox=box))
    scattered = CognitiveMap(landmarks=guesses)
    assert landmark_iou(scattered, truth) > 0.15 and 0 < landmark_precision(scattered, truth) <= 0.016
    assert landmark_precision(CognitiveMap(landmarks=truth.landmarks[:3]), truth) == 1
    assert landmark_precision(CognitiveMap(landmarks=[]), truth) == 0
