"""Score World2Mind in turned and tilted worlds, and count the routes that end behind a wall.

Usage: python scripts/benchmark_geometry.py DATA [--worlds 0,0 30,0 0,20] [--noise N]

DATA is from `navmind generate --save-depth --unseen-share 1`. A world is a turn and a tilt of the poses, in
degrees. The answers' waypoints are put back on the true floor, and scored there. Every thing on the planner's
map is also a goal, from a random pose of the tour: its route ends behind a wall if the house's own mesh, at
eye height, lies between the last waypoint and the true thing.
"""

from __future__ import annotations

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from navmind.core.errors import NoRoute
from navmind.core.geometry import STAND_OFF_M, Box, Point, waypoint
from navmind.core.records import Episode, Plan
from navmind.formats.dataset import Dataset, Tour, by_tour
from navmind.mapping.cleaning import foreground, tidy
from navmind.navigation.execution import execute
from navmind.planners.route_finder import RouteFinder
from navmind.recordings.frames import DepthFrame
from navmind.recordings.levelling import turned
from navmind.scenes.layout import find_scenes
from navmind.scenes.mesh import SceneMesh
from navmind.scenes.reading import read_scene
from navmind.sim.backends import open_navigator
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.noise import NoisyDepth
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.pipeline import reconstruct

EYE_M = 1.5
MOST_LOST = 3  # points, against the first world


@dataclass(frozen=True)
class World:
    """A tour's frames, with their poses turned."""

    frames: list[DepthFrame]
    rotation: np.ndarray
    floor_y: float
    label = "turned"

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, place: int) -> DepthFrame:
        return turned(self.frames[place], self.rotation)

    def __iter__(self) -> Iterator[DepthFrame]:
        return map(self.__getitem__, range(len(self)))

    def true_point(self, point: Point) -> Point:
        x, z = np.linalg.solve(self.rotation[::2, ::2], point - self.floor_y * self.rotation[::2, 1])
        return x, z

    def true_plan(self, finder: RouteFinder, plan: Plan) -> Plan:
        """The answer's steps, each as a point half a metre short of its waypoint in the true world."""
        answer, steps = finder.answer(plan), []
        for step in answer.steps:
            x, z = self.true_point(waypoint(step.bbox, step.rel))
            steps.append(step.model_copy(update={"rel": 0, "bbox": Box.around((x, z - STAND_OFF_M), 0, 0)}))
        return answer.model_copy(update={"steps": steps})


def true_walls(mesh: SceneMesh, height: float) -> shapely.Geometry:
    """Where the walls' triangles cross that height."""
    ids = [thing.id for thing in mesh.objects if thing.label == "wall"]
    starts = mesh.vertices[mesh.faces[np.isin(mesh.face_objects, ids)]]
    ends = np.roll(starts, 1, axis=1)
    crossing = (starts[..., 1] < height) != (ends[..., 1] < height)
    a, b = starts[crossing], ends[crossing]
    points = a + (b - a) * (height - a[:, 1:2]) / (b - a)[:, 1:2]
    return shapely.multilinestrings(points[:, ::2].reshape(-1, 2, 2))


def count_goals(
    finder: RouteFinder, ids: list[int], world: World, tour: Tour, mesh: SceneMesh
) -> Counter[str]:
    counts: Counter[str] = Counter()
    poses, floor, random = tour.poses(), tour.floor(), np.random.default_rng(0)
    things, walls = list(map(tidy, mesh.objects)), true_walls(mesh, floor.height + EYE_M)
    for id in ids:
        pose = poses[random.integers(len(poses))]
        x, y, z = world.rotation @ (pose.x, pose.y, pose.z)
        start = finder.frame.pose_from(pose.model_copy(update={"x": x, "y": y, "z": z}))
        counts.update(asked=1)
        with suppress(NoRoute):
            plan = world.true_plan(finder, finder.plan(start.point, f"#{id}"))
            stop = floor.nearest(waypoint(plan.steps[-1].bbox, plan.steps[-1].rel))
            centre = world.true_point(plan.goal.bbox.centre)
            boxes = [thing.box for thing in things if thing.label == plan.goal.label]
            box = min(boxes, key=lambda box: (box.distance(centre), math.dist(box.centre, centre)))
            # A little inside the box, since a picture touches its wall.
            target = 0.9 * np.array(box.nearest(stop)) + 0.1 * np.array(box.centre)
            counts.update(goals=1, behind=int(walls.intersects(shapely.LineString([stop, target]))))
    return counts


def count_successes(finder: RouteFinder, world: World, dataset: Dataset, episodes: list[Episode]) -> int:
    navigator = open_navigator("embedded", dataset, dataset.tour(episodes[0].tour_id), episodes[0].scene_id)
    successes = 0
    for episode in episodes:
        with suppress(NoRoute):
            plan = world.true_plan(finder, finder.plan(*finder.reader.ends(episode.query)))
            successes += execute(plan, episode, navigator).strict_success
    return successes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--worlds", nargs="+", default=["0,0", "30,0", "45,0", "197,0", "0,20", "110,20"])
    parser.add_argument("--noise", type=float, default=0, help="the level of noise in depth and poses")
    settings = parser.parse_args()
    dataset = Dataset(settings.data)
    totals: dict[str, Counter[str]] = {name: Counter() for name in settings.worlds}
    for tour_id, episodes in by_tour(dataset.episodes("test_unseen")).items():
        tour = dataset.tour(tour_id)
        depth, masks = Perception(PerceptionConfig()).open(tour.recording)
        frames = list(NoisyDepth(depth, settings.noise, settings.noise, 0) if settings.noise else depth)
        floor_y = tour.floor().height
        mesh = read_scene(*find_scenes([dataset.houses / episodes[0].scene_id]))
        for name, total in totals.items():
            angles = [float(angle) for angle in name.split(",")]
            world = World(frames, Rotation.from_euler("yx", angles, degrees=True).as_matrix(), floor_y)
            scene = reconstruct(world, masks)
            finder = RouteFinder(scene, dataset.manifest.max_landmarks)
            total.update(episodes=len(episodes), successes=count_successes(finder, world, dataset, episodes))
            total.update(
                count_goals(finder, [thing.id for thing in foreground(scene.instances)], world, tour, mesh)
            )
    for name, total in totals.items():
        print(
            f"turn,tilt {name:>7}: sr_strict {100 * total['successes'] / total['episodes']:.1f} in "
            f"{total['episodes']} episodes; {total['behind']} of {total['goals']:,} routes end behind a wall"
            f"; {total['asked'] - total['goals']} goals get no route"
        )
    scores = [100 * total["successes"] / total["episodes"] for total in totals.values()]
    return scores[0] - min(scores) > MOST_LOST or any(total["behind"] for total in totals.values())


if __name__ == "__main__":
    sys.exit(main())
