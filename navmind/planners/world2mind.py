"""World2Mind as the planner. It remembers the scene that it reconstructed."""

from __future__ import annotations

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from navmind.core.axes import Up, point_from, point_to
from navmind.core.errors import InputError, NoRoute, Unavailable
from navmind.core.records import MAX_COORDINATE_M, CognitiveMap, Pose, SceneObject
from navmind.formats.dataset import Dataset
from navmind.formats.text_forms import map_text, plan_text
from navmind.mapping.cleaning import foreground
from navmind.models.chat import Chat, open_chat
from navmind.planners.base import Answer, MappedTour, PredictionJob, Query, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.given_frame import GivenFrame, up_axis
from navmind.planners.memory import Memory, thinned
from navmind.planners.requests.reader import as_start
from navmind.planners.requests.uses import prepare
from navmind.planners.requests.wording import Reading
from navmind.planners.route_finder import RouteFinder
from navmind.recordings.recording import Recording
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.pipeline import reconstruct
from navmind.world2mind.reconstruction.colour_fusion import ColourFusion
from navmind.world2mind.reconstruction.scene import MAX_INSTANCES, Scene

log = logging.getLogger(__name__)

_MAX_CORNERS = 5000  # planning takes memory by their square
_MAX_SIDE_M = 500
_MAX_WALL_POINTS = 200_000
_MAX_LABEL_CHARS = 500
_BYTES_A_VOXEL = 15  # of the cloud, unpacked


class World2MindPlanner(TourPlanner):
    """Plans on a scene reconstructed from the recording alone."""

    identity = "World2Mind"

    def __init__(self, config: PlannerConfig, job: PredictionJob | None = None) -> None:
        self._config, self._job, chosen = config, job, config.perception
        if job:
            job.dataset.require_video("World2Mind")
        if (
            job
            and "recorded" in (chosen.depth_from, chosen.masks_from)
            and not job.dataset.manifest.has_depth
        ):
            raise InputError(
                f"{job.dataset.root} has no depth or category images. Generate it with --save-depth, which "
                "keeps its episodes as they are, or leave out --depth-from and --masks-from."
            )
        self._perception = Perception(chosen)
        self._chat: Chat | None = None
        self.label = self._label(self._perception.label)

    def _label(self, perception: str) -> str:
        name = f"world2mind, {self.truth_seen(self._job.dataset)}" if self._job else self.identity
        helper = f", helped by {self._config.vlm.model}" if self._config.vlm.model else ""
        return f"{name} ({perception[:_MAX_LABEL_CHARS]}){helper}"

    def truth_seen(self, dataset: Dataset) -> str:
        return self._config.perception.in_a_dataset

    def provenance(self) -> dict[str, Any]:
        return {"model": self._config.vlm.model, "settings": self._config.perception.changed}

    def start(self, proven: bool = False) -> None:
        if self._config.vlm.model:
            self._chat = open_chat(self._config.vlm, long_lived=self._job is None)

    def close(self) -> None:
        if self._chat:
            self._chat.close()

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> World2MindTour:
        depth, masks = self._perception.open(recording)
        # Only pictures and exports need the colours.
        colours = None if self._job and not self._job.is_drawn else ColourFusion(len(depth))
        scene, up = _with_true_up(reconstruct(depth, masks, watch=colours), recording.up)
        if not any(thing.is_on_the_map for thing in scene.instances):
            log.warning("No object was found in %s.", recording.video)
        scene = scene.model_copy(update={"track": thinned(scene.track)})
        track = list(map(GivenFrame(scene).point, (pose.point for pose in scene.track)))
        return self.restore(
            Memory.of(self.identity, up, track, scene=scene, cloud=colours and colours.cloud())
        )

    def restore(self, state: Memory) -> World2MindTour:
        if (scene := state.scene) is None:
            raise InputError("it holds no scene")
        if not self._job:
            _check_scene(scene)
            prepare()
        finder = RouteFinder(
            scene, self._config.max_landmarks, self._chat, self._perception.embed_texts, state.cloud
        )
        state = state.model_copy(update={"scene": finder.scene})  # an older memory gains its rooms
        return World2MindTour(self, self._label(scene.perception or "perception not recorded"), state, finder)


class World2MindTour(MappedTour):
    def __init__(self, planner: World2MindPlanner, label: str, state: Memory, finder: RouteFinder) -> None:
        assert state.scene
        self._planner, self._state, self._finder, self.scene = planner, state, finder, state.scene
        self.label, self.map = label, finder.given_map()
        self.map_text = map_text(self.map, "json")
        self.rooms = list(map(finder.frame.apply, finder.reader.table.rooms))
        self.working_bytes = finder.paths.working_bytes + _BYTES_A_VOXEL * (
            state.cloud.count if state.cloud else 0
        )
        self._turn = threading.Lock()  # GEOS crashes the process if two threads use one prepared polygon

    def state(self) -> Memory:
        return self._state

    def rooms_map(self) -> CognitiveMap:
        """The map as ``generate --map rooms`` would give it."""
        with self._turn:
            return self._finder.given_rooms_map()

    def paper_map(self) -> CognitiveMap:
        return self._finder.given_paper_map()

    def suggestions(self) -> list[str]:
        """The rooms, and each kind of object: "the sofa" if there is one, and else "a chair"."""
        table, found = self._finder.reader.table, []
        labels = [thing.label for thing in foreground(table.objects) if thing.is_on_the_map]
        for kind in (Counter(room.label for room in table.rooms), Counter(labels)):
            for label, count in sorted(kind.items()):
                words = f"{'the' if count == 1 else 'an' if label[0] in 'aeiou' else 'a'} {label}"
                with suppress(InputError), self._turn:
                    if any(map(self._finder.places, self._finder.reader.read(words, asks=False).goals)):
                        found.append(words)
        return found

    def with_scene(self, scene: Scene) -> World2MindTour:
        return self._planner.restore(self._state.model_copy(update={"scene": scene}))

    def choices(self, words: str) -> list[SceneObject]:
        """The objects that a description may mean."""
        return self._read(words).goals

    def _read(self, words: str) -> Reading:
        try:
            return self._finder.read(words)
        except (NoRoute, Unavailable):
            raise
        except InputError as error:  # such as a missing model, whose message cannot say which words needed it
            raise InputError(f"{words!r}: {error}") from None

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        return (self._with_path(query) if query.ends else self._best_guess(query) for query in queries)

    def _best_guess(self, query: Query) -> Answer:
        finder = self._finder
        try:
            with self._turn:
                plan = finder.answer(finder.plan(*finder.reader.ends(query.text), guess=True))
        except NoRoute as reason:
            return Answer.no_route(query, reason)
        return Answer(query, plan_text(plan, "json"))

    def _with_path(self, query: Query) -> Answer:
        # The words are settled first, since a model may take long over them.
        start = query.start
        try:
            begun = start if isinstance(start, Pose) else self._read(start)
        except NoRoute as refusal:
            raise as_start(refusal) from None
        reading = self._read(query.goal)
        if isinstance(begun, Reading):
            reading = replace(reading, remarks=[*begun.remarks, *reading.remarks])
        origin = begun.goals[0] if isinstance(begun, Reading) else self._finder.frame.pose_from(begun)
        with self._turn:
            return Answer(query, path=self._finder.path(origin, reading))


def _with_true_up(scene: Scene, stated: Up) -> tuple[Scene, Up]:
    """The scene as if the recording had named the right axis, since that decides the floor's coordinates."""
    if up_axis(scene) == "x":
        log.warning(
            "In the depth images the vertical is the poses' X axis, for which NavMind has no floor "
            "coordinates. Positions are those of the world turned until %s is up.",
            stated.upper(),
        )
    if scene.rotation is None or up_axis(scene) != "z":
        return scene, stated
    found: Up = "z" if stated == "y" else "y"
    log.warning(
        "In the depth images the vertical is the poses' %s axis, not %s. Positions are as with --up %s.",
        found.upper(),
        stated.upper(),
        found,
    )
    rows = tuple(point_from(found, point_to(stated, row)) for row in scene.rotation)
    return scene.model_copy(update={"rotation": rows}), found


def _check_scene(scene: Scene) -> None:
    """Refuse a scene that is malformed or too large. A memory is a file, which anyone may have edited."""
    if len(scene.instances) > MAX_INSTANCES:
        raise InputError(f"the place has more than the limit of {MAX_INSTANCES:,} objects")
    if len(scene.walls) > _MAX_WALL_POINTS:
        raise InputError(f"the walls have more than the limit of {_MAX_WALL_POINTS:,} points")
    if len({thing.id for thing in scene.instances if thing.id >= 0}) < len(scene.instances):
        raise InputError("each object needs an id of its own, from 0")
    shapes = [*scene.walls, *(thing.box for thing in scene.instances)]
    shapes += [point for thing in scene.instances for line in thing.seen_from for point in line]
    shapes += [point for thing in scene.instances for point in thing.outline]
    shapes += [point for room in scene.rooms for point in room.outline]
    if any(len(room.outline) < 3 for room in scene.rooms) or len({r.id for r in scene.rooms}) < len(
        scene.rooms
    ):
        raise InputError("each room needs an id of its own, and an outline of three corners or more")
    shapes += scene.floor.outline if scene.floor else []
    if any(abs(metres) > MAX_COORDINATE_M for shape in shapes for metres in shape):
        raise InputError(f"part of the place is over the limit of {MAX_COORDINATE_M} m from the origin")
    if floor := scene.floor:
        sizes = [len(ring) for ring in (floor.outline, *floor.holes)]
        if sum(sizes) > _MAX_CORNERS:
            raise InputError(f"the floor has more than the limit of {_MAX_CORNERS:,} corners")
        if min(sizes) < 3 or not floor.polygon.is_valid:
            raise InputError("the floor is not a polygon")
        xmin, zmin, xmax, zmax = floor.polygon.bounds
        if max(xmax - xmin, zmax - zmin) > _MAX_SIDE_M:
            raise InputError(f"the floor is longer than the limit of {_MAX_SIDE_M} m")
