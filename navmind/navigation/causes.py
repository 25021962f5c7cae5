"""Why a plan failed the strict rule. Ground truth explains a failure here; it never changes a score."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from navmind.core.geometry import Box
from navmind.core.labels import head_word, is_background
from navmind.core.objects import SceneObject
from navmind.core.records import PASSAGE, CognitiveMap, Episode, PredictedPlan, Step
from navmind.navigation.execution import SUCCESS_M, Execution
from navmind.navigation.target import finds_target, navigation_error

Cause = Literal[
    "network failure",
    "no answer",
    "unparsable",
    "wrong goal",
    "landmark not there",
    "leg blocked",
    "stopped short",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)

_SAME_PLACE_M = 1.0
_SAME_BOX_IOU = 0.5


class Thing(NamedTuple):
    noun: str
    box: Box


def true_things(true_map: CognitiveMap, objects: Iterable[SceneObject]) -> list[Thing]:
    """All that a step could rightly name. Only the map has the doorways, and it has no objects' boxes."""
    return [Thing(head_word(landmark.label), landmark.bbox) for landmark in true_map.landmarks] + [
        Thing(head_word(thing.label), thing.box) for thing in objects if not is_background(thing.label)
    ]


def diagnose(
    plan: PredictedPlan, episode: Episode, run: Execution, things: Sequence[Thing]
) -> tuple[Cause | None, str | None]:
    """The cause and the reason in words. A wrong goal comes first, since no route could make up for it."""
    fault = run.strict_fault
    if fault is None:
        return None, None
    ends_astray = not run.success and episode.plan.goal.bbox.distance(run.waypoints[-1]) > SUCCESS_M
    if ends_astray and not finds_target(plan, episode):
        off_m = navigation_error(plan, episode)
        return "wrong goal", f"the plan's goal is {off_m:.1f} m from the true one; {fault.reason}"
    if fault.step is None:
        return "stopped short", fault.reason
    step = plan.steps[fault.step]
    if not _is_there(step, things):
        return "landmark not there", f"{fault.reason}; its box holds no {step.sem[:40] or 'landmark'}"
    return "leg blocked", fault.reason


def _is_there(step: Step, things: Sequence[Thing]) -> bool:
    """A right box under another name counts, since names steer nothing. A passage claims no thing."""
    noun = head_word(step.sem)
    return noun == PASSAGE or any(
        step.bbox.iou(thing.box) >= _SAME_BOX_IOU
        or (thing.noun == noun and math.dist(step.bbox.centre, thing.box.centre) <= _SAME_PLACE_M)
        for thing in things
    )
