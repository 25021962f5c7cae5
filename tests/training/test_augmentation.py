import math
import re

import numpy as np
import pytest
import shapely

from navmind.core.geometry import BEARINGS, Box, advance, bearing_deg, left_turn_deg, waypoint
from navmind.core.records import (
    CognitiveMap,
    Endpoint,
    Episode,
    Landmark,
    MapObject,
    Plan,
    Pose,
    Region,
    Step,
    TourPose,
)
from navmind.formats.text_forms import map_text, plan_text
from navmind.navigation.execution import execute
from navmind.training.augmentation import WorldShift, random_shift
from tests.support.toy import divided_floor, navigator_in

SHIFTS = [WorldShift(turns, 1.1, -4.7) for turns in range(4)]
MIRRORS = [WorldShift(turns, 1.1, -4.7, mirrored=True) for turns in range(4)]

BED, DOORWAY, SOFA = Box(6.1, 7.7, 4.3, 6.35), Box(9.9, 10.1, 8.0, 10.0), Box(12.2, 13.1, 3.07, 5.2)
MAP = CognitiveMap(
    regions=[Region(id=0, label="bedroom", landmarks=[0, 1])],
    landmarks=[Landmark(id=0, label="bed", bbox=BED), Landmark(id=1, label="sofa", bbox=SOFA)],
    objects=[MapObject(label="lamp", landmark=0, dir=bearing, h="same", dist=1.3) for bearing in BEARINGS],
)
PLAN = Plan(
    start=Endpoint(label="bed", bbox=BED),
    steps=[
        Step(lm=2, sem="doorway", rel=270, bbox=DOORWAY),
        Step(lm=2, sem="doorway", rel=90, bbox=DOORWAY),
        Step(lm=1, sem="sofa", rel=315, bbox=SOFA),
    ],
    goal=Endpoint(label="sofa", bbox=SOFA),
)
EVERY_SIDE = PLAN.model_copy(update={"steps": [Step(sem="passage", rel=rel, bbox=BED) for rel in BEARINGS]})
CAMERA = TourPose(frame=7, time=3.5, x=3.217, y=0.2, z=1.004, yaw=301.27)


def moved(shift, point):
    """The shift worked out from the definition of a bearing, so as to share no code with it."""
    x, z = advance((0, 0), bearing_deg((0, 0), point) + 90 * shift.quarter_turns, math.hypot(*point))
    return x + shift.dx, z + shift.dz


@pytest.mark.parametrize("shift", SHIFTS)
def test_every_waypoint_of_the_shifted_plan_is_the_shifted_waypoint(shift):
    for before, after in zip(EVERY_SIDE.steps, shift.apply(EVERY_SIDE).steps):
        expected = moved(shift, waypoint(before.bbox, before.rel))
        assert waypoint(after.bbox, after.rel) == pytest.approx(expected)


@pytest.mark.parametrize("shift", SHIFTS)
def test_the_map_and_the_plan_keep_the_same_boxes(shift):
    plan = shift.apply(PLAN)
    assert [plan.start.bbox, plan.goal.bbox] == [landmark.bbox for landmark in shift.apply(MAP).landmarks]
    assert plan.start.bbox.centre == pytest.approx(moved(shift, BED.centre))
    assert plan.start.bbox.size == pytest.approx(BED.size[:: -1 if shift.quarter_turns % 2 else 1])


@pytest.mark.parametrize("shift", SHIFTS)
def test_the_camera_sees_each_thing_where_it_did_so_left_stays_left(shift):
    def sightings(camera, cognitive_map):
        centres = [landmark.bbox.centre for landmark in cognitive_map.landmarks]
        centres += [advance(centres[o.landmark], o.dir, o.dist) for o in cognitive_map.objects]
        turns = [left_turn_deg(camera.yaw, bearing_deg(camera.point, centre)) for centre in centres]
        return turns + [math.dist(camera.point, centre) for centre in centres]

    assert sightings(shift.pose(CAMERA), shift.apply(MAP)) == pytest.approx(sightings(CAMERA, MAP))


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_shifted_plan_succeeds_on_the_shifted_floor(shift):
    floor = shapely.transform(divided_floor(), lambda points: np.array([moved(shift, p) for p in points]))
    x, z = moved(shift, waypoint(BED, 45))
    episode = Episode.model_construct(
        start_pose=Pose(x=x, y=0, z=z, yaw=0),
        plan=shift.apply(PLAN),
        goal_places=[moved(shift, waypoint(SOFA, 315))],
    )
    assert execute(shift.apply(PLAN), episode, navigator_in(floor)).strict_success
    assert not execute(PLAN, episode, navigator_in(floor)).strict_success


@pytest.mark.parametrize("shift", SHIFTS + MIRRORS)
def test_waypoints_follow_a_mirror_too_and_the_inverse_brings_a_plan_back(shift):
    told = shift.apply(PLAN)
    for before, after in zip(PLAN.steps, told.steps):
        assert waypoint(after.bbox, after.rel) == pytest.approx(
            shift.point(waypoint(before.bbox, before.rel))
        )
    assert shift.inverse().apply(told) == PLAN


def test_four_turns_are_the_identity():
    turn, records = WorldShift(1, 0, 0), (CAMERA, MAP, PLAN)
    for turns in range(1, 5):
        records = turn.pose(records[0]), turn.apply(records[1]), turn.apply(records[2])
        assert (records == (CAMERA, MAP, PLAN)) == (turns == 4)


def test_names_times_and_heights_are_kept():
    shift = WorldShift(3, 2.5, 0.1)
    geometry = {"__all__": {"bbox", "dir", "rel"}}
    for before, after, changed in [
        (CAMERA, shift.pose(CAMERA), {"x", "z", "yaw"}),
        (MAP, shift.apply(MAP), {"landmarks": geometry, "objects": geometry}),
        (PLAN, shift.apply(PLAN), {"start": {"bbox"}, "goal": {"bbox"}, "steps": geometry}),
    ]:
        assert after.model_dump(exclude=changed) == before.model_dump(exclude=changed)


def test_the_text_has_no_float_noise_and_no_negative_zero():
    rng = np.random.default_rng(0)
    at_origin = CAMERA.model_copy(update={"x": 0.0, "z": 0.0})
    for shift in [WorldShift(2, -0.0, -0.0), *(random_shift(rng) for _ in range(50))]:
        texts = [map_text(shift.apply(MAP), "json"), plan_text(shift.apply(PLAN), "json")]
        texts += [shift.pose(pose).model_dump_json() for pose in (CAMERA, at_origin)]
        assert not re.search(r"\.\d{4}|\de-|-0\.0\b", " ".join(texts))


def test_random_shifts_take_every_turn_and_every_decimetre_up_to_five_metres():
    rng = np.random.default_rng(0)
    shifts = [random_shift(rng) for _ in range(2000)]
    assert {shift.quarter_turns for shift in shifts} == {0, 1, 2, 3}
    assert {shift.dx for shift in shifts} == {s.dz for s in shifts} == {dm / 10 for dm in range(-50, 51)}
    assert shifts[0] == random_shift(np.random.default_rng(0))
