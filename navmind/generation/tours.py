"""One storey's tour, from the walk to its episodes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from navmind.core.csv_files import write_csv
from navmind.core.files import write_json
from navmind.core.floor import Floor, PlanView
from navmind.core.geometry import Box
from navmind.core.records import SceneObject, TourPose
from navmind.core.seeds import stream
from navmind.formats.dataset import Manifest, Tour
from navmind.generation.episodes import EpisodeSampler, TourEpisodes, find_sites
from navmind.generation.splits import Quota
from navmind.generation.survey import Surveyor
from navmind.mapping.chains import ChainFinder
from navmind.mapping.cleaning import on_storey, tidy
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.doorways import find_doorways
from navmind.mapping.map_search import MapSearch
from navmind.mapping.numbering import renumbered
from navmind.mapping.rooms import rooms_map
from navmind.mapping.stops import MapStops
from navmind.navigation.navigator import Navigator


class TourRecord(TourEpisodes):
    """A tour's share of the splits and of the statistics."""

    wanted: int
    unusable: dict[str, int]
    duration_s: float
    floor_area_m2: float
    landmarks: list[str]


class _FloorFile(Floor):
    floorplan: PlanView


def record_path(tour: Tour) -> Path:
    return tour.folder / "record.json"


def make_tour(
    scene: Surveyor, navigator: Navigator, tour: Tour, scene_id: str, manifest: Manifest, quota: Quota
) -> None:
    floor = navigator.floor
    sighted, walls, poses = scene.survey(navigator, tour)
    seen = [obj for obj in map(tidy, sighted) if on_storey(obj, floor.height)]
    doorways = sorted(find_doorways(floor, walls), key=lambda box: _first_visit(box, poses))
    cognitive_map, entities = build_map(seen, floor.height, doorways, manifest.max_landmarks)
    search = None
    if manifest.map_kind == "rooms":
        cognitive_map, ids = renumbered(rooms_map(cognitive_map, floor))
        entities = [replace(entity, landmark=ids[entity.landmark]) for entity in entities]
        search = MapSearch(cognitive_map) if entities else None

    write_csv(tour.folder / "objects.csv", seen, list(SceneObject.model_fields))
    write_json(tour.folder / "map.json", cognitive_map)
    write_json(tour.folder / "floor.json", _FloorFile(**floor.model_dump(), floorplan=floor.view))

    stops = MapStops(cognitive_map, entities, navigator, walls)
    sites, unusable = find_sites(entities, seen, stops, navigator, manifest.queries)
    chains = ChainFinder(stops.landmarks, stops.objects, navigator)
    sampler = EpisodeSampler(
        sites, chains, navigator, scene_id, tour.id, manifest.dataset_id, search, manifest.has_video
    )
    record = TourRecord(
        **dict(sampler.sample(quota, stream("episodes", manifest.seed, tour.id))),
        wanted=sum(quota.values()),
        unusable=unusable,
        duration_s=poses[-1].time if poses else 0,
        floor_area_m2=round(floor.polygon.area, 1),
        landmarks=[landmark.label for landmark in cognitive_map.landmarks],
    )
    write_json(record_path(tour), record)


def _first_visit(doorway: Box, poses: Sequence[TourPose]) -> float:
    return next((pose.time for pose in poses if doorway.distance(pose.point) < 1), math.inf)
