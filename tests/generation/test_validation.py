"""Each check passes on a sound dataset, and fails on the damage that it is for."""

import json
import shutil

import pytest

from navmind.cli.main import main
from navmind.formats.dataset import Dataset
from navmind.generation.validation import validate


@pytest.fixture
def root(dataset, tmp_path):
    """A copy with three episodes in each split."""
    root = tmp_path / "data"
    shutil.copytree(dataset.root, root, ignore=shutil.ignore_patterns("scenes"))
    for path in root.glob("episodes/*"):
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
    return root


def episodes(root, split):
    return [json.loads(line) for line in (root / "episodes" / f"{split}.jsonl").read_text().splitlines()]


def store(root, split, records):
    (root / "episodes" / f"{split}.jsonl").write_text(
        "".join(json.dumps(record) + "\n" for record in records)
    )


def tour_file(root, name):
    return root / "tours" / episodes(root, "train")[0]["tour_id"] / name


def broken_line(root):
    store(root, "val", [{"episode_id": "x"}])


def wrong_stratum(root):
    store(root, "val", [{**episodes(root, "val")[0], "difficulty": "long", "geodesic_distance": 3}])


def landmark_in_no_region(root):
    path = tour_file(root, "map.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "regions": []}))


def pose_missing(root):
    path = tour_file(root, "poses.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))


def video_cut_short(root):
    path = tour_file(root, "video.mp4")
    path.write_bytes(path.read_bytes()[:100_000])


def pair_in_two_splits(root):
    first = episodes(root, "train")[0]
    store(root, "val", [{**first, "episode_id": "x", "landmark_pair": first["landmark_pair"][::-1]}])


def unseen_scene_in_train(root):
    first, *rest = episodes(root, "test_unseen")
    store(root, "test_unseen", rest)
    store(root, "train", [{**first, "landmark_pair": [0, 0]}])


def twin_of_the_goal(root):
    path, goal = tour_file(root, "objects.csv"), episodes(root, "train")[0]["goal_object"]
    (row,) = [line for line in path.read_text().splitlines() if line.startswith(f"{goal},")]
    path.write_text(path.read_text() + f"9999{row}\n")


def landmark_never_seen(root):
    path = tour_file(root, "map.json")
    cognitive_map = json.loads(path.read_text())
    cognitive_map["landmarks"][0]["label"] = "harp"
    path.write_text(json.dumps(cognitive_map))


def chain_without_its_middle(root):
    (long,) = [episode for episode in episodes(root, "train") if episode["difficulty"] == "long"]
    long["plan"]["steps"] = long["plan"]["steps"][-1:]
    store(root, "train", [long])


@pytest.mark.parametrize(
    ("damage", "check", "words"),
    [
        (broken_line, "schema", "val.jsonl, line 1: scene_id"),
        (wrong_stratum, "schema", "is not long"),
        (landmark_in_no_region, "schema", "one region each"),
        (pose_missing, "frames", "frames but"),
        (video_cut_short, "frames", "video.mp4"),
        (pair_in_two_splits, "leaks", "is in train and val"),
        (unseen_scene_in_train, "leaks", "is in test_unseen and train"),
        (twin_of_the_goal, "descriptions", "alone"),
        (landmark_never_seen, "sightings", "(harp) was not seen"),
        (chain_without_its_middle, "chains", "leg 1"),
    ],
)
def test_a_check_finds_its_fault_and_no_other_check_does(root, damage, check, words):
    damage(root)
    faults = {name: found for name, found in validate(Dataset(root)).items() if found}
    assert list(faults) == [check] and words in faults[check][0]


def test_the_command(dataset, root, capsys):
    assert main(["validate", str(dataset.root)]) == 0
    assert capsys.readouterr().out.count(": ok") == 6
    pose_missing(root)
    assert main(["validate", str(root)]) == 2
    assert "frames: FAILED (1)" in capsys.readouterr().out


def test_the_card_states_the_datasets_figures(dataset):
    card = (dataset.root / "README.md").read_text(encoding="utf-8")
    lengths = [
        e["geodesic_distance"]
        for split in ("train", "val", "test_seen", "test_unseen")
        for e in episodes(dataset.root, split)
    ]
    assert "90 episodes from 3 tours" in card and f"{sum(lengths) / 90:.1f} m " in card
    assert (dataset.root / "card.png").read_bytes().startswith(b"\x89PNG")
