import math

import pytest

from navmind.core.geometry import Box, bearing_deg, left_turn_deg, nearest_bearing, waypoint
from navmind.core.records import difficulty

D = 0.5 / math.sqrt(2)


@pytest.mark.parametrize(
    ("rel", "expected"),
    [
        (0, (2, 14.5)),
        (45, (3 + D, 14 + D)),
        (90, (3.5, 12)),
        (135, (3 + D, 10 - D)),
        (180, (2, 9.5)),
        (225, (1 - D, 10 - D)),
        (270, (0.5, 12)),
        (315, (1 - D, 14 + D)),
    ],
)
def test_a_waypoint_stands_off_a_side_or_a_corner(rel, expected):
    assert waypoint(Box(1, 3, 10, 14), rel) == pytest.approx(expected)


def test_bearings_run_from_plus_z_to_plus_x():
    assert [bearing_deg((1, 1), p) for p in [(1, 2), (2, 1), (1, 0), (0, 1)]] == [0, 90, 180, 270]
    assert [nearest_bearing(angle) for angle in (22, 23, 338, 359)] == [0, 45, 0, 0]
    assert (left_turn_deg(350, 10), left_turn_deg(10, 350)) == (20, -20)


def test_box_measures():
    a = Box(0, 2, 0, 2)
    assert a.iou(Box(1, 3, 0, 2)) == pytest.approx(1 / 3)
    assert a.iou(Box(2, 3, 0, 2)) == Box(1, 1, 1, 1).iou(Box(1, 1, 1, 1)) == 0
    assert (a.distance((5, 6)), a.distance((1, 1))) == (5, 0)
    assert (a.gap(Box(5, 9, 6, 7)), a.gap(Box(3, 4, -9, 1)), a.gap(Box(1, 9, 1, 9))) == (5, 1, 0)


def test_strata_include_their_upper_bound():
    assert [difficulty(m) for m in (6, 6.01, 10, 10.01, 48, 48.01)] == [
        *("short", "medium", "medium", "long", "long", None)
    ]
