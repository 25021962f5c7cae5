"""Properties of a generated dataset, read back from its files."""

import itertools
import json
import math
import re
from collections import Counter

import av
import numpy as np
import pytest
import shapely
from PIL import Image

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.floor import geodesic_m
from navmind.core.geometry import left_turn_deg, path_length, waypoint
from navmind.core.records import SPLITS, difficulty
from navmind.core.seeds import stream
from navmind.generation.config import GenerateConfig
from navmind.generation.splits import choose_unseen, quota
from navmind.generation.walk import plan_walk
from navmind.mapping.cleaning import foreground
from navmind.mapping.referents import referents
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.recordings.video import read_frames
from navmind.scenes.layout import find_scenes
from navmind.scenes.reading import read_scene
from navmind.sim.rasteriser import Rasteriser


@pytest.fixture(scope="module")
def episodes(dataset):
    return {split: dataset.episodes(split) for split in SPLITS}


@pytest.fixture(scope="module")
def tours(dataset):
    return {folder.name: dataset.tour(folder.name) for folder in sorted((dataset.root / "tours").iterdir())}


@pytest.fixture(scope="module")
def navigators(tours):
    return {name: PolygonNavigator(tour.floor(), Agent()) for name, tour in tours.items()}


def every(episodes):
    return list(itertools.chain(*episodes.values()))


def house_of(dataset, tour):
    return read_scene(find_scenes([dataset.houses / tour.id.removesuffix("-f0")])[0])


def test_splits_have_their_sizes_and_share_no_scene_or_pair(dataset, episodes):
    assert [len(episodes[split]) for split in SPLITS] == [48, 6, 6, 30]
    scenes = {split: {e.scene_id for e in episodes[split]} for split in SPLITS}
    assert scenes["train"] == scenes["val"] == scenes["test_seen"]
    assert not scenes["train"] & scenes["test_unseen"]
    pairs = [{(e.tour_id, *sorted(e.landmark_pair)) for e in episodes[split]} for split in SPLITS]
    assert sum(map(len, pairs)) == len(set().union(*pairs))
    assert len({(e.tour_id, e.start_object, e.goal_object) for e in every(episodes)}) == 90
    assert (
        len({e.episode_id for e in every(episodes) if e.episode_id.endswith(dataset.manifest.dataset_id)})
        == 90
    )


def test_strata_are_balanced(episodes):
    assert Counter(e.difficulty for e in episodes["train"]) == {"short": 16, "medium": 16, "long": 16}


def test_the_geodesic_runs_to_the_nearest_standing_place(episodes, navigators):
    for e in every(episodes):
        nearest_m = min(geodesic_m(navigators[e.tour_id], e.start_pose.point, [p]) for p in e.goal_places)
        assert e.geodesic_distance == pytest.approx(nearest_m, abs=0.01)
        assert e.geodesic_distance == pytest.approx(path_length([p[::2] for p in e.shortest_path]), abs=0.01)
        assert e.difficulty == difficulty(e.geodesic_distance)
        assert (
            e.plan.start.bbox.distance(e.start_pose.point)
            <= 1.001
            < e.plan.goal.bbox.distance(e.start_pose.point)
        )


def test_chains_have_short_straight_legs_and_name_the_maps_landmarks(episodes, tours, navigators):
    maps = {name: tour.map() for name, tour in tours.items()}
    for e in every(episodes):
        navigator, last = navigators[e.tour_id], e.plan.steps[-1]
        points = [e.start_pose.point, *(navigator.snap(waypoint(s.bbox, s.rel)) for s in e.plan.steps)]
        for a, b in zip(points, points[1:]):
            assert geodesic_m(navigator, a, [b]) <= min(4, 1.1 * math.dist(a, b) + 0.25) + 1e-6
        assert (last.lm, last.sem, last.bbox) == (e.landmark_pair[1], e.plan.goal.label, e.plan.goal.bbox)
        for step in e.plan.steps:
            if step.lm is None:
                assert step.sem == "passage"
            elif step.bbox != maps[e.tour_id].landmarks[step.lm].bbox:
                assert (step.sem, step.lm) in [(o.label, o.landmark) for o in maps[e.tour_id].objects]


def test_each_description_fits_one_thing(episodes, tours):
    things = {name: foreground(tour.objects()) for name, tour in tours.items()}
    for e in every(episodes):
        for words, id in ((e.start_description, e.start_object), (e.goal_description, e.goal_object)):
            assert words in e.query and not re.search(r"\d", e.query)
            assert [t.id for t in referents(words, things[e.tour_id])] == [id], words


def test_maps_hold_what_was_seen_in_order_of_sighting(tours):
    for tour in tours.values():
        cognitive_map, seen = tour.map(), {(t.label, t.box): t for t in tour.objects()}
        furniture = [seen[lm.label, lm.bbox] for lm in cognitive_map.landmarks if lm.label != "doorway"]
        assert 8 <= len(furniture) <= 16
        assert all(t.frames_seen >= 3 and t.box.area >= 0.25 for t in furniture)
        assert [t.first_frame for t in furniture] == sorted(t.first_frame for t in furniture)
        assert len(cognitive_map.regions) == len({t.room for t in furniture})
        members = sorted(id for region in cognitive_map.regions for id in region.landmarks)
        assert members == [lm.id for lm in cognitive_map.landmarks]


def test_the_doorways_found_are_the_houses_own(dataset, tours):
    for tour in tours.values():
        found = [lm.bbox.centre for lm in tour.map().landmarks if lm.label == "doorway"]
        frames = [t.box.centre for t in house_of(dataset, tour).objects if t.label == "door frame"]
        passable = [centre for centre in frames if shapely.contains_xy(tour.floor().polygon, *centre)]
        assert len(found) == len(passable)
        assert all(min(math.dist(centre, other) for other in found) < 0.25 for centre in passable)


def test_each_frame_shows_what_its_pose_sees(dataset, tours):
    tour = tours["house-0000-f0"]
    poses, rasteriser = tour.poses(), Rasteriser(house_of(dataset, tour))
    assert (tour.folder / "poses.csv").read_text().startswith("frame,time,x,y,z,yaw\n")
    with av.open(str(tour.video)) as video:
        assert video.streams.video[0].frames == len(poses)
        assert float(video.streams.video[0].average_rate) == 2 == 1 / poses[1].time
    indices = [7, 29, 30, 31, len(poses) - 5, 3]
    for index, frame in zip(indices, read_frames(tour.video, indices)):
        errors = [
            abs(rasteriser.first_person(dataset.manifest.camera, poses[i]).rgb - frame.astype(int)).mean()
            for i in (index - 1, index, index + 1)
        ]
        assert errors[1] == min(errors) < 5
    with pytest.raises(InputError, match="ends before frame"):
        read_frames(tour.video, [len(poses)])


def test_the_floor_plan_has_its_mapping(tours):
    for tour in tours.values():
        stored = json.loads((tour.folder / "floor.json").read_text())["floorplan"]
        assert stored == tour.floor().view.model_dump(mode="json")
        assert Image.open(tour.floorplan).size == (stored["width"], stored["height"])


def test_both_frame_rates_film_the_same_smooth_walk(navigators):
    navigator = navigators["house-0001-f0"]
    slow, fast = (plan_walk(navigator, Agent(), fps, stream("walk")) for fps in (2, 10))
    assert [(p.point, p.yaw) for p in fast[::5]][: len(slow) - 1] == [(p.point, p.yaw) for p in slow[:-1]]
    points = np.array([pose.point for pose in fast])
    assert shapely.distance(navigator.floor.polygon, shapely.points(points)).max() < 0.005
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 0.052
    assert max(abs(left_turn_deg(a.yaw, b.yaw)) for a, b in zip(fast, fast[1:])) < 12


def test_quotas_add_up():
    totals = GenerateConfig(out="x", total_train=100, total_test_seen=10, total_test_unseen=5)
    assert sum((Counter(quota(totals, False, i, 7)) for i in range(7)), Counter()) == {
        "train": 100,
        "test_seen": 10,
    }
    few = GenerateConfig(out="x", episodes=4)
    assert sum((Counter(quota(few, False, i, 10)) for i in range(10)), Counter()) == {
        "train": 32,
        "val": 4,
        "test_seen": 4,
    }
    assert [len(choose_unseen(list("abcdefghij"[:n]), 0.2, 0)) for n in (1, 2, 10)] == [0, 1, 2]
