"""Why a plan failed the strict rule. Ground truth explains a failure here; it never changes a score."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from navmind.core.geometry import Box
from navmind.core.labels import head_word
from navmind.core.records import PASSAGE, CognitiveMap, Episode, PredictedPlan, SceneObject, Step
from navmind.mapping.cleaning import foreground
from navmind.navigation.execution import SUCCESS_M, Execution
from navmind.navigation.target import finds_target, navigation_error

Cause = Literal[
    "network failure",
    "no answer",
    "no route",
    "unparsable",
    "wrong goal",
    "landmark not there",
    "leg blocked",
    "stopped short",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)

_SAME_PLACE_M = 1.0
_SAME_BOX_IOU = 0.5


class NamedBox(NamedTuple):
    noun: str
    box: Box


def true_objects(true_map: CognitiveMap, objects: Iterable[SceneObject]) -> list[NamedBox]:
    """All that a step could rightly name: the map's landmarks, with its doorways, and the objects."""
    return [NamedBox(head_word(landmark.label), landmark.bbox) for landmark in true_map.landmarks] + [
        NamedBox(head_word(one.label), one.box) for one in foreground(objects)
    ]


def diagnose(
    plan: PredictedPlan, episode: Episode, run: Execution, objects: Sequence[NamedBox]
) -> tuple[Cause | None, str | None]:
    """The cause of a failure, and its reason in words. A wrong goal comes first: no route makes up for it."""
    violation = run.strict_violation
    if violation is None:
        return None, None
    ends_astray = not run.success and episode.plan.goal.bbox.distance(run.waypoints[-1]) > SUCCESS_M
    if ends_astray and not finds_target(plan, episode):
        off_m = navigation_error(plan, episode)
        return "wrong goal", f"the plan's goal is {off_m:.1f} m from the true one; {violation.reason}"
    if violation.step is None:
        return "stopped short", violation.reason
    step = plan.steps[violation.step]
    if not _is_there(step, objects):
        return "landmark not there", f"{violation.reason}; its box holds no {step.sem[:40] or 'landmark'}"
    return "leg blocked", violation.reason


def _is_there(step: Step, objects: Sequence[NamedBox]) -> bool:
    """Whether the step's landmark exists. A right box under another name counts, as does any passage."""
    noun = head_word(step.sem)
    return noun == PASSAGE or any(
        step.bbox.iou(one.box) >= _SAME_BOX_IOU
        or (one.noun == noun and math.dist(step.bbox.centre, one.box.centre) <= _SAME_PLACE_M)
        for one in objects
    )
