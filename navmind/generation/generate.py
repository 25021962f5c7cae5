"""``navmind generate``: turn scenes into a Video2Mental dataset (paper §3.2)."""

from __future__ import annotations

import json
import logging
import multiprocessing
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from navmind.core.dataset import FORMAT_VERSION, Dataset, Manifest
from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.files import read_json, write_json, write_jsonl
from navmind.core.progress import progress
from navmind.core.records import SPLITS
from navmind.core.seeds import digest
from navmind.generation.config import PRESETS, GenerateConfig
from navmind.generation.scene_job import SceneJob, SceneRecord, run_job
from navmind.generation.splits import choose_unseen, quota
from navmind.generation.statistics import Statistics
from navmind.scenes.layout import SceneFiles, find_scenes
from navmind.sim.backends import default_simulator, simulator_version

log = logging.getLogger(__name__)

_MAX_DEFAULT_WORKERS = 8


def generate(config: GenerateConfig) -> Statistics:
    dataset = Dataset(config.out)
    jobs = _plan_jobs(config, dataset)
    manifest = _manifest(config, jobs)
    _claim(dataset, manifest)
    log.info("Simulator: %s %s", manifest.simulator, manifest.simulator_version)

    waiting = [job for job in jobs if not job.record.exists()]
    if len(waiting) < len(jobs):
        log.info("Resuming: %d of %d scenes are done.", len(jobs) - len(waiting), len(jobs))
    workers = min(config.workers or min(os.cpu_count() or 1, _MAX_DEFAULT_WORKERS), len(waiting))
    for _ in progress(_run(waiting, workers), "Touring scenes", "scene", len(waiting)):
        pass
    shutil.rmtree(dataset.root / ".drafts", ignore_errors=True)

    tours = [tour for job in jobs for tour in read_json(job.record, SceneRecord).tours]
    for split in SPLITS:
        write_jsonl(dataset.split_path(split), (e for tour in tours for e in tour.episodes.get(split, [])))
    statistics = Statistics.of(tours)
    write_json(dataset.root / "stats.json", statistics)
    if statistics.total < statistics.wanted:
        log.warning(
            "The scenes have only %d distinct routes for the %d episodes asked.",
            statistics.total,
            statistics.wanted,
        )
    return statistics


def _plan_jobs(config: GenerateConfig, dataset: Dataset) -> list[SceneJob]:
    named, reserved = (find_scenes(paths) if paths else [] for paths in (config.scenes, config.unseen_scenes))
    sources: dict[str, SceneFiles | int] = {
        f"house-{index:04d}": index for index in range(config.house_count)
    }
    for files in (*named, *reserved):
        if files.id in sources:
            raise InputError(f"{files.stage}: the scene {files.id} is given twice")
        sources[files.id] = files
    unseen = {files.id for files in reserved} or choose_unseen(
        list(sources), config.unseen_share, config.seed
    )

    by_totals = any(config.totals.values())
    jobs = []
    for is_unseen in (False, True):
        ids = [scene_id for scene_id in sources if (scene_id in unseen) == is_unseen]
        if by_totals and not ids and any(quota(config, is_unseen, 0, 1).values()):
            raise InputError(
                f"the totals need {'unseen' if is_unseen else 'seen'} scenes, but there are none"
            )
        for index, scene_id in enumerate(ids):
            owed = quota(config, is_unseen, index, len(ids))
            jobs.append(
                SceneJob(dataset, PRESETS[config.preset], scene_id, sources[scene_id], owed, by_totals)
            )
    return jobs


def _manifest(config: GenerateConfig, jobs: Sequence[SceneJob]) -> Manifest:
    """The settings name scenes by id, so that a dataset's identity does not depend on where its files lie."""
    simulator = config.simulator or default_simulator()
    settings = config.model_dump(mode="json", exclude={"out", "workers"}) | {
        "simulator": simulator,
        "houses": config.house_count,
        "episodes": None if any(config.totals.values()) else config.episodes_per_tour,
        "scenes": [job.scene_id for job in jobs if "test_unseen" not in job.quota],
        "unseen_scenes": [job.scene_id for job in jobs if "test_unseen" in job.quota],
    }
    preset = PRESETS[config.preset]
    return Manifest(
        format_version=FORMAT_VERSION,
        dataset_id=digest(json.dumps(settings, sort_keys=True))[:6],
        settings=settings,
        seed=config.seed,
        camera=preset.camera,
        agent=Agent(),
        fps=preset.fps,
        model_frames=preset.model_frames,
        simulator=simulator,
        simulator_version=simulator_version(simulator),
    )


def _claim(dataset: Dataset, manifest: Manifest) -> None:
    """Start a new dataset, or make sure that the one in the folder is this one."""
    path = dataset.root / "manifest.json"
    if not path.exists():
        for name in ("tours", "episodes", "records", "scenes", "stats.json"):
            if (dataset.root / name).exists():
                raise InputError(
                    f"{dataset.root} is not a dataset, but already holds '{name}'. Choose another --out."
                )
        write_json(path, manifest)
    changed = [key for key, value in manifest.settings.items() if dataset.manifest.settings.get(key) != value]
    if changed:
        raise InputError(
            f"{dataset.root} was made with other settings ({', '.join(changed)}). Choose another --out."
        )


def _run(jobs: Sequence[SceneJob], workers: int) -> Iterator[None]:
    """Yields as each job ends."""
    if workers <= 1:
        yield from map(run_job, jobs)
        return
    # A forked worker would inherit its parent's GL context and threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        for future in as_completed([pool.submit(run_job, job) for job in jobs]):
            yield future.result()
    except BrokenProcessPool:
        raise InputError(
            "A worker died. Run the same command with --workers 1 to resume and see why."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
