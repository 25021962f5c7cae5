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
    keeps_places: bool = True
    needs_poses: bool = False
    has_objects: bool = False
    """Its places have objects to list, edit and export."""


_BASELINE = PlannerKind("navmind.planners.baselines:Baseline", {"gt_map", "seed"}, is_baseline=True)
_OWN = PlannerKind("navmind.planners.own:OwnPlanner", {"gt_map"})

PLANNERS = {
    "vlm": PlannerKind(
        "navmind.planners.vlm:VlmPlanner",
        {
            *VlmConfig.flat_fields(),
            "max_landmarks",
            "cached_tours",
            "gt_map",
            "dry_run",
            "map_from",
            "maps_at_once",
        },
        needs_poses=True,
    ),
    "world2mind": PlannerKind(
        "navmind.planners.world2mind:World2MindPlanner",
        {*PerceptionConfig.flat_fields(), *NamedModelConfig.flat_fields(), "served_name", "max_landmarks"},
        has_objects=True,
    ),
    "map-search": PlannerKind(
        "navmind.planners.map_search:MapSearchPlanner", {"gt_map", "map_from"}, keeps_places=False
    ),
    "reference": _BASELINE,
    "track": _BASELINE,
    "straight": _BASELINE,
    "goal-only": _BASELINE,
    "random": _BASELINE,
}
BASELINES = [name for name, kind in PLANNERS.items() if kind.is_baseline]


def planner_kind(name: str, has_map_from: bool = False) -> PlannerKind:
    """A name that is not in the table is a user's MODULE:FUNCTION."""
    kind = PLANNERS.get(name, _OWN)
    return kind._replace(settings={*kind.settings, *PerceptionConfig.flat_fields()}) if has_map_from else kind


def check_settings(name: str, given: Collection[str]) -> None:
    """Refuse a setting that is another planner's, and that this one would ignore."""
    own = planner_kind(name, "map_from" in given).settings
    for setting in given:
        if setting not in own and any(setting in kind.settings for kind in PLANNERS.values()):
            raise ValueError(f"the {name} planner takes no {setting}")


def make_planner(config: PlannerConfig, job: PredictionJob | None = None) -> TourPlanner:
    """The planner that the settings choose, not yet started."""
    planner = pkgutil.resolve_name(config.kind.maker)(config, job)
    if config.map_from:
        from navmind.planners.map_from import OnPerceivedMap

        return OnPerceivedMap(planner, config, job)
    return planner


def open_planner(config: PlannerConfig) -> TourPlanner:
    """A started planner, for a user's own tours."""
    planner = make_planner(config)
    planner.start()
    return planner
