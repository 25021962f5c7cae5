"""A Video2Mental dataset on disk. See docs/data.md."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from navmind.core.csv_files import read_csv
from navmind.core.embodiment import Agent, Camera
from navmind.core.errors import InputError
from navmind.core.files import read_json, read_jsonl, read_versioned
from navmind.core.floor import Floor
from navmind.core.records import CognitiveMap, Episode, MapKind, Record, SceneObject, Split, TourPose
from navmind.recordings.limits import MAX_FRAMES
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import find_intrinsics

FORMAT_VERSION = 1
POSE_COLUMNS = ("frame", "time", "x", "y", "z", "yaw")

SimulatorName = Literal["embedded", "habitat"]
Queries = Literal["all", "landmarks"]
LATER_SETTINGS: dict[str, Any] = {"video": True, "map": "paper", "queries": "all", "turn": False, "tours": 1}
"""A manifest holds these only where they differ, so that an earlier command gives the same dataset."""


class Manifest(Record):
    format_version: int
    dataset_id: str
    """A short hash of the settings and the seed; every episode id ends with it."""
    settings: dict[str, Any]
    seed: int
    camera: Camera
    agent: Agent
    fps: int
    max_landmarks: int
    model_frames: int
    """How many frames of a tour the preset shows to a model."""
    simulator: SimulatorName
    simulator_version: str
    screens_scans: bool = Field(default=False, exclude_if=lambda screens: not screens)
    """Whether it has scans, and asks only for what a person would name. Earlier releases took any label."""

    @property
    def has_depth(self) -> bool:
        return bool(self.settings.get("save_depth"))

    @property
    def has_video(self) -> bool:
        return (LATER_SETTINGS | self.settings)["video"]

    @property
    def map_kind(self) -> MapKind:
        return (LATER_SETTINGS | self.settings)["map"]

    @property
    def queries(self) -> Queries:
        return (LATER_SETTINGS | self.settings)["queries"]

    @property
    def is_turned(self) -> bool:
        return (LATER_SETTINGS | self.settings)["turn"]

    @property
    def is_portable(self) -> bool:
        """Whether its outlines are the same with every GEOS. Square houses keep those of earlier releases."""
        return self.is_turned

    @property
    def scenes_from_files(self) -> int:
        scenes = len(self.settings.get("scenes", [])) + len(self.settings.get("unseen_scenes", []))
        return scenes - self.settings.get("houses", 0)

    @property
    def scene_summary(self) -> str:
        """The counts of scenes for reports, such as "procedural houses: 10"."""
        houses, turned = self.settings.get("houses", 0), "turned " if self.is_turned else ""
        counts = {f"{turned}procedural houses": houses, "scenes from files": self.scenes_from_files}
        return ", ".join(f"{kind}: {count}" for kind, count in counts.items() if count)


@dataclass(frozen=True)
class Tour:
    """The folder of one tour of a storey."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def scene_id(self) -> str:
        return self.id.rpartition("-f")[0]

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    @property
    def floorplan(self) -> Path:
        return self.folder / "floorplan.png"

    @property
    def navmesh(self) -> Path:
        return self.folder / "floor.navmesh"

    @property
    def depth(self) -> Path:
        return self.folder / "depth"

    @property
    def labels(self) -> Path:
        return self.folder / "labels"

    @property
    def recording(self) -> Recording:
        """All that a camera and its odometry could have recorded, and no ground truth."""
        depth, labels = (folder if folder.is_dir() else None for folder in (self.depth, self.labels))
        return Recording(
            self.video, self.folder / "poses.csv", depth, labels, intrinsics=find_intrinsics(self.folder)
        )

    def poses(self) -> list[TourPose]:
        """The camera's poses: at least one, in the order of their frames."""
        path = self.folder / "poses.csv"
        poses = read_csv(path, TourPose, MAX_FRAMES)
        if not poses:
            raise InputError(f"{path} has no poses")
        for before, after in zip(poses, poses[1:]):
            if after.frame <= before.frame:
                raise InputError(
                    f"{path}: frame {after.frame} follows frame {before.frame}. "
                    "Poses must be in order, each once."
                )
        return poses

    def map(self) -> CognitiveMap:
        return read_json(self.folder / "map.json", CognitiveMap)

    def objects(self) -> list[SceneObject]:
        return read_csv(self.folder / "objects.csv", SceneObject)

    def floor(self) -> Floor:
        return read_json(self.folder / "floor.json", Floor)


@dataclass(frozen=True)
class Dataset:
    root: Path

    @cached_property
    def manifest(self) -> Manifest:
        path = self.root / "manifest.json"
        if not path.is_file():
            raise InputError(
                f"{self.root} is not a dataset: it has no manifest.json. See 'navmind generate'."
            )
        return read_versioned(path, Manifest, FORMAT_VERSION)

    @property
    def houses(self) -> Path:
        """The procedural houses, in the HM3D layout."""
        return self.root / "scenes"

    def require_video(self, purpose: str) -> None:
        if not self.manifest.has_video:
            raise InputError(
                f"{self.root} was generated with --no-video, but {purpose} needs a filmed dataset"
            )

    def tour(self, tour_id: str) -> Tour:
        return Tour(self.root / "tours" / tour_id)

    def first_tours(self) -> dict[str, list[Tour]]:
        """The first tour of each storey, by the scene's id."""
        scenes: dict[str, list[Tour]] = {}
        for tour in map(Tour, sorted(self.root.glob("tours/*-f*"))):
            if tour.id == storey_id(tour.id):
                scenes.setdefault(tour.scene_id, []).append(tour)
        return scenes

    def split_path(self, split: Split) -> Path:
        return self.root / "episodes" / f"{split}.jsonl"

    def episodes(self, split: Split) -> list[Episode]:
        """The split's episodes, which may be none."""
        path = self.split_path(split)
        if self.manifest and not path.exists():
            raise InputError(
                f"{path} is missing. Run the same 'navmind generate' again to finish the dataset."
            )
        return read_jsonl(path, Episode)


def tour_ids(scene_id: str, storey: int, count: int) -> list[str]:
    """The ids of a storey's tours: SCENE-f0, SCENE-f0-t1 and so on."""
    return [f"{scene_id}-f{storey}" + (f"-t{number}" if number else "") for number in range(count)]


def storey_id(tour_id: str) -> str:
    """The id of the first tour of the same storey."""
    return re.sub(r"-t\d+$", "", tour_id)


def by_tour(episodes: Iterable[Episode]) -> dict[str, list[Episode]]:
    groups: dict[str, list[Episode]] = {}
    for episode in episodes:
        groups.setdefault(episode.tour_id, []).append(episode)
    return groups
