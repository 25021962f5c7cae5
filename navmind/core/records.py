"""The task's records: the cognitive map, the plan, the episode and a scene's annotated objects."""

from __future__ import annotations

import re
from itertools import permutations
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from navmind.core.geometry import Box, Point, nearest_bearing

Split = Literal["train", "val", "test_seen", "test_unseen"]
MapKind = Literal["paper", "rooms"]
Difficulty = Literal["short", "medium", "long"]
Distance = Literal["ne", "ne_waypoint"]
Rate = Literal[
    "sr_t",
    "sr_p",
    "spl",
    "sr_strict",
    "spl_strict",
    "landmark_iou",
    "landmark_precision",
    "landmark_f1",
    "parse_rate",
]
Metric = Literal[Distance, Rate]
SPLITS: tuple[Split, ...] = get_args(Split)
STRATA: dict[Difficulty, float] = {"short": 6.0, "medium": 10.0, "long": 48.0}  # longest route, in metres

DOORWAY = "doorway"
PASSAGE = "passage"
MAX_STEPS = 64
MAX_LANDMARKS = 1000
MAX_COORDINATE_M = 10_000

# The paper's names for world bearings. They say nothing of an agent's own left and right.
_BEARING_NAMES = ("front", "front-right", "right", "back-right", "back", "back-left", "left", "front-left")
_BEARINGS_BY_LETTERS = {
    "".join(words): 45 * index
    for index, name in enumerate(_BEARING_NAMES)
    for words in permutations(name.split("-"))
}


def _named_bearing(value: object) -> object:
    if not isinstance(value, str):
        return value
    letters = re.sub(r"[\s_-]", "", value.lower())
    letters = re.sub("backwards?|behind|rear", "back", re.sub("forwards?|ahead", "front", letters))
    return _BEARINGS_BY_LETTERS.get(letters, value)


def _one_of_eight(angle_deg: int) -> int:
    if angle_deg % 45:
        raise ValueError(f"a bearing is a multiple of 45, not {angle_deg}")
    return nearest_bearing(angle_deg % 360)


def _ordered(box: Box) -> Box:
    if not all(abs(bound) <= MAX_COORDINATE_M for bound in box):
        raise ValueError(f"a box's bounds are numbers within {MAX_COORDINATE_M} m of the origin")
    return Box(*sorted(box[:2]), *sorted(box[2:]))


Bearing = Annotated[int, BeforeValidator(_named_bearing), AfterValidator(_one_of_eight)]
Bounds = Annotated[Box, AfterValidator(_ordered)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, protected_namespaces=())


class Region(Record):
    id: int
    label: str
    landmarks: list[int]


class Landmark(Record):
    id: int
    label: str
    bbox: Bounds
    rooms: SkipJsonSchema[list[int]] = Field(default=[], max_length=2, exclude_if=lambda rooms: not rooms)
    """On a rooms map, the id of its region, or of the two that a doorway joins."""


class MapObject(Record):
    label: str
    landmark: int
    dir: Bearing
    h: Literal["same", "on"]
    dist: float


class CognitiveMap(Record):
    regions: list[Region] = []
    landmarks: list[Landmark] = Field(max_length=MAX_LANDMARKS)
    objects: list[MapObject] = []


class Endpoint(Record):
    label: str
    bbox: Bounds


class Candidate(Record):
    """An object or a room that a refused request may have meant."""

    end: Literal["start", "goal"]
    """The end of the route that was unclear."""
    words: str
    """That end's words, changed to choose this one."""
    description: str
    bbox: Bounds
    object: int | None = None
    """The object's id. A room has none."""


class Room(Record):
    """A room, or one named area of an open-plan space."""

    id: int
    """``"room #2"`` names the room with id 2."""
    label: str
    outline: list[Point]
    """Its floor up to the walls, furniture included."""


class Step(Record):
    lm: int | None = None
    sem: str
    rel: Bearing
    bbox: Bounds


class PredictedPlan(Record):
    """A plan as it is scored. No metric reads its start, since the episode places the agent."""

    start: Endpoint | None
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
    goal: Endpoint


class Plan(PredictedPlan):
    start: Endpoint


class Pose(Record):
    """A position and heading. ``y`` is the floor's height, and ``yaw`` a bearing in degrees."""

    x: float
    y: float
    z: float
    yaw: float

    @property
    def point(self) -> Point:
        return self.x, self.z


class TourPose(Pose):
    frame: int
    time: float


class Episode(Record):
    episode_id: str
    scene_id: str
    tour_id: str
    query: str
    difficulty: Difficulty
    geodesic_distance: float
    start_pose: Pose
    shortest_path: list[tuple[float, float, float]]
    """``y`` is where the simulator's agent stands: in Habitat on the navmesh, a little above the floor."""
    plan: Plan
    goal_places: list[Point]
    """The goal's standing places, stored so that scoring needs no scene."""
    start_description: str
    goal_description: str
    start_object: int
    """The start's id in the tour's objects.csv."""
    goal_object: int
    landmark_pair: tuple[int, int]
    """The start's and the goal's landmarks. An unordered pair belongs to one split."""


def difficulty(geodesic_m: float) -> Difficulty | None:
    """The stratum of a route; ``None`` past the longest."""
    return next((name for name, longest_m in STRATA.items() if geodesic_m <= longest_m), None)


SEEN_SHARE = 0.001
"""A frame shows a thing that fills this much of it."""


class SceneObject(Record):
    """A labelled, axis-aligned box in the world frame."""

    id: int
    label: str
    xmin: float
    xmax: float
    ymin: float
    ymax: float
    zmin: float
    zmax: float
    room: str | None = None
    frames_seen: int | None = None
    """The number of tour frames of which it fills 0.1%."""
    first_frame: int | None = None

    @property
    def box(self) -> Box:
        return Box(self.xmin, self.xmax, self.zmin, self.zmax)
