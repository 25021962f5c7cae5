"""evaluate, through the command."""

import json
import shutil
import subprocess
import sys

import pytest

from navmind.cli.main import main
from navmind.core.files import read_jsonl
from navmind.formats.dataset import Dataset
from navmind.formats.predictions import Prediction


def run(command, dataset, split="test_unseen", **options):
    flags = []
    for key, value in options.items():
        flags += [f"--{key.replace('_', '-')}", *(value if isinstance(value, list) else [value])]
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
    reference, track, straight, goal_only, random = (
        baseline(dataset, tmp_path, planner, "train")
        for planner in ("reference", "track", "straight", "goal-only", "random")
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
    assert track["overall"]["sr_strict"] > 85 and track["overall"]["landmark_f1"] is None
    assert 55 < track["overall"]["spl_strict"] < reference["overall"]["spl_strict"] - 10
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


def test_half_an_emoji_does_not_void_the_file(tmp_path):
    texts = {"a\ud83d": "a\ufffd", "\ude00\ud83d!": "\ufffd\ufffd!", "😀": "😀", "\\ud83d": "\\ud83d"}
    path = tmp_path / "answers.jsonl"
    path.write_text("".join(json.dumps({"episode_id": "a", "plan_text": text}) + "\n" for text in texts))
    assert [line.plan_text for line in read_jsonl(path, Prediction)] == list(texts.values())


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


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def saved(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_network_failure_is_counted_apart_from_the_models_own(dataset, answers, tmp_path, capsys):
    lines = lines_of(answers)
    lines[0].update(plan_text=None, error="HTTP 503")
    lines[1].update(plan_text="I cannot see the video.")
    lines[2].update(cut_off=True)
    metrics = scored(dataset, tmp_path, saved(answers, lines[:-1]))
    assert (metrics["incomplete"], metrics["network_failures"], metrics["missing"]) == (True, 1, 1)
    causes = {cause: count for cause, count in metrics["causes"]["overall"].items() if count}
    assert causes == {"network failure": 1, "no answer": 1, "unparsable": 2}
    assert metrics["overall"]["sr_strict"] == pytest.approx(100 * 26 / 30, abs=1e-3)
    printed = capsys.readouterr().out
    assert "Incomplete: 1 of 30 episodes could not be asked" in printed and "one scene" in printed
    failures = [line["failure"] for line in lines_of(tmp_path / "scores" / "episodes.jsonl")]
    assert failures[0] == "not asked: HTTP 503" and "token limit" in failures[2]


def test_shards_score_as_one_file_and_their_tokens_add_up(dataset, answers, tmp_path):
    origin = {"model": "some-vlm", "prompt": "zero-shot 1a2b", "frames": 8}
    lines = [line | {"provenance": origin, "prompt_tokens": 10} for line in lines_of(answers)]
    whole = scored(dataset, tmp_path, saved(answers, lines), limit=6)
    assert origin.items() <= whole["provenance"].items() and not whole["incomplete"]
    assert (whole["prompt_tokens"], whole["completion_tokens"]) == (60, None)
    assert (whole["dataset_id"], whole["protocol"]["strict_leg_m"]) == (dataset.manifest.dataset_id, 6)
    assert (tmp_path / "scores" / "success_by_length.png").read_bytes().startswith(b"\x89PNG")

    shards = [saved(tmp_path / f"{index}.jsonl", lines[index::3]) for index in range(3)]
    # Another file holds a failed try at every episode, which the shards make good.
    tries = [{"episode_id": line["episode_id"], "plan_text": None, "error": "timed out"} for line in lines]
    shards.insert(1, saved(tmp_path / "tries.jsonl", tries))
    assert scored(dataset, tmp_path, shards, limit=6) == whole


@pytest.mark.parametrize(
    ("change", "start", "message"),
    [
        ({}, 14, "answered twice, also in"),
        ({"gt_map": True}, 15, "its gt_map is True"),
        ({"provenance": {"model": "b"}}, 15, "its model is 'b'"),
    ],
)
def test_files_that_are_not_one_run_are_refused(dataset, answers, tmp_path, capsys, change, start, message):
    lines = [line | {"provenance": {"model": "a"}} for line in lines_of(answers)]
    files = [
        saved(answers, lines[:15]),
        saved(tmp_path / "b.jsonl", [line | change for line in lines[start:]]),
    ]
    assert run("evaluate", dataset, predictions=files, out=tmp_path / "scores") == 2
    error = capsys.readouterr().err
    assert message in error and all(str(path) in error for path in files)


def test_the_scores_never_overwrite_the_predictions(dataset, answers, tmp_path, capsys):
    before = answers.read_bytes()
    answers = answers.rename(tmp_path / "episodes.jsonl")
    assert run("evaluate", dataset, predictions=answers, out=tmp_path) == 2
    assert "overwritten" in capsys.readouterr().err and answers.read_bytes() == before


def test_workers_give_the_same_bytes_and_pass_on_a_fault(dataset, tmp_path, capsys):
    answers = tmp_path / "answers.jsonl"
    assert run("predict", dataset, "train", planner="straight", out=answers) == 0
    for workers in (1, 2):
        options = {"predictions": answers, "out": tmp_path / str(workers), "limit": 12, "workers": workers}
        assert run("evaluate", dataset, "train", **options) == 0
    for name in ("episodes.jsonl", "metrics.json"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()
    assert len({line["tour_id"] for line in lines_of(tmp_path / "2" / "episodes.jsonl")}) == 2

    broken = tmp_path / "broken"
    shutil.copytree(dataset.root, broken, ignore=shutil.ignore_patterns("scenes", "*.mp4", "floor.json"))
    assert run("evaluate", Dataset(broken), "train", **options) == 2
    assert "floor.json: No such file" in capsys.readouterr().err
