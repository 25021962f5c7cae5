"""The same readings from either simulator, on one generated house.

Where Habitat is installed, ``python -m tests.support.agreement`` records its readings as the fixture and
prints how the embedded simulator compares. Run it whenever the house generator changes.
"""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from navmind.core.embodiment import Agent, Camera
from navmind.core.floor import geodesic_m
from navmind.core.records import Pose
from navmind.scenes.house import build_house
from navmind.scenes.writing import write_hm3d
from navmind.sim.backends import open_simulator
from tests.support.paths import FIXTURES

FIXTURE = FIXTURES / "habitat_readings.npz"


def take_readings(backend, places=None):
    """Geodesics between neighbours in ``places``, and views from some. They are chosen here if not given."""
    with tempfile.TemporaryDirectory() as folder:
        files = write_hm3d(build_house(seed=0), Path(folder), "house")
        with closing(open_simulator(backend, files, Camera(width=160, height=120), Agent())) as simulator:
            (navigator,) = simulator.storeys()
            if places is None:
                polygon = navigator.floor.polygon
                points = np.random.default_rng(0).uniform(polygon.bounds[:2], polygon.bounds[2:], (2000, 2))
                on_floor = [
                    navigator.snap(tuple(point)) == tuple(point) for point in points.astype("f4").tolist()
                ]
                places = points.astype("f4")[on_floor & (navigator.floor.clearance(points) > 0.1)][:201]
            points = list(map(tuple, places.tolist()))
            views = [
                simulator.observe(Pose(x=x, y=0, z=z, yaw=67 * i)) for i, (x, z) in enumerate(points[:16])
            ]
            things = sorted(simulator.objects(), key=lambda thing: thing.id)
            return {
                "places": places,
                "objects": np.array([f"{t.id} {t.label} {t.room}" for t in things]),
                "boxes": np.array([[*t.box, t.ymin, t.ymax] for t in things], "f4"),
                "geodesics": np.array(
                    [geodesic_m(navigator, a, [b]) for a, b in zip(points, points[1:])], "f4"
                ),
                "ids": np.array([view.ids for view in views], "i2"),
                "depth": np.array([view.depth[::8, ::8] for view in views]),
                "rgb": np.array([view.rgb[::8, ::8] for view in views]),
            }


def compare(embedded, habitat):
    assert list(embedded["objects"]) == list(habitat["objects"]), (
        "the house has changed; see tests/support/agreement.py"
    )
    errors = abs(embedded["geodesics"] / habitat["geodesics"] - 1)
    return {
        "box_m": abs(embedded["boxes"] - habitat["boxes"]).max(),
        "median_geodesic": np.median(errors),
        "worst_geodesic": errors.max(),
        "same_ids": np.mean(embedded["ids"] == habitat["ids"]),
        "same_depth": np.mean(abs(embedded["depth"] - habitat["depth"]) < 0.01),
        "colour_levels": abs(embedded["rgb"].astype(int) - habitat["rgb"]).mean(),
    }


if __name__ == "__main__":
    readings = take_readings("habitat")
    np.savez_compressed(FIXTURE, **readings)
    print(
        f"{len(readings['boxes'])} boxes, {len(readings['geodesics'])} routes, {len(readings['ids'])} views"
    )
    for name, value in compare(take_readings("embedded", readings["places"]), readings).items():
        print(f"{name}: {value:.5f}")
