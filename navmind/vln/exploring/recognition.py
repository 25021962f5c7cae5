"""Recognising the goal among all that an explorer has seen, with World2Mind's mapping and its reader."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.core.embodiment import Camera
from navmind.core.errors import InputError, NoRoute
from navmind.core.labels import head_word, is_wall
from navmind.core.records import SEEN_SHARE, Pose
from navmind.mapping.naming import whole_of
from navmind.mapping.referents import may_mean
from navmind.mapping.walls import Walls, thin
from navmind.planners.requests.grammar import parse
from navmind.planners.requests.meanings import Meanings, Notes
from navmind.planners.requests.phrases import Phrase
from navmind.planners.requests.reader import RequestReader
from navmind.planners.requests.table import PlaceTable
from navmind.planners.requests.words import Lexicon, Noun, Token, split
from navmind.recordings.frames import DepthFrame
from navmind.recordings.levelling import find_rotation, turned
from navmind.recordings.rgbd import DepthCamera
from navmind.vln.exploring.doubt import Doubt, doubt_about
from navmind.vln.views import View, eye_level, sized
from navmind.world2mind.perception.base import Naming
from navmind.world2mind.perception.vocabulary import usual_length_m
from navmind.world2mind.recognition.matching import Matcher
from navmind.world2mind.reconstruction.alignment import MAX_DEPTH_M, align
from navmind.world2mind.reconstruction.evidence import Witness
from navmind.world2mind.reconstruction.instances import find_instances
from navmind.world2mind.reconstruction.scene import Instance
from navmind.world2mind.reconstruction.voted_instances import voted_instances

_FRAMES_TO_SQUARE = 12
_STAND_OFF_M, _FARTHEST_M = 0.4, 1.5
_FOR_NEARNESS = 30  # metres of walking that a metre nearer the stand-off is worth
_TRIED_PLACES = 240


@dataclass(frozen=True)
class Finding:
    """The likeliest goal so far, if any, and where a better one may be. Its points are the agent's own."""

    doubt: Doubt
    goal: Instance | None = None
    walls: Walls | None = None
    square: np.ndarray | None = None
    """(2, 2): it turns the agent's points into the walls' frame, in which the three above are."""

    def worth(self, points: np.ndarray) -> np.ndarray:
        return self.doubt.worth(points if self.square is None else points @ self.square.T)

    def standing_place(self, points: np.ndarray, metres: np.ndarray) -> int | None:
        """Which of (n, 2) points, so far away, is best to stop at: near the goal, on a side that was seen."""
        if not (self.goal and self.walls and self.square is not None):
            return None
        points, box = points @ self.square.T, self.goal.box
        apart_m = np.linalg.norm(points - points.clip(box[::2], box[1::2]), axis=1)
        sides = [(points - at) @ np.subtract(eye, at) > 0 for eye, at in self.goal.seen_from]
        rows = np.flatnonzero((apart_m < _FARTHEST_M) & (np.any(sides, axis=0) if sides else True))
        costs = metres[rows] + _FOR_NEARNESS * (apart_m[rows] - _STAND_OFF_M).clip(0)
        rows = rows[costs.argsort(kind="stable")]
        tried = rows[:: len(rows) // _TRIED_PLACES + 1].tolist()
        return next((row for row in tried if not self.walls.separate(tuple(points[row]), box)), None)


class GoalRecogniser:
    """Keeps an episode's views, and reads the goal's words against the objects in them.

    Only the kinds of object that the words name are clustered, which makes it quick enough to ask often.
    """

    label = "the explorer's views"

    def __init__(self, words: str, camera: Camera) -> None:
        self._words, self._camera = words, camera
        self._names: dict[str, int] = {}
        self._frames: list[DepthFrame] = []
        self._views: list[View] = []
        self._walls = np.empty((0, 2))
        self._rotation: np.ndarray | None = None
        self._read_words()
        self.has_news = False
        """Whether anything that the words name has been in view since the last `find`."""

    @property
    def lengths_m(self) -> tuple[float, float]:
        """The usual lengths of what is sought first, which is any anchor of the goal, and of the goal."""
        goal = self._phrases[0] if self._phrases else Phrase("")
        is_by_one = goal.relations and goal.relations[0].name != "farthest from"
        first = goal.relations[0].anchors[0] if is_by_one else goal
        return usual_length_m(first.noun) or 0, usual_length_m(goal.noun) or 0

    def add_view(self, view: View, pose: Pose) -> None:
        if not self._names.keys() >= set(view.categories):
            self._names = {
                name: n for n, name in enumerate({**self._names, **dict.fromkeys(view.categories)})
            }
            self._read_words()
        numbers = np.array([0, *(self._names[name] + 1 for name in view.categories)], np.uint16)[view.numbers]
        columns, hits = eye_level(view.depth, self._camera, pose)
        on_a_wall = self._is_wall[numbers[len(numbers) // 2, columns]]
        self._walls = thin(np.vstack([self._walls, hits[on_a_wall]]))
        lens = DepthCamera.of(sized(self._camera, view.depth)).matrix()
        frame = DepthFrame(len(self._frames), view.depth, lens, self._camera_to_world(pose), _no_colour)
        self._frames.append(frame)
        self._views.append(view._replace(numbers=numbers))
        self.has_news |= self._sought(frame) is not None

    def find(self) -> Finding:
        self.has_news = False
        shown = [one for frame in self._frames if (one := self._sought(frame))]
        if not (shown and self._phrases):
            return Finding(Doubt())
        rotation = self._square()
        square = rotation[::2, ::2]
        walls = Walls(self._walls @ square.T)
        things = self._things([turned(frame, rotation) for frame in shown], rotation, walls)
        if not things:
            return Finding(Doubt())
        table, matcher = PlaceTable(things, [], [], walls, 0), Matcher(things)
        meanings, goal = Meanings(table, matcher, None), None
        fitting = (phrase for phrase in self._phrases if meanings.weights(phrase, Notes()).any())
        phrase = next(fitting, self._phrases[0])
        if meanings.weights(Phrase(phrase.noun, phrase.is_known), Notes()).any():
            with suppress(NoRoute):
                chosen = RequestReader(table, [], matcher).read(self._words, guess=True).goals[0]
                goal = things[table.row_of[chosen.id]]
        return Finding(doubt_about(phrase, goal, table, meanings), goal, walls, square)

    # These two and `categories` make it a `ScoredMaskSource`.
    def masks(self, frame: DepthFrame) -> np.ndarray:
        return self._views[frame.index].numbers

    def naming(self, frame: DepthFrame) -> Naming | None:
        return self._views[frame.index].naming

    def _read_words(self) -> None:
        """Read the words again, since a name that has come into view may be among them."""
        tokens = _tokens(self._words, tuple(name for name in self._names if head_word(name) in self._words))
        self._phrases = parse(tokens).goals
        nouns = [token.name for token in tokens if isinstance(token, Noun)]
        is_plain = all(phrase.is_known for phrase in self._phrases)
        kinds = [whole_of(name) or name for name in self._names]  # a shower may be labelled only in parts
        is_sought = [not is_plain or any(may_mean(noun, kind) for noun in nouns) for kind in kinds]
        self.categories = [name if sought else "unknown" for name, sought in zip(self._names, is_sought)]
        self._is_sought, self._is_wall = (
            np.array([False, *is_sought]),
            np.array([False, *map(is_wall, self._names)]),
        )

    def _sought(self, frame: DepthFrame) -> DepthFrame | None:
        """The frame with depth only on what the words name, if it shows any."""
        kept = self._is_sought[self.masks(frame)] & (frame.depth > 0) & (frame.depth < MAX_DEPTH_M)
        if np.bincount(self.masks(frame)[kept], minlength=1).max() < SEEN_SHARE * kept.size:
            return None
        return replace(frame, depth=frame.depth * kept)

    def _things(self, shown: Sequence[DepthFrame], rotation: np.ndarray, walls: Walls) -> list[Instance]:
        try:
            alignment = align(shown, self)
        except InputError:  # all were specks, once the images were thinned
            return []
        if self._views[0].naming is None:
            return find_instances(alignment, self.categories, walls)
        witness = Witness(self)
        for frame in self._frames:
            witness.watch(turned(frame, rotation))
        return voted_instances(witness, witness.carved(alignment), walls, 0)

    def _square(self) -> np.ndarray:
        """The rotation into the walls' frame, in which boxes are tight."""
        if self._rotation is not None:
            return self._rotation
        found = find_rotation(self._frames[:: len(self._frames) // _FRAMES_TO_SQUARE + 1], is_level=True)
        rotation = np.eye(3) if found is None else found
        self._rotation = rotation if len(self._frames) >= _FRAMES_TO_SQUARE else None
        return rotation

    def _camera_to_world(self, pose: Pose) -> np.ndarray:
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_euler("y", pose.yaw, degrees=True).as_matrix() * (-1, -1, 1)
        matrix[:3, 3] = pose.x, self._camera.elevation_m, pose.z
        return matrix


@lru_cache(maxsize=1)
def _tokens(words: str, labels: tuple[str, ...]) -> list[Token]:
    return Lexicon(labels).tokens(split(words))


def _no_colour() -> np.ndarray:
    raise LookupError("an explorer keeps no colour images")
