"""Runs that are given the map and shown no frames, and that write short plans."""

import json

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import numpy as np
import torch
from scipy.spatial.transform import Rotation

import navmind
from navmind.cli.main import main
from navmind.core.errors import InputError
from navmind.formats.parsing import parse_map, parse_plan
from navmind.formats.text_forms import filled_in
from navmind.models.conversation import Conversation
from navmind.models.loading import load_processor
from navmind.models.run import read_run
from navmind.navigation.execution import execute
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.training.config import TrainConfig
from navmind.training.job import train
from navmind.training.packing import Packer
from tests.support.runs import logged, weights

pytestmark = pytest.mark.slow


def predicted(dataset, run, out, flags):
    assert main(f"predict --data {dataset.root} --split val --model {run} --out {out} {flags}".split()) == 0
    return list(map(json.loads, out.read_text().splitlines()))


def test_it_trains_and_predicts_with_no_frames_and_its_boxes_are_filled_in(routes, planner, tmp_path):
    run = read_run(planner)
    assert (run.gt_map, run.prompt.frames, run.prompt.map_kind) == (True, 0, "rooms")
    lines = predicted(routes, planner, tmp_path / "plans.jsonl", "--gt-map")
    task = f"--data {routes.root} --split val --predictions {tmp_path}/plans.jsonl --out {tmp_path}"
    assert main(f"evaluate {task} --workers 1".split()) == 0
    score = json.loads((tmp_path / "metrics.json").read_text())["overall"]["sr_strict"]
    assert score == pytest.approx(logged(planner)[-1]["val_sr_strict"], abs=0.01) and score >= 50
    assert all(line["completion_tokens"] < len(line["plan_text"].split()) for line in lines)


def test_a_mirrored_and_renumbered_pack_still_leads_to_the_goal(routes, planner, tmp_path, monkeypatch):
    seen, real = [], Packer.pack
    monkeypatch.setattr(Packer, "pack", lambda *args: seen.append((*args[1:], real(*args))) or seen[-1][-1])
    shape = {"steps": 1, "packs_per_step": 8, "augment": True, "validation_steps": 0}
    train(TrainConfig(data=routes.root, out=tmp_path, model=str(planner), **shape))
    talk = Conversation(load_processor(str(planner)), read_run(planner).prompt)
    assert {shift.mirrored for _, shift, _ in seen} == {True, False}
    for episodes, shift, pack in seen:
        tour, shown = routes.tour(episodes[0].tour_id), parse_map(talk.decode(pack.map))
        assert [one.label for one in shown.landmarks] != [one.label for one in tour.map().landmarks]
        navigator = PolygonNavigator(tour.floor(), routes.manifest.agent)
        for episode, tokens in zip(episodes, pack.plans):
            plan = parse_plan(filled_in(talk.decode(tokens), shown.landmarks))
            assert execute(shift.inverse().apply(plan), episode, navigator).strict_success


def test_the_tiny_planner_resumes_to_the_same_weights(routes, tmp_path, monkeypatch):
    shape = {
        "model": "tiny-planner",
        "steps": 4,
        "checkpoint_steps": 2,
        "validation_steps": 0,
        "augment": True,
    }
    whole, broken = (TrainConfig(data=routes.root, out=tmp_path / name, **shape) for name in "ab")
    train(whole)
    calls, real = iter(range(3, -1, -1)), Packer.with_images
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Packer, "with_images", lambda *args: 1 / next(calls) and real(*args))
        train(broken)
    assert (broken.out / "checkpoints/checkpoint-2").is_dir()
    train(broken)
    assert logged(whole.out)[-1]["loss_aid"] < logged(whole.out)[0]["loss_aid"]
    torch.testing.assert_close(weights(broken.out), weights(whole.out), rtol=0, atol=0)


def test_it_plans_on_a_perceived_map_in_a_dataset_and_in_a_place(dataset, planner, tmp_path):
    (line, *_) = predicted(
        dataset, planner, tmp_path / "plans.jsonl", "--map-from world2mind --limit-tours 1"
    )
    assert "on the map of world2mind" in line["source"] and " r0\n" in line["map_text"]
    tour = dataset.tour(line["episode_id"].partition("-val")[0])
    ours = navmind.load_planner(model=planner, map_from="world2mind", max_landmarks=16)
    place = ours.watch(tour.video, tour.recording.poses, depth=tour.depth, labels=tour.labels)
    place.save(tmp_path / "home.json")
    assert ours.load(tmp_path / "home.json").map == place.map == parse_map(line["map_text"])
    upstairs = navmind.Pose(x=1, y=tour.poses()[0].y + 3, z=1, yaw=0)
    for one in place, ours.load(tmp_path / "home.json"):
        with pytest.raises(navmind.NoRoute, match="A place is one storey"):
            one.route(upstairs, "the sofa")


def test_a_place_keeps_the_up_that_perception_found(dataset, planner, tmp_path):
    tour = dataset.tour(dataset.episodes("val")[0].tour_id)
    track, poses = tour.recording.track(), tmp_path / "poses.txt"
    z_up = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]) @ track.camera_to_world[:, :3]
    turns = Rotation.from_matrix(z_up[..., :3]).as_quat()
    np.savetxt(poses, np.column_stack([track.times, z_up[..., 3], turns]), "%.6f")
    boxes = []
    for settings in {"planner": "world2mind"}, {"model": planner, "map_from": "world2mind"}:
        place = navmind.load_planner(**settings).watch(
            tour.video, poses, depth=tour.depth, labels=tour.labels
        )
        boxes.append(max((one.bbox for one in place.map.landmarks), key=lambda box: box.area))
    assert boxes[1] == pytest.approx(boxes[0], abs=0.06)


def test_a_run_is_refused_a_map_of_the_other_kind_or_none(dataset, routes, planner, tmp_path, capsys):
    for data, flags, cause in (dataset, "--gt-map", "--map rooms"), (routes, "", "cannot map a tour"):
        command = f"predict --data {data.root} --split val --model {planner} --out {tmp_path}/out {flags}"
        assert main(command.split()) == 2 and cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"frames": 2}, "--no-video"),
        ({"gt_map": False}, "with no frames"),
        ({"model": "tiny-planner", "text_form": "json"}, "writes the text form short"),
    ],
)
def test_an_unfilmed_dataset_teaches_only_plans(routes, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(TrainConfig(data=routes.root, out=tmp_path, **{"model": "tiny"} | settings))
