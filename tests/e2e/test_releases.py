"""The two promises: what a release stored still opens, and what a program called is still there.

fixtures/v1 was written by format version 1, and is never written again. To keep it small, its dataset lacks
scenes/ and most of its depth and label images.

Its two runs were trained on that dataset by the same code, with the flags in test_stored_runs.py. To keep
them small, the tiny model's widths and layers were cut down in memory. `run` is finished, and knows the train
split by heart. `interrupted_run` was killed just after its checkpoint at step 2 of 4.
"""

import json
import shutil

import pytest

import navmind
from navmind.cli.main import main
from navmind.core.files import read_jsonl
from navmind.core.records import SPLITS
from navmind.evaluation.predict_config import PredictConfig
from navmind.formats.dataset import Dataset
from navmind.formats.predictions import Prediction
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import read_memory
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from tests.support.paths import FIXTURES

V1 = FIXTURES / "v1"
DATASET = Dataset(V1 / "dataset")
TOUR = DATASET.tour("house-0000-f0")


def holds(opened, stored):
    """Whether every stored value is in what was opened, which may have more fields."""
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def evaluate(root, out):
    split = ["--data", str(root / "dataset"), "--split", "train"]
    return main(["evaluate", *split, "--predictions", str(root / "predictions.jsonl"), "--out", str(out)])


def test_every_stored_value_is_read():
    for record, path in [
        (DATASET.manifest, DATASET.root / "manifest.json"),
        (TOUR.map(), TOUR.folder / "map.json"),
        (read_memory(V1 / "place.json"), V1 / "place.json"),
    ]:
        assert holds(record.model_dump(mode="json"), json.loads(path.read_text(encoding="utf-8"))), path
    for records, path in [
        (read_jsonl(V1 / "predictions.jsonl", Prediction), V1 / "predictions.jsonl"),
        *((DATASET.episodes(split), DATASET.split_path(split)) for split in SPLITS),
    ]:
        assert holds([record.model_dump(mode="json") for record in records], lines(path)), path


def test_the_dataset_validates_and_its_predictions_score_as_they_did(tmp_path):
    assert main(["validate", str(DATASET.root)]) == 0
    assert evaluate(V1, tmp_path) == 0
    overall = json.loads((tmp_path / "metrics.json").read_text())["overall"]
    scores = [overall[key] for key in ("n", "sr_strict", "spl_strict", "landmark_iou", "landmark_f1")]
    assert scores == pytest.approx([8, 100, 97.6, 94.6, 100], abs=0.1)


def test_the_depth_and_the_labels_open():
    depth, masks = Perception(PerceptionConfig()).open(TOUR.recording)
    assert len(depth) == len(list(TOUR.depth.glob("*.png"))) > 5
    walls = [frame.depth[masks.masks(frame) == masks.categories.index("wall") + 1] for frame in depth]
    assert all(0.1 < seen.mean() < 6 for seen in walls)


def test_the_place_still_gives_routes():
    route = navmind.load_planner("world2mind").load(V1 / "place.json").route("the sofa", "the refrigerator")
    (fridge,) = (thing for thing in TOUR.objects() if thing.label == "refrigerator")
    assert fridge.box.distance(route.waypoints[-1]) < 1


def test_the_place_plans_by_todays_defaults_and_names_its_own_perception(capsys):
    asked = ["plan", "--place", str(V1 / "place.json"), "--from", "the sofa", "--to", "the refrigerator"]
    for flags in [], ["--planner", "world2mind"]:
        assert main([*asked, *flags]) == 0
        shown = capsys.readouterr()
        assert "World2Mind (recorded depth and poses, recorded category masks)\n" in shown.err
        assert "to the refrigerator" in shown.out


@pytest.mark.parametrize("name", ["dataset/manifest.json", "predictions.jsonl", "place.json"])
def test_a_newer_version_is_refused_by_name(name, tmp_path, capsys):
    root = shutil.copytree(V1, tmp_path / "v2")
    (root / name).write_text('{"format_version": 3, "all else": "may differ"}\n')
    if name == "place.json":
        place = ["--planner", "world2mind", "--place", str(root / name)]
        assert main(["plan", *place, "--from", "the sofa", "--to", "the bed"]) == 2
    else:
        assert evaluate(root, tmp_path / "out") == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert str(root / name) in message and "format version 3 is newer" in message and "Upgrade" in message


def test_any_planner_takes_the_released_default_of_masks_from():
    assert PlannerConfig(planner="vlm", model="m", masks_from="recorded").perception.masks_from == "recorded"
    config = PredictConfig(data="d", split="test_seen", out="o", planner="random", masks_from="recorded")
    assert "masks_from" not in config.changed


def test_the_stable_surface_only_grows():
    pytest.importorskip("fastapi")
    from tests.support.interface import RELEASED, surface

    now, released = surface(), set(RELEASED.read_text().splitlines())
    assert not released - now, "a program written against a release would break"
    assert not now - released, "if it is meant to be public for good, run: python -m tests.support.interface"
