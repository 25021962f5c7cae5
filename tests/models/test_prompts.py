import math

from navmind.core.geometry import STAND_OFF_M, waypoint
from navmind.core.records import TourPose
from navmind.formats.parsing import parse_map, parse_plan
from navmind.models.prompts import training_prompt, zero_shot_prompt

POSE = TourPose(frame=25, time=12.4, x=3.14, y=0, z=-0.46, yaw=359.7)


def test_a_pose_is_in_the_units_of_the_answer():
    assert training_prompt("compact", 8, 64).pose_line(POSE) == "\npose 12 31 -5 0"
    assert zero_shot_prompt(8).pose_line(POSE) == "\ntime 12.4, x 3.14, z -0.46, yaw 0"


def test_the_zero_shot_examples_are_answers_that_the_parser_takes():
    prompt = zero_shot_prompt(8)
    assert parse_map(prompt.after_frames).objects[0].label == "pillow"
    plan = parse_plan(prompt.after_query)
    assert plan.steps[-1].bbox == plan.goal.bbox
    assert math.dist(*(waypoint(step.bbox, step.rel) for step in plan.steps)) <= 4


def test_the_zero_shot_prompt_states_the_rules():
    prompt = zero_shot_prompt(8)
    assert "0 is +Z and 90 is +X" in prompt.before_frames
    assert "0.25 square metres" in prompt.after_frames
    question = prompt.question("Go from the {bed} to the sofa.")
    assert question.startswith("Go from the {bed} to the sofa.\n")
    assert f"{STAND_OFF_M} * (sin rel, cos rel)" in question
    assert "4 m at most" in question


def test_the_zero_shot_prompt_gives_the_datasets_landmark_limit():
    assert "16 at most" in zero_shot_prompt(8, 16).after_frames
