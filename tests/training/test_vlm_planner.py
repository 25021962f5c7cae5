import json
import shutil

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

from safetensors.torch import load_file, save_file

from navmind.core.errors import InputError
from navmind.evaluation.predict import predict
from navmind.evaluation.predict_config import PredictConfig
from navmind.formats.dataset import by_tour
from navmind.formats.text_forms import map_text, plan_text
from navmind.models import decoding
from navmind.models.conversation import Conversation
from navmind.models.loading import load_processor
from navmind.models.run import RUN_FILE
from navmind.planners import local_model
from navmind.planners.base import PredictionJob, Query
from navmind.planners.config import PlannerConfig
from navmind.planners.vlm import VlmPlanner

pytestmark = pytest.mark.slow


def started(model, few=None, **settings):
    config = PlannerConfig(model=str(model), **settings)
    planner = VlmPlanner(config, few and PredictionJob(few, []))
    planner.start()
    return planner


def ask(planner, tour, episodes, *maps):
    mapped = planner.map_tour(tour.recording, *maps)
    return mapped.map_text, list(mapped.plan([Query(episode.query) for episode in episodes]))


@pytest.fixture
def read(monkeypatch):
    """The tokens of each forward pass."""
    passes, real = [], decoding.read

    def spy(network, parts, **vision):
        passes.append([token for part in parts for token in part.ids])
        return real(network, parts, **vision)

    monkeypatch.setattr(decoding, "read", spy)
    return passes


def test_a_run_writes_the_maps_and_plans_that_it_was_taught(memorised, few, monkeypatch):
    monkeypatch.setattr(local_model, "QUESTIONS_AT_ONCE", 2)
    planner = started(memorised, few)  # the run's own frame count must win over the dataset's
    for tour_id, episodes in by_tour(few.episodes("train")).items():
        tour = few.tour(tour_id)
        plans = [plan_text(episode.plan, "compact") for episode in episodes]
        for given in None, tour.map():
            written, answers = ask(planner, tour, episodes, given)
            assert written == map_text(tour.map(), "compact")
            assert [(answer.text, answer.cut_off) for answer in answers] == [(plan, False) for plan in plans]
    millions = sum(weight.numel() for weight in load_file(memorised / "model.safetensors").values()) / 1e6
    assert planner.label.startswith(f"tiny Qwen3-VL ({millions:.1f}M parameters) trained from random weights")


def test_maps_written_together_are_those_written_one_at_a_time(foreign, few, tmp_path, read):
    def predicted(name, **more):
        read.clear()
        limits = {"frames": 2, "map_tokens": 20, "plan_tokens": 2}
        settings = {"data": few.root, "split": "train", "model": str(foreign), **limits, **more}
        return predict(PredictConfig(out=tmp_path / name, **settings)), len(read)

    (alone, passes), (together, fewer) = predicted("alone", maps_at_once=1), predicted("together")
    assert together == alone and len({line.map_text for line in alone}) == 2
    assert fewer == passes - 19
    trial, _ = predicted("trial", limit_tours=1)
    assert len({line.map_text for line in trial}) == 1 and len(trial) in (2, 3)


def test_another_model_is_asked_zero_shot_and_the_tour_is_read_once(foreign, few, read):
    planner = started(foreign, few, frames=2, map_tokens=5, plan_tokens=3)
    episodes = few.episodes("train")[:2]
    tour = few.tour(episodes[0].tour_id)
    assert planner.label == f"{foreign}, zero-shot"
    _, answers = ask(planner, tour, episodes)
    assert len(read) <= 5 + 1 + 3
    assert [(answer.completion_tokens, answer.cut_off) for answer in answers] == [(5 + 3, True), (3, True)]
    assert sum(answer.prompt_tokens for answer in answers) == sum(map(len, (read[0], read[5], read[6])))

    read.clear()
    talk = Conversation(load_processor(str(foreign)), planner.setup.prompt)
    assert ask(planner, tour, episodes, None, "my map")[0] == "my map" == talk.decode(read[1])

    read.clear()
    ask(planner, tour, episodes, tour.map())
    opening, given, questions = map(talk.decode, read[:3])
    assert opening.count("\ntime ") == 2 and "Write a cognitive map" in opening
    assert given == map_text(tour.map(), "json")
    assert questions.count("Plan this route") == 2


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("tiny", "has no weights yet"),
        ("./runs/stage1", "no such model folder"),
        ("nobody/no-such-model", "not a folder, and it could not be downloaded"),
        ("a/b/c", "not a folder, and it could not be downloaded"),
        (".", "has no config.json"),
    ],
)
def test_a_wrong_name_is_bad_input(tmp_path, monkeypatch, model, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        started(model)


def edit(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def drop_head(path):
    save_file({name: weight for name, weight in load_file(path).items() if "lm_head" not in name}, path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda run: edit(run / RUN_FILE, format_version=2), "format version 2 is newer"),
        (lambda run: edit(run / RUN_FILE, limits=None), "has not finished"),
        (lambda run: edit(run / RUN_FILE, base="/no/such/base"), "base model is lost"),
        (lambda run: (run / "config.json").write_text('{"model_type": "gpt2"}'), "is a 'gpt2' model"),
        (lambda run: (run / "model.safetensors").unlink(), "cannot load it"),
        (lambda run: (run / "model.safetensors").write_bytes(b"torn"), "cannot load it"),
        (lambda run: drop_head(run / "model.safetensors"), "lack lm_head.weight"),
        (lambda run: (run / "chat_template.jinja").unlink(), "no chat template"),
    ],
)
def test_a_damaged_run_is_bad_input(memorised, tmp_path, damage, cause):
    damage(run := shutil.copytree(memorised, tmp_path / "run"))
    with pytest.raises(InputError, match=cause) as fault:
        started(run)
    assert str(run) in str(fault.value)
