"""habitat-lab's PointNav and ObjectNav tasks as an independent check of our scores."""

import json
import math
import runpy
from statistics import fmean, median

import pytest

from navmind.cli.main import main
from navmind.core.seeds import stream
from navmind.formats.objectnav import read_objectnav
from tests.support.paths import ROOT


def test_our_spl_is_within_a_point_of_habitat_labs(tmp_path):
    pytest.importorskip("habitat_sim")
    pytest.importorskip("habitat")
    from navmind.formats.dataset import Dataset
    from navmind.generation.config import GenerateConfig
    from navmind.generation.generate import generate

    # Habitat must make the dataset, or the two would measure their shortest paths on different floors.
    generate(
        GenerateConfig(out=tmp_path, houses=1, episodes=24, unseen_share=1, simulator="habitat", workers=1)
    )
    check = runpy.run_path(str(ROOT / "scripts" / "check_habitat_lab.py"))["check"]
    dataset = Dataset(tmp_path)
    ours, labs = zip(*check(dataset, dataset.episodes("test_unseen"), "habitat"))
    assert len(ours) == 24 and 50 < fmean(ours) < 97  # there are failures or detours to agree on
    assert fmean(ours) == pytest.approx(fmean(labs), abs=1)
    # A start below the navmesh would cost lab's agent most of a point, since the rise counts as walking.
    assert median(abs(a - b) for a, b in zip(ours, labs)) < 0.2


def flawed_routes(dataset, episodes):
    """In turn: direct, to the farthest view point, by a detour, a little off, endless, and none."""
    for number, episode in enumerate(episodes):
        rng = stream("flawed route", episode.episode_id)
        tour = dataset.tour(episode.episode_id.partition(":")[0] + "-f0")
        track = [pose.point for pose in tour.poses()]
        ends = sorted(episode.view_points, key=lambda point: math.dist(point, episode.start))
        near, middle, far = ends[0][::2], ends[len(ends) // 2][::2], ends[-1][::2]
        aside = [track[index] for index in rng.integers(len(track), size=40)]
        off = (near + rng.normal(0, 0.3, 2)).tolist()
        routes = [[middle], [far], [aside[0], middle], [off], [*aside, middle], []]
        yield {"episode_id": episode.episode_id, "waypoints": routes[number % len(routes)]}


@pytest.mark.parametrize("exporter", ["habitat", "embedded"])
def test_our_objectnav_scores_equal_habitat_labs(dataset, tmp_path, exporter):
    pytest.importorskip("habitat_sim")
    pytest.importorskip("habitat")
    data, routes = ["--data", str(dataset.root), "--out", str(tmp_path)], tmp_path / "routes.jsonl"
    flags = ["--split", "test_unseen", "--format", "objectnav", "--simulator", exporter]
    assert main(["export", *data, *flags]) == 0
    path = tmp_path / "test_unseen" / "test_unseen.json.gz"
    episodes = read_objectnav(path)
    routes.write_text("".join(json.dumps(line) + "\n" for line in flawed_routes(dataset, episodes)))
    assert main(["objectnav", "evaluate", *data, "--episodes", str(path), "--predictions", str(routes)]) == 0
    assert not json.loads((tmp_path / "objectnav.json").read_text())["off_navmesh"]

    pairs = runpy.run_path(str(ROOT / "scripts" / "check_objectnav.py"))["replay"](path, tmp_path)
    assert len(pairs) == len(episodes) > 20
    for ours, labs in pairs:
        assert ours.distance_to_goal == pytest.approx(labs["distance_to_goal"], abs=1e-3)
        for key in "success", "spl", "soft_spl":
            assert getattr(ours, key) == pytest.approx(100 * labs[key], abs=0.01)
    walks = {ours.episode_id: ours for ours, _ in pairs}
    assert all(walks[episode.episode_id].success for episode in episodes[::6])
    assert any(0 < walk.spl < 50 for walk in walks.values())
    failures = {walk.failure.split()[0] for walk in walks.values() if walk.failure}
    assert failures == {"stopped", "did", "no"}
