"""The predictions file: resuming, shards and settings, with the baselines as planners."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from navmind.cli.main import main
from navmind.core.errors import InputError
from navmind.core.files import read_jsonl
from navmind.evaluation.selection import sample
from navmind.evaluation.submission import read_submission
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.predictions import Prediction
from navmind.runtime.result_log import ResultLog
from navmind.runtime.shards import Shard


def command(dataset, out, *flags, split="train"):
    return [str(word) for word in ("predict", "--data", dataset.root, "--split", split, "--out", out, *flags)]


def predict(dataset, out, *flags, planner="reference", split="train"):
    return main(command(dataset, out, "--planner", planner, *flags, split=split))


def lines(path):
    return read_jsonl(path, Prediction)


def rewrite(path, edit):
    rows = edit([json.loads(row) for row in path.read_text().splitlines()])
    path.write_text("".join(json.dumps(row, separators=",:") + "\n" for row in rows))


def result_log(path):
    return ResultLog(path, Prediction, "episode_id", check=lambda _: None)


@pytest.fixture
def answers(dataset, tmp_path):
    assert predict(dataset, tmp_path / "answers.jsonl") == 0
    return tmp_path / "answers.jsonl"


def test_each_line_says_where_it_came_from(dataset, tmp_path):
    assert predict(dataset, tmp_path / "out", "--seed", 7, "--gt-map", planner="random") == 0
    found = lines(tmp_path / "out")
    assert [line.episode_id for line in found] == [e.episode_id for e in dataset.episodes("train")]
    origin = found[-1].provenance
    assert (origin.dataset_id, origin.split) == (dataset.manifest.dataset_id, "train")
    assert (origin.planner, origin.settings, found[-1].gt_map) == ("random", {"seed": 7}, True)


@pytest.mark.parametrize("kept_bytes", [0, 5, 60, -40, -1])
@pytest.mark.parametrize("zeros", [0, 100])
def test_a_rerun_completes_a_torn_file(dataset, answers, kept_bytes, zeros):
    whole = answers.read_bytes()
    answers.write_bytes(whole[:kept_bytes] + bytes(zeros))
    assert predict(dataset, answers) == 0
    assert answers.read_bytes() == whole


def test_a_rerun_asks_only_for_missing_and_failed_lines(dataset, answers):
    whole = lines(answers)
    kept, failed = {"plan_text": "kept", "note": "mine"}, {"plan_text": None, "error": "HTTP 500"}
    rewrite(answers, lambda rows: [rows[0] | kept, rows[1] | failed, *rows[5:]])
    assert predict(dataset, answers) == 0
    assert lines(answers) == [whole[0].model_copy(update={"plan_text": "kept"}), *whole[1:]]
    assert '"note":"mine"' in answers.read_text()


def test_a_retry_that_was_killed_leaves_a_file_that_scores_and_resumes(dataset, answers):
    whole = lines(answers)
    rewrite(answers, lambda rows: [rows[3] | {"plan_text": None, "error": "timed out"}, *rows])
    indexed = read_submission([answers], dataset.episodes("train")).answers
    assert indexed == {line.episode_id: line for line in whole}
    assert predict(dataset, answers) == 0
    assert lines(answers) == whole


def test_a_finished_file_is_not_written_again(dataset, answers):
    before = answers.stat()
    assert predict(dataset, answers) == predict(dataset, answers, "--limit", 3) == 0
    assert (answers.stat().st_ino, answers.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_files_without_provenance_or_saved_on_windows_resume(dataset, answers):
    plans = [line.plan_text for line in lines(answers)]
    rewrite(answers, lambda rows: [{k: v for k, v in row.items() if k != "provenance"} for row in rows[:9]])
    answers.write_bytes(b"\xef\xbb\xbf" + answers.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert predict(dataset, answers) == 0
    assert [line.plan_text for line in lines(answers)] == plans


def test_a_larger_limit_adds_to_a_smaller_one(dataset, tmp_path):
    for limit in (7, 20):
        assert predict(dataset, tmp_path / "out", "--limit", limit) == 0
        wanted = sample(dataset.episodes("train"), limit)
        assert [line.episode_id for line in lines(tmp_path / "out")] == [e.episode_id for e in wanted]


def test_other_files_are_left_alone(dataset, answers, capsys):
    first = dataset.episodes("train")[0].episode_id
    foreign = json.dumps({"episode_id": first, "plan_text": "x"}, separators=",:").encode()
    for content in (answers.read_bytes()[:-40], b"my notes", b"my notes\n", b"\xff\xd8", foreign):
        answers.write_bytes(content)
        assert predict(dataset, answers, planner="straight") == 2
        assert answers.read_bytes() == content and str(answers) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("edit", "flags", "message"),
    [
        (lambda rows: [*rows, rows[0]], [], "line 49: '"),
        (lambda rows: [rows[0] | {"episode_id": "other"}], [], "'other' is not in this split"),
        (lambda rows: [rows[0], {"episode_id": "x"}], [], "line 2: plan_text: Field required"),
        (lambda rows: rows, ["--gt-map"], "its gt_map is False, not True"),
        (lambda rows: rows, ["--split", "val"], "It names train of dataset"),
    ],
)
def test_a_file_that_is_not_this_runs_is_refused(dataset, answers, capsys, edit, flags, message):
    rewrite(answers, edit)
    before = answers.read_bytes()
    assert predict(dataset, answers, *flags) == 2
    assert message in capsys.readouterr().err and answers.read_bytes() == before


def test_three_shards_equal_one_run(dataset, tmp_path):
    assert predict(dataset, tmp_path / "whole", planner="random") == 0
    parts = []
    for index in range(3):
        assert predict(dataset, tmp_path / f"{index}", "--shard", f"{index}/3", planner="random") == 0
        parts.append(lines(tmp_path / f"{index}"))
    tours = [[e.episode_id for e in group] for group in by_tour(dataset.episodes("train")).values()]
    assert [[line.episode_id for line in part] for part in parts] == [*tours, []]
    assert [line for part in parts for line in part] == lines(tmp_path / "whole")


def test_processes_that_share_a_file_leave_what_one_run_does(dataset, answers, tmp_path):
    runs = [
        subprocess.Popen(
            [sys.executable, "-m", "navmind", *command(dataset, tmp_path / "shared", *flags)],
            stderr=subprocess.DEVNULL,
        )
        for flags in (["--planner", "reference", "--shard", shard] for shard in ("1/2", "0/2"))
    ]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert (tmp_path / "shared").read_bytes() == answers.read_bytes()


def test_journals_see_each_others_appends_and_tidying(tmp_path):
    keys = [f"{number:03}" for number in range(120)]

    def write(order):
        mine = result_log(tmp_path / "shared")
        for count, key in enumerate(order):
            mine.append(Prediction(episode_id=key, plan_text="x" * 9000))
            if count % 25 == 0:
                mine.tidy(keys)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, [keys[:80], keys[:39:-1], keys[::2]]))
    assert sorted(line.episode_id for line in lines(tmp_path / "shared")) == keys


def test_tidying_twice_misleads_no_reader_and_keeps_the_files_mode(tmp_path):
    first, second = result_log(tmp_path / "shared"), result_log(tmp_path / "shared")
    for writer, keys in ((first, "ec"), (second, "d"), (second, "a"), (first, "b")):
        for key in keys:
            writer.append(Prediction(episode_id=key, plan_text="x"))
        (tmp_path / "shared").chmod(0o600)
        if writer is second:
            writer.tidy("abcde")
            assert (tmp_path / "shared").stat().st_mode & 0o777 == 0o600
    assert sorted(first.records) == list("abcde")


def test_the_same_run_cannot_be_started_twice(dataset, tmp_path, capsys):
    with result_log(tmp_path / "out").claim(Shard(0, 2)):
        assert predict(dataset, tmp_path / "out", "--shard", "0/2") == 2
        assert "another command is writing it" in capsys.readouterr().err
        assert predict(dataset, tmp_path / "out", "--shard", "1/3") == 2
        assert predict(dataset, tmp_path / "out", "--shard", "1/2") == 0
    assert predict(dataset, tmp_path / "out", "--shard", "0/2") == 0


def test_ranks_divide_their_shard(monkeypatch):
    names, parts = [f"tour{number:02}" for number in range(20)], []
    for rank in "012":
        for variable, value in {"RANK": rank, "LOCAL_RANK": "0", "WORLD_SIZE": "3"}.items():
            monkeypatch.setenv(variable, value)
        parts += Shard(1, 2).of_this_process().take(names)
    assert sorted(parts) == names[1::2]


def test_two_answers_to_one_episode_are_an_error(dataset, answers):
    rewrite(answers, lambda rows: rows * 2)
    with pytest.raises(InputError, match=r"answered twice$"):
        read_submission([answers], dataset.episodes("train"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--shard", "3/3"], "--shard: a shard is I/N"),
        (["--planner", "random", "--model", "m"], "the random planner takes no model"),
        (["--concurrency", "2"], "--concurrency is for endpoints"),
        (["--base-url", "http://127.0.0.1/v1"], "--base-url needs --model"),
        (["--model", "m", "--base-url", ""], "--base-url: expected a URL"),
        (["--model", "m", "--base-url", "localhost:8000"], "--base-url: expected a URL"),
        (["--model", "m", "--base-url", "http://127.0.0.1:port"], "--base-url: expected a URL"),
        (["--model", "rnus/1", "--served-name", "m", "--base-url", "http://127.0.0.1:9"], "not a run's"),
        (["--extra-body", "{effort: low}"], "--extra-body: not JSON"),
        (["--extra-body", '{"stream": true}'], "stream cannot be set here"),
        (["--planner", "random", "--out", "."], "is not a file"),
    ],
)
def test_bad_settings_exit_with_2(dataset, tmp_path, capsys, flags, message):
    assert main(command(dataset, tmp_path / "out", *flags)) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_newer_dataset_is_refused(tmp_path, capsys):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    assert predict(Dataset(tmp_path), tmp_path / "out") == 2
    assert "format version 99 is newer" in capsys.readouterr().err
