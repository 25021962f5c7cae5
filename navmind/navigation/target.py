"""Whether a plan names the right goal, which takes no simulator to tell: the paper's NE and SR_t."""

from __future__ import annotations

import math

from navmind.core.records import Episode, PredictedPlan

TARGET_M = 1.0


def navigation_error(plan: PredictedPlan, episode: Episode) -> float:
    return math.dist(plan.goal.bbox.centre, episode.plan.goal.bbox.centre)


def finds_target(plan: PredictedPlan, episode: Episode) -> bool:
    return navigation_error(plan, episode) < TARGET_M
