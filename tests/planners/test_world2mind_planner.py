import json
import shutil
from concurrent.futures import Future

import numpy as np
import pytest

from navmind.cli.main import main
from navmind.core.errors import InputError, NoRoute
from navmind.core.files import read_jsonl
from navmind.core.geometry import waypoint
from navmind.core.records import DOORWAY
from navmind.formats.dataset import Dataset, Tour
from navmind.formats.predictions import Prediction
from navmind.mapping.descriptions import phrase_query
from navmind.mapping.queries import split_query
from navmind.models.replies import Reply
from navmind.planners.base import Query
from navmind.planners.config import PlannerConfig
from navmind.planners.route_finder import RouteFinder
from navmind.planners.table import make_planner
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.pipeline import reconstruct
from tests.support.box_world import FLAT, Recorded, tour


@pytest.fixture(scope="module")
def scene():
    flat = Recorded(tour())
    return reconstruct(flat, flat)


@pytest.fixture(scope="module")
def finder(scene):
    return RouteFinder(scene)


@pytest.fixture(scope="module")
def predicted(dataset, tmp_path_factory):
    out = tmp_path_factory.mktemp("world2mind") / "answers.jsonl"
    split = ["--data", str(dataset.root), "--split", "test_unseen"]
    assert main(["predict", *split, "--planner", "world2mind", "--out", str(out)]) == 0
    assert main(["evaluate", *split, "--predictions", str(out), "--out", str(out.parent)]) == 0
    return out


def test_it_plans_well_in_an_unseen_house_and_says_whose_perception_it_used(predicted):
    metrics = json.loads((predicted.parent / "metrics.json").read_text())
    overall = metrics["overall"]
    assert overall["sr_strict"] >= 80 and overall["spl_strict"] >= 70 and overall["landmark_f1"] >= 85
    assert "simulator perception" in metrics["source"]


def test_it_needs_no_truth_and_no_id(dataset, predicted, tmp_path):
    """With the recording alone, in a nameless folder, and other episode ids, every answer is the same."""
    episodes = dataset.episodes("test_unseen")
    (tour_id,) = {episode.tour_id for episode in episodes}
    bare = Tour(tmp_path / "x")
    allowed = ("video.mp4", "poses.csv", "depth", "labels")
    source = dataset.tour(tour_id).folder
    shutil.copytree(
        source,
        bare.folder,
        ignore=lambda at, names: [n for n in names if at == str(source) and n not in allowed],
    )
    assert sorted(path.name for path in bare.folder.iterdir()) == sorted(allowed)
    mapped = make_planner(
        PlannerConfig(planner="world2mind", max_landmarks=dataset.manifest.max_landmarks)
    ).map_tour(bare.recording)
    answers = mapped.plan([Query(episode.query) for episode in episodes])
    lines = read_jsonl(predicted, Prediction)
    assert [(a.text, mapped.map_text) for a in answers] == [(line.plan_text, line.map_text) for line in lines]


def test_recorded_labels_are_categories_and_not_instances(dataset):
    house = dataset.tour(dataset.episodes("test_unseen")[0].tour_id)
    depth, masks = Perception(PerceptionConfig()).open(house.recording)
    assert list(masks.categories) == sorted(set(masks.categories))
    assert max(masks.masks(frame).max() for frame in depth) <= len(masks.categories) < len(house.objects())


def test_recorded_depth_that_a_dataset_lacks_and_the_true_map_are_refused(dataset, tmp_path, capsys):
    shutil.copytree(dataset.root / "episodes", tmp_path / "episodes")
    manifest = json.loads((dataset.root / "manifest.json").read_text())
    del manifest["settings"]["save_depth"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert not Dataset(tmp_path).manifest.has_depth
    command = ["predict", "--split", "test_unseen", "--planner", "world2mind", "--out", str(tmp_path / "p")]
    assert main([*command, "--data", str(tmp_path), "--depth-from", "recorded"]) == 2
    assert "--save-depth" in capsys.readouterr().err
    assert main([*command, "--data", str(dataset.root), "--gt-map"]) == 2
    assert "takes no gt_map" in capsys.readouterr().err


def test_a_route_takes_the_nearer_doorway_though_the_tour_never_did(finder):
    assert sum(landmark.label == DOORWAY for landmark in finder.map.landmarks) == 2
    plan = finder.plan("the sofa", "the bed")
    assert (plan.start.label, plan.steps[-1].sem, plan.steps[-1].bbox) == ("sofa", "bed", plan.goal.bbox)
    assert min(waypoint(step.bbox, step.rel)[1] for step in plan.steps) > 3


def test_a_route_starts_from_a_point_too(finder):
    arrived = finder.plan("the sofa", "the bed").steps[-1]
    assert len(finder.plan(finder.paths.snap(waypoint(arrived.bbox, arrived.rel)), "the bed").steps) == 1
    assert finder.plan((2.0, 2.0), "the dresser").steps[-1].sem == "dresser"
    for nowhere in [(40.0, 2.0), (float("nan"), 2.0)]:
        with pytest.raises(NoRoute, match="off the floor"):
            finder.plan(nowhere, "the bed")


@pytest.mark.parametrize(
    "words, label, x",
    [
        ("Couch.", "sofa", 0.45),
        ("  the   BED ", "bed", 9),
        ("the bed, please", "bed", 9),
        ("my bedroom", "bedroom", 7.5),
        ("the dresser in the bedroom", "dresser", 9.7),
        ("a book on top of the bed", "book", 8.55),
        ("the book which is on the bed", "book", 8.55),
        ("the armchair closest to the dresser", "armchair", 2.8),
        ("chair nearest to the bed", "armchair", 2.8),
        ("the armchair furthest from the dresser", "armchair", 1.9),
    ],
)
def test_everyday_words_name_things(finder, words, label, x):
    thing = finder.choices(words)[0]
    assert (thing.label, thing.box.centre[0]) == (label, pytest.approx(x, abs=0.15))


def test_unsettled_words_list_the_candidates_in_a_form_that_can_be_typed_back(finder):
    with pytest.raises(NoRoute, match="fits 2 things") as failure:
        finder.plan("the bed", "the armchair")
    candidates = str(failure.value).partition("#number: ")[2].split("; ")
    named = [finder.choices(line.split()[0])[0] for line in candidates]
    assert [thing.label for thing in named] == ["armchair"] * 2 and named[0] != named[1]
    with pytest.raises(NoRoute, match=r"Did you mean dresser\? It has: armchair, bed, book, dresser, sofa"):
        finder.plan("the bed", "the dresser knob")
    with pytest.raises(NoRoute, match=r"'the dryer'\. It has"):  # a name that is known is no typo
        finder.plan("the bed", "the dryer")
    for nothing in ["", "the", "#999", "the bed in the attic", "the bed nearest the piano"]:
        with pytest.raises(NoRoute, match="nothing on the map"):
            finder.choices(nothing)
    with pytest.raises(NoRoute, match="past the limit"):
        finder.choices("bed " * 1000)


def test_of_two_bedrooms_neither_is_guessed():
    flat = Recorded(tour(), [("bed", *box[1:]) if box[0] == "sofa" else box for box in FLAT])
    with pytest.raises(
        NoRoute, match=r"fits 2 things.*room #0 bedroom \(at x 2.5.*room #1 bedroom \(at x 7.5"
    ):
        RouteFinder(reconstruct(flat, flat)).choices("the bedroom")


class Scripted:
    def __init__(self, reply):
        self.reply, self.prompts = reply, []

    def submit(self, messages, max_tokens):
        self.prompts.append(messages[0]["content"])
        future = Future()
        future.set_result(self.reply)
        return future


def test_a_language_model_is_asked_only_what_the_rules_cannot_settle(scene, finder):
    bed = finder.choices("bed")[0]
    chat = Scripted(Reply(f"<think>#999?</think>That is #{bed.id}."))
    names = RouteFinder(scene, chat=chat)
    assert names.choices("the sofa")[0].label == "sofa" and not chat.prompts
    assert names.choices("what Goldilocks tried last")[0] == bed
    assert f"#{bed.id} the bed" in chat.prompts[0] and "what Goldilocks tried last" in chat.prompts[0]
    with pytest.raises(NoRoute, match="fits 2 things"):  # the bed is no candidate
        names.choices("the armchair")
    start, _ = names.reader.ends("the sofa is what I want, once I am up")  # which the rules cannot split
    assert names.choices(start)[0] == bed
    chat.reply = Reply(f"Let me see. It is surely not #{bed.id}, so", cut_off=True)
    with pytest.raises(NoRoute, match="nothing on the map fits"):
        names.choices("what Goldilocks tried last")
    chat.reply = Reply(error="timed out")
    with pytest.raises(InputError, match="timed out") as failure:
        names.choices("what Goldilocks tried last")
    assert not isinstance(failure.value, NoRoute)  # or the network's fault would be scored as the planner's


def test_every_generated_query_splits_into_its_descriptions():
    rng = np.random.default_rng(0)
    things = [
        "the bed",
        "the chair farthest from the tv stand",
        "the book on the desk",
        "the vase nearest the toilet",
    ]
    for _ in range(300):
        start, goal = rng.choice(things, 2).tolist()
        assert split_query(phrase_query(start, goal, rng)) == (start, goal)


@pytest.mark.parametrize(
    "query, ends",
    [
        ("From the lamp next to the sofa to the bed!", ("the lamp next to the sofa", "the bed")),
        (
            "take me to the bed from the chair furthest from the tv",
            ("the chair furthest from the tv", "the bed"),
        ),
        ("go to the chair far from the tv from the bed", ("the bed", "the chair far from the tv")),
        ("I’m at the sofa, how do I get to the bed?", ("the sofa", "the bed")),
        ("the bed", None),
    ],
)
def test_typed_queries_split(query, ends):
    assert split_query(query) == ends
