"""navmind replay, and the legs and the camera motion behind it."""

import json
import math
import shutil

import numpy as np
import pytest

from navmind.cli.main import main
from navmind.core.geometry import left_turn_deg
from navmind.core.records import Pose
from navmind.evaluation.replay.motion import moments
from navmind.formats.dataset import Dataset
from navmind.formats.text_forms import plan_text
from navmind.generation.config import GenerateConfig
from navmind.generation.generate import generate
from navmind.navigation.metrics import score_plan
from navmind.recordings.video import count_frames, read_frames
from navmind.scenes.writing import write_hm3d
from tests.support.toy import divided_floor, mesh_of, navigator_in, step_to, two_rooms

SUCCESS_RGB, FAILURE_RGB = (0x15, 0x80, 0x3D), (0xB8, 0x0F, 0x57)


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    write_hm3d(mesh_of(two_rooms()), folder, "flat")
    return folder


@pytest.fixture(scope="module")
def flat(scans, tmp_path_factory):
    """A dataset made from a scan, of which it holds no copy."""
    out = tmp_path_factory.mktemp("flat")
    generate(GenerateConfig(out=out, unseen_scenes=[scans], episodes=6, simulator="embedded", workers=1))
    return Dataset(out)


@pytest.fixture
def episode(flat):
    return next(episode for episode in flat.episodes("test_unseen") if episode.plan.goal.label == "wardrobe")


def with_steps(episode, *steps):
    return plan_text(episode.plan.model_copy(update={"steps": list(steps)}), "json")


def answer(folder, episode, text):
    path = folder / "answers.jsonl"
    path.write_text(json.dumps({"episode_id": episode.episode_id, "plan_text": text}) + "\n")
    return path


def evaluate(dataset, answers, out):
    places = ["--data", dataset.root, "--predictions", answers, "--out", out]
    return main(["evaluate", "--split", "test_unseen", *map(str, places)])


def replay(dataset, episode_id, folder, **options):
    options = {"data": dataset.root, "episode": episode_id, "out": folder / "walk.mp4", "fps": 2} | options
    return main(["replay", *(f"--{key}={value}" for key, value in options.items())])


def ends(folder):
    video = folder / "walk.mp4"
    return read_frames(video, [0, count_frames(video) - 1]).astype(int)


def verdict_colour(frame):
    return pytest.approx(frame[-8, -8].tolist(), abs=8)


def test_a_replay_walks_to_the_goal_and_ends_on_the_verdict(flat, scans, episode, tmp_path, backend):
    answers = answer(tmp_path, episode, plan_text(episode.plan, "json"))
    if backend == "habitat":
        # Habitat's navigator would need the scan's navmesh, which an embedded dataset lacks.
        assert evaluate(flat, answers, tmp_path) == 0
    source = {"results": tmp_path} if backend == "habitat" else {}
    options = {"predictions": answers, "scenes": scans, "simulator": backend, **source}
    assert replay(flat, episode.episode_id, tmp_path, **options) == 0
    first, last = ends(tmp_path)
    assert first.shape == (640, 1280, 3)
    assert list(SUCCESS_RGB) == verdict_colour(last) != verdict_colour(first)

    def facing_red(frame):
        red, green, blue = frame[320, 320]
        return red > 2 * max(green, blue)

    def orange_on_the_map(frame):
        return (abs(frame[80:560, 640:] - (0xD9, 0x6A, 0)).max(axis=2) < 40).sum()

    assert facing_red(last)  # the wardrobe
    assert orange_on_the_map(last) > orange_on_the_map(first) + 300


def test_results_alone_replay_even_a_walk_that_never_began(flat, scans, episode, tmp_path, capsys):
    answers = answer(tmp_path, episode, with_steps(episode, step_to(9000, -9000)))
    assert evaluate(flat, answers, tmp_path) == 0
    assert replay(flat, episode.episode_id, tmp_path, results=tmp_path, scenes=scans) == 0
    first, last = ends(tmp_path)
    assert list(FAILURE_RGB) == verdict_colour(last)
    assert abs(first - last)[90:550, :630].mean() < 2

    answer(tmp_path, episode, plan_text(episode.plan, "json"))
    assert replay(flat, episode.episode_id, tmp_path, results=tmp_path, predictions=answers) == 2
    assert "is not the one that" in capsys.readouterr().err


def test_results_with_no_legs_are_refused(flat, episode, tmp_path, capsys):
    text = plan_text(episode.plan, "json")
    result = score_plan(text, episode, navigator_in(flat.tour(episode.tour_id).floor().polygon))
    (tmp_path / "episodes.jsonl").write_text(result.model_dump_json(exclude={"legs"}))
    assert replay(flat, episode.episode_id, tmp_path, results=tmp_path) == 2
    assert "Evaluate again" in capsys.readouterr().err


def test_a_built_house_is_found_in_the_dataset_or_said_to_be_gone(flat, scans, episode, tmp_path, capsys):
    step = step_to(*episode.start_pose.point).model_copy(update={"sem": "\n\x00<b>" + "long " * 5000})
    answers = answer(tmp_path, episode, with_steps(episode, step))
    copy = Dataset(shutil.copytree(flat.root, tmp_path / "copy"))
    assert replay(copy, episode.episode_id, tmp_path, predictions=answers) == 2
    message = capsys.readouterr().err
    assert f"flat, are not in {copy.houses}" in message and "--scenes" in message
    shutil.copytree(scans, copy.houses, dirs_exist_ok=True)
    assert replay(copy, episode.episode_id, tmp_path, predictions=answers) == 0


@pytest.mark.parametrize(
    ("name", "message"), [("flat", "is not the scene that the dataset"), ("other", "flat, are not in")]
)
def test_another_scene_is_refused(flat, episode, tmp_path, capsys, name, message):
    write_hm3d(mesh_of(two_rooms(first_id=2)), tmp_path / "scans", name)
    answers = answer(tmp_path, episode, plan_text(episode.plan, "json"))
    assert replay(flat, episode.episode_id, tmp_path, predictions=answers, scenes=tmp_path / "scans") == 2
    assert message in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"scans", "answers.jsonl"}


def test_bad_input_is_named(flat, episode, tmp_path, capsys):
    answers, id = answer(tmp_path, episode, "I would turn left."), episode.episode_id
    other = next(other.episode_id for other in flat.episodes("test_unseen") if other != episode)
    for episode_id, options, message in [
        (id, {"predictions": answers}, "has no walk to replay (unusable plan"),
        (id[:-1], {"predictions": answers}, f"Did you mean {id}?"),
        (other, {"predictions": answers}, f"{answers} has no line for episode"),
        (id, {"results": tmp_path}, "episodes.jsonl: No such file"),
        (id, {}, "missing --results or --predictions"),
        (id, {"predictions": answers, "out": answers}, "--out: the video's name ends in .mp4"),
    ]:
        assert replay(flat, episode_id, tmp_path, **options) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("stops", "walked", "at_fault"),
    [
        ([(6, 2), (2, 2), (6, 2)], 3, None),  # each waypoint is passed more than once
        ([(6, 2), (6, 2), (2, 2)], 3, None),  # a leg with no step
        ([(6, 2), (9, 2), (11, 2)], 3, 2),  # round the barrier
        ([(6, 2), (6, 50), (2, 2)], 1, 1),  # off the floor
    ],
)
def test_a_walk_is_cut_at_its_waypoints(episode, stops, walked, at_fault):
    navigator = navigator_in(divided_floor())
    episode = episode.model_copy(update={"start_pose": Pose(x=2, y=0, z=2, yaw=0)})
    result = score_plan(with_steps(episode, *(step_to(*stop) for stop in stops)), episode, navigator)
    paths = result.leg_paths
    assert (len(paths), result.faulty_step) == (walked, at_fault)
    assert [paths[0][0], *(point for path in paths for point in path[1:])] == result.walked_path
    for leg, path, before, stop in zip(result.legs, paths, [(2, 2), *stops], stops):
        assert leg.arrived and math.dist(path[-1], stop) < 0.19
        assert leg.straight_m == pytest.approx(math.dist(before, stop), abs=1e-3)


def test_the_camera_faces_its_way_and_turns_the_short_way_round():
    legs = [[(0, 0), (0.25, 0), (0.5, 0)], [(0.5, 0)], [(0.5, 0), (0.5, -0.25), (0.5, -0.5)]]
    film = moments(legs, (0, 0), yaw_deg=330, look_at=(0, -0.5), fps=20)
    turns = [left_turn_deg(before.yaw_deg, after.yaw_deg) for before, after in zip(film, film[1:])]
    assert sum(turns) == pytest.approx(120 + 90 + 90) and min(turns) > -1e-6 and max(turns) < 6.01
    assert {round(moment.yaw_deg) for moment in film if 0 < moment.walked_m < 0.5} == {90}
    assert {(round(m.yaw_deg), m.legs_done) for m in film if 0.5 < m.walked_m < 1} == {(180, 2)}
    assert {(m.point, m.walked_m, m.legs_done) for m in film if m.finished} == {((0.5, -0.5), 1, 3)}
    assert np.diff([moment.walked_m for moment in film]).max() == pytest.approx(1.25 / 20)
