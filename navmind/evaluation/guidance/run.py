"""``navmind guidance``: walk a split with and without a planner, and write the scores and the figure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.core.plugins import load_function
from navmind.core.records import Episode
from navmind.core.seeds import digest
from navmind.evaluation.guidance.config import GuidanceConfig
from navmind.evaluation.guidance.figure import FIGURE_NAME, draw_comparison
from navmind.evaluation.guidance.results import Comparison, Setting, Trial, summarise
from navmind.evaluation.guidance.trials import walk_tour
from navmind.evaluation.guidance.walker import World
from navmind.evaluation.selection import sample, split_episodes
from navmind.formats.dataset import Dataset, Manifest, by_tour
from navmind.planners.config import PlannerConfig
from navmind.planners.table import make_planner
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import Worker, run_missing
from navmind.scenes.layout import SceneFiles, locate_scenes
from navmind.sim.backends import open_navigator, open_simulator
from navmind.vln.policies.base import Policy

_LOCAL_IMAGE = 128, 96
# A run may resume with these changed, since they change no answer.
_PLUMBING = {"base_url", "api_key_env", "concurrency", "timeout_s", "retries", "cached_tours"}


def compare_guidance(config: GuidanceConfig) -> Comparison:
    if config.out.is_file():
        raise InputError(f"{config.out} is a file, and --out names a folder")
    dataset = Dataset(config.data)
    whole_split = split_episodes(dataset, config.split)
    routes = [episode for episode in whole_split if episode.difficulty in config.difficulty]
    if not routes:
        raise InputError(f"{dataset.split_path(config.split)} has no {' or '.join(config.difficulty)} routes")
    episodes = sample(routes, config.limit)
    planning = config.planning.settled(dataset, (episode.tour_id for episode in whole_split))
    scenes = locate_scenes(dataset, {episode.scene_id for episode in episodes}, config.scenes)
    run = _GuidanceRun(config, planning, dataset, scenes)
    trials = run.finish(episodes, [episode.episode_id for episode in whole_split])
    comparison = Comparison(
        setting=run.setting,
        scenes=len({trial.scene_id for trial in trials}),
        scene_summary=dataset.manifest.scene_summary,
        partial=len(episodes) < len(routes),
        strata=summarise(trials),
    )
    write_json(config.out / "guidance.json", comparison)
    draw_comparison(comparison, trials, episodes, dataset, config.out / FIGURE_NAME)
    return comparison


class _GuidanceRun:
    def __init__(
        self, config: GuidanceConfig, planning: PlannerConfig, dataset: Dataset, scenes: dict[str, SceneFiles]
    ) -> None:
        self._config, self._dataset, self._scenes = config, dataset, scenes
        self._planner, camera = make_planner(planning), dataset.manifest.camera
        chosen = sorted(item for item in planning.changed.items() if item[0] not in _PLUMBING)
        self.setting = Setting(
            dataset_id=dataset.manifest.dataset_id,
            split=config.split,
            policy=f"{config.policy} ({config.policy_model})" if config.policy_model else config.policy,
            planner=", ".join(filter(None, (self._planner.label, self._planner.truth_seen(dataset)))),
            planner_settings=digest(*chosen)[:8],
            simulator=config.simulator or dataset.manifest.simulator,
            image_size=config.image_size
            or (_LOCAL_IMAGE if config.policy == "local" else (camera.width, camera.height)),
            max_actions=config.max_actions,
        )
        self._results = ResultLog(config.out / "walks.jsonl", Trial, "episode_id", self._check_is_ours)

    def finish(self, episodes: Sequence[Episode], order: Sequence[str]) -> list[Trial]:
        by_id = {episode.episode_id: episode for episode in episodes}

        def start() -> Worker[Trial]:
            self._planner.start()
            policy, close = _open_policy(self._config, self._dataset.manifest)
            return Worker(lambda ids: self._walk([by_id[id] for id in ids], policy), close=close)

        groups = [[episode.episode_id for episode in group] for group in by_tour(episodes).values()]
        run_missing(self._results, groups, start, "episodes", order)
        return self._results.get(by_id)

    def _walk(self, episodes: Sequence[Episode], policy: Policy) -> Iterator[Trial]:
        dataset, setting, scene_id = self._dataset, self.setting, episodes[0].scene_id
        tour, (width, height) = dataset.tour(episodes[0].tour_id), setting.image_size
        camera = dataset.manifest.camera.model_copy(update={"width": width, "height": height})
        navigator = open_navigator(setting.simulator, dataset, tour, scene_id)
        simulator = open_simulator(setting.simulator, self._scenes[scene_id], camera, dataset.manifest.agent)
        with closing(simulator):
            world = World(simulator, navigator, setting.max_actions)
            yield from walk_tour(world, episodes, policy, self._planner, tour.recording, setting)

    def _check_is_ours(self, trial: Trial) -> None:
        check_same_run(self._config.out, "planner and policy", dict(trial.setting), dict(self.setting))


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
