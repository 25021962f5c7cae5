"""Generated houses as places, each mapped in a world that is turned by an angle of its own.

Usage: python scripts/turned_houses.py DATA OUT [--pixels]

DATA is from `navmind generate --save-depth`, with procedural houses and no --turn. Only the poses are turned,
so that the truth keeps its tight, square boxes, with which the benchmarks of rooms, requests and instructions
compare the places. These are kept in OUT, and not mapped again.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from navmind import Place, Planner, Pose, load_planner
from navmind.core.geometry import Point, turned
from navmind.core.seeds import stream
from navmind.formats.dataset import Dataset, Tour
from navmind.scenes.building.plan import HousePlan
from navmind.scenes.house import design_house


@dataclass(frozen=True)
class House:
    dataset: Dataset
    tour: Tour
    """The truth, in the house's own frame."""
    turn_deg: float
    planner: Planner
    memory: Path

    @cached_property
    def place(self) -> Place:
        if not self.memory.exists():
            self._watch().save(self.memory)
        return self.planner.load(self.memory)

    @cached_property
    def plan(self) -> HousePlan:
        """Its rooms are in the order that the objects' ``room`` counts."""
        manifest, index = self.dataset.manifest, int(self.tour.id.split("-")[1])
        return design_house(manifest.seed, index, tuple(manifest.settings["rooms"]))[0]

    def to_place(self, pose: Pose) -> Pose:
        x, z = turned(pose.point, self.turn_deg)
        return Pose(x=x, y=pose.y, z=z, yaw=(pose.yaw + self.turn_deg) % 360)

    def to_house(self, point: Point) -> Point:
        return turned(point, -self.turn_deg)

    def _watch(self) -> Place:
        poses = [(pose.time, self.to_place(pose)) for pose in self.tour.poses()]
        rows = "".join(f"{time},{at.x:.3f},{at.y},{at.z:.3f},{at.yaw:.2f}\n" for time, at in poses)
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, "poses.csv")).write_text(f"time,x,y,z,yaw\n{rows}")
            return self.planner.watch(self.tour.video, path, depth=self.tour.depth, labels=self.tour.labels)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="A dataset of procedural houses, with depth.")
    parser.add_argument("out", type=Path, help="The folder that keeps the places.")
    parser.add_argument("--pixels", action="store_true", help="Withhold the simulator's depth and labels.")
    parser.add_argument("--skip", type=int, default=0, help="Leave out the first so many houses.")
    parser.add_argument("--houses", type=int, help="Take only so many.")


def houses(options: argparse.Namespace) -> Iterator[House]:
    dataset, source = Dataset(options.data), "head" if options.pixels else "recorded"
    if dataset.manifest.is_turned:
        raise SystemExit(f"{options.data} is turned already. Generate it without --turn.")
    planner = load_planner("world2mind", depth_from=source, masks_from=source)
    (folder := options.out / source).mkdir(parents=True, exist_ok=True)
    for id in sorted(path.name for path in (dataset.root / "tours").iterdir())[options.skip :][
        : options.houses
    ]:
        turn_deg = float(stream("turn", dataset.manifest.seed, id).uniform(0, 360))
        yield House(dataset, dataset.tour(id), turn_deg, planner, folder / f"{id}.json")


if __name__ == "__main__":
    add_arguments(parser := argparse.ArgumentParser(description=__doc__))
    for house in houses(parser.parse_args()):
        print(
            f"{house.tour.id}, turned {house.turn_deg:.0f}°: {len(house.place.objects)} objects", flush=True
        )
