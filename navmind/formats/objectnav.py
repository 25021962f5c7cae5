"""habitat-lab's ObjectNav-v1 episodes on disk. Reading and writing them needs no Habitat."""

from __future__ import annotations

import gzip
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints

from navmind.core.errors import InputError
from navmind.core.files import validated, write_bytes
from navmind.core.records import MAX_COORDINATE_M, Record

MAX_UNPACKED_BYTES = 500_000_000
_SUFFIX = ".json.gz"
_TILT = 0.01  # of a quaternion's length: about a degree

Position = tuple[float, float, float]
Rotation = tuple[float, float, float, float]
"""A quaternion, as x y z w."""


def rotation_of(yaw_deg: float) -> Rotation:
    half_turn = math.radians(yaw_deg - 180) / 2  # Habitat's agent looks along -Z
    return 0.0, math.sin(half_turn), 0.0, math.cos(half_turn)


def yaw_of(rotation: Rotation) -> float:
    return (math.degrees(2 * math.atan2(rotation[1], rotation[3])) + 180) % 360


def _upright(rotation: Rotation) -> Rotation:
    x, y, z, w = rotation
    if math.hypot(x, z) >= _TILT * math.hypot(y, w):
        raise ValueError("an agent stands upright, so its rotation is [0, y, 0, w]")
    return rotation


_Metres = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
_Position = tuple[_Metres, _Metres, _Metres]
_Category = Annotated[str, StringConstraints(pattern=r"[^\W_]", max_length=200)]


class AgentState(Record):
    position: _Position
    rotation: Rotation | None = None


class ViewPoint(Record):
    agent_state: AgentState
    iou: float | None = None


class LabGoal(Record):
    """One instance of a category."""

    position: _Position
    object_id: int | str
    object_name: str | None = None
    object_category: _Category | None = None
    view_points: list[ViewPoint]


class LabEpisode(Record):
    episode_id: str | int
    scene_id: str
    """The path of the scene's stage."""
    scene_dataset_config: str = "default"
    start_position: _Position
    start_rotation: Annotated[Rotation, AfterValidator(_upright)]
    object_category: _Category | None = None
    goals: list[LabGoal] = []
    """Empty where the file has ``goals_by_category``."""
    info: dict[str, Any] | None = None


class LabFile(Record):
    episodes: list[LabEpisode]
    goals_by_category: dict[str, list[LabGoal]] = {}
    category_to_task_category_id: dict[str, int] = {}
    category_to_scene_annotation_category_id: dict[str, int] = {}
    content_scenes_path: str = "{data_path}/content/{scene}.json.gz"


def goals_key(stage: str, category: str) -> str:
    return f"{PurePosixPath(stage).name}_{category}"


def episode_id(stage: str, number: int | str) -> str:
    """SCENE:N. habitat-lab numbers the episodes of each file from 0, whatever ids the file gives them."""
    return f"{PurePosixPath(stage).name.removesuffix('.glb').removesuffix('.basis')}:{number}"


@dataclass(frozen=True)
class ObjectNavEpisode:
    episode_id: str
    stage: str
    category: str
    start: Position
    yaw_deg: float
    view_points: list[Position]
    """Those of every instance of the category. A scene's episodes share the list."""


def read_objectnav(path: Path) -> list[ObjectNavEpisode]:
    """The episodes of a file, and of the scenes' own files beside it, as habitat-lab finds them."""
    if path.is_dir() and (inside := path / f"{path.resolve().name}{_SUFFIX}").is_file():
        path = inside
    main = _read_file(path)
    folder, _, suffix = main.content_scenes_path.partition("{scene}")
    content = Path(folder.replace("{data_path}", str(path.parent)))
    parts = sorted(part for part in content.glob("[!.]*") if part.name.endswith(suffix or _SUFFIX))
    episodes = {episode.episode_id: episode for episode in _episodes(main, path)}
    for part in parts:
        for episode in _episodes(_read_file(part), part):
            if episodes.setdefault(episode.episode_id, episode) is not episode:
                raise InputError(f"{part}: another file has episodes in {episode.stage} too. Keep only one.")
    if not episodes:
        raise InputError(f"{path} has no episodes, and there are none in {content}")
    return list(episodes.values())


def write_lab_file(path: Path, file: LabFile) -> None:
    write_bytes(path, gzip.compress(file.model_dump_json(exclude_unset=True).encode(), mtime=0))


def _read_file(path: Path) -> LabFile:
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_UNPACKED_BYTES + 1)
    except gzip.BadGzipFile:
        raise InputError(f"{path}: not a gzip file. Give habitat-lab's SPLIT{_SUFFIX}, packed.") from None
    except (EOFError, zlib.error):
        raise InputError(f"{path}: the file is damaged or cut short") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
    return validated(LabFile, data, f"{path} is not an ObjectNav dataset")


def _episodes(file: LabFile, path: Path) -> Iterator[ObjectNavEpisode]:
    view_points: dict[str, list[Position]] = {}
    for number, row in enumerate(file.episodes):
        category = row.object_category or next((goal.object_category for goal in row.goals), None)
        if not category:
            raise InputError(f"{path}: episode {number} has no object_category")
        key = goals_key(row.scene_id, category)
        if key not in view_points:
            goals = file.goals_by_category.get(key, row.goals)
            view_points[key] = [view.agent_state.position for goal in goals for view in goal.view_points]
        if not view_points[key]:
            raise InputError(f"{path}: episode {number} has no view points: see goals_by_category[{key!r}]")
        yield ObjectNavEpisode(
            episode_id=episode_id(row.scene_id, number),
            stage=row.scene_id,
            category=category,
            start=row.start_position,
            yaw_deg=yaw_of(row.start_rotation),
            view_points=view_points[key],
        )
