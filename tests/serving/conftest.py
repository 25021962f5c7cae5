import threading

import pytest

import navmind
from navmind.world2mind.reconstruction.colour_fusion import ColourFusion
from tests.api.test_place_contents import map_tour
from tests.support.box_world import FLAT, Recorded, tour
from tests.support.short_tours import GIVE_UP_S, cut, routes_from, tours_of

# Close together, so that on a phone their names and letters would cover one another.
CROWD = [
    *(("stool", x, x + 0.25, 0, 0.5, z, z + 0.25) for x in (7.2, 7.7) for z in (0.2, 0.7)),
    ("washing machine", 5.3, 5.9, 0, 0.9, 3.0, 3.6),
    ("filing cabinet", 5.3, 5.9, 0, 1.1, 3.7, 4.3),
    ("chest of drawers", 4.1, 4.7, 0, 1.0, 3.0, 4.2),
]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("NAVMIND_TOKEN", raising=False)


@pytest.fixture(scope="package")
def files(dataset, tmp_path_factory):
    """A short tour's video and poses, with depth/ and labels/ beside them."""
    return cut(tours_of(dataset)[0], tmp_path_factory.mktemp("tour") / "walk")


@pytest.fixture(scope="package")
def start(dataset):
    return tours_of(dataset)[0].poses()[0]


@pytest.fixture(scope="package")
def local(files):
    return navmind.load_planner("world2mind").watch(*files)


@pytest.fixture(scope="package")
def routes(local, start):
    return routes_from(local, start)


@pytest.fixture(scope="package")
def memory(local, tmp_path_factory):
    local.save(path := tmp_path_factory.mktemp("memory") / "home.json")
    return path


@pytest.fixture(scope="package")
def house():
    """Two rooms of boxes, with two armchairs, a sofa and a bed."""
    return map_tour(Recorded(tour(), [*FLAT, *CROWD]).painted())


@pytest.fixture(scope="package")
def house_memory(house, tmp_path_factory):
    house.save(path := tmp_path_factory.mktemp("memory") / "house.json")
    return path


class Pause:
    """Holds a mapping at its third frame, until it is released."""

    def __init__(self):
        self.frames, self.reached, self.released = 0, threading.Event(), threading.Event()

    def at_frame(self):
        self.frames += 1
        if self.frames == 3:
            self.reached.set()
            assert self.released.wait(GIVE_UP_S)


@pytest.fixture
def pause(monkeypatch):
    pause, fuse = Pause(), ColourFusion.__call__
    monkeypatch.setattr(ColourFusion, "__call__", lambda *frame: (pause.at_frame(), fuse(*frame))[1])
    yield pause
    pause.released.set()
