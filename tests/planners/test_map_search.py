import json

import pytest

from navmind.cli.main import main
from navmind.core.records import CognitiveMap, Landmark, Step
from navmind.formats.parsing import parse_map, parse_plan
from navmind.mapping.map_search import MapSearch


def scored(dataset, out, flags, split="test_unseen"):
    task, answers = f"--data {dataset.root} --split {split}", out / "answers.jsonl"
    assert main(f"predict {task} --out {answers} --planner map-search {flags}".split()) == 0
    assert main(f"evaluate {task} --predictions {answers} --out {out} --workers 1".split()) == 0
    lines = list(map(json.loads, answers.read_text().splitlines()))
    return lines, json.loads((out / "metrics.json").read_text())["overall"]


def test_it_goes_round_by_the_doorways_to_a_sofa_just_behind_the_wall():
    things = [
        ("bed", (1.8, 3.8, 0, 2), [0]),
        ("sofa", (4.1, 5, 0, 2), [1]),
        ("doorway", (0.5, 1.4, 3.95, 4.05), [0, 2]),
        ("doorway", (6, 6.9, 3.95, 4.05), [1, 2]),
        ("bench", (3, 4, 5.5, 6), [2]),
    ]
    landmarks = [Landmark(id=id, label=a, bbox=b, rooms=c) for id, (a, b, c) in enumerate(things)]
    bed, sofa = (Step(lm=one.id, sem=one.label, rel=0, bbox=one.bbox) for one in landmarks[:2])
    steps = MapSearch(CognitiveMap(landmarks=landmarks)).steps(bed, sofa)
    assert [(step.lm, step.rel) for step in steps if step.sem == "doorway"] == [(2, 0), (3, 180)]
    assert steps[-1].lm == 1 and steps[-1].rel in (0, 45, 90)


def test_it_solves_the_rooms_map_and_its_chains_are_the_reference(unfilmed, tmp_path):
    lines, scores = scored(unfilmed, tmp_path, "--gt-map", "train")
    assert scores["sr_strict"] >= 95
    plans = {episode.episode_id: episode.plan for episode in unfilmed.episodes("train")}
    assert sum(parse_plan(line["plan_text"]) == plans[line["episode_id"]] for line in lines) >= 0.9 * len(
        lines
    )


def test_it_reads_the_papers_map_and_finds_objects(dataset, tmp_path):
    _, scores = scored(dataset, tmp_path, "--gt-map")
    assert scores["parse_rate"] == 100 and scores["sr_t"] >= 70


def test_it_plans_on_the_rooms_map_that_perception_built(dataset, tmp_path):
    lines, scores = scored(dataset, tmp_path, "--map-from world2mind")
    assert "on the map of world2mind, simulator perception" in lines[0]["source"] and not lines[0]["gt_map"]
    assert all(landmark.rooms for landmark in parse_map(lines[0]["map_text"]).landmarks)
    assert scores["sr_strict"] >= 40 and scores["landmark_f1"] >= 80


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--planner map-search", "needs a map"),
        ("--planner map-search --gt-map --map-from world2mind", "not both"),
        ("--planner map-search --gt-map --depth-from head", "takes no depth_from"),
        ("--planner world2mind --map-from world2mind", "takes no map_from"),
    ],
)
def test_a_map_comes_from_one_place(dataset, tmp_path, capsys, flags, cause):
    assert main(f"predict --data {dataset.root} --split val --out {tmp_path}/out {flags}".split()) == 2
    assert cause in capsys.readouterr().err
