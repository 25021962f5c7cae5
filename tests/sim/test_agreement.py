"""The embedded simulator is held to Habitat: to its recorded readings always, and live where it imports."""

import json

import numpy as np
import pytest

from navmind.cli.main import main
from tests.conftest import needs_habitat
from tests.support.agreement import FIXTURE, compare, take_readings
from tests.support.scan_layouts import write_layout


@pytest.mark.parametrize("source", ["recorded", pytest.param("live", marks=needs_habitat)])
def test_the_simulators_agree_on_a_generated_house(source):
    habitat = dict(np.load(FIXTURE)) if source == "recorded" else take_readings("habitat")
    figures = compare(take_readings("embedded", habitat["places"]), habitat)
    assert figures["box_m"] <= 0.02
    assert figures["median_geodesic"] <= 0.03 and figures["worst_geodesic"] <= 0.25
    assert figures["same_ids"] >= 0.97 and figures["same_depth"] >= 0.97
    assert figures["colour_levels"] < 2


def reference_scores(data, split, out, *flags):
    common = ["--data", str(data), "--split", split]
    assert main(["predict", *common, "--planner", "reference", "--out", str(out / "p.jsonl")]) == 0
    assert main(["evaluate", *common, "--predictions", str(out / "p.jsonl"), "--out", str(out), *flags]) == 0
    return json.loads((out / "metrics.json").read_text())


@pytest.mark.parametrize("layout", ["hm3d", "mp3d"])
def test_the_pipeline_runs_on_both_published_layouts(backend, layout, tmp_path):
    scenes = write_layout(layout, tmp_path)
    flags = ["--scenes", str(scenes), "--simulator", backend, "--episodes", "10", "--unseen-share", "1"]
    assert main(["generate", "--out", str(tmp_path / "data"), *flags]) == 0
    metrics = reference_scores(tmp_path / "data", "test_unseen", tmp_path)
    assert (metrics["simulator"], metrics["overall"]["n"], metrics["overall"]["sr_strict"]) == (
        backend,
        10,
        100,
    )
    assert len(list((tmp_path / "data" / "tours").glob("*/floor.navmesh"))) == (backend == "habitat")


@needs_habitat
def test_habitat_walks_the_embedded_simulators_chains(dataset, tmp_path):
    metrics = reference_scores(dataset.root, "test_unseen", tmp_path, "--simulator", "habitat")
    assert metrics["simulator"] == "habitat" and metrics["overall"]["sr_strict"] >= 90
