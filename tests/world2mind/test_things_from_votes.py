"""From views to named things, in a flat of boxes where each colour stands for a word."""

import base64
import logging
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from navmind.core.errors import NoRoute
from navmind.planners.route_finder import RouteFinder
from navmind.world2mind.perception.base import RegionSource
from navmind.world2mind.perception.vocabulary import WORDS, Vocabulary, caption, with_words
from navmind.world2mind.pipeline import reconstruct
from navmind.world2mind.recognition.crops import covering_crops, shrunk, world_points
from navmind.world2mind.recognition.matching import Matcher
from navmind.world2mind.recognition.votes import unit
from navmind.world2mind.reconstruction.alignment import align
from navmind.world2mind.reconstruction.scene import Scene
from tests.support.box_world import FLAT, Recorded, camera, tour

KNOWN = list(WORDS)
EVERY = [*KNOWN, "harp", "aquarium", "object", "thing", "room", "something", "pink armchair"]
BOXES = [
    *FLAT[:10],
    ("armchair", 3.3, 4.15, 0, 0.9, 0, 0.85),
    *FLAT[11:],
    ("harp", 6.0, 6.5, 0, 1.3, 5.2, 5.9),
]


def looks(word, strength=0.12):
    """As in SigLIP, embeddings have much in common, and a match is a few hundredths better than the rest."""
    return unit(np.append(strength * np.eye(len(EVERY))[EVERY.index(word)], 1))


def embed(_, texts):
    return np.eye(len(EVERY) + 1)[[list(map(caption, EVERY)).index(text) for text in texts]]


def coloured(frames):
    palette = np.array([0, *map(EVERY.index, frames.categories)], np.uint8)
    return frames.changed(lambda f: replace(f, rgb=lambda: np.dstack([palette[frames.masks(f)]] * 3)))


def recognised(frames, mistake=lambda word, call: word, most=128):
    calls = []

    def describe(image, points):
        words, regions = np.unique(image[..., 0], return_inverse=True)
        calls.append(1)
        embeddings = [looks(mistake(EVERY[word], len(calls))) for word in words]
        return regions.reshape(image.shape[:2]), np.array(embeddings)

    vocabulary = Vocabulary(KNOWN, embed("", list(map(caption, KNOWN))))
    return reconstruct(
        frames, RegionSource("colours", "colours", describe, vocabulary, range(len(frames)), most)
    )


@pytest.fixture(scope="module")
def flat():
    return coloured(Recorded([*tour(), *tour(20)], BOXES))


@pytest.fixture(scope="module")
def scene(flat):
    return recognised(flat)


def mapped(scene):
    return Counter(thing.label for thing in scene.instances if thing.is_on_the_map)


def test_each_thing_is_found_once_with_its_box_and_its_evidence(scene):
    assert mapped(scene) == {"sofa": 1, "armchair": 2, "bed": 1, "book": 1, "dresser": 1}
    (bed,) = (thing for thing in scene.instances if thing.label == "bed")
    assert bed.box == pytest.approx((8, 10, 4.2, 5.8), abs=0.16)
    assert bed.score > 0.9 and bed.views > 1 and bed.label_scores["bed"] > 0.9


def test_views_outvote_a_wrong_one(flat):
    wrong = []

    def mistake(word, _):
        if word == "bed" and not wrong:
            wrong.append(word)
            return "bathtub"
        return word

    scene = recognised(flat, mistake)
    assert wrong and mapped(scene)["bed"] == 1 and "bathtub" not in mapped(scene)


def test_a_word_outside_the_vocabulary_is_found_in_a_saved_scene(scene):
    finder = RouteFinder(Scene.model_validate_json(scene.model_dump_json()), embed=embed)
    assert "harp" not in KNOWN
    assert finder.plan("the sofa", "the harp").goal.bbox.centre == pytest.approx((6.25, 5.55), abs=0.3)


@pytest.mark.parametrize(
    "words", ["the toilet", "an aquarium", "the book on the sofa", "the bed by the piano"]
)
def test_what_is_absent_is_refused_unless_a_guess_is_wanted(scene, words):
    finder = RouteFinder(scene, embed=embed)
    with pytest.raises(NoRoute, match="nothing on the map fits"):
        finder.plan("the dresser", words)
    assert finder.plan("the dresser", words, guess=True).steps


@pytest.mark.parametrize(
    ("words", "label"), [("the bed by the piano", "bed"), ("the mug on the bed", "book")]
)
def test_a_guess_uses_the_words_that_do_fit(scene, words, label):
    assert RouteFinder(scene).plan("the sofa", words, guess=True).goal.label == label


def test_a_route_calls_its_goal_what_was_asked_for(scene):
    plan = RouteFinder(scene, embed=embed).plan("the sofa", "the harp")
    assert plan.goal.label == plan.steps[-1].sem == "harp"


def test_a_colour_chooses_among_things_of_the_kind(scene):
    def embed_pink(_, texts):
        return embed(_, texts) + 0.5 * embed(_, [caption("armchair")]) * ("pink" in texts[0])

    pink = max((thing for thing in scene.instances if thing.label == "armchair"), key=lambda t: t.xmin)
    values = np.rint(127 * unit(looks("armchair") + looks("pink armchair"))).astype(np.int8)
    embedding = pink.embedding.model_copy(update={"values": base64.b64encode(values.tobytes()).decode()})
    things = [t.model_copy(update={"embedding": embedding}) if t is pink else t for t in scene.instances]
    finder = RouteFinder(scene.model_copy(update={"instances": things}), embed=embed_pink)
    assert [(t.id, t.label) for t in finder.choices("any pink armchair")] == [(pink.id, "armchair")]


@pytest.mark.parametrize("words", ["the bathroom", "the bed in the bathroom"])
def test_a_room_that_is_not_there_is_refused_with_those_that_are(scene, words):
    with pytest.raises(NoRoute, match="Its rooms are: bedroom, living room"):
        RouteFinder(scene, embed=embed).choices(words)


def test_the_nearest_one_to_another_thing(scene):
    assert RouteFinder(scene).choices("the nearest armchair to the dresser")[0].xmin > 3


def test_a_new_category_names_one_thing_once(scene):
    matcher = Matcher([*scene.instances, *scene.instances], partial(embed, ""))
    labels = Counter(thing.label for thing in matcher.with_names(["harp", "aquarium", "bed"]))
    assert (labels["harp"], labels["aquarium"], labels["bed"]) == (1, 0, 2)


def test_a_guess_stops_near_a_thing_that_has_no_standing_place(scene):
    bed = next(thing for thing in scene.instances if thing.label == "bed")
    far = bed.renamed("piano").model_copy(update={"id": 99, "xmin": 14, "xmax": 15, "seen_from": ()})
    finder = RouteFinder(scene.model_copy(update={"instances": [*scene.instances, far]}))
    with pytest.raises(NoRoute, match="no place to stand"):
        finder.plan("the sofa", "the piano")
    assert finder.stop(finder.plan("the sofa", "the piano", guess=True).steps[-1])[0] > 9


def test_any_one_means_the_nearest(scene):
    finder = RouteFinder(scene)
    goals = [finder.plan(start, "an armchair").goal.bbox.centre[0] for start in ((0.7, 0.6), (4.4, 1.4))]
    assert goals == pytest.approx([1.9, 3.7], abs=0.2)


def test_a_thing_that_is_flush_with_a_larger_one_is_kept():
    boxes = [*FLAT[:5], ("counter", 1, 4, 0, 0.9, 5.4, 6), ("sink", 2.2, 2.7, 0.8, 0.905, 5.5, 5.9)]
    frames = coloured(Recorded([camera(x, 4.2, 0, 25) for x in np.arange(1.5, 3.6, 0.25)], boxes))
    scene = recognised(frames, lambda word, call: "counter" if word == "sink" and call % 2 else word)
    assert RouteFinder(scene).choices("the sink")[0].box.centre == pytest.approx((2.45, 5.7), abs=0.2)


def test_crops_go_to_the_furniture_and_too_few_are_reported(flat, caplog):
    frames, points = list(map(shrunk, flat)), align(flat, None).voxels.points
    crops = covering_crops(frames, points, 0, 1000)
    assert len(crops) < 150 and not caplog.messages
    shown = np.vstack([crop.of(world_points(frames[crop.keyframe])).reshape(-1, 3) for crop in crops])
    for label, *bounds in BOXES[8:]:
        low, high = np.reshape(bounds, (3, 2)).T
        assert ((shown > low - 0.01) & (shown < high + 0.01)).all(axis=1).sum() > 100, label
    with caplog.at_level(logging.WARNING):
        assert len(covering_crops(frames, points, 0, 2)) == 2
    assert "Raise --neural-frames" in caplog.text


def test_of_too_many_things_those_on_the_map_are_kept(flat, scene, monkeypatch):
    monkeypatch.setattr("navmind.world2mind.reconstruction.scene.MAX_INSTANCES", sum(mapped(scene).values()))
    few = recognised(flat)
    assert len(few.instances) < len(scene.instances) and mapped(few) == mapped(scene)


def test_a_bare_floor_has_no_things():
    assert recognised(coloured(Recorded(tour(30), FLAT[:1]))).instances == []


def test_wanted_words_join_the_vocabulary_once():
    assert with_words(["Couches", "Harp", "harps", " "]) == [*KNOWN, "harp"]
