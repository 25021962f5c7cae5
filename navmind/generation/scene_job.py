"""One scene's share of a dataset: a tour for each of its storeys."""

from __future__ import annotations

import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from navmind.core.dataset import Dataset, Tour
from navmind.core.errors import InputError
from navmind.core.files import read_json, write_json
from navmind.core.records import Record
from navmind.generation.config import PRESETS, GenerateConfig
from navmind.generation.sources import Source, scene_files
from navmind.generation.splits import Quota, part_of
from navmind.generation.tours import make_tour
from navmind.scenes.mesh import Credit
from navmind.sim.backends import open_simulator


class SceneRecord(Record):
    """How a scene ended. A rerun tries again those that failed."""

    tours: list[str] = []
    credits: list[Credit] = []
    error: str | None = None


@dataclass(frozen=True)
class SceneJob:
    config: GenerateConfig
    source: Source
    quota: Quota
    """For each storey or, if the config gives totals, for all of them together."""

    @property
    def dataset(self) -> Dataset:
        return Dataset(self.config.out)

    @property
    def record_path(self) -> Path:
        return self.config.out / "records" / f"{self.source.id}.json"

    @property
    def log_path(self) -> Path:
        return self.config.out / "logs" / f"{self.source.id}.log"

    @property
    def drafts(self) -> Path:
        return self.config.out / ".drafts" / self.source.id

    def record(self) -> SceneRecord | None:
        return read_json(self.record_path, SceneRecord) if self.record_path.exists() else None


def run_job(job: SceneJob, gpu: int | None = None) -> None:
    dataset, scene_id = job.dataset, job.source.id
    manifest, max_landmarks = dataset.manifest, PRESETS[job.config.preset].max_landmarks
    files, credits = scene_files(job.source, job.config, dataset.houses)
    with closing(
        open_simulator(manifest.simulator, files, manifest.camera, manifest.agent, gpu)
    ) as simulator:
        storeys = simulator.storeys()
        if not storeys:
            raise InputError(f"{files.stage}: no walkable floor has annotated furniture on it")
        tours = [dataset.tour(f"{scene_id}-f{index}") for index in range(len(storeys))]
        for index, (tour, navigator) in enumerate(zip(tours, storeys)):
            if tour.folder.exists():
                continue
            quota = job.quota
            if job.config.has_totals:
                quota = {split: part_of(count, index, len(storeys)) for split, count in quota.items()}
            # The tour is made in a hidden folder, so that it appears whole or not at all.
            job.drafts.mkdir(parents=True, exist_ok=True)
            draft = Tour(Path(tempfile.mkdtemp(dir=job.drafts), tour.id))
            draft.folder.mkdir()
            make_tour(simulator, navigator, draft, scene_id, manifest, max_landmarks, quota)
            tour.folder.parent.mkdir(exist_ok=True)
            draft.folder.rename(tour.folder)
    write_json(job.record_path, SceneRecord(tours=[tour.id for tour in tours], credits=list(credits)))
