"""``generate --turn`` and ``--tours``."""

import filecmp
import json
import shutil
from collections import Counter, defaultdict

import pytest

from navmind.cli.main import main
from navmind.core.records import SPLITS
from navmind.formats.dataset import Dataset
from navmind.generation.validation import validate
from navmind.scenes.writing import write_hm3d
from tests.conftest import needs_habitat
from tests.scenes.test_procthor import assets, tiny_house, written  # noqa: F401
from tests.support.toy import mesh_of, two_rooms

TOURS = ["house-0000-f0", "house-0000-f0-t1", "house-0000-f0-t2"]
THREE_TOURS = "--houses 1 --rooms 4 4 --turn --tours 3 --episodes 20 --val-share 0.3 --simulator embedded"


def generate(out, flags):
    return main(["generate", "--out", str(out), *flags.split()])


def errors(dataset):
    return [error for found in validate(dataset).values() for error in found]


@pytest.fixture(scope="module")
def toured(tmp_path_factory):
    out = tmp_path_factory.mktemp("toured")
    assert generate(out, THREE_TOURS) == 0
    return Dataset(out)


def test_each_tour_is_another_walk_with_its_own_episodes(toured):
    episodes = [episode for split in SPLITS for episode in toured.episodes(split)]
    assert Counter(episode.tour_id for episode in episodes) == dict.fromkeys(TOURS, 20)
    assert len({toured.tour(id).poses()[0].point for id in TOURS}) == 3
    assert toured.first_tours() == {"house-0000": [toured.tour(TOURS[0])]}
    assert not errors(toured)


def test_no_pair_is_in_two_splits_whichever_tour_asks(toured):
    boxes = {id: [one.bbox for one in toured.tour(id).map().landmarks] for id in TOURS}
    assert boxes[TOURS[0]] != boxes[TOURS[1]]
    askers = defaultdict(set)
    for split in SPLITS:
        for e in toured.episodes(split):
            for pair in (e.start_object, e.goal_object), [boxes[e.tour_id][id] for id in e.landmark_pair]:
                askers[frozenset(pair)].add((split, e.tour_id))
    assert all(len({split for split, _ in asked}) == 1 for asked in askers.values())
    assert sum(len(asked) > 1 for asked in askers.values()) >= 3


def test_validate_finds_a_leak_between_tours(toured, tmp_path):
    dataset = Dataset(shutil.copytree(toured.root, tmp_path / "data"))
    asked = next(episode for episode in toured.episodes("train") if episode.tour_id == TOURS[0])
    first, other = (toured.tour(id).map().landmarks for id in TOURS[:2])
    pair = [[one.bbox for one in other].index(first[id].bbox) for id in asked.landmark_pair]
    leak = asked.model_dump() | {"episode_id": "x", "tour_id": TOURS[1], "landmark_pair": pair}
    dataset.split_path("val").write_text(json.dumps(leak))
    dataset.split_path("train").write_text(asked.model_dump_json())
    landmarks, objects = validate(dataset)["leaks"]
    assert "the landmark pair" in landmarks and "the object pair" in objects and "train and val" in objects


def test_a_missing_tour_is_made_again_as_it_was(toured, tmp_path):
    out = shutil.copytree(toured.root, tmp_path / "data", ignore=shutil.ignore_patterns(TOURS[1]))
    assert generate(out, THREE_TOURS) == 0
    assert filecmp.cmp(Dataset(out).split_path("train"), toured.split_path("train"), shallow=False)


def test_a_turned_house_has_the_landmarks_of_the_square_one(unfilmed, tmp_path):
    assert (
        generate(tmp_path, "--houses 3 --no-video --map rooms --queries landmarks --episodes 10 --turn") == 0
    )
    for (tour,) in Dataset(tmp_path).first_tours().values():
        ours, square = tour.map(), unfilmed.tour(tour.id).map()
        assert Counter(one.label for one in ours.landmarks) == Counter(one.label for one in square.landmarks)
        assert sorted(one.label for one in ours.regions) == sorted(one.label for one in square.regions)
        assert sum(one.bbox.area for one in ours.landmarks) > sum(one.bbox.area for one in square.landmarks)
    assert not errors(Dataset(tmp_path))


@pytest.mark.parametrize("simulator", ["embedded", pytest.param("habitat", marks=needs_habitat)])
def test_a_procthor_house_turns_and_its_tours_share_a_total(assets, tmp_path, simulator):  # noqa: F811
    house = written(tmp_path / "house.json", tiny_house())
    flags = f"--scenes {house} --procthor-assets {assets} --simulator {simulator}"
    assert generate(tmp_path / "out", f"{flags} --turn --tours 2 --total-train 6") == 0
    dataset = Dataset(tmp_path / "out")
    tours = Counter(episode.tour_id for episode in dataset.episodes("train"))
    (bed,) = (obj for obj in dataset.tour(next(iter(tours))).objects() if obj.label == "bed")
    assert list(tours.values()) == [3, 3] and bed.box.area > 1.1 * 1.4 * 2.0
    assert not errors(dataset)


def test_what_cannot_be_turned_or_toured_again_is_refused(tmp_path, capsys):
    write_hm3d(mesh_of(two_rooms()), tmp_path / "scans", "a")
    for flags, message in (
        (f"--scenes {tmp_path / 'scans'} --turn", "and there are none"),
        ("--no-video --tours 2", "would be the same"),
        ("--tours 0", "--tours"),
    ):
        assert generate(tmp_path / "out", flags) == 2
        assert message in capsys.readouterr().err
