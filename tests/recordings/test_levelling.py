"""Up and the walls' direction, against the known turn of a flat of boxes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from navmind.recordings.frames import sample
from navmind.recordings.levelling import find_rotation, level, up_of_cameras
from navmind.world2mind.perception.noise import NoisyDepth
from tests.support.box_world import FLAT, Recorded, camera, rotation, tour

WORLDS = [
    rotation("y", 30),
    rotation("x", 20),
    rotation("x", 90),
    rotation("x", 180),
    rotation("z", 90),
    *Rotation.random(5, random_state=0).as_matrix(),
]


@pytest.fixture(scope="module")
def flat():
    return Recorded(tour())


def assert_restores(found, world, within_deg):
    """Up to a quarter turn about the vertical."""
    both = found @ world
    assert both[1, 1] > 0 and abs(both - both.round()).max() < np.radians(within_deg)


@pytest.mark.parametrize("pitch_deg, roll_deg", [(0, 0), (40, 0), (10, 90)])
def test_any_turn_of_the_world_is_undone_however_the_camera_is_held(pitch_deg, roll_deg):
    recorded = Recorded(tour(pitch_deg, roll_deg))
    for world in WORLDS:
        assert_restores(find_rotation(recorded.turned(world)), world, 0.3)


def test_noisy_depth_is_enough(flat):
    for world in WORLDS:
        assert_restores(find_rotation(list(NoisyDepth(flat.turned(world), 3, 0, seed=0))), world, 1)


def test_walls_alone_show_up():
    walls = Recorded(tour(), [box for box in FLAT if box[0] == "wall"])
    assert_restores(find_rotation(walls.turned(rotation("yx", 25, 20))), rotation("yx", 25, 20), 0.3)


def test_a_straight_walk_that_looks_down_does_not_take_a_wall_for_the_floor():
    walk = Recorded([camera(x, 3, 90, 40) for x in np.arange(1, 3, 0.25)])
    for world in WORLDS:
        assert_restores(find_rotation(walk.turned(world)), world, 0.5)


def test_a_world_that_is_nearly_square_is_left_exactly_as_it_is(flat):
    nearly = flat.turned(rotation("yx", 0.7, 0.3))
    frames, found = level(nearly)
    assert found is None and all(a is b for a, b in zip(frames, nearly))
    assert find_rotation(Recorded(tour(roll_deg=180))) is None
    assert find_rotation(flat.turned(rotation("y", 90))) is None
    assert find_rotation(flat.turned(rotation("y", 2))) == pytest.approx(rotation("y", -2), abs=0.002)


def test_levelling_alone_keeps_the_heading(flat):
    assert find_rotation(flat.turned(rotation("y", 30)), square=False) is None
    found = find_rotation(flat.turned(rotation("yx", 30, 20)), square=False)
    assert found == pytest.approx(rotation("x", -20), abs=0.002)


def test_the_larger_wing_decides_and_walls_in_all_directions_turn_nothing(flat):
    wings = [*flat.turned(rotation("y", 10)), *flat.turned(rotation("y", 40))[:9]]
    assert find_rotation(wings) == pytest.approx(rotation("y", -10), abs=0.005)
    assert find_rotation([f for deg in range(5, 95, 10) for f in flat.turned(rotation("y", deg))[:9]]) is None


def test_frames_with_nothing_flat_are_left_as_they_are(flat):
    tilted = flat.turned(rotation("x", 20))
    assert find_rotation(tilted.changed(lambda frame: replace(frame, depth=0 * frame.depth))) is None


def test_a_sample_spans_what_can_seek_and_runs_nothing_else_twice():
    assert sample(range(1001), 3)[0] == [0, 500, 1000]
    once = iter(range(1001))
    some, everything = sample(once, 2)
    assert some == [0, 99] and list(everything) == list(range(1001))


@pytest.mark.parametrize("world", WORLDS[::3])
@pytest.mark.parametrize(
    "cameras",
    [tour(), tour(20), tour(0, 90), tour(15, 90), tour(15, -90), [camera(0, z, 0, 25) for z in range(6)]],
    ids=["level", "down", "portrait", "portrait, down", "the other portrait", "along a corridor"],
)
def test_up_is_found_from_poses_alone(cameras, world):
    poses = np.array(cameras)
    poses[:, :3] = world @ poses[:, :3]
    assert up_of_cameras(poses) @ world[:, 1] > np.cos(np.radians(2))
