"""The search of a large floor, against the table of a small one and against GEOS."""

import math
from itertools import combinations, product

import numpy as np
import pytest
import shapely

from navmind.core.floor import Floor, geodesic_m
from navmind.core.geometry import advance, path_length
from navmind.mapping.corners import Corners
from navmind.mapping.paths import PolygonPaths
from tests.support.toy import divided_floor


def pillars(side, jitter_m=0.0):
    centres = np.array(list(product(range(1, side + 1), repeat=2)), float)
    centres += np.random.default_rng(0).uniform(-jitter_m, jitter_m, centres.shape)
    boxes = shapely.box(*(centres - 0.2).T, *(centres + 0.2).T)
    return shapely.box(0, 0, side + 1, side + 1) - shapely.union_all(boxes)


def slats():
    lines = np.random.default_rng(1).normal(0, 0.7, (60, 2, 2)) + np.random.default_rng(2).uniform(
        0, 12, (60, 1, 2)
    )
    return shapely.box(0, 0, 12, 12) - shapely.union_all(
        shapely.buffer(shapely.linestrings(lines), 0.05, cap_style="flat")
    )


def jagged():
    hall = shapely.Polygon([advance((6, 6), 360 * n / 440, 5 + n % 2) for n in range(440)])
    return hall - shapely.box(5.9, 3, 6.1, 9)


@pytest.fixture(
    scope="module",
    params=[pillars(10), pillars(10, 0.25), slats(), jagged()],
    ids=["rows", "pillars", "slats", "jagged"],
)
def floor(request):
    return Floor.from_polygon(request.param, 0)


def points_on(floor, count):
    return [
        floor.nearest(tuple(point)) for point in np.random.default_rng(3).uniform(0, 12, (count, 2)).tolist()
    ]


def test_the_search_finds_ways_as_short_as_the_tables(floor):
    table, search = PolygonPaths(floor, most_tabled=math.inf), PolygonPaths(floor, most_tabled=0)
    space = floor.polygon.buffer(0.005)
    for a, b in combinations(points_on(floor, 9), 2):
        path, exact_m = search.shortest_path(a, [b]), geodesic_m(table, a, [b])
        assert path_length(path) == pytest.approx(exact_m) and space.covers(shapely.LineString(path))
        for paths in table, search:
            assert geodesic_m(paths, a, [b], exact_m + 0.001) == pytest.approx(exact_m)
            assert paths.shortest_path(a, [b], exact_m - 0.001) is None
    assert search.shortest_path(a, [(-5, -5)]) is search.shortest_path((-5, -5), [a]) is None


def test_the_sweep_sees_what_geos_sees(floor, monkeypatch):
    monkeypatch.setattr("navmind.mapping.corners._SWEEP_FROM", 0)
    corners = Corners(floor.polygon)
    swept = {(a, b) for a in range(len(corners.points)) for b in corners.next_bends(a).tolist() if a < b}
    assert swept == set(zip(*corners.links()[:2]))
    assert not len(corners.first_bends((-5, -5)))


def test_a_way_across_a_large_hall_looks_from_few_of_its_corners(monkeypatch):
    looked, next_bends = [], Corners.next_bends
    monkeypatch.setattr(Corners, "next_bends", lambda self, at: looked.append(at) or next_bends(self, at))
    path = PolygonPaths(Floor.from_polygon(pillars(20, 0.25), 0)).shortest_path((0.1, 0.1), [(20.9, 15)])
    assert len(path) > 2 and 0 < len(looked) < 160


@pytest.mark.parametrize("most_tabled", [0, math.inf])
def test_a_corner_that_is_given_twice_is_still_a_corner(most_tabled):
    floor = Floor(height=0, outline=np.repeat(divided_floor().exterior.coords[:-1], 2, axis=0).tolist())
    assert geodesic_m(PolygonPaths(floor, most_tabled), (6.9, 4), [(13.1, 4)]) == pytest.approx(10.2)


def test_the_last_point_of_a_line_that_is_on_the_floor():
    paths = PolygonPaths(Floor.from_polygon(divided_floor(), 0))
    assert paths.last_on_floor((1, 4), (15, 4)) == (15, 4)
    assert paths.last_on_floor((1, 4), (10, 4)) == (9.9, 4)
    assert paths.last_on_floor((1, 4), (25, 4)) == (20, 4)
    assert paths.last_on_floor((21, 4), (25, 4)) is None
