"""The settings of ``navmind plan``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from navmind.core.config import Config, flag
from navmind.core.records import Pose
from navmind.planners.config import PlannerConfig
from navmind.recordings.config import RecordingConfig
from navmind.world2mind.perception.config import PerceptionConfig

_OWN_LAYOUT = {"up": "y", "pose_of": "optical"}  # a shared YAML file may spell these defaults out


class PlanConfig(Config):
    tour: RecordingConfig = Field(default=RecordingConfig(), title="recording options")
    start: str | None = Field(default=None, alias="from")
    """Where the route starts, such as 'the bed'."""
    from_pose: tuple[float, float, float, float] | None = None
    """X Y Z YAW: start from this pose, in the frame of the tour's poses."""
    goal: str | None = Field(default=None, alias="to")
    """Where it ends, such as 'the chair nearest the piano'."""
    save_place: Path | None = None
    """Save the memory of the place to this file. With no --from and --to, no route is planned."""
    place: Path | None = None
    """A saved memory, in place of the video and its poses."""
    picture: Path | None = None
    """Draw the place from above, and the route, to this PNG file."""
    export: Path | None = None
    """Write the coloured cloud and the objects in 3D to this .ply or .glb file."""
    list_objects: bool = False
    """Print each object's #number, label and position."""
    rename: list[str] = []
    """THING LABEL: give an object of --place a new label, as in --rename 7 'piano'. May be repeated."""
    delete: list[str] = []
    """Take these objects off the map of --place. Edits are saved in --save-place, or else in that file."""
    out: Path | None = None
    """Write the route to this JSON file."""
    planning: PlannerConfig = Field(default=PlannerConfig(), title="planner options")

    @model_validator(mode="before")
    @classmethod
    def _implies_world2mind(cls, values: Any) -> Any:
        """A recording needs no model, and only World2Mind's memory takes settings for perception."""
        if not isinstance(values, dict) or values.get("model"):
            return values
        perception = {name: values[name] for name in PerceptionConfig.flat_fields() if name in values}
        if values.get("recording") or (values.get("place") and PerceptionConfig(**perception).changed):
            return {"planner": "world2mind", **values}
        return values

    @property
    def origin(self) -> str | Pose | None:
        return Pose(**dict(zip(Pose.model_fields, self.from_pose))) if self.from_pose else self.start

    @property
    def edits(self) -> bool:
        return bool(self.rename or self.delete)

    @property
    def needs_objects(self) -> bool:
        """Whether it asks for something that only World2Mind's places can do."""
        return bool(self.edits or self.list_objects or self.export)

    @model_validator(mode="after")
    def _asks_one_thing(self) -> PlanConfig:
        if not (self.tour.path or self.place):
            raise ValueError("missing --video or --recording, or --place for a saved memory")
        unused = [name for name, value in self.tour.changed.items() if _OWN_LAYOUT.get(name) != value]
        if self.place and unused:
            raise ValueError(f"--place stands for the whole tour. Leave out {flag(unused[0])}.")
        if self.start is not None and self.from_pose:
            raise ValueError("give --from or --from-pose, not both")
        only_maps = self.origin is None and self.goal is None and not self.out
        if not (only_maps and (self.save_place or self.picture or self.needs_objects)):
            for name, value in (("--from", self.origin), ("--to", self.goal)):
                if value is None:
                    raise ValueError(f"missing {name}")
        if self.picture and self.picture.suffix.lower() != ".png":
            raise ValueError("--picture: the name must end in .png")
        if self.export and self.export.suffix.lower() not in (".ply", ".glb"):
            raise ValueError("--export: the name must end in .ply or .glb")
        if len(self.rename) % 2:
            raise ValueError(
                "--rename takes a thing and its new label, each in quotes: --rename '#7' 'piano'"
            )
        if self.edits and not self.place:
            raise ValueError("--rename and --delete edit a saved memory. Give --place.")
        files = [path.resolve() for path in (self.tour.path, self.tour.poses, self.place) if path]
        for path in filter(None, (self.save_place, self.picture, self.export, self.out)):
            if path.resolve() in files:
                raise ValueError(f"{path} is named twice, and would be overwritten")
            files.append(path.resolve())
        return self
