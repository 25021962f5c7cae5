"""VSI-Bench and MindCube, in the layouts in which they download, against a script on loopback."""

import json
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from navmind.benchmarks.spatial_qa.vsibench import load_vsibench, relative_accuracy
from navmind.cli.main import run_command
from navmind.cli.table import COMMANDS
from navmind.core.errors import InputError
from navmind.recordings.config import RecordingConfig
from navmind.recordings.video import write_video
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.reasoning import reconstructions
from tests.support.scripted_model import ROOM, call, consulting, parts, serving, words

# The task, the truth and the model's words.
VSI = [
    ("object_counting", "4", "4"),
    ("object_counting", "4", "I cannot tell."),
    ("object_abs_distance", "2.0", "2.45 m"),
    ("object_rel_direction_easy", "B", "[THINK]A ?[/THINK]B"),
    ("object_rel_direction_easy", "B", "(B)"),
    ("object_rel_direction_easy", "B", "The answer is B"),
    ("object_rel_direction_hard", "A", "B."),
]
# The id, the truth and the model's words.
CUBE = [
    ("among_group1_q0", "A", "<answer>A. Left</answer>"),
    ("among_group1_q0", "B", "B"),
    ("among_group2_q0", "E", "E"),
    ("aroundnew_7", "A", "C"),
    ("translation_3", "A", "C"),
]


def vsi_rows():
    return [
        {"id": id, "dataset": "arkitscenes", "scene_name": f"4106{id % 2}", "question_type": task}
        | {"question": f"Question {id}?", "ground_truth": truth}
        | {"options": ["A. left", "B. right"] if truth.isalpha() else None}
        for id, (task, truth, _) in enumerate(VSI)
    ]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def knows(table):
    return lambda request: next(row[2] for n, row in enumerate(table) if f"Question {n}?" in words(request))


@pytest.fixture
def model(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


def runner(action, model, data, out):
    def run(script, *flags):
        model.script = script
        model.requests.clear()
        arguments = [action, *model.flags, "--data", data, "--out", out, *flags]
        run_command("probe", COMMANDS["probe"], list(map(str, arguments)))
        return json.loads((out / "metrics.json").read_text())

    return run


@pytest.fixture
def vsi(model, tmp_path):
    write_rows(tmp_path / "test.jsonl", vsi_rows())
    (tmp_path / "arkitscenes").mkdir()
    for scene in ("41060", "41061"):
        frames = (np.full((48, 64, 3), 5 * shade, np.uint8) for shade in range(40))
        write_video(tmp_path / "arkitscenes" / f"{scene}.mp4", frames, 10, 64, 48)
        (tmp_path / f"{scene}.csv").write_text(ROOM)
    return runner("vsibench", model, tmp_path, tmp_path / "out")


@pytest.fixture
def cube(model, tmp_path):
    names = ["other_all_image/among/b/front.jpg", "other_all_image/among/b/back.png"]
    (tmp_path / names[0]).parent.mkdir(parents=True)
    for name in names:
        Image.new("RGB", (40, 30)).save(tmp_path / name)
    rows = [
        {"id": id, "category": ["x"], "type": "0_frame", "meta_info": [["secret layout"], [None]]}
        | {"question": f"Question {n}? A. Left B. Right", "gt_answer": truth}
        | {"images": [names[0], f"D:/data/MindCube_image/{names[1]}"]}
        for n, (id, truth, _) in enumerate(CUBE)
    ]
    write_rows(tmp_path / "raw" / "MindCube_tinybench.jsonl", rows)
    return runner("mindcube", model, tmp_path, tmp_path / "out")


@pytest.mark.parametrize(("answer", "share"), [(100, 1), (96, 1), (106, 0.9), (150, 0.1), (49, 0), (None, 0)])
def test_mean_relative_accuracy(answer, share):
    assert relative_accuracy(answer, 100) == share


def test_vsibench_averages_levels_then_tasks(vsi, model, tmp_path):
    (tmp_path / "pruned_ids.txt").write_text("1\r\n6\r\n")
    results = vsi(knows(VSI))
    assert results["scores"] == pytest.approx(
        {
            "overall": (50 + 60 + 50) / 3,
            "object_counting": 50,
            "object_abs_distance": 60,
            "object_rel_direction": 50,
            "overall_by_first_word": (50 + 60 + 100 / 6) / 3,
            "overall_debiased": (100 + 60 + 100) / 3,
        },
        abs=1e-3,
    )
    assert (results["n"], results["partial"], round(results["parse_rate"])) == (7, False, 86)
    assert all(len(parts(one, "image_url")) == 32 and "tools" not in one for one in model.requests)


def test_a_run_resumes_retries_and_keeps_to_its_settings(vsi, model, tmp_path):
    results = vsi(knows(VSI), "--blind", "--limit", 4)
    assert results["partial"] and len(results["scores"]) == 5 and len(model.requests) == 4
    with pytest.raises(SystemExit, match="2 of 7 questions could not be asked"):
        vsi(
            lambda request: 500 if len(model.requests) < 3 else knows(VSI)(request),
            "--blind",
            "--concurrency",
            1,
        )
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["incomplete"]
    results = vsi(knows(VSI), "--blind")
    assert (
        len(model.requests) == 2 and not results["incomplete"] and round(results["scores"]["overall"]) == 53
    )
    assert not any(parts(request, "image_url") for request in model.requests)
    with pytest.raises(InputError, match="its blind is True"):
        vsi(knows(VSI))


def test_vsibench_with_the_toolkit_keeps_each_trace(vsi, tmp_path, capsys):
    for video in (tmp_path / "arkitscenes").iterdir():
        video.unlink()
    results = vsi(
        consulting(call("count", {"category": "chair"})), "--toolkit", "--blind", "--objects", tmp_path
    )
    assert (results["scores"]["object_counting"], results["tool_rate"]) == (100, 100)
    assert "blind, with the toolkit (annotated boxes)" in capsys.readouterr().out
    line = json.loads((tmp_path / "out" / "answers.jsonl").read_text().splitlines()[0])
    assert "count: 2" in line["details"]["turns"][0]["calls"][0]["result"] and line["prompt_tokens"] == 40
    (tmp_path / "41061.csv").write_text(ROOM.replace("chair", "stool"))
    with pytest.raises(InputError, match="its objects is"):
        vsi(knows(VSI), "--toolkit", "--blind", "--objects", tmp_path)


def test_parquet_gives_the_questions_of_json_lines(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    write_rows(tmp_path / "test.jsonl", vsi_rows())
    parquet.write_table(pyarrow.Table.from_pylist(vsi_rows()), tmp_path / "test.parquet")
    assert load_vsibench(tmp_path, tmp_path / "test.parquet").questions == load_vsibench(tmp_path).questions
    (tmp_path / "test.parquet").write_text("version https://git-lfs")
    with pytest.raises(InputError, match=r"test\.parquet: Parquet"):
        load_vsibench(tmp_path, tmp_path / "test.parquet")


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"scene_name": "lost"}, [], r"lost.mp4 is missing \(1 of 3"),
        ({"scene_name": "../elsewhere"}, [], "line 7: scene_name: .* leads out"),
        ({"question_type": "riddle"}, [], "line 7: question_type"),
        ({"ground_truth": "C"}, [], "line 7: ground_truth 'C' is not the letter"),
        ({"question_type": "object_counting"}, [], "line 7: ground_truth 'A' is not a positive number"),
        ({}, ["--masks-from", "detr"], "--masks-from is for --toolkit"),
        ({}, ["--toolkit", "--objects", "d", "--masks-from", "detr"], "which --objects replaces"),
    ],
)
def test_a_bad_copy_is_refused_before_anything_is_asked(vsi, model, tmp_path, change, flags, message):
    *rows, last = vsi_rows()
    write_rows(tmp_path / "test.jsonl", [*rows, last | change])
    with pytest.raises(InputError, match=message):
        vsi(knows(VSI), *flags)
    assert not model.requests


def test_mindcube_counts_questions_but_not_translation_and_hides_the_layout(cube, model):
    assert cube(knows(CUBE))["scores"] == {"overall": 75, "around": 0, "translation": 0, "among": 100}
    assert [len(parts(request, "image_url")) for request in model.requests] == [2] * 5
    assert "secret" not in json.dumps(model.requests)


@pytest.mark.parametrize("action", ["vsibench", "mindcube"])
def test_the_help_says_that_a_head_is_not_used(action, capsys):
    with pytest.raises(SystemExit):
        run_command("probe", COMMANDS["probe"], [action, "--help"])
    assert "--head HEAD Not used" in " ".join(capsys.readouterr().out.split())


class Networks:
    """Stands in for their weights with the start of a recorded tour, and counts what it is asked for."""

    label = "stand-in"

    def __init__(self, tour, fails):
        self.recording = RecordingConfig(
            video=tour.video, poses=tour.video.with_name("poses.csv")
        ).recording()
        self.fails, self.sought, self.depth_runs = fails, [], 0

    def settled(self, pictures):
        return PerceptionConfig(depth_from="depth-anything-3", masks_from="sam3")

    def open(self, pictures, categories, posed):
        self.sought.append(categories)
        self.depth, masks = Perception(PerceptionConfig()).open(self.recording, categories)
        return self, masks

    def __len__(self):
        return 6

    def __iter__(self):
        self.depth_runs += 1
        if self.fails:
            raise InputError("no floor is in view")
        return islice(self.depth, len(self))


@pytest.mark.parametrize("fails", [False, True])
def test_the_toolkit_seeks_what_the_model_names_and_shares_its_work(
    cube, dataset, tmp_path, monkeypatch, fails
):
    tour = dataset.tour(dataset.episodes("test_unseen")[0].tour_id)
    networks, label = Networks(tour, fails), tour.map().landmarks[0].label
    monkeypatch.setattr(reconstructions, "Perception", lambda config: networks)
    calls = call("landmark_map", {"categories": [label]}), call("count", {"category": "window"}, "c2")
    results = cube(consulting(*calls, answer="Answer: E"), "--toolkit")
    assert (results["scores"]["overall"], results["tool_rate"]) == (25, 0 if fails else 100)
    assert networks.sought == [(label,), ("window",)] and networks.depth_runs == 1 + fails
    answers = (tmp_path / "out" / "answers.jsonl").read_text()
    assert all(
        ("could not be reconstructed" if fails else words) in answers for words in (f"{label}#0", "view#1")
    )
