"""``navmind generate``: turn scenes into a Video2Mental dataset (paper §3.2)."""

from __future__ import annotations

import logging
import platform
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain

from tqdm.contrib.logging import logging_redirect_tqdm

from navmind.core.errors import InputError
from navmind.core.files import read_json, write_json, write_jsonl
from navmind.core.records import SPLITS
from navmind.formats.dataset import Dataset, Manifest
from navmind.generation.card import write_card
from navmind.generation.config import GenerateConfig
from navmind.generation.manifest import claim, make_manifest
from navmind.generation.open_benchmark import BENCHMARKS, BenchmarkName, checksum
from navmind.generation.scene_job import SceneJob, SceneRecord
from navmind.generation.sources import Source, find_sources, likely_cost
from navmind.generation.splits import quota
from navmind.generation.statistics import Statistics
from navmind.generation.tours import TourRecord, record_path
from navmind.generation.worker import run_here, run_on_ray
from navmind.runtime.progress import progress
from navmind.runtime.shards import Shard
from navmind.runtime.workers import default_workers
from navmind.scenes.layout import SceneFiles

log = logging.getLogger(__name__)


def generate(config: GenerateConfig) -> Statistics | None:
    """Make a dataset and return its statistics, or ``None`` if another shard is yet to finish it."""
    config = config.with_absolute_paths()
    seen, unseen = find_sources(config)
    jobs = _jobs(config, seen, is_unseen=False) + _jobs(config, unseen, is_unseen=True)
    dataset, manifest = Dataset(config.out), make_manifest(config, seen, unseen)
    for source in (*seen, *unseen):
        if manifest.simulator == "habitat" and isinstance(source, SceneFiles):
            source.require_config()  # now, and not after a night's work on other scenes
    claim(dataset, manifest)
    log.info("Simulator: %s %s", manifest.simulator, manifest.simulator_version)

    shard = Shard.parse(config.shard or "0/1")
    own = jobs[shard.index :: shard.count]
    failures = _run(own, config, manifest)
    records = {job.source.id: record for job in jobs if (record := job.record())}
    statistics = None
    if len(records) == len(jobs):
        statistics = _assemble(dataset, records)
        if not statistics.failed:
            _sweep(dataset)
    if failures:
        raise InputError(
            f"{failures} of {len(own)} scenes failed, as listed above; their logs are in "
            f"{dataset.root / 'logs'}. The other scenes are kept, and the same command tries these again."
        )
    if config.benchmark:
        _check(dataset, config.benchmark, [id for scene in records.values() for id in scene.tours])
    return statistics


def _check(dataset: Dataset, name: BenchmarkName, tour_ids: Sequence[str]) -> None:
    """Hold the finished tours to the benchmark's checksums."""
    checksums, wrong = BENCHMARKS[name].checksums, []
    for id in tour_ids:
        episodes = read_json(record_path(dataset.tour(id)), TourRecord).episodes
        if checksum(chain(*episodes.values())) != checksums.get(id):
            wrong.append(id)
    if wrong:
        versions = ", ".join(f"{library} {version(library)}" for library in ("numpy", "scipy", "shapely"))
        raise InputError(
            f"{dataset.root} is not {name}: the episodes of {len(wrong)} of {len(tour_ids)} tours differ "
            f"({', '.join(wrong)}). Delete their folders in tours/ and run again. If they still differ, "
            f"this platform computes them otherwise ({platform.machine()}, {versions}): please report it."
        )
    log.info(
        "%d of the %d tours of %s are made, and match their checksums.", len(tour_ids), len(checksums), name
    )


def _jobs(config: GenerateConfig, sources: Sequence[Source], is_unseen: bool) -> list[SceneJob]:
    if config.has_totals and not sources and any(quota(config, is_unseen, 0, 1).values()):
        raise InputError(f"the totals need {'unseen' if is_unseen else 'seen'} scenes, but there are none")
    return [
        SceneJob(config, source, quota(config, is_unseen, index, len(sources)))
        for index, source in enumerate(sources)
    ]


def _is_done(job: SceneJob) -> bool:
    record = job.record()
    return bool(
        record and not record.error and all(job.dataset.tour(id).folder.exists() for id in record.tours)
    )


def _run(jobs: Sequence[SceneJob], config: GenerateConfig, manifest: Manifest) -> int:
    """Run the jobs that are not done, and count those that fail."""
    waiting = [job for job in jobs if not _is_done(job)]
    if len(waiting) < len(jobs):
        log.info("Resuming: %d of %d scenes are done.", len(jobs) - len(waiting), len(jobs))
    # Largest first, so that the run does not end with one worker on a large scene and the rest idle.
    waiting.sort(key=lambda job: -likely_cost(job.source, config))
    if config.ray:
        outcomes = run_on_ray(waiting, config.ray, config.workers, wants_gpu=manifest.simulator == "habitat")
    else:
        outcomes = run_here(waiting, config.workers or default_workers())
    failures = 0
    with logging_redirect_tqdm([logging.getLogger("navmind")]):
        for job, reason in progress(outcomes, "Touring scenes", "scene", len(waiting)):
            if reason:
                log.warning("Scene %s failed: %s", job.source.id, reason)
                failures += 1
    return failures


def _assemble(dataset: Dataset, scenes: dict[str, SceneRecord]) -> Statistics:
    tours = [
        read_json(record_path(dataset.tour(id)), TourRecord)
        for scene in scenes.values()
        for id in scene.tours
    ]
    for split in SPLITS:
        write_jsonl(dataset.split_path(split), (e for tour in tours for e in tour.episodes.get(split, [])))
    failed = {id: scene.error for id, scene in scenes.items() if scene.error}
    coverage = {id: scene.coverage for id, scene in scenes.items() if scene.coverage}
    statistics = Statistics.of(tours, failed, coverage)
    write_json(dataset.root / "stats.json", statistics)
    write_card(dataset, statistics, tours, {credit for scene in scenes.values() for credit in scene.credits})
    for warning in statistics.warnings:
        log.warning("%s The scenes are listed in %s.", warning, dataset.root / "README.md")
    if statistics.total < statistics.wanted:
        log.warning(
            "The tours have only %d distinct routes of the %d asked.", statistics.total, statistics.wanted
        )
    return statistics


def _sweep(dataset: Dataset) -> None:
    """Remove what killed runs left half-written. Every scene is done, so no worker is writing."""
    for name in (".drafts", "logs"):
        shutil.rmtree(dataset.root / name, ignore_errors=True)
    for folder in (dataset.root / "records", dataset.houses):
        for draft in folder.rglob(".*.tmp"):
            draft.unlink(missing_ok=True)
