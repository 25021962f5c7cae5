"""One scene's share of a dataset: the tours of each of its storeys."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import Field

from navmind.core.errors import InputError
from navmind.core.files import read_json, write_json
from navmind.core.records import Record
from navmind.core.storeys import is_level
from navmind.formats.dataset import Dataset, Tour, storey_id, tour_ids
from navmind.generation.config import GenerateConfig
from navmind.generation.sources import Source, scene_files, scene_mesh
from navmind.generation.splits import Quota
from navmind.generation.survey import CameraSurveyor, MeshSurveyor, Surveyor
from navmind.generation.tours import TourRecord, make_tour, record_path
from navmind.scenes.layout import SceneFiles
from navmind.scenes.mesh import Credit
from navmind.sim.backends import open_simulator
from navmind.sim.storeys import Coverage


class SceneRecord(Record):
    """How a scene ended. A rerun tries again those that failed."""

    tours: list[str] = []
    credits: list[Credit] = []
    turn_deg: float = Field(default=0, exclude_if=lambda angle_deg: not angle_deg)
    """What ``--turn`` added to each bearing."""
    coverage: Coverage | None = Field(default=None, exclude_if=lambda coverage: coverage is None)
    """Only if some floor is left out, or the navmesh was replaced."""
    error: str | None = None


@dataclass(frozen=True)
class SceneJob:
    config: GenerateConfig
    source: Source
    quota: Quota
    """For each tour or, if the config gives totals, for all of them together."""

    @cached_property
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

    def finished_tours(self) -> list[str]:
        tours = map(Tour, (self.config.out / "tours").glob(f"{self.source.id}-f*"))
        return sorted(tour.id for tour in tours if tour.scene_id == self.source.id)

    def storey_numbers(self, heights: Sequence[float]) -> list[int]:
        """Number the storeys. A toured one keeps its number, as an earlier release may have missed others."""
        toured = {
            int(id.rpartition("-f")[2]): self.dataset.tour(id).floor().height
            for id in self.finished_tours()
            if id == storey_id(id)
        }
        unused = (number for number in itertools.count() if number not in toured)
        numbers: list[int] = []
        for height in heights:
            level = (number for number, y in toured.items() if is_level(y, height) and number not in numbers)
            numbers.append(next(itertools.chain(level, unused)))
        return numbers

    def record(self) -> SceneRecord | None:
        return read_json(self.record_path, SceneRecord) if self.record_path.exists() else None


def run_job(job: SceneJob, gpu: int | None = None) -> None:
    dataset, scene_id = job.dataset, job.source.id
    manifest = dataset.manifest
    scene: Surveyor
    if manifest.has_video:
        files, credits, turn = scene_files(job.source, job.config, dataset.houses)
        simulator = open_simulator(
            manifest.simulator, files, manifest.camera, manifest.agent, gpu, manifest.is_portable
        )
        scene, name = CameraSurveyor(simulator, manifest), str(files.stage)
    else:
        mesh, turn = scene_mesh(job.source, job.config)
        scene, name, credits = MeshSurveyor(mesh, manifest), scene_id, mesh.credits
    with closing(scene):
        storeys = scene.storeys()
        if not storeys:
            raise InputError(f"{name}: no walkable floor has annotated furniture on it")
        coverage, screens = scene.coverage(), manifest.screens_scans and isinstance(job.source, SceneFiles)
        tours = [
            list(map(dataset.tour, tour_ids(scene_id, number, job.config.tours)))
            for number in job.storey_numbers([storey.floor.height for storey in storeys])
        ]
        job.drafts.mkdir(parents=True, exist_ok=True)
        owed = dict(job.quota)
        landmarks = 0
        # Smallest first, so that what a landing cannot give passes to a larger storey.
        ordered = [
            (tour, navigator, its_tours[:number])
            for its_tours, navigator in sorted(
                zip(tours, storeys), key=lambda pair: pair[1].floor.polygon.area
            )
            for number, tour in enumerate(its_tours)
        ]
        for index, (tour, navigator, earlier) in enumerate(ordered):
            if not tour.folder.exists():
                share = {split: count // (len(ordered) - index) for split, count in owed.items()}
                quota = share if job.config.has_totals else job.quota
                # Made in a hidden folder, so that the tour appears whole or not at all.
                draft = Tour(Path(tempfile.mkdtemp(dir=job.drafts), tour.id))
                draft.folder.mkdir()
                make_tour(scene, navigator, draft, scene_id, manifest, quota, turn, earlier, screens)
                tour.folder.parent.mkdir(exist_ok=True)
                draft.folder.rename(tour.folder)
            record = read_json(record_path(tour), TourRecord)
            owed = {split: count - len(record.episodes[split]) for split, count in owed.items()}
            landmarks += len(record.landmarks)
    if not landmarks:
        raise InputError(f"{name}: its tours saw no landmark. Does the semantic mesh match the scene?")
    ended = SceneRecord(
        tours=[tour.id for its_tours in tours for tour in its_tours],
        credits=list(credits),
        turn_deg=turn.angle_deg if turn else 0,
        coverage=coverage if coverage.is_notable else None,
    )
    write_json(job.record_path, ended)
