"""The guided agent, around policies that follow a script."""

import math
import runpy
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from navmind import GuidedAgent, InputError, NoRoute, Pose, Route, RouteStep
from navmind.core.records import Endpoint
from navmind.vln.observations import FORWARD, LEFT, POINT_GOAL, RIGHT, STOP, action_id, odometry
from tests.support.paths import ROOT
from tests.support.toy import step_to

STOPS = [(0, 3), (3, 3), (3, 6)]
QUERY = "Go from the bed to the sofa."


class FixedGuide:
    """Gives the same route ``answers`` times, and then none."""

    def __init__(self, answers=math.inf):
        self.asked, self._answers = [], answers

    def route(self, start, goal):
        self.asked.append((start, goal))
        if len(self.asked) > self._answers:
            raise NoRoute("no sofa was seen")
        steps = [
            RouteStep(**dict(step_to(*stop)), waypoint=stop, instruction=f"leg {number}")
            for number, stop in enumerate(STOPS)
        ]
        end = Endpoint(label="sofa", bbox=steps[-1].bbox)
        return Route(start=end, goal=end, origin=start.point, steps=steps)


class Scripted:
    """With NaVid's interface. Past its script it turns left."""

    def __init__(self, *actions):
        self.actions, self.events = list(actions), []

    def reset(self):
        self.events.append("reset")

    def act(self, observations, info, episode_id):
        self.events.append(observations["instruction"]["text"])
        self.given = observations, info, episode_id
        return {"action": self.actions.pop(0) if self.actions else LEFT}


def at(x, z, yaw=0, **more):
    return {"pose": (x, 0, z, yaw), "instruction": {"text": QUERY}, **more}


def test_a_leg_ends_at_arrival_or_at_a_stop_and_only_the_last_stop_is_passed_on():
    policy, guide = Scripted(FORWARD, RIGHT, STOP, FORWARD, LEFT, STOP), FixedGuide()
    agent = GuidedAgent(policy, guide)
    actions = [agent.act(at(*point))["action"] for point in [(0, 0), (0, 2.9), (1, 3), (3, 6), (3, 6)]]
    assert actions == [FORWARD, RIGHT, FORWARD, LEFT, STOP]
    assert policy.events == ["reset", "leg 0", "reset", "leg 1", "leg 1", "reset", *["leg 2"] * 3]
    assert guide.asked == [(Pose(x=0, y=0, z=0, yaw=0), "the sofa")]


def test_left_and_right_are_the_walkers_in_a_world_that_is_upside_down():
    policy, guide = Scripted(), FixedGuide()
    guide.upside_down = True
    agent = GuidedAgent(policy, guide)
    agent.act(at(0, 0, yaw=90))
    # With +Y down and facing +X, +Z is on the left.
    assert policy.given[0][POINT_GOAL] == pytest.approx([3, math.pi / 2])
    agent.act(at(2, 1, yaw=0))
    assert policy.given[0]["gps"] == pytest.approx([2, -1])
    assert policy.given[0]["compass"] == pytest.approx([math.pi / 2])
    assert guide.asked == [(Pose(x=0, y=0, z=0, yaw=90), "the sofa")]


def test_the_policy_gets_the_sensors_and_the_waypoint_in_place_of_the_true_goal():
    policy, depth = Scripted(), np.ones((4, 4, 1))
    seen = at(0, 0, yaw=90, depth=depth, pointgoal=[9, 9], **{POINT_GOAL: [9, 9]})
    GuidedAgent(policy, FixedGuide()).act(seen, {"top_down_map_vlnce": 1}, "e7")
    shown, info, episode_id = policy.given
    assert shown["depth"] is depth and (info, episode_id) == ({"top_down_map_vlnce": 1}, "e7")
    # Facing +X, +Z is on the right.
    assert shown[POINT_GOAL] == pytest.approx([3, -math.pi / 2]) and "pointgoal" not in shown
    assert seen[POINT_GOAL] == [9, 9] and seen["instruction"]["text"] == QUERY


def test_a_robot_with_z_up_is_led_in_its_own_frame():
    policy, guide = Scripted(), FixedGuide()
    guide.up = "z"
    agent = GuidedAgent(policy, guide)
    agent.reset("the sofa")
    agent.act({"pose": (0, 0, 0.2, 0)})
    assert guide.asked[0][0] == Pose(x=0, y=0, z=0.2, yaw=0)
    # Facing +X, +Y is on the left.
    assert policy.given[0][POINT_GOAL] == pytest.approx([3, math.pi / 2])
    agent.act({"pose": (0, 3, 0.2, 90)})
    assert agent.leg == 1 and policy.given[0][POINT_GOAL] == pytest.approx([3, -math.pi / 2])
    assert policy.given[0]["gps"] == pytest.approx([0, -3], abs=1e-6)
    assert policy.given[0]["compass"] == pytest.approx([math.pi / 2])
    with pytest.raises(InputError, match="has Z up, and Habitat has not"):
        GuidedAgent(policy, guide, env=object()).act({"instruction": {"text": QUERY}})


def test_a_habitat_lab_policy_with_a_memory_keeps_it_between_legs():
    events = []
    answers = iter(["stop", np.int64(0), {"action": "velocity_control", "action_args": {"linear": 1}}])
    policy = SimpleNamespace(
        reset=lambda: events.append("reset"),
        next_instruction=lambda: events.append("next"),
        act=lambda observations: next(answers),
    )
    assert GuidedAgent(policy, FixedGuide()).act(at(0, 0))["action_args"] == {"linear": 1}
    assert events == ["reset", "next", "next"]


@pytest.mark.parametrize("answers", [math.inf, 1], ids=["with new routes", "with none"])
def test_a_stuck_agent_replans_a_few_times_and_then_passes_over_the_waypoint(answers):
    policy, guide = Scripted(), FixedGuide(answers)
    agent = GuidedAgent(policy, guide, patience=4, max_replans=2)
    for turn in range(60):
        assert agent.act(at(-1, 0, yaw=turn)) == {"action": LEFT}
    assert [pose.yaw for pose, _ in guide.asked] == [0, 5, 10] and agent.replans == 2
    assert policy.events.count("leg 0") == (15 if answers > 1 else 5) and agent.leg == 2


@pytest.mark.parametrize(
    "goal, leg",
    [("the sofa via the desk", 2), ("the sofa via the desk and the piano", 2), ("the sofa", 0)],
)
def test_a_new_route_does_not_go_back_by_what_was_asked_for_and_has_been_passed(goal, leg):
    class Errands(FixedGuide):
        def route(self, start, goal):
            route = super().route(start, goal)
            door, desk, sofa = route.steps
            piano = sofa.model_copy(update={"sem": "piano"})
            steps = [door, desk.model_copy(update={"sem": "desk"}), piano, sofa]
            return route.model_copy(update={"steps": steps})

    agent = GuidedAgent(Scripted(), Errands(), patience=4, max_replans=1)
    agent.reset(goal)
    for point in [(0, 0), *STOPS[:2], *[(3, 4.5)] * 6]:
        agent.act(at(*point))
    assert (agent.replans, agent.leg) == (1, leg)


def test_an_agent_that_gains_ground_is_left_alone():
    agent = GuidedAgent(Scripted(), guide := FixedGuide(), patience=4)
    for action in range(60):
        agent.act(at(0, -5 + action // 3 * 0.25))
    assert len(guide.asked) == 1 and agent.leg == 0


def test_with_no_route_it_stops_and_says_why_until_it_is_reset():
    agent = GuidedAgent(Scripted(), FixedGuide(answers=0))
    assert agent.act(at(0, 0)) == {"action": STOP} and agent.failure == "no sofa was seen"
    agent.reset("the piano", guide=(guide := FixedGuide()))
    assert agent.act(at(0, 0)) == {"action": LEFT} and agent.failure is None
    assert guide.asked[0][1] == "the piano"


@pytest.mark.parametrize("text", [QUERY, "Go to the sofa.", "Take me to the sofa", "the sofa"])
def test_the_goal_is_read_from_the_instruction(text):
    GuidedAgent(Scripted(), guide := FixedGuide()).act(at(0, 0) | {"instruction": {"text": text}})
    assert guide.asked[0][1] == "the sofa"


@pytest.mark.parametrize(
    "guide, seen, cause",
    [
        (FixedGuide(), {"instruction": {"text": QUERY}}, "needs its pose"),
        (FixedGuide(), at(math.nan, 0), "pose.*x: .*finite"),
        (FixedGuide(), at(0, 0) | {"pose": (1, 2, 3)}, "pose.*four numbers"),
        (FixedGuide(), {"pose": (0, 0, 0, 0), "instruction": np.arange(4)}, "no goal"),
        (None, at(0, 0), "no guide"),
    ],
)
def test_what_is_missing_is_named(guide, seen, cause):
    with pytest.raises(InputError, match=cause):
        GuidedAgent(Scripted(), guide).act(seen)


def test_the_world_pose_follows_from_labs_gps_and_compass():
    # A quarter turn to the left from -Z faces -X, with -Z on the right.
    episode = SimpleNamespace(start_position=[5, 1, 5], start_rotation=[0, 0.5**0.5, 0, 0.5**0.5])
    agent = GuidedAgent(Scripted(), guide := FixedGuide(), env=SimpleNamespace(current_episode=episode))
    sensors = {"gps": np.array([2, 1]), "compass": np.array([math.pi / 6])}
    agent.act(sensors | {"instruction": {"text": QUERY}})
    pose = guide.asked[0][0]
    assert dict(pose) == pytest.approx({"x": 3, "y": 1, "z": 4, "yaw": 300})
    for name, reading in odometry(Pose(x=5, y=1, z=5, yaw=270), pose).items():
        assert reading == pytest.approx(sensors[name])


def test_actions_are_read_in_each_of_labs_spellings():
    spellings = [2, np.int64(2), "turn_left", "TURN_LEFT", {"action": 2}, {"action": "turn_left"}]
    assert {action_id(action) for action in spellings} == {LEFT}
    assert [action_id(action) for action in (4, "look_up", None, np.zeros(2))] == [None] * 4


def test_the_agent_loads_nothing_that_a_planner_needs():
    heavy = {"torch", "numba", "sklearn", "scipy", "av", "cv2", "shapely", "matplotlib", "habitat"}
    code = f"import sys; from navmind import GuidedAgent; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


class UniNaVidsShape:
    """The three members of Uni-NaVid's agent that the example uses. It stands in for no more than those."""

    def __init__(self, *answers):
        self.answers, self.questions = list(answers), []

    def reset(self):
        self.rgb_list, self.video = [], []

    def act(self, data):
        self.video += [*self.rgb_list, data["observations"]]
        self.rgb_list = []
        self.questions.append((data["instruction"], list(self.video)))
        return {"actions": self.answers.pop(0).split(" ")}


def test_the_uni_navid_example_keeps_every_frame_and_drops_a_finished_legs_actions():
    example = runpy.run_path(str(ROOT / "examples" / "uni_navid.py"))
    model = UniNaVidsShape(
        "left forward stop stop", "forward forward left left", "right stop stop stop", "um"
    )
    agent = GuidedAgent(example["UniNaVid"](model), FixedGuide())
    places = [0, 0, 0.25, 3, 3]
    actions = [agent.act(at(0, z, rgb=frame))["action"] for frame, z in enumerate(places)]
    assert actions == [LEFT, FORWARD, FORWARD, RIGHT, LEFT]
    assert model.questions == [("leg 0", [0]), ("leg 0", [0, 1, 2]), ("leg 1", [3]), ("leg 2", [4])]
