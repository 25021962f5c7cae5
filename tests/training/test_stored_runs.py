"""Runs of format version 1 still open, predict and train. test_releases.py says how they were made."""

import json
import shutil
import sys

import pytest
from pydantic import create_model

from tests.e2e.test_releases import V1, holds, lines

pytest.importorskip("transformers", reason="needs the train extra")

import navmind.training.job  # noqa: F401  (loaded before a test swaps the classes that it imports)
from navmind.cli.main import main
from navmind.models.prompts import Prompt
from navmind.models.run import Run, prompt_id, read_run
from navmind.training.recipe import Recipe

# As the code that wrote the runs gave them.
RUN_ID, INTERRUPTED_ID, PROMPT_ID = "f53c8671", "6f7bd059", "8b124f1e"
LABEL = f"tiny Qwen3-VL (0.1M parameters) trained from random weights, stage 1, run {RUN_ID}"
UNINTERRUPTED_LOSSES = [13.21792, 13.12239, 13.05288, 13.00737]

TRAIN = ["train", "--data", str(V1 / "dataset"), "--validation-steps", "0"]
SETTINGS = {"run": ["--steps", "400", "--learning-rate", "0.01"], "interrupted_run": ["--steps", "4"]}


def repeat(folder, *more):
    """The command that began the run."""
    tiny = ["--model", "tiny", "--frames", "2"]
    return main([*TRAIN, *tiny, "--out", str(folder), *SETTINGS[folder.name], *more])


def record(folder):
    return json.loads((folder / "navmind_run.json").read_text())


@pytest.fixture
def finished(tmp_path):
    return shutil.copytree(V1 / "run", tmp_path / "run")


@pytest.fixture
def interrupted(tmp_path):
    return shutil.copytree(V1 / "interrupted_run", tmp_path / "interrupted_run")


@pytest.fixture
def add_setting(monkeypatch):
    """Plays a later NavMind, in which the recipe, the prompt or the run has the field ``added``."""

    def extend(old, **fields):
        new = create_model(old.__name__, __base__=old, **fields)
        for name, module in list(sys.modules.items()):
            if name.startswith("navmind.") and vars(module).get(old.__name__) is old:
                monkeypatch.setattr(module, old.__name__, new)
        return new

    def add_setting(to):
        if to == "prompt":
            extend(Run, prompt=(extend(Prompt, added=(int, 5)), ...))
        elif to:
            extend({"recipe": Recipe, "run": Run}[to], added=(int, 5))

    return add_setting


def test_every_stored_value_is_read():
    for folder in V1 / "run", V1 / "interrupted_run":
        assert holds(read_run(folder).model_dump(mode="json"), record(folder))


@pytest.mark.parametrize("to", [None, "recipe", "prompt", "run"])
def test_the_finished_run_keeps_its_names_and_is_done(to, add_setting, finished, capsys):
    add_setting(to)
    run = read_run(finished)
    assert (run.id, run.label, prompt_id(run.prompt)) == (RUN_ID, LABEL, PROMPT_ID)
    assert repeat(finished) == 0
    assert "is already trained" in capsys.readouterr().err


def test_the_finished_run_still_knows_its_routes(tmp_path):
    split, out = ["--data", str(V1 / "dataset"), "--split", "train"], str(tmp_path / "out.jsonl")
    assert main(["predict", *split, "--model", str(V1 / "run"), "--out", out]) == 0
    assert main(["evaluate", *split, "--predictions", out, "--out", str(tmp_path), "--workers", "1"]) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["source"], metrics["overall"]["n"], metrics["overall"]["sr_strict"]) == (LABEL, 8, 100)


@pytest.mark.parametrize("to", [None, "recipe", "prompt"])
def test_the_finished_run_can_be_continued(to, add_setting, tmp_path):
    add_setting(to)
    assert main([*TRAIN, "--model", str(V1 / "run"), "--steps", "1", "--out", str(tmp_path)]) == 0
    assert read_run(tmp_path).finished and record(tmp_path)["settings"]["model"] == f"run {RUN_ID}"
    assert lines(tmp_path / "log.jsonl")[0]["loss"] < 0.01  # new weights begin at 13


@pytest.mark.parametrize("to", [None, "recipe", "prompt", "run"])
def test_the_interrupted_run_ends_as_if_it_had_never_stopped(to, add_setting, interrupted, capsys):
    add_setting(to)
    assert not read_run(interrupted).finished
    assert repeat(interrupted) == 0
    assert "resuming from checkpoint-2" in capsys.readouterr().err
    run = read_run(interrupted)
    assert run.finished and run.id == INTERRUPTED_ID
    losses = [line["loss"] for line in lines(interrupted / "log.jsonl")]
    assert losses == pytest.approx(UNINTERRUPTED_LOSSES, abs=1e-3)


@pytest.mark.parametrize(("to", "part"), [("recipe", "settings"), ("prompt", "prompt")])
def test_another_value_of_an_added_setting_makes_another_run(to, part, add_setting, interrupted, capsys):
    add_setting(to)
    stored = record(interrupted)
    stored[part]["added"] = 6
    (interrupted / "navmind_run.json").write_text(json.dumps(stored))
    assert read_run(interrupted).id != INTERRUPTED_ID
    assert repeat(interrupted) == 2
    assert "other settings: added was 6, not 5." in capsys.readouterr().err


def test_a_changed_setting_is_still_refused(add_setting, interrupted, capsys):
    add_setting("recipe")
    assert repeat(interrupted, "--seed", "1") == 2
    assert "other settings: seed was 0, not 1." in capsys.readouterr().err
