"""The embedded simulator against independent references."""

import itertools

import cv2
import networkx as nx
import numpy as np
import pytest
import shapely

from navmind.core.embodiment import Agent, Camera
from navmind.core.floor import geodesic_m
from navmind.core.geometry import path_length
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.scenes.layout import find_scenes
from navmind.scenes.reading import read_scene
from navmind.sim.embedded import walkable_floors
from navmind.sim.rasteriser import Rasteriser
from tests.support.toy import divided_floor, mesh_of, navigator_in, two_rooms


def test_the_rasteriser_matches_a_ray_tracer(dataset):
    pytest.importorskip("embreex", reason="embreex has no build for this machine")
    import trimesh
    from trimesh.ray.ray_pyembree import RayMeshIntersector

    mesh = read_scene(find_scenes([dataset.houses / "house-0000"])[0])
    tracer = RayMeshIntersector(trimesh.Trimesh(mesh.vertices, mesh.faces, process=False))
    camera, rasteriser = Camera(width=96, height=72), Rasteriser(mesh)
    down, right = (np.mgrid[:72, :96].reshape(2, -1) - [[35.5], [47.5]]) / 48
    for pose in dataset.tour("house-0000-f0").poses()[::40]:
        sin, cos = np.sin(np.radians(pose.yaw)), np.cos(np.radians(pose.yaw))
        rays = np.column_stack([sin - right * cos, -down, cos + right * sin])
        eye = np.array([pose.x, pose.y + 1.5, pose.z])
        faces, hit, points = tracer.intersects_id(
            np.broadcast_to(eye, rays.shape), rays, multiple_hits=False, return_locations=True
        )
        view = rasteriser.first_person(camera, pose)
        assert len(hit) > 0.999 * len(rays)
        assert np.mean(view.ids.ravel()[hit] == mesh.face_objects[faces]) > 0.99
        assert np.mean(abs(view.depth.ravel()[hit] - (points - eye) @ [sin, 0, cos]) < 0.002) > 0.99
        weights = trimesh.triangles.points_to_barycentric(mesh.vertices[mesh.faces[faces]], points)
        colours = np.einsum("ij,ijk->ik", weights, mesh.colours[mesh.faces[faces]])
        assert np.mean(abs(view.rgb.reshape(-1, 3)[hit] - colours).max(axis=1) < 1.5) > 0.98


def test_a_path_round_a_barrier_has_its_exact_length():
    # 3-4-5 triangles up to each corner of the barrier, and 0.2 m across its end.
    assert geodesic_m(navigator_in(divided_floor()), (6.9, 4), [(13.1, 4)]) == pytest.approx(10.2)


@pytest.mark.parametrize("seed", range(4))
def test_paths_equal_a_brute_force_visibility_graph(seed):
    rng = np.random.default_rng(seed)
    blobs = [
        shapely.MultiPoint(rng.uniform(0, 10, 2) + rng.normal(0, 0.9, (4, 2))).convex_hull for _ in range(12)
    ]
    navigator = navigator_in(shapely.box(0, 0, 10, 10) - shapely.union_all(blobs))
    floor = navigator.floor
    ends = [point for point in map(navigator.snap, map(tuple, rng.uniform(0, 10, (10, 2)).tolist())) if point]
    nodes, space = [*floor.outline, *itertools.chain(*floor.holes), *ends], floor.polygon.buffer(1e-6)
    graph = nx.Graph()
    for line in itertools.combinations(nodes, 2):
        if space.covers(shapely.LineString(line)):
            graph.add_edge(*line, weight=path_length(line))
    for a, b in itertools.combinations(ends, 2):
        exact = nx.shortest_path_length(graph, a, b, "weight")
        assert geodesic_m(navigator, a, [b]) == pytest.approx(exact, abs=0.005)


def test_a_convex_floor_needs_no_corners():
    navigator = navigator_in(shapely.box(0, 0, 4, 4))
    assert navigator.shortest_path((1, 1), [(3, 3)]) == [(1, 1), (3, 3)]
    assert navigator.shortest_path((1, 1), [(9, 9)]) is None
    assert not navigator.walk((1, 1), 0, (9, 9)).arrived


def test_the_walker_reaches_every_point_of_a_cluttered_house(dataset):
    navigator = PolygonNavigator(dataset.tour("house-0001-f0").floor(), Agent())
    rng = np.random.default_rng(0)
    corners = rng.permutation(navigator.floor.outline)[:120].tolist()
    for start, goal in zip(map(tuple, corners), map(tuple, corners[1:])):
        walk = navigator.walk(start, 0, goal)
        assert walk.arrived and path_length(walk.points) < 1.05 * geodesic_m(navigator, start, [goal]) + 0.3


def test_the_free_space_does_not_hang_on_how_opencv_rounds():
    """On one thread OpenCV 4.11 gives 13.000001 for a distance of 13, at places that follow the heap."""
    mesh, threads = mesh_of(two_rooms()), cv2.getNumThreads()
    try:
        cv2.setNumThreads(2)
        expected = walkable_floors(mesh, Agent())
        cv2.setNumThreads(1)
        assert all(walkable_floors(mesh, Agent()) == expected for _ in range(8))
    finally:
        cv2.setNumThreads(threads)
