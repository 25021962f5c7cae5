"""``navmind evaluate``: walk every predicted plan, and write the metrics, the plot and the report."""

from __future__ import annotations

import logging

from navmind import __version__
from navmind.core.errors import InputError
from navmind.core.files import write_json, write_jsonl, written_together
from navmind.core.seeds import digest
from navmind.evaluation.config import EvaluateConfig
from navmind.evaluation.plots import PLOT_NAME, plot_success_by_length
from navmind.evaluation.report.page import write_report
from navmind.evaluation.results import Metrics, Protocol
from navmind.evaluation.scoring import score_episodes
from navmind.evaluation.selection import sample, split_episodes
from navmind.evaluation.statistics import all_statistics
from navmind.evaluation.submission import read_submission
from navmind.formats.dataset import Dataset
from navmind.navigation.metrics import count_causes, summarise
from navmind.runtime.progress import progress
from navmind.sim.backends import simulator_version, walking_agent

log = logging.getLogger(__name__)


def evaluate(config: EvaluateConfig) -> Metrics:
    dataset = Dataset(config.data)
    whole_split = split_episodes(dataset, config.split)
    for path in config.predictions:
        if path.resolve() == (config.out / "episodes.jsonl").resolve():
            raise InputError(f"{path} would be overwritten by the scores. Choose another --out.")
    submission = read_submission(config.predictions, whole_split)
    episodes = sample(whole_split, config.limit, config.limit_tours)
    simulator = config.simulator or dataset.manifest.simulator
    log.info("Simulator: %s %s", simulator, simulator_version(simulator))
    agent, other_agents = walking_agent(dataset, (episode.tour_id for episode in episodes))

    scored = score_episodes(dataset, episodes, submission, simulator, config.workers)
    results = list(progress(scored, "Walking plans", "episode", len(episodes)))
    episode_ids, causes = {result.episode_id for result in results}, count_causes(results)
    metrics = Metrics(
        **summarise(results),
        **all_statistics(results),
        dataset_id=dataset.manifest.dataset_id,
        split=config.split,
        source=submission.source,
        gt_map=submission.gt_map,
        simulator=simulator,
        simulator_version=simulator_version(simulator),
        partial=len(episodes) < len(whole_split),
        missing=len(episode_ids - submission.answers.keys()),
        network_failures=causes["overall"]["network failure"],
        incomplete=causes["overall"]["network failure"] > 0,
        sample_id=digest(*sorted(episode_ids))[:12],
        causes=causes,
        scene_summary=dataset.manifest.scene_summary,
        provenance=submission.provenance,
        prompt_tokens=submission.tokens("prompt_tokens", episode_ids),
        completion_tokens=submission.tokens("completion_tokens", episode_ids),
        protocol=Protocol(agent=agent, other_agents=other_agents),
        navmind_version=__version__,
    )
    caption = " ".join([metrics.setting, *metrics.warnings, metrics.interval_caption])
    with written_together(config.out / "metrics.json") as out:
        write_jsonl(out / "episodes.jsonl", results)
        write_json(out / "metrics.json", metrics)
        plot_success_by_length(
            {metrics.source or "predictions": metrics.by_length}, caption, out / f"{PLOT_NAME}.png"
        )
        write_report(out / "report.html", dataset, episodes, submission.answers, results, metrics)
    return metrics
