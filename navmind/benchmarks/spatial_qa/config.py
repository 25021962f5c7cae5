"""The settings of ``navmind probe vsibench`` and ``navmind probe mindcube``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from navmind.core.config import Config, OutFolder, flag
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.reasoning.config import LoopConfig


class _LearnedPerception(PerceptionConfig):
    """Perception by models only, since the benchmarks come with neither depth nor masks."""

    depth_from: Literal["depth-anything-3"] = "depth-anything-3"
    """Where World2Mind gets depth."""
    masks_from: Literal["sam3", "siglip", "detr"] = "sam3"
    """Where World2Mind gets masks."""
    head: str | None = None
    """Not used: a head needs camera poses, which these benchmarks lack."""


class BenchmarkConfig(Config):
    data: Path
    questions: Path | None = None
    out: OutFolder
    """A folder for answers.jsonl and metrics.json. The same command resumes."""
    limit: int | None = Field(default=None, ge=1)
    """Ask a seeded sample of this many, spread evenly over the tasks."""
    toolkit: bool = False
    """Let the model consult World2Mind, in the three-stage loop."""
    loop: LoopConfig = Field(default=LoopConfig(), title="model options")
    perception: _LearnedPerception = _LearnedPerception()

    def objects_file(self, video: Path) -> Path | None:
        """The CSV of a video's objects, if one replaces perception."""
        return None

    @model_validator(mode="after")
    def _has_no_idle_setting(self) -> BenchmarkConfig:
        unused = self.perception.model_fields_set
        idle = unused | {"max_rounds", "objects"} & (self.model_fields_set | self.loop.model_fields_set)
        if idle and not self.toolkit:
            raise ValueError(f"{flag(min(idle))} is for --toolkit")
        if "objects" in idle and unused:
            raise ValueError(f"{flag(min(unused))} is for perception, which --objects replaces")
        return self


class VsiBenchConfig(BenchmarkConfig):
    data: Path
    """The download, with its archives unzipped: test.jsonl, arkitscenes/, scannet/ and scannetpp/."""
    questions: Path | None = None
    """Other questions than test.jsonl, as JSON Lines or Parquet."""
    objects: Path | None = None
    """In place of perception, a folder with an objects CSV for each scene, named SCENE.csv."""

    def objects_file(self, video: Path) -> Path | None:
        return self.objects / f"{video.stem}.csv" if self.objects else None


class MindCubeConfig(BenchmarkConfig):
    data: Path
    """The unzipped download, which holds raw/ and other_all_image/."""
    questions: Path | None = None
    """Other questions than raw/MindCube_tinybench.jsonl, as JSON Lines or Parquet."""
