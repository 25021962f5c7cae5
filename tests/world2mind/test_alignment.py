import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely

from navmind.core.errors import InputError
from navmind.mapping.walls import Walls
from navmind.recordings.frames import DepthFrame, back_project
from navmind.world2mind.pipeline import reconstruct
from navmind.world2mind.reconstruction import voxels
from navmind.world2mind.reconstruction.alignment import align, density_filter, valid_pixels
from navmind.world2mind.reconstruction.cluster_refinement import join
from navmind.world2mind.reconstruction.voxels import VOXEL_M, VoxelCloud
from tests.support.box_world import FLAT, Recorded, camera, tour


@pytest.fixture(scope="module")
def flat():
    return Recorded(tour())


def assert_finds_the_furniture(scene, shift=(0, 0, 0)):
    truth = [box for box in FLAT if box[0] not in ("floor", "wall")]
    assert Counter(thing.label for thing in scene.instances) == Counter(box[0] for box in truth)
    found = sorted((t.label, t.xmin, t.xmax, t.ymax, t.zmin, t.zmax) for t in scene.instances)
    for (label, *bounds), (_, xmin, xmax, _, ymax, zmin, zmax) in zip(found, sorted(truth)):
        moved = np.array(bounds) - np.array(shift)[[0, 0, 1, 2, 2]]
        assert moved == pytest.approx([xmin, xmax, ymax, zmin, zmax], abs=0.16), label


def test_the_right_of_the_image_is_minus_x_for_a_camera_facing_plus_z():
    (frame,) = Recorded([camera(2.5, 3, 0)])
    points = back_project(frame, slice(None), slice(None))
    assert points[:, 59, 130] == pytest.approx([-3 * 50.5 / 80, 3 * 0.5 / 80, 3], abs=0.01)
    assert points[:, 119, 79] == pytest.approx([0.01, -1.5, 1.5 * 80 / 59.5], abs=0.01)


def test_a_pixel_counts_if_it_and_its_frame_are_confident():
    depth = np.array([[1, 1, 0, np.nan, 99]])

    def valid(confidence):
        return valid_pixels(DepthFrame(0, depth, None, None, None, confidence), np.s_[:, :])

    assert valid(None).tolist() == [[True, True, False, False, False]]
    assert valid(np.array([[0.9, 0.2, 0.9, 0.9, 0.9]])).tolist() == [[True] + [False] * 4]
    assert not valid(np.array([[0.9, 0.1, 0.1, 0.1, 0.1]])).any()


def test_a_doubted_frame_leaves_no_ghost(flat):
    def with_ghost(confidence):
        ghosts = [
            replace(f, depth=f.depth / 2, confidence=np.full(f.depth.shape, confidence)) for f in flat[:9]
        ]
        return len(align([*flat, *ghosts], flat).voxels)

    assert with_ghost(0.35) == len(align(flat, flat).voxels) < with_ghost(0.9)


def test_false_masks_are_outvoted_and_frames_with_none_do_not_vote():
    frames = Recorded([*tour(), *tour(10), *tour(20)] * 2)
    true, bed, sofa = frames.masks, *(1 + frames.categories.index(name) for name in ("bed", "sofa"))
    mistaken = max(range(28), key=lambda index: (true(frames[index]) == bed).sum())

    def masks(frame):
        if frame.index == mistaken:
            return np.where(true(frame) == bed, sofa, true(frame))
        return true(frame)

    frames.masks = masks
    scene = reconstruct(frames, frames)
    assert_finds_the_furniture(scene)
    scores = {thing.label: thing.score for thing in scene.instances}
    assert 0.5 < scores["bed"] < scores["dresser"]

    frames.masks = lambda frame: true(frame) * (frame.index < 28)
    assert_finds_the_furniture(reconstruct(frames, frames))


def test_the_density_filter_drops_a_tail_and_leaves_a_clean_surface_whole():
    sheet = np.mgrid[:20, :1, :20].reshape(3, -1).T * VOXEL_M
    tail = np.linspace((0.5, 0.2, 0.5), (0.5, 1.4, 0.5), 9)
    assert density_filter(sheet)[0].all()
    assert density_filter(np.concatenate([sheet, tail]))[0].tolist() == [True] * 400 + [False] * 9


def test_voxels_count_their_points_and_keep_the_first_frame_across_batches(monkeypatch):
    monkeypatch.setattr(voxels, "_BATCH", 100)
    rng, cloud = np.random.default_rng(0), VoxelCloud(np.zeros(3))
    hits, first = Counter(), {}
    for frame in range(30):
        cells, categories = rng.integers(200, 204, (3, 40)), rng.choice([0, voxels.MAX_CATEGORIES], 40)
        cloud.add(cells + 0.3, categories, frame)
        for key in zip(categories, *cells):
            hits[key] += 1
            first.setdefault(key, frame)
    found = cloud.voxels()
    keys = list(zip(found.categories, *((found.points - cloud.origin) // VOXEL_M).T))
    assert dict(zip(keys, found.hits)) == hits and dict(zip(keys, found.first_frames)) == first


def test_memory_does_not_follow_the_length_of_the_video(flat, monkeypatch):
    monkeypatch.setattr(voxels, "_BATCH", 100_000)

    def peak(laps):
        frames = (replace(frame, index=index) for index, frame in enumerate(flat * laps))
        tracemalloc.start()
        try:
            align(frames, flat)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12) < 1.1 * peak(1)


@pytest.mark.parametrize("pitch_deg, roll_deg", [(0, 0), (20, 0), (10, 90)])
def test_boxes_are_found_however_the_camera_is_held(pitch_deg, roll_deg):
    recorded = Recorded(tour(pitch_deg, roll_deg))
    scene = reconstruct(recorded, recorded)
    assert_finds_the_furniture(scene)
    assert scene.floor.height == pytest.approx(0, abs=0.03)
    assert scene.floor_area_m2 == pytest.approx(60, rel=0.1)


def test_a_flat_far_from_the_origin_is_the_same_flat(flat):
    shift = np.array([-1500.0, 31.0, 4000.0])
    moved = np.eye(4)
    moved[:3, 3] = shift
    far = flat.changed(lambda frame: replace(frame, camera_to_world=moved @ frame.camera_to_world))
    scene = reconstruct(far, flat)
    assert_finds_the_furniture(scene, shift)
    assert scene.floor.height == pytest.approx(31, abs=0.03)


def test_free_space_comes_from_depth_and_not_from_the_track(flat):
    floor = reconstruct(flat, flat).floor.polygon
    assert floor.covers(shapely.LineString([(3, 4.95), (7, 4.95)]))  # the doorway that nobody walked through
    for blocked in [(5, 3), (0.5, 4.5), (9, 5), (-0.5, 3)]:
        assert not floor.covers(shapely.Point(blocked))


def test_a_chair_cut_by_a_table_is_joined_and_its_neighbour_is_not():
    def block(*bounds):
        return np.mgrid[tuple(slice(low, high + 0.01, 0.05) for low, high in bounds)].reshape(3, -1).T

    back, seat = block((0, 0.4), (0.5, 0.9), (0, 0)), block((0, 0.4), (0.45, 0.45), (0.25, 0.4))
    neighbour = block((0.55, 0.95), (0.45, 0.9), (0, 0.4))
    points = np.concatenate([back, seat, neighbour])
    clusters = np.split(np.arange(len(points)), np.cumsum([len(back), len(seat)]))
    behind, between = (Walls(block((-1, 1), (0, 0), (z, z))[:, ::2]) for z in (-0.3, 0.125))
    whole = sorted(map(len, join(clusters, points, "chair", behind)))
    assert whole == [len(back) + len(seat), len(neighbour)]
    assert len(join(clusters[:2], points, "chair", between)) == 2


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda f: replace(f, depth=f.depth * 1000), "depth's units"),
        (lambda f: replace(f, camera_to_world=f.camera_to_world * [1, 1, 1, 1000]), "poses in metres"),
    ],
)
def test_wrong_units_are_named(flat, spoil, cause):
    with pytest.raises(InputError, match=cause):
        reconstruct(flat.changed(spoil), flat)


def test_a_walk_upstairs_opens_no_wall_downstairs(flat, caplog):
    loft = [("floor", 0, 14, 2.7, 2.8, 0, 6)]
    upstairs = [camera(x, 3, 90) for x in np.arange(3, 7.1, 0.5)]
    for pose in upstairs:
        pose[1, 3] += 2.8
    house = Recorded([*tour(), *upstairs], FLAT + loft)
    scene, alone = reconstruct(house, house), reconstruct(flat, flat)
    assert not scene.floor.polygon.covers(shapely.Point(5, 3))
    assert scene.floor.polygon.area == pytest.approx(alone.floor.polygon.area, rel=0.02)
    assert scene.track == alone.track and scene.floor_area_m2 == pytest.approx(alone.floor_area_m2, rel=0.03)
    assert "9 of 37 frames" in caplog.text


def test_a_close_up_has_no_floor_and_specks_are_no_depth():
    close = Recorded([camera(2.5, 5.8, 0)])
    assert reconstruct(close, close).floor is None
    specks = np.zeros_like(close[0].depth)
    specks[60, 60:63] = 2
    with pytest.raises(InputError, match="no frame has confident depth"):
        reconstruct(close.changed(lambda frame: replace(frame, depth=specks)), close)


def test_a_bed_is_not_the_floor_of_a_small_room():
    walls = [(-0.1, 0, 0, 3), (3, 3.1, 0, 3), (0, 3, -0.1, 0), (0, 3, 3, 3.1)]
    room = [("wall", x0, x1, 0, 2.6, z0, z1) for x0, x1, z0, z1 in walls]
    room += [("floor", 0, 3, -0.1, 0, 0, 3), ("bed", 1.3, 3, 0, 0.55, 0.8, 3)]
    recorded = Recorded([camera(0.7, 0.7, yaw) for yaw in range(0, 360, 30)], room)
    assert reconstruct(recorded, recorded).floor.height == pytest.approx(0, abs=0.03)
