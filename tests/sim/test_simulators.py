"""The contract that both simulators meet."""

import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import shapely

from navmind.core.embodiment import Agent, Camera
from navmind.core.errors import InputError
from navmind.core.floor import Floor, geodesic_m
from navmind.core.geometry import Box, bearing_deg, left_turn_deg, path_length
from navmind.core.records import Pose
from navmind.scenes.layout import find_scenes
from navmind.scenes.writing import write_hm3d
from navmind.sim.backends import open_simulator
from navmind.sim.base import NOTHING
from navmind.sim.storeys import furnished
from tests.conftest import needs_habitat
from tests.navigation.test_metrics import outcome, score
from tests.support.scan_layouts import write_layout
from tests.support.toy import BLUE, GREEN, GREY, RED, mesh_of, thing, two_rooms

CAMERA = Camera(width=160, height=120)
IDS = {thing.label: thing.id for thing, _ in two_rooms()}


def opened(backend, files):
    return closing(open_simulator(backend, files, CAMERA, Agent()))


# Habitat holds one scene at a time, so each test opens its own.
@pytest.fixture
def simulator(backend, tmp_path):
    with opened(backend, write_hm3d(mesh_of(two_rooms()), tmp_path, "toy")) as simulator:
        yield simulator


@pytest.fixture
def navigator(simulator):
    (navigator,) = simulator.storeys()
    return navigator


def test_objects_have_their_true_boxes_labels_and_rooms(simulator):
    found = {thing.id: thing.model_dump() for thing in simulator.objects()}
    assert found == {thing.id: pytest.approx(thing.model_dump(), abs=1e-3) for thing, _ in two_rooms()}


def test_depth_is_metric_along_the_optical_axis(simulator):
    view = simulator.observe(Pose(x=3, y=0, z=3, yaw=180))
    assert (view.rgb.shape, view.rgb.dtype, view.ids.shape) == ((120, 160, 3), np.uint8, (120, 160))
    assert view.depth[60, [10, 80, 100]] == pytest.approx(2.0, abs=0.005)
    # Looking down the room, the last row meets the floor 1.5 m × 80 px / 59.5 px ahead.
    assert simulator.observe(Pose(x=3, y=0, z=2, yaw=0)).depth[119, 80] == pytest.approx(2.017, abs=0.005)


def test_empty_space_has_no_depth_and_no_id(simulator):
    view = simulator.observe(Pose(x=-5, y=0, z=3, yaw=270))
    assert (view.ids == NOTHING).all() and not view.depth.any()


def test_facing_plus_z_puts_plus_x_on_the_left(simulator):
    # The refrigerator is at a smaller x than the camera, so it must show on the right.
    view = simulator.observe(Pose(x=2.5, y=0, z=3, yaw=0))
    rows, columns = np.nonzero(view.ids == IDS["refrigerator"])
    assert columns.min() > 80
    assert np.median(view.rgb[rows, columns], axis=0) == pytest.approx(GREEN, abs=2)


@pytest.mark.parametrize("off_deg", [-30, 0, 30])
def test_yaw_and_left_turns_agree_with_the_pixels(simulator, off_deg):
    here, wardrobe_front = (1.4, 1.6), (4.4, 1.6)
    bearing = bearing_deg(here, wardrobe_front)
    assert bearing == pytest.approx(90)
    view = simulator.observe(Pose(x=here[0], y=0, z=here[1], yaw=bearing + off_deg))
    face = np.flatnonzero(view.ids[60] == IDS["wardrobe"])
    edges_deg = np.degrees(np.arctan((80 - np.array([face.min(), face.max() + 1])) / CAMERA.focal_px))
    assert edges_deg.mean() == pytest.approx(left_turn_deg(bearing + off_deg, bearing), abs=1)
    assert edges_deg.mean() == pytest.approx(-off_deg, abs=1)


def test_the_floor_plan_follows_its_world_to_pixel_mapping(simulator, navigator):
    view = navigator.floor.view
    image = simulator.top_down(view, 1.95).astype(int)
    assert image.shape == (view.height, view.width, 3)
    for colour, corners in ((RED, [[4.4, 1.0], [5.0, 2.2]]), (BLUE, [[7.2, 1.0], [9.2, 2.6]])):
        rows, columns = np.nonzero((abs(image - colour) < 5).all(axis=2))
        seen = view.to_world([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]])
        assert seen == pytest.approx(np.array(corners), abs=0.02)


def test_the_storey_is_the_floor_and_not_the_larger_roof(navigator):
    floor = navigator.floor
    assert floor.height == pytest.approx(0, abs=0.011)
    assert shapely.contains_xy(floor.polygon, [3, 5.1, 7], [3, 5, 4]).all()
    assert not shapely.contains_xy(floor.polygon, [5.1, 8, 1.05], [3, 2, 3]).any()


def test_each_storey_has_its_own_floor(backend, tmp_path):
    files = write_hm3d(mesh_of(two_rooms() + two_rooms(y=3.0, first_id=20)), tmp_path, "tall")
    with opened(backend, files) as simulator:
        lower, upper = simulator.storeys()
        assert (lower.floor.height, upper.floor.height) == pytest.approx((0, 3), abs=0.011)
        assert upper.walk((3, 3), 0, (7, 4)).arrived


def test_stairs_split_storeys_and_a_sunken_room_does_not(backend, tmp_path):
    parts = [
        ("floor", (0, 10), (0, 6), (-0.1, 0)),
        ("floor", (0, 10), (1.2, 6), (2.7, 2.8)),
        ("floor", (7.2, 10), (0, 1.2), (2.7, 2.8)),
        ("floor", (10, 16), (0, 6), (-0.28, -0.18)),
        *(("stairs", (2.4 + 0.3 * i, 2.7 + 0.3 * i), (0, 1.2), (0, 0.175 * (i + 1))) for i in range(16)),
        *(
            (label, (x, x + 1.5), (4, 6), (y, y + 0.7))
            for label, x in (("bed", 1), ("desk", 6))
            for y in (0, 2.8)
        ),
    ]
    mesh = mesh_of([(thing(id, *part, room="0"), RED) for id, part in enumerate(parts, start=1)])
    with opened(backend, write_hm3d(mesh, tmp_path, "stairs")) as simulator:
        lower, upper = simulator.storeys()
        assert (lower.floor.height, upper.floor.height) == pytest.approx((0, 2.8), abs=0.02)
        assert lower.floor.polygon.contains(shapely.Point(13, 3)) and lower.walk((5, 3), 0, (13, 3)).arrived
        assert upper.snap((13, 3)) is None
        for storey in (lower, upper):  # half way up the stairs
            assert storey.snap((5.0, 0.9))[1] > 1.2


def test_a_yard_does_not_beat_the_house_and_a_half_level_is_a_storey():
    house, yard, half, bed_top = (
        Floor.from_polygon(shapely.box(*bounds), height)
        for bounds, height in [
            ((0, 0, 8, 8), 0),
            ((9, 0, 20, 9), -0.2),
            ((-5, 0, -1, 4), 1.4),
            ((1, 1, 4, 4), 0.6),
        ]
    )
    spots = [(6, 0), (5, 0), (7, 0), (10, -0.2), (12, -0.2), (-4, 1.4), (-3, 1.4), (2, 0.6), (3, 0.6)]
    things = [thing(id, "chair", (x, x + 0.5), (2, 2.5), (y, y + 1)) for id, (x, y) in enumerate(spots)]
    assert furnished([yard, bed_top, half, house], things) == [house, half]


@needs_habitat
def test_habitat_names_the_cause_of_missing_boxes(tmp_path):
    files = write_hm3d(mesh_of(two_rooms()), tmp_path, "toy")
    with pytest.raises(InputError, match="scene_dataset_config"):
        opened("habitat", replace(files, config=None))
    files.annotations.write_text('HM3D Semantic Annotations\n1,010203,"bed",0\n')
    with opened("habitat", files) as simulator, pytest.raises(InputError, match="no object with a box"):
        simulator.objects()


def test_rotated_and_negative_boxes_in_mp3d(backend, tmp_path):
    (files,) = find_scenes([write_layout("mp3d", tmp_path)])
    text = files.annotations.read_text()
    for plain, awkward in (
        ("0.375 1 0 0 0 1 0 0.7 0.4", "0.375 0 1 0 -1 0 0 0.7 0.4"),  # the table, turned
        ("0 1 0 1 0.8 0.3", "0 1 0 -1 0.8 -0.3"),  # the bed
    ):
        assert text.count(plain) == 1
        text = text.replace(plain, awkward)
    files.annotations.write_text(text)
    with opened(backend, files) as simulator:
        things = {thing.label: thing for thing in simulator.objects()}
    assert things["table"].box.size == pytest.approx((0.8, 1.4), abs=0.01)
    assert (*things["bed"].box, things["bed"].ymax) == pytest.approx((13, 15, -6.6, -5, 0.6), abs=0.01)


def test_snapping(navigator):
    assert navigator.snap((3.0, 3.0)) == pytest.approx((3, 3))
    assert navigator.snap((8.2, 2.3)) == pytest.approx((8.2, 2.7), abs=0.11)  # beside the bed, not on it
    assert navigator.snap((3.0, 0.5)) == pytest.approx((3, 1.1), abs=0.11)
    assert navigator.snap((3.0, -0.2)) is None
    assert navigator.snap((500.0, 500.0)) is None


def test_shortest_paths_go_round_walls_and_to_the_nearest_goal(navigator):
    path = navigator.shortest_path((4.0, 3.0), [(6.2, 3.0)])
    assert (*path[0], *path[-1]) == pytest.approx((4, 3, 6.2, 3), abs=1e-3)
    # Round the wall's end, 0.1 m clear of it.
    assert path_length(path) == pytest.approx(2 * math.hypot(0.93, 1.57) + 0.34, rel=0.05)
    assert navigator.shortest_path((4.0, 3.0), [(6.2, 3.0), (1.5, 3.0)])[-1] == pytest.approx((1.5, 3))
    assert geodesic_m(navigator, (4.0, 3.0), [(4.0, 3.0)]) == 0
    assert geodesic_m(navigator, (4.0, 3.0), []) == math.inf
    length_m = path_length(path)
    assert navigator.shortest_path((4.0, 3.0), [(6.2, 3.0)], within_m=length_m + 0.05) == path
    assert navigator.shortest_path((4.0, 3.0), [(6.2, 3.0)], within_m=length_m - 0.05) is None


def test_a_walk_is_made_of_whole_steps_and_turns(navigator):
    walk = navigator.walk((2.0, 3.0), 0, (4.0, 3.0))
    assert walk.arrived and walk.yaw_deg == pytest.approx(90, abs=10.1)
    assert np.linalg.norm(np.diff(walk.points, axis=0), axis=1) == pytest.approx([0.25] * 8, abs=1e-3)
    assert navigator.walk((2.0, 3.0), 30, (2.1, 3.0)).points == [(2.0, 3.0)]


def test_walks_arrive_and_never_leave_the_floor(navigator):
    rng = np.random.default_rng(0)
    points = [navigator.snap(tuple(point)) for point in rng.uniform((1, 1), (9, 6), (40, 2)).tolist()]
    points = [point for point in points if point]
    for start, goal in zip(points, points[1:]):
        walk = navigator.walk(start, 10 * int(rng.integers(36)), goal)
        assert walk.arrived and math.dist(walk.points[-1], goal) < 0.19
        assert walk.yaw_deg % 10 == 0
        assert shapely.distance(navigator.floor.polygon, shapely.points(walk.points)).max() < 0.01
        assert path_length(walk.points) < 1.1 * geodesic_m(navigator, start, [goal]) + 0.3


@pytest.mark.parametrize("layout", ["hm3d", "mp3d"])
def test_both_published_layouts_load(backend, layout, tmp_path):
    (files,) = find_scenes([write_layout(layout, tmp_path)])
    with opened(backend, files) as simulator:
        things = {thing.label: thing for thing in simulator.objects()}
        for label, centre in (("sofa", (3.7, -6.55)), ("table", (8.5, -4.6)), ("bed", (14, -5.8))):
            assert things[label].box.centre == pytest.approx(centre, abs=0.01)
        assert things["bed"].room != things["sofa"].room
        assert simulator.observe(Pose(x=3.7, y=0, z=-3.2, yaw=180)).ids[90, 80] == things["sofa"].id
        (navigator,) = simulator.storeys()
        assert navigator.floor.height == pytest.approx(0, abs=0.011)


def test_a_start_at_the_goal_succeeds_and_any_walk_is_a_detour(navigator):
    route = ((3, 3), Box(2.5, 3.5, 1.5, 2.5), (3, 3), 0.0)
    stays = score(*route, [(3, 3)], navigator=navigator)
    assert (stays.sr_strict, stays.spl, stays.spl_strict, stays.walked_path) == (100, 100, 100, [(3, 3)])
    returns = score(*route, [(3, 4), (3, 3)], navigator=navigator)
    assert (returns.sr_strict, returns.spl) == (100, 0)


@pytest.fixture
def walled_up(backend, tmp_path):
    """The navigator of the room at x 1 to 5, once the doorway is shut: the other room is another island."""
    plug = thing(20, "wall", (5.0, 5.2), (4.5, 5.5), (0, 2.6), room="0")
    with opened(backend, write_hm3d(mesh_of([*two_rooms(), (plug, GREY)]), tmp_path, "shut")) as simulator:
        (navigator,) = simulator.storeys()
        assert navigator.floor.polygon.bounds[2] < 5
        yield navigator


def test_a_waypoint_on_another_island_snaps_back_by_a_metre_or_fails(walled_up):
    route = ((3, 3), Box(2.5, 3.5, 5.5, 6), (3, 5), 2.0)
    near = score(*route, [(5.5, 3.5), (3, 5)], navigator=walled_up)
    assert outcome(near) == (100, 100) and 4.6 < max(x for x, _ in near.walked_path) < 5
    far = score(*route, [(7, 4), (3, 5)], navigator=walled_up)
    assert (*outcome(far), far.spl, far.failure) == (0, 0, 0, "step 1 is off the floor")


def test_an_unreachable_goal_is_a_failure(walled_up):
    deep = score((3, 3), Box(7.2, 9.2, 1, 2.6), (8.2, 3.1), 5.0, [(8.2, 3.1)], navigator=walled_up)
    assert (*outcome(deep), deep.spl, deep.sr_t, deep.cause) == (0, 0, 0, 100, "leg blocked")
    # Just behind the wall, its standing place must not be snapped through to this side.
    close = score((3, 3.5), Box(5.2, 5.7, 2.5, 3.2), (5.45, 3.7), 2.5, [(5.45, 3.7)], navigator=walled_up)
    assert (*outcome(close), close.cause) == (
        100,
        0,
        "stopped short",
    ) and "cannot be reached" in close.failure


@needs_habitat
def test_our_follower_takes_the_steps_of_habitats_own(dataset, tmp_path):
    import habitat_sim

    from navmind.sim.habitat_navigator import HabitatNavigator, agent_state, load_navmesh

    episodes, agent = dataset.episodes("test_unseen"), Agent()
    (files,) = find_scenes([dataset.houses / episodes[0].scene_id])
    with opened("habitat", files) as simulator:
        simulator.save_navmesh(tmp_path / "navmesh")
    pathfinder, floor = load_navmesh(tmp_path / "navmesh"), dataset.tour(episodes[0].tour_id).floor()
    navigator = HabitatNavigator(pathfinder, floor, agent)

    amounts = {"move_forward": agent.step_m, "turn_left": agent.turn_deg, "turn_right": agent.turn_deg}
    actions = {
        name: habitat_sim.ActionSpec(name, habitat_sim.ActuationSpec(x)) for name, x in amounts.items()
    }
    graph = habitat_sim.SceneGraph()
    body = habitat_sim.Agent(
        graph.get_root_node().create_child(), habitat_sim.AgentConfiguration(action_space=actions)
    )
    body.controls.move_filter_fn = pathfinder.try_step
    follower = habitat_sim.GreedyGeodesicFollower(pathfinder, body)
    for episode in episodes[:12]:
        start, goal = navigator.snap(episode.start_pose.point), navigator.snap(episode.goal_places[0])
        here, there = (np.array(pathfinder.snap_point([x, floor.height, z])) for x, z in (start, goal))
        body.set_state(agent_state(*here, episode.start_pose.yaw))
        theirs = [here[::2]]
        for action in filter(None, follower.find_path(there)):
            body.act(action)
            if action == "move_forward":
                theirs.append(body.state.position[::2])
        ours = navigator.walk(start, episode.start_pose.yaw, goal)
        assert ours.arrived and np.array(ours.points) == pytest.approx(np.array(theirs), abs=1e-3)
