"""However the work is spread, interrupted or sabotaged by its input, the dataset is the same."""

import errno
import filecmp
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from navmind.cli.main import main
from navmind.core.files import lack_of_room
from navmind.core.records import SPLITS
from navmind.formats.dataset import Dataset
from navmind.recordings.video import write_video
from navmind.scenes.writing import write_hm3d
from navmind.sim.backends import gpu_slots
from tests.conftest import needs_habitat
from tests.support.toy import mesh_of, two_rooms

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="these tests send POSIX signals"),
]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Scene a has two storeys, with beds at the same x and z."""
    folder = tmp_path_factory.mktemp("scenes")
    write_hm3d(mesh_of(two_rooms() + two_rooms(y=3.0, first_id=20)), folder, "a")
    for name in "bc":
        write_hm3d(mesh_of(two_rooms()), folder, name)
    return folder


def command(scenes, out, *flags, simulator="embedded"):
    return [
        "generate",
        "--scenes",
        str(scenes),
        "--out",
        str(out),
        "--episodes",
        "4",
        "--simulator",
        simulator,
        *flags,
    ]


@pytest.fixture(scope="module")
def unbroken(scenes, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    assert main(command(scenes, out, "--workers", "1")) == 0
    return out


def assert_same_files(a, b):
    # Habitat writes a navmesh's padding as it finds it in memory.
    names, others = (
        sorted(
            path.relative_to(root) for path in root.rglob("*") if path.is_file() and path.suffix != ".navmesh"
        )
        for root in (a, b)
    )
    assert names == others and len(names) > 30
    assert filecmp.cmpfiles(a, b, names, shallow=False)[0] == names


def test_each_storey_has_its_own_tour_and_things(unbroken):
    for name, height in (("a-f0", 0), ("a-f1", 3)):
        tour = Dataset(unbroken).tour(name)
        assert {pose.y for pose in tour.poses()} == {height}
        assert [thing.ymin for thing in tour.objects() if thing.label == "bed"] == [height]
        assert sorted(lm.label for lm in tour.map().landmarks) == [
            "bed",
            "doorway",
            "refrigerator",
            "wardrobe",
        ]
    assert main(["validate", str(unbroken)]) == 0


def test_several_workers(scenes, unbroken, tmp_path):
    assert main(command(scenes, tmp_path, "--workers", "3")) == 0
    assert_same_files(unbroken, tmp_path)


@needs_habitat
def test_several_habitat_workers(scenes, tmp_path):
    for workers in "12":
        assert main(command(scenes, tmp_path / workers, "--workers", workers, simulator="habitat")) == 0
    assert_same_files(tmp_path / "1", tmp_path / "2")
    assert main(["validate", str(tmp_path / "1")]) == 0


def test_shards(scenes, unbroken, tmp_path):
    assert main(command(scenes, tmp_path, "--shard", "1/2")) == 0
    assert len(list(tmp_path.glob("records/*"))) == 1 and not (tmp_path / "episodes").exists()
    assert main(command(scenes, tmp_path, "--shard", "0/2")) == 0
    assert_same_files(unbroken, tmp_path)


# A real one-node cluster on the loopback address. Its dashboard is left out, since that process asks
# cloud metadata services where it runs, even with usage statistics off.
RAY_CLUSTER = """
import subprocess, sys, ray
from ray._private.node import Node
assert Node.start_api_server
Node.start_api_server = lambda *_, **__: None
address = ray.init(address="local", num_cpus=2, object_store_memory=10**8).address_info["gcs_address"]
sys.exit(subprocess.call([sys.executable, "-m", "navmind", *sys.argv[1:], "--ray", address]))
"""


def test_ray(scenes, unbroken, tmp_path):
    pytest.importorskip("ray", reason="the ray extra is not installed")
    local = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    arguments = [sys.executable, "-c", RAY_CLUSTER, *command(scenes, tmp_path)]
    subprocess.run(arguments, env=os.environ | local, check=True, timeout=900)
    assert_same_files(unbroken, tmp_path)


def wait_for(condition):
    for _ in range(12_000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise TimeoutError


def test_kill_9_and_rerun(scenes, unbroken, tmp_path):
    rng = np.random.default_rng(0)
    for tour in ("a-f0", "a-f1"):
        run = subprocess.Popen(
            [sys.executable, "-m", "navmind", *command(scenes, tmp_path, "--workers", "1")]
        )
        wait_for(lambda tour=tour: list(tmp_path.glob(f".drafts/*/*/{tour}")))
        time.sleep(rng.uniform(0, 0.3))
        run.kill()
        assert run.wait() == -signal.SIGKILL
    kept = tmp_path / "tours" / "a-f0" / "video.mp4"
    written = kept.stat().st_mtime_ns
    assert main(command(scenes, tmp_path)) == 0
    assert_same_files(unbroken, tmp_path)
    assert kept.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("sent", "undone", "limit_s", "reason"),
    [
        (signal.SIGSEGV, "bc", "600", "its worker died (Segmentation"),
        (signal.SIGSTOP, "b", "3", "not done after 3 s"),
    ],
)
def test_a_crash_or_a_hang_costs_one_scene(scenes, unbroken, tmp_path, capsys, sent, undone, limit_s, reason):
    missing = shutil.ignore_patterns(f"[{undone}].json", f"[{undone}]-f0", "episodes")
    shutil.copytree(unbroken, tmp_path, dirs_exist_ok=True, ignore=missing)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(main, command(scenes, tmp_path, "--workers", "1", "--scene-timeout-s", limit_s))
        (victim,) = wait_for(lambda: [c for c in multiprocessing.active_children() if c.name == "b"])
        os.kill(victim.pid, sent)
        assert run.result() == 2
    assert f"Scene b failed: {reason}" in capsys.readouterr().err
    statistics = json.loads((tmp_path / "stats.json").read_text())
    assert (list(statistics["failed"]), statistics["tours"]) == (["b"], 3)
    assert main(command(scenes, tmp_path)) == 0
    assert_same_files(unbroken, tmp_path)


def test_a_failure_on_one_storey_keeps_the_others(scenes, unbroken, tmp_path):
    shutil.copytree(unbroken, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("a.json", "a-f1"))
    assert main(command(scenes, tmp_path, "--scene-timeout-s", "0.001")) == 2
    assert "a-f0" in {e.tour_id for split in SPLITS for e in Dataset(tmp_path).episodes(split)}


def test_a_corrupt_scene_is_named_and_the_rest_finish(backend, scenes, tmp_path, capsys):
    shutil.copytree(scenes, tmp_path / "scenes", ignore=shutil.ignore_patterns("a"))
    stage = tmp_path / "scenes" / "b" / "b.basis.glb"
    stage.write_bytes(stage.read_bytes()[:500])
    assert main(command(tmp_path / "scenes", tmp_path / "out", simulator=backend)) == 2
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "Scene b failed" in line]
    assert "b.basis.glb" in line
    assert [path.name for path in (tmp_path / "out" / "tours").iterdir()] == ["c-f0"]
    assert "b.basis.glb" in (tmp_path / "out" / "README.md").read_text(encoding="utf-8")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_told_apart_from_a_bad_scene(tmp_path):
    (tmp_path / "video.mp4").symlink_to("/dev/full")
    with pytest.raises(OSError) as raised:
        write_video(tmp_path / "video.mp4", np.zeros((3, 16, 16, 3), np.uint8), 2, 16, 16)
    assert lack_of_room(raised.value)
    assert not lack_of_room(OSError(errno.EACCES, "denied"))


def test_other_settings_are_refused(scenes, unbroken, tmp_path, capsys):
    assert main(command(scenes, unbroken, "--seed", "1")) == 2
    assert "other settings (" in capsys.readouterr().err
    (tmp_path / "README.md").write_text("mine")
    assert main(command(scenes, tmp_path)) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["README.md"]


def test_totals_are_shared_among_scenes_and_storeys_and_a_seed_matters(scenes, unbroken, tmp_path):
    flags = [
        "--scenes",
        scenes / "a",
        scenes / "b",
        "--unseen-scenes",
        scenes / "c",
        "--out",
        tmp_path,
        "--seed",
        1,
    ]
    totals = ["--total-train", 7, "--total-test-unseen", 3, "--simulator", "embedded"]
    assert main(["generate", *map(str, flags + totals)]) == 0
    dataset = Dataset(tmp_path)
    assert [e.tour_id for e in dataset.episodes("train")] == ["a-f0"] + ["a-f1"] * 2 + ["b-f0"] * 4
    assert [e.scene_id for e in dataset.episodes("test_unseen")] == ["c"] * 3
    assert dataset.tour("b-f0").poses() != Dataset(unbroken).tour("b-f0").poses()


def test_gpus_are_dealt_round():
    assert (gpu_slots(5, 2), gpu_slots(2, 0)) == ([0, 1, 0, 1, 0], [-1, -1])
