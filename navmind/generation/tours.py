"""One tour of a storey, from the walk to its episodes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from navmind.core.csv_files import write_csv
from navmind.core.files import read_json, write_json
from navmind.core.floor import Floor, PlanView
from navmind.core.geometry import Box
from navmind.core.records import CognitiveMap, SceneObject, Split, TourPose
from navmind.core.seeds import stream
from navmind.core.storeys import on_storey
from navmind.formats.dataset import Manifest, Tour
from navmind.generation.episodes import EpisodeSampler, TourEpisodes, find_sites
from navmind.generation.splits import Quota
from navmind.generation.survey import Surveyor, walls_at
from navmind.generation.turning import Turn
from navmind.mapping.chains import ChainFinder
from navmind.mapping.cleaning import tidy
from navmind.mapping.cognitive_map import Entity, build_map
from navmind.mapping.doorways import find_doorways
from navmind.mapping.map_search import MapSearch
from navmind.mapping.naming import has_raw_labels, join_parts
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
    scene: Surveyor,
    navigator: Navigator,
    tour: Tour,
    scene_id: str,
    manifest: Manifest,
    quota: Quota,
    turn: Turn | None,
    earlier: Sequence[Tour],
    screens_labels: bool,
) -> None:
    """Survey a storey and write the tour's files. ``earlier`` are the storey's tours before this one."""
    floor = navigator.floor
    sighted, walls, poses = scene.survey(navigator, tour)
    seen = [obj for obj in map(tidy, sighted) if on_storey(obj, floor.height)]
    is_scan = screens_labels and has_raw_labels(seen)
    if is_scan:
        seen = join_parts(seen)
    doorways = sorted(find_doorways(floor, walls), key=lambda box: _first_visit(box, poses))
    if turn:
        cognitive_map, entities = turn.build_map(seen, floor.height, doorways, manifest.max_landmarks)
    else:
        cognitive_map, entities = build_map(seen, floor.height, doorways, manifest.max_landmarks, is_scan)
    search = None
    if manifest.map_kind == "rooms":
        in_rooms = turn.rooms_map(cognitive_map, floor, entities) if turn else rooms_map(cognitive_map, floor)
        cognitive_map, ids = renumbered(in_rooms)
        entities = [replace(entity, landmark=ids[entity.landmark]) for entity in entities]
        search = MapSearch(cognitive_map) if entities else None

    write_csv(tour.folder / "objects.csv", seen, list(SceneObject.model_fields))
    write_json(tour.folder / "map.json", cognitive_map)
    write_json(tour.folder / "floor.json", _FloorFile(**floor.model_dump(), floorplan=floor.view))

    if turn:
        # The camera misses a wall that is hidden from both sides, and would let a goal be reached through it.
        walls = walls_at(turn.mesh, floor.height + manifest.camera.elevation_m)
        stops = turn.stops(cognitive_map, entities, navigator, walls)
        sites, unusable = turn.find_sites(entities, seen, stops, navigator, walls, manifest.queries)
    else:
        stops = MapStops(cognitive_map, entities, navigator, walls)
        sites, unusable = find_sites(entities, seen, stops, navigator, manifest.queries, is_scan)
    chains = ChainFinder(stops.landmarks, stops.objects, navigator)
    sampler = EpisodeSampler(
        sites, chains, navigator, scene_id, tour.id, manifest.dataset_id, search, manifest.has_video
    )
    taken = _taken_pairs(earlier, cognitive_map, entities)
    record = TourRecord(
        **dict(sampler.sample(quota, stream("episodes", manifest.seed, tour.id), taken)),
        wanted=sum(quota.values()),
        unusable=unusable,
        duration_s=poses[-1].time if poses else 0,
        floor_area_m2=round(floor.polygon.area, 1),
        landmarks=[landmark.label for landmark in cognitive_map.landmarks],
    )
    write_json(record_path(tour), record)


def _taken_pairs(
    earlier: Sequence[Tour], cognitive_map: CognitiveMap, entities: Sequence[Entity]
) -> dict[tuple[int, int], Split | None]:
    """The split that has each of the map's landmark pairs in earlier tours; ``None`` if several do.

    Each tour numbers its own landmarks, and may attach an object to another one. So an episode takes both
    the pair of its landmarks and the pair to which its objects attach here.
    """
    ids = {(one.label, one.bbox): one.id for one in cognitive_map.landmarks}
    anchors = {entity.thing.id: entity.landmark for entity in entities}
    splits: dict[tuple[int, int], set[Split]] = defaultdict(set)
    for tour in earlier:
        same = {one.id: ids.get((one.label, one.bbox)) for one in tour.map().landmarks}
        for split, episodes in read_json(record_path(tour), TourRecord).episodes.items():
            for episode in episodes:
                objects = episode.start_object, episode.goal_object
                for a, b in (map(same.get, episode.landmark_pair), map(anchors.get, objects)):
                    if a is not None and b is not None and a != b:
                        splits[min(a, b), max(a, b)].add(split)
    return {pair: names.pop() if len(names) == 1 else None for pair, names in splits.items()}


def _first_visit(doorway: Box, poses: Sequence[TourPose]) -> float:
    return next((pose.time for pose in poses if doorway.distance(pose.point) < 1), math.inf)
