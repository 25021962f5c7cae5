"""``navmind guidance``: walk a split with and without a planner, and write the scores and the figure."""

from __future__ import annotations

from functools import partial

from navmind.core.errors import InputError
from navmind.core.files import write_json, written_together
from navmind.core.seeds import digest
from navmind.evaluation.guidance.config import GuidanceConfig
from navmind.evaluation.guidance.figure import FIGURE_NAME, draw_comparison
from navmind.evaluation.guidance.perception import Perceiver, check_perception, open_head, uses_head
from navmind.evaluation.guidance.policies import policy_kind
from navmind.evaluation.guidance.results import Comparison, Setting, Trial, summarise
from navmind.evaluation.guidance.trials import walk_tour
from navmind.evaluation.selection import sample, split_episodes
from navmind.formats.dataset import Dataset, by_tour
from navmind.planners.base import TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.table import make_planner
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import Worker, run_missing
from navmind.scenes.layout import locate_scenes
from navmind.world2mind.perception.config import PerceptionConfig

_MAPPED_IMAGE, _HEAD_IMAGE = (160, 120), (320, 240)  # as much of a tour's frames as World2Mind uses
# A run may resume with these changed, since they change no answer.
_PLUMBING = {
    "base_url",
    "api_key_env",
    "concurrency",
    "timeout_s",
    "retries",
    "cached_tours",
    "ignore_token_counts",
}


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
    perception = planning.perception.settled(has_labels=True) if config.explore else None
    if perception:
        check_perception(perception)
    planner = make_planner(planning)
    setting = _setting(config, planning, perception, planner, dataset)
    by_id = {episode.episode_id: episode for episode in episodes}

    def check_is_ours(trial: Trial) -> None:
        check_same_run(config.out, "planner and policy", dict(trial.setting), dict(setting))

    def start() -> Worker[Trial]:
        planner.start()
        perceiver = partial(Perceiver, perception, open_head(perception)) if perception else None
        policy, close = policy_kind(config.policy).open(config, dataset.manifest)
        walk = partial(walk_tour, dataset, scenes, setting, planner, policy, perceiver)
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
        against_exploring=summarise(trials, "exploring") if perception else {},
    )
    with written_together(config.out / "guidance.json") as out:
        write_json(out / "guidance.json", comparison)
        draw_comparison(comparison, trials, episodes, dataset, out / FIGURE_NAME)
    return comparison


def _setting(
    config: GuidanceConfig,
    planning: PlannerConfig,
    perception: PerceptionConfig | None,
    planner: TourPlanner,
    dataset: Dataset,
) -> Setting:
    camera = dataset.manifest.camera
    usual_size = policy_kind(config.policy).image_size
    if usual_size and perception:
        usual_size = _HEAD_IMAGE if uses_head(perception) else _MAPPED_IMAGE
    chosen = sorted(item for item in planning.changed.items() if item[0] not in _PLUMBING)
    return Setting(
        dataset_id=dataset.manifest.dataset_id,
        split=config.split,
        policy=f"{config.policy} ({config.policy_model})" if config.policy_model else config.policy,
        planner=", ".join(filter(None, (planner.label, planner.truth_seen(dataset)))),
        planner_settings=digest(*chosen)[:8],
        simulator=config.simulator or dataset.manifest.simulator,
        image_size=config.image_size or usual_size or (camera.width, camera.height),
        max_actions=config.max_actions,
        perception=perception.in_a_dataset if perception else "",
        given_pose=config.given_pose or not config.explore,
    )
