"""What counts as free, where the floor is, and on which side of a thing one stands."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from navmind.core.floor import Floor
from navmind.core.geometry import BEARINGS, Box
from navmind.mapping.doorways import find_doorways
from navmind.mapping.paths import PolygonPaths
from navmind.mapping.walls import Walls
from navmind.planners.approaches import seen_side_places
from navmind.planners.route_finder import RouteFinder
from navmind.recordings.config import RecordingConfig
from navmind.recordings.depth import RecordedDepth
from navmind.world2mind.pipeline import reconstruct
from navmind.world2mind.reconstruction.scene import Instance, Scene
from tests.support.box_world import FLAT, Recorded, camera, tour

NO_WALLS = Walls(np.empty((0, 2)))


class NoLabels:
    label, categories = "no labels", ()

    def masks(self, frame):
        return np.zeros(frame.depth.shape, np.uint16)


def without(recorded, label, change):
    """With other depth where that label shows."""
    number = recorded.categories.index(label) + 1
    return recorded.changed(lambda f: replace(f, depth=change(f.depth.copy(), recorded.masks(f) == number)))


def test_a_shut_door_that_returns_no_depth_is_no_opening_though_stray_pixels_lie_beyond_it():
    def black(depth, door):
        depth[door] = 0
        for column in np.flatnonzero(door[60]):
            depth[60, column] = 5 * (column % 3 == 0)
        return depth

    flat = Recorded(tour(), [*FLAT, ("door", 4.9, 5.1, 0, 2.6, 4.5, 5.4)])
    floor = reconstruct(without(flat, "door", black), flat).floor.polygon
    assert floor.covers(shapely.Point(5, 1.05)) and not floor.intersects(shapely.box(4.99, 4.5, 5.01, 5.4))


def test_a_view_of_the_ceiling_opens_nothing_under_it():
    hall = [
        ("floor", 0, 9, -0.1, 0, 0, 6),
        ("ceiling", 0, 9, 2.6, 2.7, 0, 6),
        ("screen", 4, 4.1, 0, 1.8, 0, 6),
    ]
    recorded = Recorded([camera(1, 3, yaw) for yaw in range(0, 360, 40)], hall)
    unseen = without(recorded, "screen", lambda depth, screen: depth * ~screen)
    assert 3.5 < reconstruct(unseen, recorded).floor.polygon.bounds[2] < 4.1


def test_a_camera_held_over_a_table_makes_no_way_through_it():
    over = [camera(x, 4, 90, 40) for x in np.arange(1.4, 4.4, 0.25)]
    flat = Recorded([*tour(), *over], [*FLAT, ("table", 2.2, 3.4, 0.7, 0.75, 3.5, 4.5)])
    floor = reconstruct(flat, NoLabels()).floor.polygon
    assert not floor.intersects(shapely.box(2.3, 3.6, 3.3, 4.4)) and floor.covers(shapely.Point(3.9, 4))


def test_the_track_opens_a_doorway_that_someone_stood_in_for_a_while():
    shut = [*FLAT, ("wall", 4.9, 5.1, 0, 2.6, 4.5, 5.4)]
    flat, blocked = (
        Recorded(tour(), shut),
        Recorded(tour()[:9], [*shut, ("wall", 4.9, 5.1, 0, 1.8, 0.6, 1.5)]),
    )
    flat[:9] = blocked
    assert reconstruct(flat, NoLabels()).floor.polygon.covers(shapely.LineString([(4.4, 1.05), (5.6, 1.05)]))


def test_the_track_crosses_low_clutter_that_has_no_way_round():
    shut = [*FLAT, ("wall", 4.9, 5.1, 0, 2.6, 4.5, 5.4), ("ghost", 4.2, 4.9, 0, 0.6, 0, 2)]
    flat = Recorded(tour(pitch_deg=20), shut)
    assert reconstruct(flat, NoLabels()).floor.polygon.covers(shapely.multipoints([(2.5, 3), (7, 2.5)]))


def test_a_bed_with_no_label_is_not_the_floor():
    walls = [(-0.1, 0, 0, 3), (3, 3.1, 0, 3), (0, 3, -0.1, 0), (0, 3, 3, 3.1)]
    room = [("wall", x0, x1, 0, 2.6, z0, z1) for x0, x1, z0, z1 in walls]
    room += [("floor", 0, 3, -0.1, 0, 0, 3), ("bed", 1.1, 3, 0, 0.55, 0.6, 3)]
    recorded = Recorded([camera(0.6, 0.7, yaw) for yaw in range(0, 360, 30)], room)
    assert reconstruct(recorded, NoLabels()).floor.height == pytest.approx(0, abs=0.06)


def test_a_tall_plant_makes_no_doorway():
    spots = np.random.default_rng(0).uniform((1, 1.3, 1.2), (1.7, 1.7, 1.9), (125, 3))
    leaves = [("plant", x, x + 0.05, y, y + 0.05, z, z + 0.05) for x, y, z in spots]
    flat = Recorded([*tour()[:13], camera(0.5, 2, 180)], FLAT + leaves)
    scene = reconstruct(flat, NoLabels())
    doorways = find_doorways(scene.floor, Walls(np.array(scene.walls)))
    assert doorways and all(box.centre[0] == pytest.approx(5, abs=0.2) for box in doorways)


def test_an_instance_keeps_true_lines_of_sight():
    flat = Recorded(tour())
    (dresser,) = (thing for thing in reconstruct(flat, flat).instances if thing.label == "dresser")
    assert dresser.seen_from
    for camera_at, point in dresser.seen_from:
        assert dresser.box.distance(point) == 0
        assert any(np.allclose(camera_at, frame.camera_to_world[::2, 3][:2]) for frame in flat)
        assert not shapely.LineString([camera_at, point]).intersects(shapely.box(4.95, 1.6, 5.05, 4.4))


def toilet(**fields):
    return Instance(
        id=0, label="toilet", xmin=2.4, xmax=3, ymin=0, ymax=0.8, zmin=0.5, zmax=1, outline=(), **fields
    )


def test_a_route_does_not_end_behind_a_wall_that_no_frame_saw():
    floor = Floor.from_polygon(
        shapely.box(0, 0, 6, 4) - shapely.box(2.3, -1, 3.2, 1.1) - shapely.box(2.9, 0, 3.2, 3), 0
    )

    def end_x(thing):
        finder = RouteFinder(Scene(instances=[thing], floor=floor))
        return finder.stop(finder.plan((5.0, 1.0), "the toilet").steps[-1])[0]

    assert end_x(toilet()) > 3.1  # as in a memory that has no lines of sight
    assert end_x(toilet(seen_from=[((1, 2), (2.5, 0.8))])) < 3


def test_a_thing_out_of_reach_is_approached_along_its_line_of_sight():
    paths = PolygonPaths(Floor.from_polygon(shapely.box(0, 2.5, 6, 4), 0))
    thing = toilet(seen_from=[((2.7, 3.5), (2.7, 0.9))])
    assert seen_side_places(thing, paths, NO_WALLS, []) == {0: (2.7, 2.5)}


def test_a_thing_seen_across_a_bed_is_reached_round_it():
    paths = PolygonPaths(Floor.from_polygon(shapely.box(0, 0, 6, 5) - shapely.box(2, -1, 3.9, 2.8), 0))
    (place,) = seen_side_places(toilet(seen_from=[((2.7, 4.5), (2.7, 0.9))]), paths, NO_WALLS, []).values()
    assert place[0] <= 2 and place[1] < 1.6


def test_nobody_stops_in_a_doorway_who_can_stop_in_the_room():
    paths = PolygonPaths(Floor.from_polygon(shapely.box(0, 0, 6, 5), 0))
    thing = toilet(seen_from=[((1, 0.75), (2.4, 0.75))])
    doorway = Box(1.85, 1.95, 0.5, 1)
    assert set(seen_side_places(thing, paths, NO_WALLS, [doorway])) == set(BEARINGS) - {270}


def test_a_real_lounge_has_one_floor_from_the_sofa_to_the_sink(shared_data):
    recording = RecordingConfig(recording=shared_data / "real" / "office-lounge").recording()
    scene = reconstruct(RecordedDepth(recording), NoLabels())
    assert scene.floor.height == pytest.approx(-1.53, abs=0.05)
    places = [(1.55, -0.9), (-3.3, 1.2), (-1.9, -0.7), (-0.85, -2.15), (-1.1, -4.2)]  # and three tables
    turned = np.insert(places, 1, scene.floor.height, axis=1) @ np.transpose(scene.rotation)
    gaps_m = shapely.distance(scene.floor.polygon, shapely.points(turned[:, ::2]))
    assert ((gaps_m > 0.3) & (gaps_m < 0.9)).all()


def test_a_route_may_start_exactly_where_it_could_end():
    """At a corner that a waypoint was snapped to, from which another standing place is a better stop."""
    floor = Floor.from_polygon(shapely.box(0, 1.7, 6, 4) | shapely.box(0, 0, 2.2, 4), 0)
    finder = RouteFinder(Scene(instances=[toilet()], floor=floor))
    for place in finder.places(toilet()):
        assert finder.plan(place, "the toilet").steps[-1].sem == "toilet"
