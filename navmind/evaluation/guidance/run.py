"""``navmind guidance``: walk a split with and without a planner, and write the scores and the figure."""

from __future__ import annotations

import logging
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from navmind.api.planner import open_mind
from navmind.core.errors import InputError
from navmind.core.files import write_json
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
from navmind.runtime.result_log import ResultLog
from navmind.runtime.runner import run_jobs
from navmind.scenes.layout import SceneFiles, locate_scenes
from navmind.sim.backends import open_navigator, open_simulator
from navmind.vln.policies.base import Policy

log = logging.getLogger(__name__)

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
    if config.planner == "world2mind":
        config = config.settled(dataset.has_labels(episode.tour_id for episode in whole_split))

    run = _Run(
        config, dataset, locate_scenes(dataset, {episode.scene_id for episode in episodes}, config.scenes)
    )
    run.finish(episodes)
    run.result_log.tidy(episode.episode_id for episode in whole_split)
    trials = run.result_log.get(episode.episode_id for episode in episodes)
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


class _Run:
    def __init__(self, config: GuidanceConfig, dataset: Dataset, scenes: dict[str, SceneFiles]) -> None:
        self._config, self._dataset, self._scenes = config, dataset, scenes
        self._mind, camera = open_mind(config), dataset.manifest.camera
        chosen = sorted(set(config.changed) & PlannerConfig.model_fields.keys() - _PLUMBING)
        self.setting = Setting(
            dataset_id=dataset.manifest.dataset_id,
            split=config.split,
            policy=config.policy + f" ({config.policy_model})" * bool(config.policy_model),
            planner=self._mind.label + f", {config.in_a_dataset}" * (config.planner == "world2mind"),
            planner_settings=digest(*((name, getattr(config, name)) for name in chosen))[:8],
            simulator=config.simulator or dataset.manifest.simulator,
            image_size=config.image_size
            or (_LOCAL_IMAGE if config.policy == "local" else (camera.width, camera.height)),
            max_actions=config.max_actions,
        )
        self.result_log = ResultLog(config.out / "walks.jsonl", Trial, "episode_id", self._check_is_ours)

    def finish(self, episodes: Sequence[Episode]) -> None:
        with self.result_log.claim():
            missing = [episode for episode in episodes if not self.result_log.is_done(episode.episode_id)]
            if done := len(episodes) - len(missing):
                log.info("Resuming: %s already holds %d episodes.", self.result_log.path, done)
            if missing:
                with _open_policy(self._config, self._dataset.manifest) as policy:
                    jobs = [self._walk(group, policy) for group in by_tour(missing).values()]
                    run_jobs(jobs, self.result_log, len(missing))

    def _walk(self, episodes: Sequence[Episode], policy: Policy) -> Iterator[Trial]:
        dataset, setting, scene_id = self._dataset, self.setting, episodes[0].scene_id
        tour, (width, height) = dataset.tour(episodes[0].tour_id), setting.image_size
        camera = dataset.manifest.camera.model_copy(update={"width": width, "height": height})
        navigator = open_navigator(setting.simulator, dataset, tour, scene_id)
        simulator = open_simulator(setting.simulator, self._scenes[scene_id], camera, dataset.manifest.agent)
        with closing(simulator):
            world = World(simulator, navigator, setting.max_actions)
            yield from walk_tour(world, episodes, policy, self._mind, tour.recording, setting)

    def _check_is_ours(self, trial: Trial) -> None:
        for name, theirs in trial.setting:
            if theirs != (ours := getattr(self.setting, name)):
                raise InputError(
                    f"{self._config.out} holds walks with {name} {theirs}, and this run has {ours}. "
                    "Choose another --out."
                )


@contextmanager
def _open_policy(config: GuidanceConfig, manifest: Manifest) -> Iterator[Policy]:
    if config.policy == "local":
        from navmind.vln.policies.local import LocalNavigator

        camera, radius_m = manifest.camera, manifest.agent.radius_m
        yield LocalNavigator(camera_height_m=camera.elevation_m, hfov_deg=camera.hfov_deg, radius_m=radius_m)
    elif config.policy == "vlm":
        from navmind.vln.policies.vlm import VlmPolicy

        url, key = config.policy_base_url, config.policy_api_key_env
        policy = VlmPolicy(str(config.policy_model), base_url=url, api_key_env=key, whole_images=not url)
        with closing(policy):
            yield policy
    else:
        try:
            make = pkgutil.resolve_name(config.policy)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"--policy {config.policy}: {error}. Is its folder on PYTHONPATH?") from None
        yield make()
