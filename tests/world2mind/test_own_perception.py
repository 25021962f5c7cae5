"""``--masks-from`` and ``--depth-from MODULE:FUNCTION``: the example, and what a model may return."""

import json

import numpy as np
import pytest
import yaml

import navmind
from navmind.cli.main import main
from navmind.core import extras
from navmind.core.errors import InputError
from navmind.formats.dataset import Dataset
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.recording import Recording
from navmind.world2mind.perception import estimated_depth, table
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from tests.support.paths import FIXTURES, ROOT

EXAMPLE, SCRIPTED = "examples.own_perception:make", f"{__name__}:Scripted"
DATASET = Dataset(FIXTURES / "v1" / "dataset")
TOUR = DATASET.tour(DATASET.episodes("train")[0].tour_id)
MASK = np.arange(12).reshape(3, 4) < 4
DEPTH = np.full((2, 6, 8), 2.0)


class Scripted:
    """Tests give it its methods."""


@pytest.fixture(autouse=True)
def in_the_checkout_with_no_torch(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(extras, "has_extra", lambda extra: False)


@pytest.fixture
def script(monkeypatch):
    def give(**results):
        for method, result in results.items():
            monkeypatch.setattr(Scripted, method, lambda *_, result=result: result, raising=False)

    return give


def first_frame(recording=TOUR.recording, **settings):
    depth, masks = Perception(PerceptionConfig(**settings)).open(recording)
    frame = next(iter(depth))
    return frame, masks.masks(frame)


def test_the_example_finds_plants(tmp_path):
    assert len((ROOT / "examples" / "own_perception.py").read_text().splitlines()) < 60
    assert not main(
        ["tree", "--recording", str(TOUR.folder), "--masks-from", EXAMPLE, "--out", str(tmp_path)]
    )
    tree = yaml.safe_load((tmp_path / "tree.yaml").read_text())
    assert tree["perception"] == f"recorded depth and poses, masks from {EXAMPLE} on 128 frames"
    plants = [thing.box for thing in TOUR.objects() if thing.label == "plant"]
    found = [(node["box"]["x"], node["box"]["z"]) for node in tree["tree"]]
    assert found and all(min(plant.distance(point) for plant in plants) < 0.2 for point in found)


def test_the_example_is_a_keyword_of_load_planner():
    place = navmind.load_planner("world2mind", masks_from=EXAMPLE).watch(TOUR.folder)
    assert {thing.label for thing in place.objects} == {"plant"}


def test_predictions_say_whose_masks_they_used(tmp_path):
    flags = ["--data", DATASET.root, "--split", "train", "--limit", 1, "--out", tmp_path / "own.jsonl"]
    assert not main(["predict", "--planner", "world2mind", "--masks-from", EXAMPLE, *map(str, flags)])
    source = json.loads((tmp_path / "own.jsonl").read_text())["source"]
    assert source.startswith("world2mind, simulator depth, custom masks (") and EXAMPLE in source


def test_a_depth_model_need_only_give_depth(monkeypatch, tmp_path):
    true = {frame.camera_to_world.tobytes(): frame.depth for frame in RecordedDepth(TOUR.recording)}

    def estimate(self, images, poses, camera):
        return {"depth": [true[pose.tobytes()] for pose in poses]}

    monkeypatch.setattr(Scripted, "estimate", estimate, raising=False)
    trees = []
    for source in "recorded", SCRIPTED:
        assert not main(
            ["tree", "--recording", str(TOUR.folder), "--depth-from", source, "--out", str(tmp_path)]
        )
        trees.append(yaml.safe_load((tmp_path / "tree.yaml").read_text()))
    assert trees[1]["perception"] == f"depth from {SCRIPTED} on 128 frames, recorded category masks"
    assert trees[1]["tree"] == trees[0]["tree"] != []


def test_a_depth_model_gets_the_camera_of_its_shrunken_images(monkeypatch):
    full, given = TOUR.recording.colour_camera(), []

    def estimate(self, images, poses, camera):
        given.append((images[0].shape, camera))
        return {"depth": np.full((len(images), *images[0].shape[:2]), 2.0)}

    monkeypatch.setattr(Scripted, "estimate", estimate, raising=False)
    monkeypatch.setattr(estimated_depth, "_MAX_WIDTH_PX", full.width // 2)
    frame, _ = first_frame(depth_from=SCRIPTED)
    [(shape, camera)] = given
    assert (camera.height, camera.width, 3) == shape == (full.height // 2, full.width // 2, 3)
    assert camera.fx == full.fx / 2 and np.allclose(frame.intrinsics, camera.matrix())


def test_a_mask_may_have_any_resolution(script):
    script(categories=["bed", "sofa"], detect=[("sofa", 1, MASK)])
    frame, masks = first_frame(masks_from=SCRIPTED)
    third = len(frame.depth) // 3
    assert masks.shape == frame.depth.shape and (masks[:third] == 2).all() and not masks[third + 1 :].any()


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ({"categories": "sofa"}, "categories.. must return a list of one or more names"),
        ({"categories": []}, "one or more names, not \\[\\]"),
        ({"detect": None}, "must return a list of .category, score, mask."),
        ({"detect": [MASK]}, "must return a list of .category, score, mask."),
        ({"detect": [("bed", 1, MASK)]}, "'bed', which is not one of its categories"),
        ({"detect": [("sofa", "high", MASK)]}, "score must be .* not 'high'"),
        ({"detect": [("sofa", np.nan, MASK)]}, "score holds NaN"),
        ({"detect": [("sofa", 1, MASK * 0.5)]}, "mask must be boolean, not float64"),
        ({"detect": [("sofa", 1, MASK[None])]}, "mask must be .*height, width., not .1, 3, 4."),
        ({"detect": [("sofa", 1, MASK.T)]}, "cannot show the same view"),
    ],
)
def test_a_detectors_mistakes_are_named(script, results, cause):
    script(**{"categories": ["sofa"], "detect": []} | results)
    with pytest.raises(InputError, match=f"{SCRIPTED}.*{cause}"):
        first_frame(masks_from=SCRIPTED)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (DEPTH, "must return a dict with depth, not ndarray"),
        ({}, "returned no 'depth'"),
        ({"depth": DEPTH, "confidences": DEPTH}, "unknown key 'confidences'. Did you mean confidence"),
        ({"depth": DEPTH[0]}, "depth must be .*2, height, width., not .6, 8."),
        ({"depth": [DEPTH[0], DEPTH[0].T]}, "depth must be an array"),
        ({"depth": DEPTH, "confidence": DEPTH}, "confidence must run from 0 to 1"),
        ({"depth": DEPTH, "intrinsics": np.eye(3)}, "intrinsics must be .*2, 3, 3"),
        ({"depth": DEPTH, "intrinsics": np.zeros((2, 3, 3))}, "expected the intrinsics fx 0 cx"),
        ({"depth": DEPTH, "camera_to_world": np.zeros((2, 4, 4))}, "camera_to_world must hold rotations"),
        ({"depth": DEPTH, "rgb": DEPTH}, "rgb must be .*2, height, width, 3"),
        ({"depth": DEPTH, "metric": False}, "depth is not metric"),
    ],
)
def test_a_depth_models_mistakes_are_named(script, result, cause):
    script(estimate=result)
    with pytest.raises(InputError, match=f"{SCRIPTED}.*{cause}"):
        first_frame(depth_from=SCRIPTED, neural_frames=2)


def test_a_depth_model_must_give_what_a_bare_video_lacks(script):
    script(estimate={"depth": DEPTH}, categories=["sofa"], detect=[])
    with pytest.raises(InputError, match="must return 'intrinsics', since the recording gives none"):
        first_frame(Recording(TOUR.video), depth_from=SCRIPTED, masks_from=SCRIPTED, neural_frames=2)


@pytest.mark.parametrize(
    ("flag", "name", "cause"),
    [
        ("--masks-from", "sam", "expected auto, recorded, head, siglip, sam3, detr or MODULE:FUNCTION"),
        ("--depth-from", "sam3", "expected auto, recorded, head, depth-anything-3 or MODULE:FUNCTION"),
        ("--masks-from", "absent:make", "--masks-from absent:make: No module named"),
        ("--masks-from", SCRIPTED, "has no categories()"),
        ("--depth-from", EXAMPLE, "has no estimate()"),
    ],
)
def test_a_wrong_name_is_refused(flag, name, cause, tmp_path, capsys):
    assert main(["tree", "--recording", str(TOUR.folder), flag, name, "--out", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err


def test_settings_that_a_users_model_does_not_get_are_reported(caplog):
    first_frame(masks_from=EXAMPLE, mask_threshold=0.5, depth_model="some/weights")
    assert caplog.messages == [
        f"--mask-threshold is not used, since the masks are from --masks-from {EXAMPLE}.",
        "--depth-model is not used, since the depth is from --depth-from recorded.",
    ]


def test_one_row_of_the_table_adds_a_built_in_model(script, monkeypatch):
    made = []
    script(categories=["sofa"], detect=[("sofa", 1, MASK)])
    monkeypatch.setattr(Scripted, "__init__", lambda _, *settings: made.append(settings))
    monkeypatch.setattr(extras, "has_extra", lambda extra: True)
    row = table.ModelKind(SCRIPTED, "{mask_model} masks", {"mask_model": "my/net", "mask_threshold": 0.4})
    monkeypatch.setitem(table.MASK_MODELS, "mine", row)
    perception = Perception(PerceptionConfig(masks_from="mine", mask_threshold=0))
    assert [perception.open(TOUR.recording)[1].label for _ in range(2)] == ["my/net masks"] * 2
    assert made == [("my/net", 0)]


@pytest.mark.parametrize(
    ("settings", "in_a_dataset", "label"),
    [
        (
            {},
            "simulator depth, learned masks",
            "recorded depth and poses, recorded category masks or else google/siglip-base-patch16-224 "
            "regions in up to 128 crops for each five minutes; with no depth, the shipped head",
        ),
        (
            {"masks_from": "detr", "neural_frames": 8},
            "simulator depth, learned masks",
            "recorded depth and poses, facebook/detr-resnet-50 boxes cut by depth on 8 frames; "
            "with no depth, the shipped head",
        ),
        (
            {"depth_from": "depth-anything-3", "masks_from": "sam3", "mask_model": "my/{sam}"},
            "learned perception",
            "depth from depth-anything/DA3NESTED-GIANT-LARGE-1.1 on 128 frames, my/{sam} masks on 128 frames",
        ),
    ],
)
def test_the_built_in_models_labels(settings, in_a_dataset, label, monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda extra: True)
    config = PerceptionConfig(**settings)
    assert (config.in_a_dataset, Perception(config).label) == (in_a_dataset, label)
