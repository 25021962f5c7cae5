"""A planner of your own: walk the camera's track between the frames that showed the start and the goal best.

navmind predict --planner examples.own_planner:make --data DATA --split test_unseen --out own.jsonl
"""

import networkx as nx
import numpy as np
import shapely
from PIL import Image

import navmind


class Tour:
    def __init__(self, track, seen_at):
        self.track, self.seen_at = np.array(track), seen_at
        self.graph = nx.random_geometric_graph(len(track), radius=0.4, pos=dict(enumerate(track)))
        nx.add_path(self.graph, range(len(track)))

    def plan(self, queries):
        """For each query, a list of (x, z) waypoints, or None if there is no route."""
        for query in queries:
            start, goal = self.locate(query.start), self.locate(query.goal)
            if start is None or goal is None:
                yield None
            else:
                way = shapely.LineString(self.track[[start, *nx.shortest_path(self.graph, start, goal)]])
                yield (way.simplify(0.2).segmentize(3) if way.length else way).coords

    def locate(self, end):
        """The point of the track for a description or a pose."""
        if not isinstance(end, str):
            return int(np.linalg.norm(self.track - (end.x, end.z), axis=1).argmin())
        named = [label for label in self.seen_at if label in end.lower()]
        return self.seen_at[min(named, key=end.lower().index)] if named else None

    def state(self):
        return {"track": self.track.tolist(), "seen_at": self.seen_at}


class TrackPlanner:
    label = "camera track, recorded category masks"

    def map_tour(self, recording, given_map=None):
        if recording.labels is None:
            raise navmind.InputError("this planner needs category images. Generate with --save-depth.")
        labels = (recording.labels / "categories.txt").read_text().splitlines()
        files = sorted(recording.labels.glob("*.png"))
        pixels = [np.bincount(np.ravel(Image.open(file)), minlength=len(labels) + 1)[1:] for file in files]
        best = zip(labels, np.transpose(pixels))
        seen_at = {label: int(files[counts.argmax()].stem) for label, counts in best if counts.any()}
        return Tour([(pose.x, pose.z) for pose in recording.tour_poses()], seen_at)

    def restore(self, state):
        return Tour(**state)


def make():
    return TrackPlanner()
