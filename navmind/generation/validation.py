"""``navmind validate``: check a dataset from its files alone, trusting nothing that made it."""

from __future__ import annotations

import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from navmind.core.errors import InputError
from navmind.core.labels import is_background
from navmind.core.records import DOORWAY, SPLITS, Episode, Split, difficulty
from navmind.formats.dataset import Dataset, Manifest, SimulatorName, Tour, by_tour, storey_id
from navmind.generation.filming import SEEN_FRAMES
from navmind.mapping.cleaning import foreground
from navmind.mapping.referents import referents, spells
from navmind.navigation.execution import execute
from navmind.recordings.video import count_frames
from navmind.runtime.progress import progress
from navmind.sim.backends import floor_agent, open_navigator, simulator_version
from navmind.sim.recast import body

log = logging.getLogger(__name__)

_CHECKS = ("schema", "frames", "descriptions", "sightings", "chains", "leaks")
_OF_THE_VIDEO = ("frames", "sightings")


def _schema(tour: Tour, episodes: Sequence[Episode]) -> Iterator[str]:
    """The tour's files parse, and its records refer to one another rightly."""
    cognitive_map = tour.map()
    tour.floor()
    if not tour.floorplan.is_file():
        yield f"{tour.floorplan} is missing"
    ids = [landmark.id for landmark in cognitive_map.landmarks]
    in_regions = [id for region in cognitive_map.regions for id in region.landmarks]
    if len(set(ids)) < len(ids) or sorted(ids) != sorted(in_regions):
        yield f"{tour.id}: the map's landmarks are not in one region each, under one id each"
    rooms = {id for landmark in cognitive_map.landmarks for id in landmark.rooms}
    if not rooms <= {region.id for region in cognitive_map.regions}:
        yield f"{tour.id}: a landmark names a room that is not on the map"
    if not {obj.landmark for obj in cognitive_map.objects} <= set(ids):
        yield f"{tour.id}: an object of the map names a landmark that is not there"
    boxes = {obj.id: obj.box for obj in tour.objects()}
    for episode in episodes:
        plan = episode.plan
        if episode.difficulty != difficulty(episode.geodesic_distance):
            yield f"{episode.episode_id}: {episode.geodesic_distance} m is not {episode.difficulty}"
        if not {step.lm for step in plan.steps} <= {None, *ids}:
            yield f"{episode.episode_id}: a step names a landmark that is not on the map"
        ends = boxes.get(episode.start_object), boxes.get(episode.goal_object)
        if ends != (plan.start.bbox, plan.goal.bbox):
            yield f"{episode.episode_id}: its start or goal is not the object in objects.csv"


def _frames(tour: Tour, fps: int) -> Iterator[str]:
    poses, frames = tour.poses(), count_frames(tour.video)
    if len(poses) != frames:
        yield f"{tour.id}: {frames} frames but {len(poses)} poses"
    if any(pose.frame != index or abs(pose.time - index / fps) > 0.001 for index, pose in enumerate(poses)):
        yield f"{tour.id}: the poses are not frames 0, 1, 2... at {fps} fps"


def _descriptions(tour: Tour, episodes: Sequence[Episode], manifest: Manifest) -> Iterator[str]:
    every = tour.objects()
    objects, outdated = foreground(every), 0

    def held_when_made(words: str, meant: int) -> bool:
        """An earlier release knew fewer synonyms. Those that it knew are in the labels that it stored."""
        if manifest.screens_scans or not manifest.scenes_from_files:
            return False
        known = [obj for obj in every if obj.label in words or not is_background(obj.label)]
        return [obj.id for obj in referents(words, known, spells)] == [meant]

    for e in episodes:
        for words, meant in ((e.start_description, e.start_object), (e.goal_description, e.goal_object)):
            fits = [obj.id for obj in referents(words, objects)]
            if words not in e.query:
                yield f"{e.episode_id}: the query lacks {words!r}"
            elif fits != [meant] and held_when_made(words, meant):
                outdated += 1
            elif fits != [meant]:
                yield f"{e.episode_id}: {words!r} fits the objects {fits}, not {meant} alone"
    if outdated:
        log.warning(
            "%s: %d description(s) hold by the labels as stored, but not as this release reads labels. "
            "A dataset that is generated afresh has none such.",
            *(tour.id, outdated),
        )


def _sightings(tour: Tour) -> Iterator[str]:
    seen = {(obj.label, obj.box) for obj in tour.objects() if (obj.frames_seen or 0) >= SEEN_FRAMES}
    for landmark in tour.map().landmarks:
        if landmark.label != DOORWAY and (landmark.label, landmark.bbox) not in seen:
            yield f"{tour.id}: landmark {landmark.id} ({landmark.label}) was not seen"


def _chains(
    dataset: Dataset, tour: Tour, episodes: Sequence[Episode], simulator: SimulatorName
) -> Iterator[str]:
    agent, recorded = floor_agent(dataset, tour), dataset.manifest.agent
    if agent != recorded:
        yield f"{tour.id}: its navmesh is for {body(agent)}, but the manifest says {body(recorded)}"
    if episodes:
        navigator = open_navigator(simulator, dataset, tour, episodes[0].scene_id)
        for episode in episodes:
            if failure := execute(episode.plan, episode, navigator).strict_failure:
                yield f"{episode.episode_id}: {failure}"


def _leaks(dataset: Dataset, splits: dict[Split, list[Episode]]) -> Iterator[str]:
    @cache
    def boxes(tour_id: str) -> dict[int, str]:
        """Each tour numbers its own landmarks, so only their boxes match from tour to tour."""
        try:
            return {one.id: str(list(one.bbox)) for one in dataset.tour(tour_id).map().landmarks}
        except InputError:  # the schema check reports it
            return {}

    ids = Counter(episode.episode_id for episodes in splits.values() for episode in episodes)
    yield from (f"{id} is repeated {count} times" for id, count in ids.items() if count > 1)
    scenes, pairs = defaultdict(set), defaultdict(set)
    for split, episodes in splits.items():
        for episode in episodes:
            scenes[episode.scene_id].add(split)
            storey, named = storey_id(episode.tour_id), boxes(episode.tour_id)
            landmarks = sorted(named.get(id, str(id)) for id in episode.landmark_pair)
            pairs[storey, f"the landmark pair {' and '.join(landmarks)}"].add(split)
            pairs[storey, f"the object pair {sorted((episode.start_object, episode.goal_object))}"].add(split)
    for scene, names in scenes.items():
        if "test_unseen" in names and len(names) > 1:
            yield f"the scene {scene} is in {' and '.join(sorted(names))}"
    for (storey, pair), names in pairs.items():
        if len(names) > 1:
            yield f"{storey}: {pair} is in {' and '.join(sorted(names))}"


def validate(dataset: Dataset, simulator: SimulatorName | None = None) -> dict[str, list[str]]:
    """Check a dataset, and return the errors that each check found."""
    simulator = simulator or dataset.manifest.simulator
    simulator_version(simulator)  # a missing simulator is not an error in the dataset
    skipped = () if dataset.manifest.has_video else _OF_THE_VIDEO
    errors: dict[str, list[str]] = {name: [] for name in _CHECKS if name not in skipped}
    splits = {}
    for split in SPLITS:
        try:
            splits[split] = dataset.episodes(split)
        except InputError as error:
            errors["schema"].append(str(error))
    errors["leaks"] += _leaks(dataset, splits)

    groups = by_tour(itertools.chain(*splits.values()))
    if not groups:
        errors["schema"].append(f"{dataset.root} has no episodes")
    tour_ids = sorted({*groups, *(path.parent.name for path in dataset.root.glob("tours/*/map.json"))})
    for tour_id in progress(tour_ids, "Checking tours", "tour"):
        tour, episodes = dataset.tour(tour_id), groups.get(tour_id, [])
        checks = {
            "schema": _schema(tour, episodes),
            "frames": _frames(tour, dataset.manifest.fps),
            "descriptions": _descriptions(tour, episodes, dataset.manifest),
            "sightings": _sightings(tour),
            "chains": _chains(dataset, tour, episodes, simulator),
        }
        for name in checks.keys() & errors.keys():
            try:
                errors[name].extend(checks[name])
            except InputError as error:
                errors[name].append(str(error))
    return errors
