"""Time generation's parts side by side, in one run, against their targets. Run it on an idle machine.

Usage: python scripts/benchmark_generation.py [render tour workers memory sampling] [--furniture SH3F...]

The comparison with Habitat needs Habitat and --furniture.
"""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from embreex import mesh_construction, rtcore_scene
from threadpoolctl import threadpool_limits

from navmind.core.embodiment import Agent
from navmind.core.seeds import stream
from navmind.formats.dataset import Dataset, Tour
from navmind.generation.config import PRESETS, GenerateConfig
from navmind.generation.episodes import EpisodeSampler, find_sites
from navmind.generation.filming import film
from navmind.generation.generate import generate
from navmind.generation.manifest import claim, make_manifest
from navmind.generation.scene_job import SceneJob, run_job
from navmind.generation.sources import ProceduralHouse, scene_files
from navmind.generation.walk import plan_walk
from navmind.mapping.chains import ChainFinder
from navmind.mapping.cleaning import tidy
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.doorways import find_doorways
from navmind.mapping.stops import MapStops
from navmind.recordings.video import write_video
from navmind.scenes.layout import find_scenes
from navmind.scenes.reading import read_scene
from navmind.sim.backends import default_simulator, open_simulator

PAPER, SMALL = PRESETS["paper"], PRESETS["small"]
Figure = tuple[str, bool]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def house(folder: Path, furniture: list[Path], camera=PAPER.camera):
    files, *_ = scene_files(ProceduralHouse(0), GenerateConfig(out=folder, furniture=furniture), folder)
    simulator = open_simulator("embedded", files, camera, Agent())
    (navigator,) = simulator.storeys()
    return files, simulator, navigator, plan_walk(navigator, Agent(), 2, stream("benchmark"))


def frame_ms(observe: Callable, poses: list) -> float:
    observe(poses[0])
    return 1000 * seconds(lambda: [observe(pose) and None for pose in poses]) / len(poses)


def embree_caster(files) -> Callable:
    """Depth and face ids alone, with no shading, so the comparison favours Embree."""
    mesh, camera = read_scene(files), PAPER.camera
    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, mesh.vertices, mesh.faces)
    pixels = np.mgrid[: camera.height, : camera.width].reshape(2, -1).T
    down, right = ((pixels - [(camera.height - 1) / 2, (camera.width - 1) / 2]) / camera.focal_px).T
    rays = np.column_stack([right, down, np.ones_like(down)]).astype(np.float32)

    def cast(pose) -> object:
        sin, cos = np.sin(np.radians(pose.yaw)), np.cos(np.radians(pose.yaw))
        axes = np.array([[-cos, 0, sin], [0, -1, 0], [sin, 0, cos]], np.float32)
        eyes = np.tile(np.array([pose.x, pose.y + camera.elevation_m, pose.z], np.float32), (len(rays), 1))
        return scene.run(eyes, rays @ axes, output=1)

    return cast


def render(folder: Path, furniture: list[Path]) -> Iterator[Figure]:
    for library in [[], furniture] if furniture else [[]]:
        files, simulator, _, poses = house(folder / str(len(library)), library)
        poses = poses[::6]
        name = f"{'real' if library else 'built-in'} furniture, {len(read_scene(files).faces)} triangles"
        ours, embree = frame_ms(simulator.observe, poses), frame_ms(embree_caster(files), poses)
        yield f"{name}: {ours:.1f} ms a frame, {embree / ours:.1f}× embreex (3×)", embree / ours >= 3
        if library and default_simulator() == "habitat":
            with closing(open_simulator("habitat", files, PAPER.camera, Agent(), gpu=-1)) as habitat:
                ratio = frame_ms(habitat.observe, poses) / ours
            yield f"{name}: {ratio:.1f}× Habitat on the CPU (1.5×)", ratio >= 1.5


def paper_job(folder: Path, furniture: list[Path]) -> SceneJob:
    config = GenerateConfig(out=folder, preset="paper", houses=1, simulator="embedded", furniture=furniture)
    claim(Dataset(folder), make_manifest(config, [ProceduralHouse(0)], []))
    return SceneJob(config, ProceduralHouse(0), {"train": 80, "val": 10, "test_seen": 10})


def tour(folder: Path, _: list[Path]) -> Iterator[Figure]:
    _, simulator, _, poses = house(folder / "warm", [])
    simulator.observe(poses[0])  # compiles the renderer
    job = paper_job(folder / "data", [])
    whole = seconds(lambda: run_job(job))
    simulator = open_simulator("embedded", find_scenes([job.dataset.houses])[0], PAPER.camera, Agent())
    poses = job.dataset.tour("house-0000-f0").poses()
    frames = (simulator.observe(pose).rgb for pose in poses)
    bare = seconds(lambda: write_video(folder / "bare.mp4", frames, PAPER.fps, 640, 480))
    yield (
        f"a paper tour, from building its house to its 100 episodes: {whole:.0f} s, "
        f"{whole / bare:.2f}× rendering and encoding its {len(poses)} frames (1.25×)",
        whole / bare <= 1.25,
    )


def workers(folder: Path, _: list[Path]) -> Iterator[Figure]:
    def run(name: str, houses: int, count: int) -> float:
        config = GenerateConfig(out=folder / name, houses=houses, workers=count, simulator="embedded")
        return seconds(lambda: generate(config))

    run("warm", 1, 1)
    one, two = run("one", 8, 1), run("two", 8, 2)
    yield (
        f"8 small houses: {one:.0f} s with one worker, {one / two:.2f}× as fast with two (1.7×)",
        one / two >= 1.7,
    )


def _peak_mb(folder: Path, furniture: list[Path], repeats: int) -> float:
    _, simulator, _, poses = house(folder, furniture)
    film(simulator, PAPER.camera, poses * repeats, PAPER.fps, Tour(folder), False)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def memory(folder: Path, furniture: list[Path]) -> Iterator[Figure]:
    with multiprocessing.get_context("forkserver").Pool(2, maxtasksperchild=1) as pool:
        short, long = pool.starmap(_peak_mb, [(folder / str(n), furniture, n) for n in (1, 10)])
    yield (
        f"a worker at 640×480: {short:.0f} MB, and {long:.0f} MB on a tour ten times as long (1500 MB)",
        long < 1500,
    )


def sampling(folder: Path, _: list[Path]) -> Iterator[Figure]:
    _, simulator, navigator, poses = house(folder, [], SMALL.camera)
    sighted, walls = film(simulator, SMALL.camera, poses, SMALL.fps, Tour(folder), False)
    seen = [tidy(thing) for thing in sighted]
    doorways = find_doorways(navigator.floor, walls)
    cognitive_map, entities = build_map(seen, 0.0, doorways, PAPER.max_landmarks)

    def run(count: int) -> float:
        (cold,) = simulator.storeys()
        stops = MapStops(cognitive_map, entities, cold, walls)
        sites, _ = find_sites(entities, seen, stops, cold)
        sampler = EpisodeSampler(
            sites, ChainFinder(stops.landmarks, stops.objects, cold), cold, "s", "t", "d"
        )
        start = time.perf_counter()
        assert len(sampler.sample({"train": count}, stream("benchmark")).episodes["train"]) == count
        return time.perf_counter() - start

    few, many = run(100), run(1000)
    yield f"sampling 100 episodes: {few:.1f} s; 1000 take {many / few:.1f}× as long (10×)", many / few <= 10


def main() -> int:
    parts = {part.__name__: part for part in (render, tour, workers, memory, sampling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--furniture", type=Path, nargs="+", default=[])
    args = parser.parse_args()
    threadpool_limits(1)
    missed = False
    for name in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            for figure, met in parts[name](Path(folder), args.furniture):
                print("met   " if met else "MISSED", figure, flush=True)
                missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
