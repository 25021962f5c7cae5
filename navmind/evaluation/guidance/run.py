"""``navmind guidance``: walk a split with and without a planner, and write the scores and the figure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

from navmind.api.place import Place
from navmind.api.route import Guide, Route
from navmind.core.errors import InputError, NoRoute
from navmind.core.files import write_json
from navmind.core.plugins import load_function
from navmind.core.records import Episode, Pose
from navmind.core.seeds import digest
from navmind.evaluation.guidance.config import GuidanceConfig
from navmind.evaluation.guidance.figure import FIGURE_NAME, draw_comparison
from navmind.evaluation.guidance.results import Comparison, Setting, Trial, summarise
from navmind.evaluation.guidance.walker import World, walk_alone, walk_guided
from navmind.evaluation.selection import sample, split_episodes
from navmind.formats.dataset import Dataset, Manifest, by_tour
from navmind.planners.base import TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.table import make_planner
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import Worker, run_missing
from navmind.scenes.layout import SceneFiles, locate_scenes
from navmind.sim.backends import open_navigator, open_simulator
from navmind.vln.agent import GuidedAgent
from navmind.vln.policies.base import Policy

_LOCAL_IMAGE = 128, 96
# A run may resume with these changed, since they change no answer.
_PLUMBING = {"base_url", "api_key_env", "concurrency", "timeout_s", "retries", "cached_tours"}


def compare_guidance(config: GuidanceConfig) -> Comparison:
    dataset = Dataset(config.data)
    dataset.require_video("guidance")
    whole_split = split_episodes(dataset, config.split)
    routes = [episode for episode in whole_split if episode.difficulty in config.difficulty]
    if not routes:
        raise InputError(f"{dataset.split_path(config.split)} has no {' or '.join(config.difficulty)} routes")
    episodes = sample(routes, config.limit, config.limit_tours)
    planning = config.planning.settled(dataset, (episode.tour_id for episode in whole_split))
    scenes = locate_scenes(dataset, {episode.scene_id for episode in episodes}, config.scenes)
    planner = make_planner(planning)
    setting = _setting(config, planning, planner, dataset)
    by_id = {episode.episode_id: episode for episode in episodes}

    def check_is_ours(trial: Trial) -> None:
        check_same_run(config.out, "planner and policy", dict(trial.setting), dict(setting))

    def start() -> Worker[Trial]:
        planner.start()
        policy, close = _open_policy(config, dataset.manifest)
        walk = partial(_walk_tour, dataset, scenes, setting, planner, policy)
        return Worker(lambda ids: walk([by_id[id] for id in ids]), close=close)

    results = ResultLog(config.out / "walks.jsonl", Trial, "episode_id", check_is_ours)
    groups = [[episode.episode_id for episode in group] for group in by_tour(episodes).values()]
    run_missing(results, groups, start, "episodes", [episode.episode_id for episode in whole_split])
    trials = results.get(by_id)
    comparison = Comparison(
        setting=setting,
        scenes=len({trial.scene_id for trial in trials}),
        scene_summary=dataset.manifest.scene_summary,
        partial=len(episodes) < len(routes),
        strata=summarise(trials),
    )
    write_json(config.out / "guidance.json", comparison)
    draw_comparison(comparison, trials, episodes, dataset, config.out / FIGURE_NAME)
    return comparison


def _setting(
    config: GuidanceConfig, planning: PlannerConfig, planner: TourPlanner, dataset: Dataset
) -> Setting:
    camera = dataset.manifest.camera
    usual_size = _LOCAL_IMAGE if config.policy == "local" else (camera.width, camera.height)
    chosen = sorted(item for item in planning.changed.items() if item[0] not in _PLUMBING)
    return Setting(
        dataset_id=dataset.manifest.dataset_id,
        split=config.split,
        policy=f"{config.policy} ({config.policy_model})" if config.policy_model else config.policy,
        planner=", ".join(filter(None, (planner.label, planner.truth_seen(dataset)))),
        planner_settings=digest(*chosen)[:8],
        simulator=config.simulator or dataset.manifest.simulator,
        image_size=config.image_size or usual_size,
        max_actions=config.max_actions,
    )


class _Unmapped:
    """A guide for a tour that the planner failed to map. Its episodes fail, and the run goes on."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def route(self, start: str | Pose, goal: str) -> Route:
        raise NoRoute(self._reason)


def _walk_tour(
    dataset: Dataset,
    scenes: dict[str, SceneFiles],
    setting: Setting,
    planner: TourPlanner,
    policy: Policy,
    episodes: Sequence[Episode],
) -> Iterator[Trial]:
    """Walk each of one tour's episodes twice: with the policy alone, and with the same policy guided."""
    tour, scene_id = dataset.tour(episodes[0].tour_id), episodes[0].scene_id
    camera = dataset.manifest.camera.model_copy(update=dict(zip(("width", "height"), setting.image_size)))
    navigator = open_navigator(setting.simulator, dataset, tour, scene_id)
    simulator = open_simulator(setting.simulator, scenes[scene_id], camera, dataset.manifest.agent)
    with closing(simulator):
        world = World(simulator, navigator, setting.max_actions)
        try:
            guide: Guide = Place(planner.map_tour(tour.recording))
        except NoRoute as reason:
            guide = _Unmapped(str(reason))
        agent = GuidedAgent(policy, guide)
        for episode in episodes:
            alone, guided = walk_alone(world, episode, policy), walk_guided(world, episode, agent)
            yield Trial(
                **dict(episode),
                alone=alone,
                guided=guided,
                waypoints=agent.route.waypoints if agent.route else [],
                replans=agent.replans,
                setting=setting,
            )


def _open_policy(config: GuidanceConfig, manifest: Manifest) -> tuple[Policy, Callable[[], None]]:
    """The policy, and how to close it."""
    if config.policy == "vlm":
        from navmind.vln.policies.vlm import VlmPolicy

        url, key = config.policy_base_url, config.policy_api_key_env
        policy = VlmPolicy(str(config.policy_model), base_url=url, api_key_env=key, whole_images=not url)
        return policy, policy.close
    if config.policy == "local":
        from navmind.vln.policies.local import LocalNavigator

        camera, radius_m = manifest.camera, manifest.agent.radius_m
        local = LocalNavigator(
            camera_height_m=camera.elevation_m, hfov_deg=camera.hfov_deg, radius_m=radius_m
        )
        return local, lambda: None
    return load_function(config.policy, "--policy")(), lambda: None
