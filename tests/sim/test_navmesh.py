"""Storeys from navmeshes with the faults of real ones: spikes, islands, stairs and doors of no width."""

import math
import struct

import numpy as np
import pytest
import shapely

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.floor import Floor
from navmind.core.storeys import on_floor
from navmind.sim.recast import baked_for, level_surfaces
from navmind.sim.storeys import coverage_of, furnished
from tests.support.navmeshes import navmesh_headers
from tests.support.toy import thing


def strip(*stations, z=(0, 1)):
    """The triangles of a band along X, through (x, height) stations. A height may be one for each side."""
    rails = [[(x, y, side) for y, side in zip(np.broadcast_to(height, 2), z)] for x, height in stations]
    return np.array([[[a, b, d], [a, d, c]] for (a, b), (c, d) in zip(rails, rails[1:])], float).reshape(
        -1, 3, 3
    )


def rooms(*doorway, second=0.0):
    """Rooms of 20 m² at x -5 to 0 and of 12 m² at x 2 to 5, and the stations of a passage between them."""
    first_room, second_room = strip((-5, 0), (0, 0), z=(0, 4)), strip((2, second), (5, second), z=(0, 4))
    return np.vstack([first_room, strip((0, 0), *doorway, (2, second)), second_room])


def surfaces(triangles):
    return [(round(height, 1), round(surface.area, 1)) for height, surface in level_surfaces(triangles)]


@pytest.mark.parametrize("spike", [0.4, (0, 0.4), (0, 0.8), 0.6, 0.8, -0.4, -0.8])
@pytest.mark.parametrize("second", [0, 0.2])
def test_a_spike_in_a_doorway_cuts_nothing_off(spike, second):
    assert surfaces(rooms((1, spike), second=second)) == [(0, 34)]


def test_stairs_end_half_a_metre_from_each_storey():
    (low, lower), (high, upper) = level_surfaces(rooms(second=2.5))
    assert (low, high) == (0, 2.5)
    assert (lower.bounds[2], upper.bounds[0]) == pytest.approx((0.4, 1.6))


def test_a_triangle_that_holds_a_landing_and_the_stairs_is_cut_and_not_dropped():
    # The passage's far side falls away down the stairs, and the level part still joins the rooms.
    assert surfaces(rooms((1, (0, -2)))) == [(0, 33.2)]


def test_stairs_up_and_down_again_join_nothing():
    assert sorted(surfaces(rooms((1, 1.4)))) == [(0, 12.4), (0, 20.4)]


def test_a_bed_that_a_ramp_reaches_is_not_floor():
    bed = strip((0, 0), (0.5, 0.7), (2.5, 0.7), z=(0, 1.5))
    assert surfaces(np.vstack([strip((-5, 0), (0, 0), z=(0, 4)), bed])) == [(0, 20.5)]


def test_a_half_level_is_its_own_surface_and_a_sunken_room_is_not():
    assert [height for height, _ in surfaces(rooms(second=-0.8))] == [0, -0.8]
    assert surfaces(rooms(second=-0.4)) == [(0, 34)]


def test_rooms_that_meet_at_a_point_are_one_floor():
    corner_to_corner = np.vstack([strip((-4, 0), (0, 0), z=(-4, 0)), strip((0, 0), (3, 0), z=(0, 3))])
    ((height, surface),) = level_surfaces(corner_to_corner)
    assert Floor.from_polygon(surface, height).polygon.area == pytest.approx(25, abs=0.01)


def test_a_closet_is_a_surface_and_a_seat_or_a_sliver_is_not():
    assert surfaces(strip((0, 0), (2, 0))) == [(0, 2)]
    assert surfaces(strip((0, 0.4), (0.5, 0.4))) == surfaces(strip((0, 0), (0, 1))) == []


def test_a_bump_is_on_the_floor_and_the_stairs_beside_it_are_not():
    floor = Floor.from_polygon(shapely.box(0, 0, 4, 4), 3.0)
    assert on_floor(floor, 2, 3.8, 2) and on_floor(floor, 5, 3.4, 2)
    assert not any(on_floor(floor, *point) for point in [(5, 3.8, 2), (2, 0.2, 2), (math.nan,) * 3])


def test_islands_are_reported_as_left_out_but_beds_and_roofs_are_not():
    islands = {
        "living room": strip((0, 0), (5, 0), z=(0, 3)),
        "shut bedroom": strip((6, 0), (10, 0), z=(0, 2)),
        "closet": strip((11, 0.2), (13, 0.2)),
        "bed top": strip((6, 0.6), (8, 0.6), z=(2.2, 3.7)),
        "bare cellar": strip((0, -3), (3, -3), z=(0, 2)),
        "roof": strip((0, 2.9), (13, 2.9), z=(0, 4)),
    }
    floors = [Floor.from_polygon(part, y) for one in islands.values() for y, part in level_surfaces(one)]
    things = [
        thing(1, "ceiling", (0, 13), (0, 4), (2.6, 2.7)),
        thing(2, "bed", (5.9, 8.1), (2.1, 3.8), (0, 0.5)),
        *(thing(3 + x, "chair", (x, x + 0.5), (3.1, 3.6)) for x in range(3)),
    ]
    assert furnished(floors, things) == floors[:1]
    coverage = coverage_of(floors, things)
    assert (coverage.toured_m2, coverage.left_out_m2) == (15, 8 + 2 + 6)


def test_ground_that_is_level_with_two_storeys_counts_once():
    floors = [Floor.from_polygon(part, y) for y, part in level_surfaces(rooms(second=0.8))]
    things = [
        thing(id, "chair", (x, x + 1), (4.1, 5), (y, y + 1))
        for id, (x, y) in enumerate([(-4, 0), (-2, 0), (3, 0.8), (4, 0.8)])
    ]
    assert sum(floor.polygon.area for floor in furnished(floors, things)) == pytest.approx(34.5)
    assert coverage_of(floors, things).toured_m2 == 34


@pytest.mark.parametrize("version", [1, 2])
def test_a_navmesh_file_gives_the_agent_its_body(tmp_path, version):
    (tmp_path / "a").write_bytes(navmesh_headers(Agent(radius_m=0.3, height_m=0.88), version))
    assert baked_for(tmp_path / "a", Agent(step_m=0.5)) == Agent(radius_m=0.3, height_m=0.88, step_m=0.5)


@pytest.mark.parametrize(
    "data", [b"", b"text", navmesh_headers(Agent())[:120], b"VAND" + struct.pack("<f", math.nan) * 30]
)
def test_a_broken_navmesh_file_is_refused(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match="not a whole navmesh"):
        baked_for(tmp_path / "a", Agent())
