"""One tour's episodes, each walked by every agent of the comparison with the same policy."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

from navmind.api.place import Place
from navmind.api.route import Guide, Route
from navmind.core.embodiment import Camera
from navmind.core.errors import NoRoute
from navmind.core.records import Episode, Pose, SceneObject
from navmind.evaluation.guidance.perception import Perceiver
from navmind.evaluation.guidance.results import Setting, Trial
from navmind.evaluation.guidance.walker import BODY, World, walk_alone, walk_exploring, walk_guided
from navmind.formats.dataset import Dataset
from navmind.planners.base import MappedTour, TourPlanner
from navmind.scenes.layout import SceneFiles
from navmind.sim.backends import open_navigator, open_simulator
from navmind.vln.agent import GuidedAgent
from navmind.vln.exploring.agent import ExploringAgent
from navmind.vln.locating import LocatingAgent, ScanMatcher
from navmind.vln.policies.base import Policy


class _Unmapped:
    """A guide for a tour that the planner failed to map. Its episodes fail, and the run goes on."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def route(self, start: str | Pose, goal: str) -> Route:
        raise NoRoute(self._reason)


class _Guessing:
    """A guide that takes the likeliest candidate where it would ask which is meant, as the explorer does."""

    def __init__(self, guide: Guide) -> None:
        self._guide = guide

    def route(self, start: str | Pose, goal: str) -> Route:
        try:
            return self._guide.route(start, goal)
        except NoRoute as refusal:
            if not refusal.candidates or refusal.candidates[0].end != "goal":
                raise
            return self._guide.route(start, refusal.candidates[0].words)


def walk_tour(
    dataset: Dataset,
    scenes: dict[str, SceneFiles],
    setting: Setting,
    planner: TourPlanner,
    policy: Policy,
    perceiver: Callable[[Camera, Sequence[SceneObject]], Perceiver] | None,
    episodes: Sequence[Episode],
) -> Iterator[Trial]:
    """Walk the episodes. With a ``perceiver``, the explorer walks them too."""
    tour, scene_id = dataset.tour(episodes[0].tour_id), episodes[0].scene_id
    camera = dataset.manifest.camera.model_copy(update=dict(zip(("width", "height"), setting.image_size)))
    body = BODY.model_copy(update={"radius_m": dataset.manifest.agent.radius_m})
    navigator = open_navigator(setting.simulator, dataset, tour, scene_id)
    simulator = open_simulator(setting.simulator, scenes[scene_id], camera, dataset.manifest.agent)
    with closing(simulator):
        perceive = partial(perceiver, camera, simulator.objects()) if perceiver else None
        world, matcher = World(simulator, navigator, setting.max_actions, perceive), None
        try:
            guide: Guide = Place(mapped := planner.map_tour(tour.recording))
            matcher = None if setting.given_pose else _scan_matcher(mapped)
        except NoRoute as reason:
            guide = _Unmapped(str(reason))
        agent = GuidedAgent(policy, _Guessing(guide) if perceiver else guide)
        locating = LocatingAgent(agent, matcher, camera, body) if matcher else None
        explorer = ExploringAgent(policy, camera, body, setting.max_actions) if perceiver else None
        for episode in episodes:
            alone, guided = walk_alone(world, episode, policy), walk_guided(world, episode, agent, locating)
            start = locating.start if locating else None
            yield Trial(
                **dict(episode),
                alone=alone,
                guided=guided,
                exploring=walk_exploring(world, episode, explorer) if explorer else None,
                start_error_m=round(math.dist(start.point, guided.path[0]), 2) if start else None,
                waypoints=agent.route.waypoints if agent.route else [],
                replans=agent.replans,
                setting=setting,
            )


def _scan_matcher(tour: MappedTour) -> ScanMatcher:
    scene = tour.state().scene
    assert scene and tour.floor
    return ScanMatcher(tour.floor, list(map(tour.frame.point, scene.walls)))
