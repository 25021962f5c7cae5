"""World2Mind from video and poses alone, with the shipped head and DINOv2's published weights."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from navmind.cli.main import main
from navmind.core.errors import NotDownloaded
from navmind.core.files import write_json
from navmind.planners.base import Query
from navmind.planners.config import PlannerConfig
from navmind.planners.table import open_planner
from navmind.recordings.readers import open_recording
from navmind.recordings.video import write_video
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.perception.table import SHIPPED_HEAD

pytestmark = pytest.mark.slow

pytest.importorskip("torch")
trained = pytest.importorskip("navmind.world2mind.perception.trained")

FRAMES = 64


@pytest.fixture(scope="module")
def head():
    try:
        return trained.TrainedHead(SHIPPED_HEAD)
    except NotDownloaded:
        pytest.skip("the weights cannot be downloaded")


@pytest.fixture(scope="module")
def tour(dataset):
    return dataset.tour(dataset.episodes("test_unseen")[0].tour_id)


def scored(data, out, flags):
    """The predictions by episode, and the overall scores."""
    task, answers = f"--data {data} --split test_unseen", out / "answers.jsonl"
    assert main(f"predict {task} --out {answers} {flags}".split()) == 0
    assert main(f"evaluate {task} --predictions {answers} --out {out} --workers 1".split()) == 0
    lines = {line["episode_id"]: line for line in map(json.loads, answers.read_text().splitlines())}
    return lines, json.loads((out / "metrics.json").read_text())["overall"]


@pytest.fixture(scope="module")
def in_the_dataset(head, dataset, tmp_path_factory):
    flags = f"--planner world2mind --depth-from head --masks-from head --neural-frames {FRAMES}"
    return scored(dataset.root, tmp_path_factory.mktemp("pixels"), flags)


def test_it_plans_in_a_house_that_it_never_saw(in_the_dataset):
    lines, scores = in_the_dataset
    assert scores["sr_strict"] >= 60 and scores["landmark_f1"] >= 70
    assert all(line["source"].startswith("world2mind, learned perception") for line in lines.values())


def test_a_copy_with_only_video_poses_and_intrinsics_gives_the_same_answers(
    in_the_dataset, dataset, tour, tmp_path
):
    for file in tour.video, tour.recording.poses:
        shutil.copy(file, tmp_path)
    write_json(tmp_path / "camera.json", tour.recording.colour_camera())
    config = PlannerConfig(
        planner="world2mind",
        perception={"neural_frames": FRAMES},
        max_landmarks=dataset.manifest.max_landmarks,
    )
    mapped = open_planner(config).map_tour(open_recording(tmp_path))
    queries = [Query(episode.query, episode.episode_id) for episode in dataset.episodes("test_unseen")]
    lines, _ = in_the_dataset
    assert {answer.query.id: answer.text for answer in mapped.plan(queries)} == {
        id: line["plan_text"] for id, line in lines.items()
    }
    assert {line["map_text"] for line in lines.values()} == {mapped.map_text}


def test_with_black_frames_it_does_no_better_than_chance(head, dataset, tour, tmp_path):
    data = shutil.copytree(dataset.root, tmp_path / "data", ignore=shutil.ignore_patterns("depth", "labels"))
    camera = dataset.manifest.camera
    black = (np.zeros((camera.height, camera.width, 3), np.uint8) for _ in tour.poses())
    write_video(
        data / tour.video.relative_to(dataset.root), black, dataset.manifest.fps, camera.width, camera.height
    )
    lines, scores = scored(data, tmp_path / "black", f"--planner world2mind --neural-frames {FRAMES}")
    assert all("depth from the shipped head" in line["source"] for line in lines.values())
    _, chance = scored(data, tmp_path / "random", "--planner random")
    assert scores["sr_strict"] <= chance["sr_strict"] and scores["landmark_f1"] == 0


def test_a_camera_on_its_side_gets_the_same_estimate_turned(head, tour):
    (rgb,), camera = tour.recording.frame_source().frames([10]), tour.recording.colour_camera()
    upright = head.estimate_frame(rgb, camera.matrix(), np.array([0, -1.0, 0]))
    turned = head.estimate_frame(np.rot90(rgb).copy(), camera.turned(1).matrix(), np.array([-1.0, 0, 0]))
    assert turned.depth == pytest.approx(np.rot90(upright.depth), rel=0.01)


def test_the_shipped_head_is_under_5_mb_and_has_its_card():
    sizes = {path.name: path.stat().st_size for path in trained.SHIPPED_FOLDER.iterdir()}
    assert sizes.keys() == {"head.json", "head.safetensors", "README.md"} and sum(sizes.values()) < 5e6


def test_the_heads_names_give_way_in_a_strange_place_unless_it_was_asked_for(head, tour, tmp_path, caplog):
    def masks(recording, **settings):
        perception = Perception(PerceptionConfig(neural_frames=12, **settings))
        perception._regions = lambda *_: "open vocabulary"  # which would load another network
        return perception.open(recording, ["harp"])[1]

    familiar, camera = replace(tour.recording, depth=None, labels=None), tour.recording.colour_camera()
    inverted = (255 - rgb[::-1] for rgb in familiar.frame_source().frames(range(len(tour.poses()))))
    write_video(tmp_path / "video.mp4", inverted, 2, camera.width, camera.height)
    strange = replace(familiar, video=tmp_path / "video.mp4")
    assert masks(familiar).categories == head.categories and "has no name for: harp" in caplog.text
    assert masks(strange) == "open vocabulary"
    assert masks(strange, head=SHIPPED_HEAD).categories == head.categories
