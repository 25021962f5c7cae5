"""The tiny planner's tokens, and the hints of its extra loss."""

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import numpy as np

from navmind.core.records import CognitiveMap, Endpoint, Landmark, Plan, Region, Step
from navmind.formats.text_forms import map_text, plan_text
from navmind.models.conversation import Conversation
from navmind.models.images import ShownFrames
from navmind.models.loading import load_processor
from navmind.models.prompts import training_prompt
from navmind.models.tiny import build_tiny
from navmind.models.tiny_planner import IDS, LEG, NEARNESS, ROOMS, planner_design
from navmind.training.packing import Pack
from navmind.training.planner_aid import Holds, Looks, hints

# Three rooms in a row along x.
BED, TABLE, FIRST_DOOR, SECOND_DOOR = LANDMARKS = [
    Landmark(id=0, label="bed", bbox=(0, 2, 0, 2), rooms=[0]),
    Landmark(id=1, label="dining table", bbox=(8, 10, 2, 4), rooms=[2]),
    Landmark(id=2, label="doorway", bbox=(2.9, 3.1, 0.5, 1.5), rooms=[0, 1]),
    Landmark(id=3, label="doorway", bbox=(5.9, 6.1, 0.5, 1.5), rooms=[1, 2]),
]
REGIONS = [
    Region(id=id, label=label, landmarks=members)
    for id, (label, members) in enumerate([("bedroom", [0, 2]), ("hall", [3]), ("dining room", [1])])
]
MAP = map_text(CognitiveMap(regions=REGIONS, landmarks=LANDMARKS), "short")
QUERY = "Go from the bed to the dining table."


def plan_from(start):
    steps = [
        Step(lm=one.id, sem=one.label, rel=90, bbox=one.bbox) for one in (FIRST_DOOR, SECOND_DOOR, TABLE)
    ]
    plan = Plan(start=start, steps=steps, goal=Endpoint(label=TABLE.label, bbox=TABLE.bbox))
    return plan_text(plan, "short", LANDMARKS)


PLAN = plan_from(Endpoint(label=BED.label, bbox=BED.bbox))


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planner")
    build_tiny(folder, [MAP, QUERY, PLAN], 0, planner_design(one.label for one in LANDMARKS))
    return Conversation(load_processor(str(folder)), training_prompt("short", 0, 64))


def hinted(talk, plan):
    """The hints for a pack that has the plan twice, and the pack's words."""
    tour, question, answer = talk.show(ShownFrames.none().images, []), talk.question(QUERY), talk.answer(plan)
    pack = Pack(tour, talk.answer(MAP), [question] * 2, [answer] * 2, LANDMARKS)
    words = [talk.spell([token]) for token in tour.ids + pack.map + (question + answer) * 2]
    return list(hints(pack, lambda token: talk.spell([token]))), np.array(words)


def held(found, layer, channels):
    (hint,) = (one for one in found if isinstance(one, Holds) and one[:2] == (layer, channels))
    return hint


def test_a_label_and_a_phrase_are_one_token_each_and_any_other_text_survives(talk):
    words = [talk.spell([token]) for token in talk.question(QUERY)]
    assert words == ["Go from the", " bed", " to the", " dining table", ".", "<|im_end|>"]
    other = "À la cuisine (2×)?\n7 bedsit: #3"
    assert talk.decode(talk.answer(other)) == other


def test_a_regions_number_is_not_a_landmarks_id(talk):
    words = [talk.spell([token]) for token in talk.answer(MAP)]
    assert [words.count(f"\n{one.id}") for one in LANDMARKS] == [1] * 4


@pytest.mark.parametrize("label", ["shelf (tall)", "3d printer", "tv: wall"])
def test_an_unusual_label_is_one_token_and_leaves_its_id_whole(label, tmp_path):
    lines = f"landmarks\n0 {label} 1 2 3 4 r0\nregions\n0 office:\nobjects\nend"
    build_tiny(tmp_path, [lines], 0, planner_design([label]))
    talk = Conversation(load_processor(str(tmp_path)), training_prompt("short", 0, 64))
    assert [talk.spell([token]) for token in talk.answer(lines)[1:4]] == ["\n0", f" {label}", " 1"]


def test_hints_about_the_map_are_at_the_ends_of_its_boxes_and_lines(talk):
    found, words = hinted(talk, PLAN)
    assert "".join(words[held(found, 0, IDS).places]) == " 20 40 15 15 r0 r2 r1 r2"
    assert "".join(words[held(found, 1, ROOMS).places]) == " #0 #1\n2\n3\n1" * 2
    choice = found[-1]
    assert isinstance(choice, Looks) and "".join(words[choice.places]) == " #1 90 90" * 2
    assert "".join(words[choice.targets + 1]) == "\n3\n\n2" * 2


def test_hints_about_a_plan_follow_it_from_room_to_room(talk):
    found, _ = hinted(talk, PLAN)
    assert held(found, 2, ROOMS).values.argmax(axis=1).tolist() == [0, 1, 2] * 2
    assert 2 * held(found, 2, LEG).values[:3, 2:] == pytest.approx(np.array([[2, 0], [3, 0], [3, 2]]))
    nearness = [held(found, layer, NEARNESS).values[0, :4].tolist() for layer in (2, 3, 4)]
    assert nearness == [[0, 0, 2, 0], [0, 1.5, 2, 0], [1, 1.5, 2, 0]]


def test_a_plan_that_starts_at_an_object_has_no_first_leg(talk):
    found, _ = hinted(talk, plan_from(Endpoint(label="pillow", bbox=(0, 0.5, 0, 0.5))))
    assert 2 * held(found, 2, LEG).values[:3, 2:] == pytest.approx(np.array([[0, 0], [3, 0], [3, 2]]))
