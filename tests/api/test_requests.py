from contextlib import suppress
from itertools import permutations

import numpy as np
import pytest
import shapely

from navmind import NoRoute, Pose
from navmind.core.errors import InputError
from navmind.core.extras import has_extra
from navmind.core.floor import box_shape
from navmind.core.geometry import Box
from navmind.planners.requests import cues
from navmind.planners.requests.meanings import Meanings
from tests.support import drawn_home
from tests.support.drawn_home import ROOMS, THINGS, box_of

START = Pose(x=2, y=0, z=1.2, yaw=0)
needs_encoder = pytest.mark.skipif(not has_extra("requests"), reason="needs the requests extra")


@pytest.fixture(scope="module")
def home():
    return drawn_home.place()


@pytest.fixture
def base_install(monkeypatch):
    monkeypatch.setattr("navmind.models.sentences._loaded", lambda: "it needs the 'requests' extra")
    monkeypatch.setattr(
        "navmind.planners.requests.uses._entries", lambda: _raise("it needs the 'requests' extra")
    )


def _raise(cause):
    raise InputError(cause)


def way(route):
    return shapely.LineString(
        [route.origin, *(at for step in route.steps for at in (*step.via, step.waypoint))]
    )


def shape(name):
    return box_shape(Box(*box_of(name))) if name in THINGS else shapely.box(*ROOMS[name])


@pytest.mark.parametrize(
    "words, thing",
    [
        ("Hey robot, could you take me to the COUCH, please?", "sofa"),
        ("I can't find the fridge", "fridge"),
        ("the refridgerator", "fridge"),
        ("coffee_table", "coffee table"),
        ("the armchairs", "green armchair"),
        ("a stool or an armchair", "green armchair"),
        ("which armchair is closest to me?", "green armchair"),
        ("the farthest armchair", "red armchair"),
        ("the red armchair", "red armchair"),
        ("an armchair, the red one", "red armchair"),
        ("any armchair, but not the green one", "red armchair"),
        ("the kitchen sink", "kitchen sink"),
        ("the sink, the one in the bathroom", "basin"),
        ("the sink that is not in the kitchen", "basin"),
        ("the sink between the stove and the fridge", "kitchen sink"),
        ("the stool opposite the stove", "stool opposite"),
        ("the nightstand to the left of the bed", "left nightstand"),
        ("the nightstand on the right of the bed", "right nightstand"),
        ("the nightstand with the lamp on it", "right nightstand"),
        ("the nightstand under the lamp", "right nightstand"),
        ("the lamp next to the bed", "lamp"),
        ("the mirror over the sink in the bathroom", "mirror"),
        ("the nearest stool to the stove", "stool opposite"),
        ("the front door", "front door"),
        ("the bedroom window", "window"),
        ("go to the kitchen and open the fridge", "fridge"),
        ("walk into the kitchen and wait by the sink", "kitchen sink"),
        ("stop in the kitchen next to the stove", "stove"),
        ("put the milk in the fridge", "fridge"),
        ("I left my keys on the coffee table, take me there", "coffee table"),
        ("the sofa is wet, so take me to the bed", "bed"),
        ("not the sofa, the bed", "bed"),
        ("avoiding the sofa, the fridge", "fridge"),
        ("go to the fridge via the bed, the toilet and the sofa", "fridge"),
        ("an armchair, avoiding the green armchair", "red armchair"),
        ("any armchair, but stay away from the green one", "red armchair"),
        ("the armchair that is not green", "red armchair"),
        ("the non-green armchair", "red armchair"),
        ("the farthest stool from the stove", "stool aside"),
        ("the nearest stool from the stove", "stool opposite"),
        ("#7 armchair (living room, at x 6.0, z 4.5)", "red armchair"),
        ("It's raining and the bedroom window is open!", "window"),
        ("My glasses are on the green armchair", "green armchair"),
        ("Of the stools, I want the one closest to the stove", "stool opposite"),
        ("Go to the bed, and mind you don't get near the sofa", "bed"),
        ("Enter the bedroom. There is a window. Stop under it", "window"),
        ("Make your way to the bedroom. Once inside, go to the bed", "bed"),
        ("the reddish armchair", "red armchair"),
        ("Go to the bed. The kitchen floor is wet", "bed"),
        ("go to the bed with a stop at the sofa", "bed"),
        ("get the milk from the fridge", "fridge"),
        ("the armchair that is red", "red armchair"),
        ("point me at the t.v.", "tv"),
        ("go from the sofa to the bed", "bed"),
    ],
)
def test_words_lead_to_the_thing_with_no_model(home, base_install, words, thing):
    route = home.route(START, words)
    assert route.goal.bbox == box_of(thing)
    assert route.goal.bbox.distance(route.waypoints[-1]) <= 1


@pytest.mark.parametrize(
    "words, room",
    [
        ("go to the kitchen", "kitchen"),
        ("the lounge", "living room"),
        ("where's the restroom?", "en suite"),
        ("the hallway", "entrance"),
        ("the room with the fridge", "kitchen"),
        ("take this book to the bedroom", "bedroom"),
    ],
)
def test_a_route_to_a_room_ends_well_inside_it(home, words, room):
    route = home.route(START, words)
    assert route.goal.label == room and shape(room).buffer(-0.5).contains(shapely.Point(route.waypoints[-1]))
    assert "by way of" not in route.reading


def test_a_route_may_start_in_a_room_and_end_at_a_doorway(home):
    route = home.route("the bedroom", "the doorway between the kitchen and the living room")
    assert shape("bedroom").contains(shapely.Point(route.origin))
    assert route.goal.bbox.centre == pytest.approx((8.5, 5), abs=0.2)


@pytest.mark.parametrize(
    "words",
    [
        "the unicorn",
        "the unicorn next to the sofa",
        "unicorn by the sofa",
        "go past the sofa and stop at the piano",
        "the piano in the living room",
        "the stool next to the toilet",
        "the pool table",
        "the tv remote",
        "the purple armchair",
        "the sofa is wet, and I want to print this",
        "don't go to the kitchen",
        "the office",
        "away from the sofa",
        "leave the kitchen",
        "anywhere but the kitchen",
        "go past the sofa to 42",
        "the stove outside the kitchen",
        "the fridge, avoiding #999",
        "the soda",
    ],
)
def test_a_thing_that_is_only_mentioned_is_never_the_goal(home, base_install, words):
    with pytest.raises(NoRoute, match="nothing on the map fits"):
        home.route(START, words)


@pytest.mark.parametrize("words", ["the bed upstairs avoiding the sofa", "the bed on the 2nd floor"])
def test_another_storey_is_refused(home, words):
    with pytest.raises(NoRoute, match="only one storey"):
        home.route(START, words)


@pytest.mark.parametrize(
    "words",
    [
        "go to the fridge without passing the sofa",
        "Don't go near the coffee table on your way to the fridge",
        "the fridge, and stay out of the living room",
        "the living room is off limits. Go to the fridge",
        "the baby sleeps in the living room, so don't go in there. Go to the fridge",
        "the fridge, avoiding the tv, the sofa and the coffee table",
        "go to the fridge. Avoid: the sofa",
        "keep clear of the tv and the sofa and head to the fridge",
    ],
)
def test_what_is_to_be_avoided_sends_the_way_round(home, words):
    start = Pose(x=4.3, y=0, z=1.2, yaw=90)
    assert way(home.route(start, "the fridge")).intersects(shape("living room"))
    route = home.route(start, words)
    assert route.goal.bbox == box_of("fridge") and "keeping away from" in route.reading
    avoided = [name for name in ("sofa", "coffee table", "tv") if name in words]
    assert all(way(route).distance(shape(name)) > 1 for name in avoided)
    assert avoided or not way(route).intersects(shape("living room"))


def test_a_route_may_start_in_what_it_avoids_and_end_in_a_room_that_holds_it(home):
    route = home.route("the living room", "the bed, avoiding the living room")
    assert route.goal.bbox == box_of("bed") and (way(route) & shape("living room")).length < 4
    route = home.route(START, "the living room, avoiding the coffee table")
    assert shape("living room").contains(shapely.Point(route.waypoints[-1]))
    assert way(route).distance(shape("coffee table")) > 1


def test_there_and_back_between_any_two_things(home):
    """Such a way has legs of no length, on which GEOS can crash the process."""
    for start, other in permutations(["#2", "#3", "#4", "#5", "#8", "#13"], 2):
        assert (
            home.route(start, f"go to {other} and then back to {start}").goal.bbox
            == home.route(other, start).goal.bbox
        )
    assert home.route("the coffee table", "the en suite via the book").goal.label == "en suite"


def test_nested_phrases_are_each_weighed_once(home, base_install, monkeypatch):
    calls, described = [], Meanings._described
    monkeypatch.setattr(Meanings, "_described", lambda *given: calls.append(1) or described(*given))
    with pytest.raises(NoRoute):
        home.route(START, "the tv sofa" + " by the tv sofa" * 12)
    assert len(calls) < 60


def test_what_cannot_be_avoided_is_refused_and_what_is_absent_is_told(home):
    with pytest.raises(NoRoute, match="no way to the toilet keeps away from the bedroom"):
        home.route(START, "go to the toilet without going through the bedroom")
    with pytest.raises(NoRoute, match="'the dog' to keep away from"):
        home.route(START, "go to the toilet, avoiding the dog")
    assert "'the piano', so it is not avoided" in home.route(START, "the toilet, avoiding the piano").reading


@pytest.mark.parametrize(
    "words",
    [
        "go to the bed via the sofa and the stove",
        "pass the sofa, then the stove, and stop at the bed",
        "Before you go to the bed, swing by the sofa and the stove",
        "Exit the entryway and walk past the sofa. Turn left at the stove and wait at the foot of the bed.",
    ],
)
def test_things_are_passed_in_order(home, words):
    route = home.route(START, words)
    stops = [step.sem for step in route.steps if step.sem in ("sofa", "stove", "bed")]
    assert list(dict.fromkeys(stops)) == ["sofa", "stove", "bed"] and route.goal.bbox == box_of("bed")
    assert "by way of the sofa (#2) in the living room, then the stove (#8)" in route.reading
    assert all(way(route).distance(shape(name)) < 1 for name in ("sofa", "stove"))


@pytest.mark.parametrize("up", ["y", "z"])
def test_candidates_are_data_and_their_words_keep_the_clauses(up):
    home = drawn_home.place(up)
    with pytest.raises(NoRoute, match="fits 2 things") as refusal:
        home.route("the bed", "go to the armchair via the stove")
    objects = {thing.id: thing for thing in home.objects}
    assert [objects[one.object].label for one in refusal.value.candidates] == ["armchair"] * 2
    for one in refusal.value.candidates:
        route = home.route("the bed", one.words)
        assert one.end == "goal" and one.bbox == route.goal.bbox == objects[one.object].bbox
        assert "by way of the stove" in route.reading
    with pytest.raises(NoRoute) as refusal:
        home.route("the stool", "the bed")
    assert [one.end for one in refusal.value.candidates] == ["start"] * 2


def test_a_reading_tells_what_was_not_taken_literally(home, base_install):
    reading = home.route(START, "the comfy soffa").reading
    assert reading == "To the sofa (#2) in the living room. Read 'soffa' as 'sofa'. Ignored 'comfy'."
    assert home.route("the soffa", "the bed").reading == (
        "From the sofa (#2) in the living room to the bed (#13) in the bedroom. Read 'soffa' as 'sofa'."
    )


def test_every_suggestion_gives_a_route(home):
    assert {"the kitchen", "the sofa", "an armchair"} <= set(home.suggestions)
    assert all(home.route(START, words).steps for words in home.suggestions)


@needs_encoder
@pytest.mark.parametrize(
    "words, label",
    [
        ("I'm exhausted", "bed"),
        ("my hands are filthy", "sink"),
        ("the sofa is wet, I need somewhere to lie down", "bed"),
        ("somewhere to sit in the kitchen", "stool"),
        ("where can I chill this wine?", "refrigerator"),
        ("go ot teh sofa", "sofa"),
    ],
)
def test_the_encoder_reads_purposes(home, words, label):
    assert home.route(START, words).goal.label == label


@needs_encoder
def test_a_purpose_chooses_between_things_of_one_kind(home):
    found = [
        home.route(START, words).goal.bbox for words in ("I must clean my teeth", "I must do the dishes")
    ]
    assert found == [box_of("basin"), box_of("kitchen sink")]


@needs_encoder
@pytest.mark.parametrize("words", ["I want to go swimming", "I need to print this", "the soda", "the tower"])
def test_the_encoder_refuses_what_is_not_here(home, words):
    with pytest.raises(NoRoute):
        home.route(START, words)


def test_without_the_encoder_a_purpose_names_the_extra(home, base_install):
    with pytest.raises(NoRoute, match="'requests' extra"):
        home.route(START, "I need to wash my hands")


def test_any_words_give_a_refusal_or_a_route_to_something_named(home, base_install):
    rng = np.random.default_rng(0)
    nouns = ["sofa", "kitchen", "stools", "door", "room", "red", "#2", "room #1", ",", ".", "zzz", "ünï", "3"]
    pools = [sorted(cues.FUNCTION_WORDS), nouns, ["the", "a", "to", "and", "in", "not", "one", "of", "or"]]
    for _ in range(400):
        words = " ".join(rng.choice(pools[pool]) for pool in rng.integers(3, size=rng.integers(1, 10)))
        with suppress(NoRoute):
            route = home.route([START, "the sofa", "the kitchen"][rng.integers(3)], words)
            assert route.goal.bbox.distance(route.waypoints[-1]) <= 1
            assert any(noun in words for noun in nouns[:8])
