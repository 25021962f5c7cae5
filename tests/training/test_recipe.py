"""Settings and the order of the packs, none of which needs torch."""

from collections import Counter
from itertools import islice

import pytest
import yaml
from pydantic import ValidationError

from navmind.cli.pipeline import PipelineConfig, run_pipeline
from navmind.core.errors import InputError
from navmind.training.config import CogrsConfig, TrainConfig
from navmind.training.recipe import plan_run
from navmind.training.schedule import endless_groups, group
from tests.support.paths import ROOT

PATHS = {"data": "data", "out": "run"}
CONFIGS = ROOT / "configs"


def planned(few, processes=1, parent=None, **settings):
    return plan_run(TrainConfig(**PATHS, **settings), parent, few, few.episodes("train"), processes)


def test_each_epoch_meets_every_episode_once_in_new_groups_of_one_tour(dataset):
    episodes = dataset.episodes("train")
    per_epoch = len(group(episodes, 4))
    groups = list(islice(endless_groups(episodes, 4, seed=0), 2 * per_epoch))
    assert all(len(members) <= 4 and len({e.tour_id for e in members}) == 1 for members in groups)
    first, second = (
        [frozenset(e.episode_id for e in members) for members in epoch]
        for epoch in (groups[:per_epoch], groups[per_epoch:])
    )
    for epoch in (first, second):
        assert Counter(name for names in epoch for name in names) == Counter(e.episode_id for e in episodes)
    assert set(first) != set(second)


def test_the_default_is_lora_on_qwen_and_the_same_on_one_gpu_as_on_eight(few):
    run = planned(few)
    assert (run.base, run.lora_rank, run.prompt.text_form) == ("Qwen/Qwen3-VL-8B-Instruct", 64, "compact")
    assert run.prompt.frames == few.manifest.model_frames
    assert planned(few, processes=8) == run


def test_epochs_become_steps(few):
    assert planned(few, epochs=3, questions_per_pack=2, packs_per_step=2).settings["steps"] == 5


def test_stage_2_keeps_the_words_that_its_run_was_trained_on(few):
    parent = planned(few, model="tiny")
    parent = parent.model_copy(update={"prompt": parent.prompt.model_copy(update={"after_frames": "Old."})})
    run = planned(few, parent=parent, model="first", subset="subset.json", frames=4)
    assert (run.prompt.after_frames, run.prompt.frames, run.origin) == ("Old.", 4, "tiny")
    assert run.settings["learning_rate"] < parent.settings["learning_rate"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lambda_map": 0, "lambda_think": 0}, "nothing to learn"),
        ({"gt_map": True, "lambda_think": 0}, "nothing to learn"),
    ],
)
def test_a_run_that_cannot_work_is_bad_input(few, settings, cause):
    with pytest.raises(InputError, match=cause):
        planned(few, **settings)


@pytest.mark.parametrize(
    ("command", "settings", "cause"),
    [
        (TrainConfig, {"epochs": 1, "steps": 1}, "not both"),
        (CogrsConfig, {"quantiles": (0.1, 0.5), "bounds": (1, 2)}, "not both"),
        (CogrsConfig, {"quantiles": (25, 75)}, "from 0 to 1"),
        (CogrsConfig, {"bounds": (3, 2)}, "a lower and a higher"),
        (CogrsConfig, {"out": "subset.png"}, "not its histogram"),
    ],
)
def test_settings_that_contradict_are_refused(command, settings, cause):
    with pytest.raises(ValidationError, match=cause):
        command(**{**PATHS, "model": "run", **settings})


@pytest.mark.parametrize(
    "path", sorted(CONFIGS.glob("*/[!r]*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_the_shipped_configs_are_valid_and_state_their_steps(few, path):
    settings = yaml.safe_load(path.read_text())
    run = planned(few, processes=1 if path.parent.name.startswith("tiny") else 8, **settings)
    given_maps = path.stem == "gt_map" or run.origin == "tiny-planner"
    assert (run.gt_map, run.settings["steps"]) == (given_maps, settings["steps"])
    assert path.stem == "stage2" or path.parent.name in run.origin.lower()


def test_a_zero_run_resumes_only_on_as_many_processes(few):
    assert planned(few, engine="zero3", processes=4) != planned(few, engine="zero3", processes=8)


def test_an_adapter_keeps_its_layers(few):
    parent = planned(few, train_vision=True)
    assert planned(few, parent=parent).settings["train_vision"]
    with pytest.raises(InputError, match="keeps train_vision True"):
        planned(few, parent=parent, train_vision=False)


@pytest.mark.parametrize(
    ("stage2", "cause"),
    [
        ("stepz: 3", "Did you mean steps?"),
        ("engine: zero3", "needs torchrun"),
    ],
)
def test_the_pipeline_checks_stage_2_before_it_starts(few, tmp_path, stage2, cause):
    (tmp_path / "2.yaml").write_text(stage2)
    with pytest.raises(InputError, match=cause):
        run_pipeline(
            PipelineConfig(data=few.root, out=tmp_path / "runs", model="tiny", stage2=tmp_path / "2.yaml")
        )
    assert not (tmp_path / "runs").exists()


def test_the_processes_must_share_a_step_evenly():
    with pytest.raises(InputError, match="2 processes cannot share"):
        TrainConfig(**PATHS, packs_per_step=3).check_launch(2, by_torchrun=True)
