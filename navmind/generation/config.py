"""The settings of ``navmind generate``."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from navmind.core.config import Config, OutFolder
from navmind.core.embodiment import Camera
from navmind.core.records import SPLITS, MapKind, Split
from navmind.formats.dataset import Queries, SimulatorName
from navmind.generation.open_benchmark import BENCHMARKS, BenchmarkName
from navmind.runtime.shards import ShardText
from navmind.scenes.building.rooms import ROOM_LIMITS

_DEFAULT_HOUSES = 10
_DEFAULT_EPISODES = 60
_PATH_LISTS = ("scenes", "unseen_scenes", "furniture")
# These say how the work is done, not what comes of it.
HOW_SETTINGS = {"out", "benchmark", "workers", "shard", "ray", "scene_timeout_s"}


class Preset(NamedTuple):
    """The fields of a dataset's manifest that its preset decides."""

    camera: Camera
    fps: int
    model_frames: int
    max_landmarks: int


PRESETS = {
    "small": Preset(Camera(width=320, height=240), fps=2, model_frames=8, max_landmarks=16),
    "paper": Preset(Camera(width=640, height=480), fps=10, model_frames=64, max_landmarks=30),
}


class GenerateConfig(Config):
    out: OutFolder
    """The dataset's folder. A rerun with the same settings resumes."""
    benchmark: BenchmarkName | None = None
    """Make this fixed benchmark, and check its episodes against their checksums."""
    preset: Literal["small", "paper"] = "small"
    """small: 320×240 at 2 fps, 16 landmarks. paper: 640×480 at 10 fps, 30 landmarks."""
    simulator: SimulatorName | None = None
    """By default Habitat where it is installed, and embedded elsewhere."""
    scenes: list[Path] = []
    """Annotated HM3D or MP3D scenes, or ProcTHOR houses: dataset roots, split folders or single files."""
    unseen_scenes: list[Path] = []
    """Scenes for test_unseen alone. Without them, unseen_share of the others is set aside."""
    max_scenes: PositiveInt | None = None
    """Use only the first so many of scenes, and of unseen_scenes."""
    procthor_assets: Path | None = None
    """ProcTHOR's asset-database.json, which has the sizes of its objects."""
    furniture: list[Path] = []
    """Sweet Home 3D libraries (.sh3f) whose models furnish procedural and ProcTHOR houses."""
    houses: int | None = Field(None, ge=0, le=100_000)
    """Procedural houses to build. By default 10, or none if scenes are given."""
    rooms: tuple[int, int] = ROOM_LIMITS
    """The fewest and the most rooms in a procedural house, from 4 to 12. Halls do not count."""
    turn: bool = False
    """Turn each procedural or ProcTHOR house by an angle of its own. Scans keep their frame."""
    tours: int = Field(1, ge=1, le=100)
    """Different tours of each storey, each with its own video, map and episodes."""
    episodes: PositiveInt | None = None
    """Episodes for each tour, over all its splits. By default 60."""
    val_share: float = Field(0.1, ge=0, le=1)
    """The share of a seen tour's episodes that goes to val."""
    test_share: float = Field(0.1, ge=0, le=1)
    """The share of a seen tour's episodes that goes to test_seen."""
    unseen_share: float = Field(0.2, ge=0, le=1)
    """The share of scenes set aside for test_unseen: at least one, if there are two."""
    total_train: NonNegativeInt = 0
    """Episodes in train over all scenes. The four totals take the place of episodes and its shares."""
    total_val: NonNegativeInt = 0
    """Episodes in val over all scenes."""
    total_test_seen: NonNegativeInt = 0
    """Episodes in test_seen over all scenes."""
    total_test_unseen: NonNegativeInt = 0
    """Episodes in test_unseen over all scenes."""
    save_depth: bool = False
    """Keep depth and category images of one frame a second, for the world2mind planner."""
    video: bool = True
    """Film each tour. Without it nothing is rendered, and the dataset serves only the GT-map setting."""
    map: MapKind = "paper"
    """paper: regions are spectral clusters. rooms: they are the rooms, and a doorway names the two that it
    joins."""
    queries: Queries = "all"
    """all: from and to any landmark or object. landmarks: only those that their label alone picks out."""
    seed: NonNegativeInt = 0
    """The same seed and settings give the same records."""
    workers: PositiveInt | None = None
    """Worker processes. By default one for each core, up to 16, or each CPU of the Ray cluster."""
    shard: ShardText | None = None
    """I/N: do every Nth scene, from the Ith, counting from 0. All shards share one out folder."""
    ray: str | None = None
    """Run on the Ray cluster at this address; 'auto' finds a running one."""
    scene_timeout_s: float = Field(default=7200, gt=0, le=1e6)
    """A scene that takes longer counts as hung, and fails."""

    @model_validator(mode="before")
    @classmethod
    def _from_the_benchmark(cls, values: Any) -> Any:
        name = values.get("benchmark") if isinstance(values, dict) else None
        return next((fixed.settings | values for known, fixed in BENCHMARKS.items() if known == name), values)

    @model_validator(mode="after")
    def _keeps_the_benchmark(self) -> GenerateConfig:
        if self.benchmark:
            fixed = BENCHMARKS[self.benchmark].settings
            for name, field in type(self).model_fields.items():
                is_free = name in HOW_SETTINGS or name == "save_depth"
                if not is_free and getattr(self, name) != fixed.get(name, field.default):
                    raise ValueError(f"the benchmark {self.benchmark} is fixed: leave out {name}")
        return self

    @model_validator(mode="after")
    def _is_consistent(self) -> GenerateConfig:
        fewest, most = ROOM_LIMITS
        if not fewest <= self.rooms[0] <= self.rooms[1] <= most:
            raise ValueError(f"rooms is a lower and a higher number from {fewest} to {most}")
        if self.val_share + self.test_share > 1:
            raise ValueError("val_share and test_share add up to more than 1")
        if self.episodes and self.has_totals:
            raise ValueError("give either episodes (for each tour) or the totals, not both")
        if not self.video and (self.save_depth or self.simulator == "habitat"):
            raise ValueError("with no video, there is no depth to save and nothing for Habitat to do")
        if not self.video and self.tours > 1:
            raise ValueError("with no video, all tours of a storey would be the same")
        if self.houses == 0 and not (self.scenes or self.unseen_scenes):
            raise ValueError("there is nothing to tour: houses is 0 and no scenes are given")
        return self

    @property
    def house_count(self) -> int:
        if self.houses is None:
            return 0 if self.scenes or self.unseen_scenes else _DEFAULT_HOUSES
        return self.houses

    @property
    def episodes_per_tour(self) -> int:
        return self.episodes or _DEFAULT_EPISODES

    @property
    def totals(self) -> dict[Split, int]:
        return {split: getattr(self, f"total_{split}") for split in SPLITS}

    @property
    def has_totals(self) -> bool:
        return any(self.totals.values())

    def with_absolute_paths(self) -> GenerateConfig:
        """A copy with absolute paths, for workers whose working directory may differ."""
        lists = {name: [path.absolute() for path in getattr(self, name)] for name in _PATH_LISTS}
        assets = self.procthor_assets and self.procthor_assets.absolute()
        return self.model_copy(update={"out": self.out.absolute(), "procthor_assets": assets, **lists})


class ValidateConfig(Config):
    data: Path
    """The dataset's folder."""
    simulator: SimulatorName | None = None
    """Whose navigator walks the chains. By default the one that made the dataset."""
