"""One scene's share of a dataset: a tour, a map and episodes for each of its storeys."""

from __future__ import annotations

import math
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from navmind.core.dataset import POSE_COLUMNS, Dataset, Tour
from navmind.core.errors import InputError
from navmind.core.files import write_csv, write_json
from navmind.core.floor import Floor, PlanView
from navmind.core.geometry import Box
from navmind.core.objects import SceneObject
from navmind.core.records import Record, TourPose
from navmind.core.seeds import stream
from navmind.generation.config import Preset
from navmind.generation.episodes import EpisodeSampler, TourEpisodes
from navmind.generation.filming import film
from navmind.generation.floorplan import draw_floorplan
from navmind.generation.sites import survey
from navmind.generation.splits import Quota, part_of
from navmind.generation.walk import plan_walk
from navmind.mapping.cleaning import on_storey, tidy
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.doorways import find_doorways
from navmind.scenes.house import build_house
from navmind.scenes.layout import SceneFiles
from navmind.scenes.writing import write_hm3d
from navmind.sim.backends import open_simulator
from navmind.sim.base import Navigator, Simulator


class TourRecord(TourEpisodes):
    tour_id: str
    wanted: int
    unusable: dict[str, int]


class SceneRecord(Record):
    """Written last: a scene that has one is finished."""

    tours: list[TourRecord]


class _FloorFile(Floor):
    floorplan: PlanView


@dataclass(frozen=True)
class SceneJob:
    dataset: Dataset
    preset: Preset
    scene_id: str
    source: SceneFiles | int
    """Scene files, or the index of a procedural house."""
    quota: Quota
    quota_is_total: bool
    """Whether the storeys share the quota, or each owes all of it."""

    @property
    def record(self) -> Path:
        return self.dataset.root / "records" / f"{self.scene_id}.json"


def run_job(job: SceneJob) -> None:
    manifest = job.dataset.manifest
    files = job.source
    if isinstance(files, int):
        files = write_hm3d(build_house(manifest.seed, files), job.dataset.houses, job.scene_id)
    tours = []
    with closing(open_simulator(manifest.simulator, files, manifest.camera, manifest.agent)) as simulator:
        storeys = simulator.storeys()
        if not storeys:
            raise InputError(f"{files.stage}: no walkable floor has annotated furniture on it")
        for index, navigator in enumerate(storeys):
            tour = job.dataset.tour(f"{job.scene_id}-f{index}")
            share = {split: part_of(count, index, len(storeys)) for split, count in job.quota.items()}
            # The tour is made in a hidden folder, so that it appears whole or not at all.
            draft = Tour(job.dataset.root / ".drafts" / tour.id)
            draft.folder.mkdir(parents=True, exist_ok=True)
            tours.append(
                _make_tour(job, simulator, navigator, draft, share if job.quota_is_total else job.quota)
            )
            shutil.rmtree(tour.folder, ignore_errors=True)
            tour.folder.parent.mkdir(exist_ok=True)
            draft.folder.rename(tour.folder)
    write_json(job.record, SceneRecord(tours=tours))


def _make_tour(
    job: SceneJob, simulator: Simulator, navigator: Navigator, tour: Tour, quota: Quota
) -> TourRecord:
    manifest, floor = job.dataset.manifest, navigator.floor
    poses = plan_walk(navigator, manifest.agent, manifest.fps, stream("walk", manifest.seed, tour.id))
    sightings = film(simulator, manifest.camera, poses, manifest.fps, tour.video)
    seen = [thing for thing in map(tidy, sightings.seen) if on_storey(thing, floor.height)]
    doorways = sorted(find_doorways(floor, sightings.walls), key=lambda box: _first_visit(box, poses))
    cognitive_map, entities = build_map(seen, floor.height, doorways, job.preset.max_landmarks)

    write_csv(tour.folder / "poses.csv", poses, POSE_COLUMNS)
    write_csv(tour.folder / "objects.csv", seen, list(SceneObject.model_fields))
    write_json(tour.folder / "map.json", cognitive_map)
    write_json(tour.folder / "floor.json", _FloorFile(**floor.model_dump(), floorplan=floor.view))
    draw_floorplan(simulator, floor, sightings.walls, tour.floorplan)
    simulator.save_navmesh(tour.navmesh)

    found = survey(cognitive_map, entities, seen, navigator, sightings.walls)
    sampler = EpisodeSampler(found, navigator, job.scene_id, tour.id, manifest.dataset_id)
    sampled = sampler.sample(quota, stream("episodes", manifest.seed, tour.id))
    return TourRecord(**dict(sampled), tour_id=tour.id, wanted=sum(quota.values()), unusable=found.unusable)


def _first_visit(doorway: Box, poses: Sequence[TourPose]) -> float:
    return next((pose.time for pose in poses if doorway.distance(pose.point) < 1), math.inf)
