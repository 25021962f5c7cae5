import gzip
import importlib.util
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from navmind.cli.main import main
from navmind.core.files import write_json, write_jsonl
from navmind.core.floor import geodesic_m
from navmind.core.geometry import bearing_deg
from navmind.formats.dataset import Dataset
from navmind.formats.parsing import parse_plan
from navmind.formats.text_forms import map_text, plan_text
from navmind.models.frames import choose_frames
from navmind.models.images import load_frames
from navmind.models.prompts import training_prompt
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.recordings.video import count_frames, write_video

SPLIT = "val"
TAGS = "<image> <video> <audio> <bbox> <ref-object> <img>x.png</img> <|im_end|>"


def needs(*modules):
    absent = [module for module in modules if importlib.util.find_spec(module) is None]
    return pytest.mark.skipif(bool(absent), reason=f"{' and '.join(absent)}: not installed")


def export(dataset, form, out, *flags, split=SPLIT):
    arguments = ["--data", dataset.root, "--split", split, "--format", form, "--out", out, *flags]
    return main(["export", *map(str, arguments)])


def conversations(out, split=SPLIT):
    return [json.loads(line) for line in (out / f"navmind_{split}.jsonl").read_text().splitlines()]


def pointnav(out):
    return json.loads(gzip.decompress((out / f"{SPLIT}.json.gz").read_bytes()))["episodes"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def yaw_error_deg(xyzw, yaw_deg):
    dx, _, dz = Rotation.from_quat(xyzw).apply([0, 0, -1])
    return abs((math.degrees(math.atan2(dx, dz)) - yaw_deg + 180) % 360 - 180)


@pytest.fixture
def copy(dataset, tmp_path):
    return Dataset(shutil.copytree(dataset.root, tmp_path / "données 1"))


@pytest.fixture
def tagged(copy):
    """The first episode's query, plan and map all spell the trainers' tags."""
    first, *rest = copy.episodes(SPLIT)
    plan = first.plan.model_copy(update={"goal": first.plan.goal.model_copy(update={"label": TAGS})})
    write_jsonl(copy.split_path(SPLIT), [first.model_copy(update={"query": TAGS, "plan": plan}), *rest])
    tour = copy.tour(first.tour_id)
    landmarks = [landmark.model_copy(update={"label": TAGS}) for landmark in tour.map().landmarks]
    write_json(tour.folder / "map.json", tour.map().model_copy(update={"landmarks": landmarks}))
    return copy


@pytest.mark.parametrize(
    ("flags", "prompt", "choice"),
    [
        ([], training_prompt("compact", 8, 640), "coverage"),
        (["--frame-choice", "uniform", "--frames", 2], training_prompt("compact", 2, 640), "uniform"),
        (
            ["--text-form", "json", "--frames", 3, "--frame-width", 64],
            training_prompt("json", 3, 64),
            "coverage",
        ),
    ],
)
def test_conversations_show_what_training_shows(dataset, tmp_path, monkeypatch, flags, prompt, choice):
    monkeypatch.chdir(tmp_path)
    assert export(dataset, "ms-swift", "out", *flags) == 0
    rows, episodes = conversations(tmp_path / "out"), dataset.episodes(SPLIT)
    assert [row["episode_id"] for row in rows] == [episode.episode_id for episode in episodes]
    for row, episode in zip(rows, episodes):
        tour = dataset.tour(episode.tour_id)
        shown = choose_frames(tour.poses(), prompt.frames, choice)
        assert [turn["role"] for turn in row["messages"]] == ["user", "assistant"] * 2
        walk, *texts = (turn["content"] for turn in row["messages"])
        lines = [prompt.pose_line(pose) for pose in shown]
        assert walk.split("\n<image>") == [prompt.before_frames + lines[0], *lines[1:], prompt.after_frames]
        form = prompt.text_form
        assert texts == [map_text(tour.map(), form), episode.query, plan_text(episode.plan, form)]
        assert all(Path(image).is_absolute() for image in row["images"])
    pixels = np.stack([np.asarray(Image.open(image)) for image in row["images"]])
    assert np.array_equal(pixels, load_frames(tour.video, shown, prompt.frame_width))
    tours = {episode.tour_id for episode in episodes}
    assert len(list(tmp_path.rglob("*.png"))) == len(tours) * prompt.frames < len(rows) * prompt.frames


@pytest.mark.parametrize("form", ["compact", "json"])
def test_labels_and_queries_are_never_tags(tagged, tmp_path, form):
    assert export(tagged, "llama-factory", tmp_path / "out", "--text-form", form, "--frames", 2) == 0
    walk, *texts = (turn["content"] for turn in conversations(tmp_path / "out")[0]["messages"])
    assert walk.count("<") == walk.count("<image>") == 2
    assert all("‹image› ‹video›" in text and "<" not in text for text in texts)
    assert len(parse_plan(texts[-1]).steps) == len(tagged.episodes(SPLIT)[0].plan.steps)


def test_exports_share_a_llama_factory_folder_that_can_move(dataset, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "dataset_info.json").write_text('{"mine": {"file_name": "mine.json"}}')
    widths = {"val": 64, "test_seen": 32}  # the same tours
    for split, width in widths.items():
        assert export(dataset, "llama-factory", out, "--frames", 2, "--frame-width", width, split=split) == 0
    out = out.rename(tmp_path / "moved")
    registry = json.loads((out / "dataset_info.json").read_text())
    assert registry.pop("mine") == {"file_name": "mine.json"}
    assert list(registry) == ["navmind_val", "navmind_test_seen"]
    for entry, width in zip(registry.values(), widths.values()):
        row = json.loads((out / entry["file_name"]).read_text().splitlines()[0])
        columns, tags = entry["columns"], entry["tags"]
        roles = [turn[tags["role_tag"]] for turn in row[columns["messages"]] if turn[tags["content_tag"]]]
        assert roles == [tags["user_tag"], tags["assistant_tag"]] * 2
        assert [Image.open(out / image).width for image in row[columns["images"]]] == [width] * 2


def test_frames_are_reused_until_their_video_changes(copy, tmp_path):
    def first_frame():
        assert export(copy, "ms-swift", tmp_path / "out", "--frames", 1, "--frame-width", 32) == 0
        return Path(conversations(tmp_path / "out")[0]["images"][0])

    written = first_frame().stat().st_ino
    assert first_frame().stat().st_ino == written
    # As when a dataset is made again, with the same settings and so the same id, from a mended scene.
    video = copy.tour(copy.episodes(SPLIT)[0].tour_id).video
    write_video(video, [np.zeros((24, 32, 3), np.uint8)] * count_frames(video), copy.manifest.fps, 32, 24)
    assert np.asarray(Image.open(first_frame())).max() < 5


@pytest.mark.parametrize("text", ['{"mine": ', "[]"])
def test_a_broken_registry_is_left_alone(dataset, tmp_path, capsys, text):
    (tmp_path / "dataset_info.json").write_text(text)
    assert export(dataset, "llama-factory", tmp_path) == 2
    assert "dataset_info.json" in capsys.readouterr().err
    assert contents(tmp_path) == {tmp_path / "dataset_info.json": text.encode()}


def test_a_failed_export_keeps_the_earlier_one(copy, tmp_path, capsys):
    out = tmp_path / "out"
    assert export(copy, "ms-swift", out, "--frames", 1) == 0
    before = contents(out)
    video = copy.tour(copy.episodes(SPLIT)[-1].tour_id).video
    video.write_bytes(b"not a video")
    assert export(copy, "ms-swift", out, "--frames", 3) == 2
    assert str(video) in capsys.readouterr().err
    assert before.items() <= contents(out).items()


@pytest.mark.parametrize(
    ("form", "flags", "message"),
    [
        ("pointnav", ["--frame-width", 64], "the pointnav format takes no --frame-width"),
        ("pointnav", ["--frame-choice", "uniform"], "the pointnav format takes no --frame-choice"),
        ("pointnav", ["--categories", "bed"], "the pointnav format takes no --categories"),
        ("objectnav", ["--frames", 2], "the objectnav format takes no --frames"),
        (
            "objectnav",
            ["--categories", "unicorn"],
            "no episode of val suits ObjectNav: 6 have goals of other",
        ),
        ("ms-swift", ["--simulator", "embedded"], "the ms-swift format takes no --simulator"),
        ("ms-swift", ["--scenes", "hm3d"], "the ms-swift format takes no --scenes"),
        ("ms-swift", ["--out", __file__], "is a file, and --out names a folder"),
    ],
)
def test_bad_settings_name_the_cause(dataset, tmp_path, capsys, form, flags, message):
    assert export(dataset, form, tmp_path, *flags) == 2
    assert message in capsys.readouterr().err
    assert not contents(tmp_path)


def test_pointnav_episodes_keep_the_pose_and_lead_with_the_nearest_goal(dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(dataset.root.parent)
    assert export(Dataset(Path(dataset.root.name)), "pointnav", tmp_path) == 0
    monkeypatch.chdir(tmp_path)
    rows, episodes = pointnav(tmp_path), dataset.episodes(SPLIT)
    assert [row["episode_id"] for row in rows] == [episode.episode_id for episode in episodes]
    for row, episode in zip(rows, episodes):
        start = episode.start_pose
        assert tuple(row["start_position"][::2]) == start.point
        assert yaw_error_deg(row["start_rotation"], start.yaw) < 1e-6
        assert Path(row["scene_id"]).parent.name == episode.scene_id
        assert Path(row["scene_id"]).is_file() and Path(row["scene_dataset_config"]).is_file()
        places = [tuple(goal["position"][::2]) for goal in row["goals"]]
        assert sorted(places) == sorted(episode.goal_places)
        navigator = PolygonNavigator(dataset.tour(episode.tour_id).floor(), dataset.manifest.agent)
        to_first = geodesic_m(navigator, start.point, places[:1])
        assert to_first == pytest.approx(row["info"]["geodesic_distance"], abs=0.01)


def test_pointnav_starts_and_goals_stand_on_the_recorded_navmesh(copy, tmp_path):
    first, second, *_ = copy.episodes(SPLIT)
    (x, _, z), *rest = first.shortest_path
    lifted = first.model_copy(update={"shortest_path": [(x, 0.19, z), *((x, 0.23, z) for x, _, z in rest)]})
    write_jsonl(copy.split_path(SPLIT), [lifted, second])
    assert export(copy, "pointnav", tmp_path) == 0
    heights = [(row["start_position"][1], row["goals"][0]["position"][1]) for row in pointnav(tmp_path)]
    assert heights == [(0.19, 0.23), pytest.approx((second.start_pose.y + 0.1,) * 2)]


def test_scans_are_found_through_the_scenes_flag(copy, tmp_path, capsys):
    scans, out = copy.houses.rename(tmp_path / "hm3d"), tmp_path / "out"
    assert export(copy, "pointnav", out) == 2
    assert "Pass --scenes" in capsys.readouterr().err
    assert not out.exists()
    assert export(copy, "pointnav", out, "--scenes", scans) == 0
    assert all(scans in Path(row["scene_id"]).parents for row in pointnav(out))


def objectnav(dataset, out, *flags):
    assert export(dataset, "objectnav", out, "--simulator", "embedded", *flags, split="test_unseen") == 0
    return json.loads(gzip.decompress((out / "test_unseen" / "test_unseen.json.gz").read_bytes()))


def test_objectnav_leads_to_every_instance_from_its_own_side_of_a_wall(dataset, tmp_path, capsys):
    file = objectnav(dataset, tmp_path)
    rows, ours = file["episodes"], {one.episode_id: one for one in dataset.episodes("test_unseen")}
    assert f"Left out {len(ours) - len(rows)} of {len(ours)} episodes" in capsys.readouterr().err
    assert len(rows) > 0.7 * len(ours)
    tour = dataset.tour(rows[0]["info"]["tour_id"])
    things, floor = {thing.id: thing for thing in tour.objects()}, tour.floor()
    navigator = PolygonNavigator(floor, dataset.manifest.agent)
    for row in rows:
        episode = ours[row["info"]["episode_id"]]
        assert math.dist(row["start_position"][::2], episode.start_pose.point) < 0.251
        assert floor.clearance([row["start_position"][::2]]) > 0.1
        assert yaw_error_deg(row["start_rotation"], episode.start_pose.yaw) < 1e-6
        assert 1 <= row["info"]["geodesic_distance"] < 1.1 * episode.geodesic_distance
        goals = file["goals_by_category"][f"{Path(row['scene_id']).name}_{row['object_category']}"]
        found = {goal["object_id"]: goal["view_points"] for goal in goals}
        thing = things[episode.goal_object]
        assert {one.id for one in things.values() if one.label == thing.label} <= set(found)
        points = [view["agent_state"]["position"][::2] for view in found[thing.id]]
        assert 0.9 < max(map(thing.box.distance, points)) < 1.001
        assert max(geodesic_m(navigator, tuple(point), episode.goal_places) for point in points[::15]) < 2
        state = found[thing.id][0]["agent_state"]
        assert yaw_error_deg(state["rotation"], bearing_deg(points[0], thing.box.centre)) < 0.01
    assert max(map(len, file["goals_by_category"].values())) > 1


def test_objectnav_can_keep_to_metas_categories_and_ids(dataset, tmp_path):
    file = objectnav(dataset, tmp_path, "--categories", "Couch", "chair", "tv", "plants")
    ids = {"chair": 0, "bed": 1, "plant": 2, "toilet": 3, "tv_monitor": 4, "sofa": 5}
    assert file["category_to_task_category_id"] == file["category_to_scene_annotation_category_id"] == ids
    assert {"chair", "plant"} <= {row["object_category"] for row in file["episodes"]} <= set(ids)
    chairs = next(goals for key, goals in file["goals_by_category"].items() if key.endswith("_chair"))
    assert {"chair", "office chair"} <= {goal["object_name"].partition("_")[0] for goal in chairs}


@needs("habitat", "habitat_sim")
def test_habitat_lab_resets_every_episode_and_can_reach_its_goal(dataset, tmp_path, monkeypatch):
    import habitat
    import quaternion
    from habitat.tasks.nav.shortest_path_follower import ShortestPathFollower

    assert export(dataset, "pointnav", tmp_path) == 0
    assert not list(dataset.houses.rglob("*.navmesh"))  # habitat-lab bakes its own
    # Without its lighting maps, Habitat starts a minute sooner on a CPU.
    lighting = {"enable_ibl": False, "ibl_blut_filename": "unused.png", "ibl_envmap_filename": "unused.hdr"}
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "default.pbr_config.json").write_text(json.dumps(lighting))
    monkeypatch.chdir(tmp_path)
    overrides = [
        f"habitat.dataset.data_path='{tmp_path}/{{split}}.json.gz'",
        f"habitat.dataset.split={SPLIT}",
        "habitat.simulator.habitat_sim_v0.gpu_device_id=-1",
        *(
            f"habitat.simulator.agents.main_agent.sim_sensors.{sensor}_sensor.{side}=32"
            for sensor in ("rgb", "depth")
            for side in ("width", "height")
        ),
    ]
    waiting = {episode.episode_id: episode for episode in dataset.episodes(SPLIT)}
    with habitat.Env(habitat.get_config("benchmark/nav/pointnav/pointnav_hm3d.yaml", overrides)) as env:
        while waiting:
            observations = env.reset()
            episode = waiting.pop(env.current_episode.episode_id)
            state, start = env.sim.get_agent_state(), episode.start_pose
            assert observations["rgb"].std() > 0
            assert state.position == pytest.approx([start.x, start.y + 0.1, start.z], abs=1e-4)
            assert yaw_error_deg(np.roll(quaternion.as_float_array(state.rotation), -1), start.yaw) < 0.01
            distance = env.get_metrics()["distance_to_goal"]
            # Habitat's paths are not quite the shortest, and its navmesh is coarser than our polygon.
            assert distance == pytest.approx(episode.geodesic_distance, rel=0.1, abs=0.1)
            goal = env.current_episode.goals[0]
            follower = ShortestPathFollower(env.sim, goal.radius, return_one_hot=False)
            while not env.episode_over:
                env.step(follower.get_next_action(goal.position))
            assert env.get_metrics()["success"] == 1


@needs("swift", "qwen_vl_utils")
def test_ms_swift_loads_and_encodes_the_conversations(tagged, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("MODELSCOPE_CACHE", str(tmp_path / "cache"))
    from swift import get_processor, get_template, load_dataset

    from navmind.models.tiny import build_tiny

    out, model = tmp_path / "out", tmp_path / "model"
    assert export(tagged, "ms-swift", out, "--frames", 3, "--frame-width", 128) == 0
    rows = conversations(out)
    loaded, _ = load_dataset([str(out / f"navmind_{SPLIT}.jsonl")], strict=True)
    assert len(loaded) == len(rows)

    build_tiny(model, [turn["content"] for turn in rows[0]["messages"]], seed=0)
    processor = get_processor(str(model), model_type="qwen3_vl", download_model=False)
    template = get_template(processor, template_type="qwen3_vl")
    template.set_mode("train")
    for sample, row in zip(loaded, rows):
        encoded = template.encode(sample)
        assert len(encoded["image_grid_thw"]) == 3
        learnt = processor.tokenizer.decode([label for label in encoded["labels"] if label != -100])
        assert learnt == "".join(f"{turn['content']}<|im_end|>\n" for turn in row["messages"][1::2])
