"""The open benchmark never changes. If its first house does, mend generation and not the checksum."""

import json
import math
import shutil

import numpy as np
import pytest
import shapely

from navmind.cli.main import main
from navmind.core.files import read_json
from navmind.core.floor import box_shape
from navmind.core.geometry import advance, turned
from navmind.formats.dataset import Dataset
from navmind.generation.open_benchmark import BENCHMARKS, checksum
from navmind.generation.scene_job import SceneRecord
from navmind.generation.tours import TourRecord, record_path
from navmind.mapping.outlines import simplified
from navmind.scenes.house import build_house

TOUR = "house-0000-f0"


def first_house(out, *flags):
    return main(["generate", "--benchmark", "open-v1", "--shard", "0/30", "--out", str(out), *flags])


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    out = tmp_path_factory.mktemp("open")
    return first_house(out), Dataset(out)


@pytest.fixture(scope="module")
def tour(made):
    return made[1].tour(TOUR)


@pytest.fixture(scope="module")
def episodes(tour):
    return read_json(record_path(tour), TourRecord).episodes["test_unseen"]


@pytest.fixture(scope="module")
def square(made):
    """The house's objects before it was turned, by id, and the way back to their frame."""
    angle_deg = read_json(made[1].root / "records" / "house-0000.json", SceneRecord).turn_deg
    objects = build_house(made[1].manifest.seed, 0).objects
    return {obj.id: obj for obj in objects}, lambda point: turned(point, -angle_deg)


def test_the_first_house_has_its_checksum(made, episodes):
    benchmark = BENCHMARKS["open-v1"]
    assert checksum(episodes) == benchmark.checksums[TOUR] and made[0] == 0
    assert len(episodes) == 60 and len(benchmark.checksums) == benchmark.settings["houses"]


def test_a_changed_episode_is_noticed(made, tmp_path, capsys):
    out = shutil.copytree(made[1].root, tmp_path / "out")
    assert first_house(out) == 0
    path = record_path(Dataset(out).tour(TOUR))
    record = json.loads(path.read_text())
    record["episodes"]["test_unseen"][-1]["start_pose"]["x"] += 0.001
    path.write_text(json.dumps(record))
    assert first_house(out) == 2
    assert f"is not open-v1: the episodes of 1 of 1 tours differ ({TOUR})" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--houses 3", "leave out houses"),
        ("--no-turn", "leave out turn"),
        ("--map rooms", "leave out map"),
        ("--benchmark open", "open-v1"),
    ],
)
def test_its_settings_cannot_be_changed(tmp_path, capsys, flags, message):
    assert first_house(tmp_path / "out", *flags.split()) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_goals_are_stood_at_and_not_behind_a_wall(episodes, square):
    objects, back = square
    walls = shapely.union_all([box_shape(obj.box) for obj in objects.values() if obj.label == "wall"])
    for episode in episodes:
        ends = [(episode.start_object, episode.start_pose.point)]
        for id, place in ends + [(episode.goal_object, place) for place in episode.goal_places]:
            here, box = back(place), objects[id].box
            sight = shapely.LineString([here, box.nearest(here)])
            assert sight.length <= 1.01 and sight.intersection(walls).length < 0.05


def test_the_map_has_the_worlds_boxes_and_bearings_and_every_doorway(tour, square):
    objects, back = square
    cognitive_map, seen = tour.map(), tour.objects()
    assert all(
        math.dist(back(obj.box.centre), objects[obj.id].box.centre) < 1 for obj in seen if obj.box.area < 2
    )
    for one in cognitive_map.objects:
        told = advance(cognitive_map.landmarks[one.landmark].bbox.centre, one.dir, one.dist)
        miss_m = min(math.dist(told, obj.box.centre) for obj in seen if obj.label == one.label)
        assert miss_m <= 2 * math.sin(math.pi / 16) * one.dist + 0.01
    found = [back(one.bbox.centre) for one in cognitive_map.landmarks if one.label == "doorway"]
    floor = shapely.Polygon(map(back, tour.floor().outline), [list(map(back, h)) for h in tour.floor().holes])
    frames = [obj.box.centre for obj in objects.values() if obj.label == "door frame"]
    passable = [centre for centre in frames if shapely.contains_xy(floor, *centre)]
    assert passable and all(min(math.dist(centre, other) for other in found) < 0.25 for centre in passable)


def test_a_portable_outline_keeps_to_its_tolerance_wherever_its_ring_starts(tour):
    shape = tour.floor().polygon.buffer(0.05)
    (outline,) = simplified(shape, 0.02, portable=True)
    assert shapely.get_num_coordinates(outline) < shapely.get_num_coordinates(shape) / 3
    assert shapely.hausdorff_distance(outline.boundary, shape.boundary) <= 0.021
    rolled = shapely.Polygon(np.roll(shape.exterior.coords[:-1], 7, axis=0), shape.interiors)
    assert simplified(rolled, 0.02, portable=True).tolist() == [outline]
    assert not len(simplified(shapely.Polygon(), 0.02, portable=True))
