"""predict and evaluate, through the command."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from navmind.cli.main import main
from navmind.core.dataset import Dataset
from navmind.evaluation.selection import sample


def run(command, dataset, split="test_unseen", **options):
    flags = [part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", value)]
    root = dataset.root
    return main(
        [command, "--data", str(root), "--split", split, *(str(part) for part in flags if part is not True)]
    )


def scored(dataset, folder, predictions, **options):
    assert run("evaluate", dataset, predictions=predictions, out=folder / "scores", **options) == 0
    return json.loads((folder / "scores" / "metrics.json").read_text())


def baseline(dataset, folder, planner, split="test_unseen", **options):
    assert run("predict", dataset, split, planner=planner, out=folder / f"{planner}.jsonl", **options) == 0
    return scored(dataset, folder, folder / f"{planner}.jsonl", split=split)


@pytest.fixture
def answers(dataset, tmp_path):
    assert run("predict", dataset, planner="reference", out=tmp_path / "answers.jsonl") == 0
    return tmp_path / "answers.jsonl"


def test_the_baselines_span_the_scale(dataset, tmp_path):
    reference, straight, goal_only, random = (
        baseline(dataset, tmp_path, planner, "train")
        for planner in ("reference", "straight", "goal-only", "random")
    )
    assert reference["overall"]["spl"] > 88
    for key in ("sr_t", "sr_p", "sr_strict", "landmark_iou", "landmark_f1", "parse_rate"):
        assert reference["overall"][key] == pytest.approx(100)
    assert (reference["overall"]["n"], reference["simulator"], reference["partial"]) == (
        48,
        "embedded",
        False,
    )
    assert (goal_only["overall"]["sr_p"], goal_only["long"]["sr_strict"]) == (100, 0)
    assert straight["overall"]["sr_p"] > 90 and straight["long"]["sr_strict"] < 40
    assert random["overall"]["sr_t"] < 25 and random["overall"]["landmark_f1"] is None


def test_map_metrics_are_null_under_gt_map(dataset, tmp_path):
    metrics = baseline(dataset, tmp_path, "reference", gt_map=True)
    assert (metrics["gt_map"], metrics["overall"]["landmark_f1"], metrics["overall"]["sr_strict"]) == (
        True,
        None,
        100,
    )


def test_missing_answers_are_failures_unless_a_limit_says_so(dataset, tmp_path):
    assert run("predict", dataset, planner="reference", out=tmp_path / "few.jsonl", limit=6) == 0
    whole = scored(dataset, tmp_path, tmp_path / "few.jsonl")
    assert (whole["overall"]["sr_strict"], whole["overall"]["landmark_f1"], whole["missing"]) == (20, 20, 24)
    part = scored(dataset, tmp_path, tmp_path / "few.jsonl", limit=6)
    assert (part["overall"]["sr_strict"], part["partial"], part["long"]["n"]) == (100, True, 2)


def test_a_larger_sample_holds_a_smaller_one(dataset):
    episodes = dataset.episodes("train")
    assert all(episode in sample(episodes, 20) for episode in sample(episodes, 7))


@pytest.mark.parametrize("kept_bytes", [0, 5, 60, -40, -1])
def test_a_rerun_completes_a_torn_file(dataset, answers, kept_bytes):
    whole = answers.read_bytes()
    answers.write_bytes(whole[:kept_bytes])
    assert run("predict", dataset, planner="reference", out=answers) == 0
    assert answers.read_bytes() == whole


def test_predict_leaves_other_files_alone(dataset, answers, capsys):
    mine = json.dumps(
        {"episode_id": dataset.episodes("test_unseen")[0].episode_id, "plan_text": "x"}, separators=",:"
    )
    for content in (answers.read_bytes()[:-1], b"my notes", b"my notes\n", mine.encode()):
        answers.write_bytes(content)
        assert run("predict", dataset, planner="straight", out=answers) == 2
        assert answers.read_bytes() == content and str(answers) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (lambda first: first, "answered twice"),
        (lambda _: '{"episode_id": "other", "plan_text": ""}', "another split or dataset"),
        (lambda _: '{"episode_id": "x"', "line 31: Invalid JSON"),
        (lambda _: '{"episode_id": "x", "plan": ""}', "line 31: plan_text: Field required"),
    ],
)
def test_a_bad_predictions_file_is_refused(dataset, answers, tmp_path, capsys, line, message):
    text = answers.read_text()
    answers.write_text(text + line(text.partition("\n")[0]))
    assert run("evaluate", dataset, predictions=answers, out=tmp_path / "scores") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "scores").exists()


def test_a_file_saved_on_windows_scores_the_same(dataset, answers, tmp_path):
    clean = scored(dataset, tmp_path, answers, limit=3)
    answers.write_bytes(b"\xef\xbb\xbf" + answers.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert scored(dataset, tmp_path, answers, limit=3) == clean


def test_the_report_is_offline_and_a_models_text_stays_text(dataset, answers, tmp_path):
    lines = [json.loads(line) for line in answers.read_text().splitlines()]
    lines[0].update(plan_text="<script>alert(1)</script>\nend", source="<img src=x>")
    answers.write_text("\n".join(map(json.dumps, lines)))
    scored(dataset, tmp_path, answers)
    page = (tmp_path / "scores" / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "<img" not in page and "&lt;script&gt;alert(1)" in page
    assert page.count("<article>") == 30 and page.count("Success, SPL") == 29
    assert {link[:5] for link in re.findall(r'href="([^"]*)"', page)} == {"data:", "#plan"}


def test_scoring_needs_no_scene_video_or_renderer(dataset, answers, tmp_path):
    shutil.copytree(
        dataset.root, tmp_path / "bare", ignore=shutil.ignore_patterns("scenes", "records", "*.mp4")
    )
    script = (
        "import sys; from navmind.cli.main import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'numba', 'habitat_sim', 'torch', 'trimesh'} & set(sys.modules)"
    )
    flags = [
        "--data",
        tmp_path / "bare",
        "--split",
        "test_unseen",
        "--predictions",
        answers,
        "--out",
        tmp_path,
    ]
    subprocess.run([sys.executable, "-c", script, "evaluate", *flags, "--limit", "2"], check=True)


def test_a_newer_dataset_is_refused(tmp_path, capsys):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    assert run("predict", Dataset(tmp_path), planner="reference", out=tmp_path / "x") == 2
    assert "format version 99 is newer" in capsys.readouterr().err
