"""The planners by name. A planner's module is imported only when it is chosen."""

from __future__ import annotations

import pkgutil
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from navmind.models.endpoint_config import NamedModelConfig
from navmind.planners.model_config import VlmConfig
from navmind.world2mind.perception.config import PerceptionConfig

if TYPE_CHECKING:
    from navmind.planners.base import PredictionJob, TourPlanner
    from navmind.planners.config import PlannerConfig


class PlannerKind(NamedTuple):
    maker: str
    """MODULE:CLASS, which is called with a `PlannerConfig` and perhaps a `PredictionJob`."""
    settings: Collection[str]
    """Those that it uses. Any other is refused."""
    is_baseline: bool = False
    """It reads a dataset's ground truth, so only ``predict`` can run it."""
    needs_poses: bool = False
    has_objects: bool = False
    """Its places have objects to list, edit and export."""


_BASELINE = PlannerKind("navmind.planners.baselines:Baseline", {"gt_map", "seed"}, is_baseline=True)
_OWN = PlannerKind("navmind.planners.own:OwnPlanner", {"gt_map"})

PLANNERS = {
    "vlm": PlannerKind(
        "navmind.planners.vlm:VlmPlanner",
        {*VlmConfig.flat_fields(), "max_landmarks", "cached_tours", "gt_map", "dry_run"},
        needs_poses=True,
    ),
    "world2mind": PlannerKind(
        "navmind.planners.world2mind:World2MindPlanner",
        {*PerceptionConfig.flat_fields(), *NamedModelConfig.flat_fields(), "served_name", "max_landmarks"},
        has_objects=True,
    ),
    "reference": _BASELINE,
    "straight": _BASELINE,
    "goal-only": _BASELINE,
    "random": _BASELINE,
}
BASELINES = [name for name, kind in PLANNERS.items() if kind.is_baseline]


def planner_kind(name: str) -> PlannerKind:
    """A name that is not in the table is a user's MODULE:FUNCTION."""
    return PLANNERS.get(name, _OWN)


def check_settings(name: str, given: Collection[str]) -> None:
    """Refuse a setting that is another planner's, and that this one would ignore."""
    for setting in given:
        if setting not in planner_kind(name).settings and any(
            setting in k.settings for k in PLANNERS.values()
        ):
            raise ValueError(f"the {name} planner takes no {setting}")


def make_planner(config: PlannerConfig, job: PredictionJob | None = None) -> TourPlanner:
    """The planner that the settings choose, not yet started."""
    return pkgutil.resolve_name(planner_kind(config.planner).maker)(config, job)


def open_planner(config: PlannerConfig) -> TourPlanner:
    """A started planner, for a user's own tours."""
    planner = make_planner(config)
    planner.start()
    return planner
