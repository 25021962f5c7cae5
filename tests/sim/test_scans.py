"""What real scans bring to a dataset: rooms that are cut off, storeys, and navmeshes for other agents."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest
import shapely
from PIL import Image

from navmind.cli.main import main
from navmind.core.embodiment import Agent, Camera
from navmind.core.floor import Floor
from navmind.formats.dataset import Dataset
from navmind.generation.filming import draw_floorplan
from navmind.generation.validation import validate
from navmind.mapping.walls import Walls
from navmind.scenes.writing import write_hm3d
from navmind.sim.backends import open_simulator, walking_agent
from navmind.sim.recast import baked_for
from tests.conftest import needs_habitat
from tests.sim.test_agreement import reference_scores
from tests.sim.test_simulators import opened
from tests.support.navmeshes import navmesh_headers
from tests.support.toy import BLUE, GREEN, GREY, RED, mesh_of, thing, two_rooms

WIDE = Agent(radius_m=0.3)


def generated(scenes, out, backend):
    flags = ["--simulator", backend, "--episodes", "2", "--unseen-share", "1", "--workers", "1"]
    assert main(["generate", "--scenes", str(scenes), "--out", str(out), *flags]) == 0
    return json.loads((out / "stats.json").read_text())["coverage"], (out / "README.md").read_text()


def test_a_room_that_is_cut_off_is_reported(backend, tmp_path, capsys):
    plug = thing(20, "wall", (5.0, 5.2), (4.5, 5.5), (0, 2.6), room="0")
    write_hm3d(mesh_of([*two_rooms(), (plug, GREY)]), tmp_path / "scenes", "shut")
    coverage, card = generated(tmp_path / "scenes", tmp_path / "data", backend)
    # Each room is 3.8 by 4.8 m for the agent's centre, less the furniture. The roof is no loss.
    areas = coverage["shut"]["toured_m2"], coverage["shut"]["left_out_m2"]
    assert areas == pytest.approx((16.9, 15.0), rel=0.08)
    assert f"{areas[1]} m² of floor" in capsys.readouterr().err
    assert ["shut", *map(str, areas), "53%"] in [line.replace("|", " ").split() for line in card.splitlines()]


def test_procedural_houses_lose_no_floor(dataset):
    assert "coverage" not in json.loads((dataset.root / "stats.json").read_text())
    assert "left out" not in (dataset.root / "README.md").read_text()


def test_an_upstairs_plan_has_its_sunken_room_and_nothing_of_the_storey_below(backend, tmp_path):
    parts = [
        (thing(1, "floor", (0, 10), (0, 6), (-0.1, 0)), RED),
        (thing(2, "wardrobe", (4, 5), (4.1, 4.8), (0, 2.4)), RED),
        (thing(3, "ceiling", (0, 10), (5, 6), (2.6, 2.7)), RED),
        (thing(4, "floor", (2, 6), (1, 4), (2.9, 3)), GREEN),
        (thing(5, "floor", (6, 8), (1, 4), (2.5, 2.6)), BLUE),
    ]
    floor = Floor.from_polygon(shapely.box(2.1, 1.1, 7.9, 3.9), 3.0)
    with opened(backend, write_hm3d(mesh_of(parts), tmp_path, "gallery")) as simulator:
        draw_floorplan(simulator, floor, Walls(np.empty((0, 2))), tmp_path / "plan.png")
    image = np.array(Image.open(tmp_path / "plan.png"), int)
    areas = [
        (abs(image - rgb) < 5).all(axis=2).sum() / floor.view.pixels_per_m**2 for rgb in (RED, GREEN, BLUE)
    ]
    assert areas == pytest.approx([0, 12, 6], rel=0.02)


def test_results_record_the_radius_of_the_navmesh_and_validate_finds_it(dataset, tmp_path, capsys):
    heavy = shutil.ignore_patterns("scenes", "depth", "labels")
    data = Dataset(shutil.copytree(dataset.root, tmp_path / "data", ignore=heavy))
    unseen = data.tour(data.episodes("test_unseen")[0].tour_id)
    unseen.navmesh.write_bytes(navmesh_headers(WIDE))

    metrics = reference_scores(data.root, "test_unseen", tmp_path, "--limit", "2")
    assert metrics["protocol"]["agent"]["radius_m"] == 0.3
    assert "1 of 1 tours have a navmesh for radius 0.3 m" in capsys.readouterr().err
    every = [folder.name for folder in (data.root / "tours").iterdir()]
    assert walking_agent(data, every) == (Agent(), {unseen.id: WIDE})
    (error,) = validate(data)["chains"]
    assert error.startswith(f"{unseen.id}: its navmesh is for radius 0.3 m")


@needs_habitat
@pytest.mark.parametrize("owner", [Agent(), WIDE])
def test_a_scenes_navmesh_serves_only_if_it_is_the_agents(owner, tmp_path):
    files = write_hm3d(mesh_of(two_rooms()), tmp_path / "scenes", "toy")
    with closing(open_simulator("habitat", files, Camera(width=32, height=24), owner)) as simulator:
        simulator.save_navmesh(files.stage.with_suffix(".navmesh"))
    assert baked_for(files.stage.with_suffix(".navmesh"), Agent()) == owner
    with opened("habitat", files) as simulator:
        (navigator,) = simulator.storeys()
        assert navigator.snap((3.0, 0.9))[1] < 1.25
        assert simulator.coverage().replaced_navmesh == (WIDE if owner == WIDE else None)


@needs_habitat
def test_the_navigator_crosses_a_bump_in_a_doorway(tmp_path):
    # Its top is over half a metre up, and the steps either side let the navmesh climb it.
    steps = [
        thing(20 + i, "step", (4.2 + 0.25 * i, 6.0 - 0.25 * i), (4.5, 5.5), (0, 0.19 * (i + 1)))
        for i in range(3)
    ]
    parts = [*two_rooms(), *((step, GREY) for step in steps)]
    with opened("habitat", write_hm3d(mesh_of(parts), tmp_path, "bump")) as simulator:
        (navigator,) = simulator.storeys()
        assert navigator.elevation((5.1, 5.0)) > 0.55
        assert navigator.snap((5.1, 5.0)) == pytest.approx((5.1, 5.0), abs=0.01)
        assert navigator.shortest_path((3, 3), [(7, 4)]) and simulator.coverage().left_out_m2 == 0
        here = (3.5, 5.0)
        for _ in range(14):
            here = navigator.step(here, 90, 0.25)
        assert here == pytest.approx((7, 5), abs=0.02)
