"""Two real processes over gloo, by each engine, against one process."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.support.paths import ROOT

pytest.importorskip("transformers", reason="needs the train extra")

import torch

from navmind.core.errors import InputError
from navmind.core.extras import has_extra
from navmind.formats.dataset import Dataset
from navmind.models.run import read_run
from navmind.training.engines import confirm, deepspeed_settings
from navmind.training.job import train
from tests.support.runs import LOOPBACK, config, flags, logged, torchrun, weights

pytestmark = pytest.mark.slow

ENTRY = ROOT / "train" / "train.py"
needs_deepspeed = pytest.mark.skipif(not has_extra("deepspeed"), reason="needs the deepspeed extra")


@pytest.fixture(scope="module")
def validated(few, tmp_path_factory):
    """Validates on its own training questions, so that the score is not 0."""
    copy = Dataset(shutil.copytree(few.root, tmp_path_factory.mktemp("validated") / "data"))
    shutil.copy(copy.split_path("train"), copy.split_path("val"))
    return copy


@pytest.fixture(scope="module")
def settings(memorised):
    """Uneven packs, accumulated, with a validation after which training goes on."""
    shape = {"steps": 4, "questions_per_pack": 2, "packs_per_step": 4, "validation_steps": 2}
    return {"model": str(memorised), "augment": True, "gradient_checkpointing": True, **shape}


def launch(settings):
    command = torchrun(ENTRY, *flags(settings))
    done = subprocess.run(command, env=LOOPBACK, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr[-6000:]
    return done.stderr


def kill_after_a_checkpoint(command, out):
    """SIGKILL for the launcher and its workers, as from a scheduler."""
    import psutil

    with subprocess.Popen(command, env=LOOPBACK) as launcher:
        while not list(out.glob("checkpoints/checkpoint-*")):
            assert launcher.poll() is None
            time.sleep(0.01)
        for process in [*psutil.Process(launcher.pid).children(recursive=True), launcher]:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
    assert not read_run(out).finished


@pytest.mark.parametrize(
    ("engine", "more", "killed"),
    [
        ("ddp", {"train_vision": True}, True),
        pytest.param("zero2", {}, True, marks=needs_deepspeed),
        pytest.param("zero3", {"train_vision": True}, False, marks=needs_deepspeed),
        pytest.param("zero3", {"lora_rank": 4}, True, marks=needs_deepspeed),
    ],
    ids=["ddp", "zero2", "zero3", "zero3 with LoRA"],
)
def test_two_processes_train_as_one_does(validated, settings, tmp_path, engine, more, killed):
    one = config(validated, tmp_path / "one", learning_rate=1e-5, **settings, **more)
    tuning = {"deepspeed_config": ROOT / "configs" / "deepspeed.yaml"} if "lora_rank" in more else {}
    two = one.model_copy(update={"out": tmp_path / "two", "engine": engine, "checkpoint_steps": 1, **tuning})
    if killed:
        kill_after_a_checkpoint(torchrun(ENTRY, *flags(two)), two.out)
    assert ("resuming from checkpoint-" in launch(two)) == killed
    train(one)

    assert read_run(two.out).engine == f"{engine} on 2 processes, float32"
    assert read_run(one.out).engine == "one process, float32"
    # Adam hides a wrong scale of the gradient from the weights, but not from the logged norm.
    assert logged(two.out) == [pytest.approx(line, rel=1e-5) for line in logged(one.out)]
    assert [line["val_sr_t"] for line in logged(two.out) if "val_sr_t" in line] == [100, 100]
    torch.testing.assert_close(weights(two.out), weights(one.out), rtol=0, atol=2e-6)


@needs_deepspeed
def test_the_8b_recipe_validates_at_every_step_while_a_process_has_no_tour(validated, memorised, tmp_path):
    """ZeRO-3 in bfloat16, with whole weights, a cached tower and one pack for each process."""
    shape = {"steps": 3, "packs_per_step": 2, "validation_steps": 1, "validation_tours": 1}
    one = config(validated, tmp_path / "one", model=str(memorised), learning_rate=1e-5, augment=True, **shape)
    two = one.model_copy(update={"out": tmp_path / "two", "engine": "zero3", "precision": "bfloat16"})
    launch(two)
    train(one)
    assert read_run(two.out).engine == "zero3 on 2 processes, bfloat16"
    assert logged(two.out) == [pytest.approx(line, rel=0.05) for line in logged(one.out)]
    assert weights(two.out).keys() == weights(one.out).keys()


def test_another_engine_than_the_one_asked_for_stops_the_run():
    alone = torch.nn.Linear(1, 1)
    with pytest.raises(InputError, match="asked for zero3 on 1 processes, but ddp runs on 1"):
        confirm("zero3", alone, 1)
    with pytest.raises(InputError, match="asked for ddp on 2 processes, but ddp runs on 1"):
        confirm("ddp", alone, 2)


def test_zero_needs_torchrun(few, tmp_path):
    with pytest.raises(InputError, match="needs torchrun"):
        train(config(few, tmp_path, engine="zero2"))


@needs_deepspeed
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"bf16": {"enabled": true}}', "remove bf16"),
        ('{\n\t"zero_optimization": {"stage": 2}\n}', "remove zero_optimization.stage"),
        ("[1]", "expected DeepSpeed's settings"),
        ("{a: ", "line 1"),
    ],
)
def test_a_deepspeed_file_cannot_contradict_the_run(tmp_path, text, cause):
    (tmp_path / "ds.json").write_text(text)
    with pytest.raises(InputError, match=rf"ds\.json: .*{cause}"):
        deepspeed_settings("zero3", tmp_path / "ds.json")


@needs_deepspeed
@pytest.mark.parametrize("name", ["ds.json", "ds.yaml"])
def test_a_deepspeed_file_may_write_sizes_as_its_docs_do(tmp_path, name):
    (tmp_path / name).write_text('{"zero_optimization": {"reduce_bucket_size": 5e8}}')
    assert deepspeed_settings("zero2", tmp_path / name)["zero_optimization"]["reduce_bucket_size"] == 5e8


def test_the_pipeline_runs_on_two_nodes(few, tmp_path, unused_ports):
    """Two launchers on the loopback address, with one process each, against the same in one process."""
    from navmind.cli.main import main
    from navmind.core.files import read_json
    from navmind.training.subset import Subset

    (tmp_path / "1.yaml").write_text("model: tiny\nframes: 2\nsteps: 3\npacks_per_step: 2\n")
    (tmp_path / "2.yaml").write_text("steps: 2\npacks_per_step: 2\n")
    command = ["pipeline", f"--data={few.root}", f"--stage1={tmp_path}/1.yaml", f"--stage2={tmp_path}/2.yaml"]
    cluster = [
        f"--out={tmp_path}/two",
        "--nodes=2",
        "--processes=1",
        f"--rendezvous=127.0.0.1:{unused_ports}",
    ]
    nodes = [
        subprocess.Popen([sys.executable, "-m", "navmind", *command, *cluster], env=LOOPBACK) for _ in "ab"
    ]
    assert main([*command, f"--out={tmp_path}/one"]) == 0
    assert [node.wait(timeout=900) for node in nodes] == [0, 0]

    assert read_run(tmp_path / "two/stage2").engine == "ddp on 2 processes, float32"
    assert read_run(tmp_path / "two/stage2").stage == 2
    one, two = (read_json(tmp_path / name / "cogrs.json", Subset).episodes for name in ("one", "two"))
    assert [(score.episode_id, score.kept) for score in two] == [(s.episode_id, s.kept) for s in one]
    assert [score.perplexity for score in two] == pytest.approx([s.perplexity for s in one], rel=1e-4)
    assert logged(tmp_path / "two/stage2") == [
        pytest.approx(line, rel=1e-4) for line in logged(tmp_path / "one/stage2")
    ]


@pytest.fixture
def unused_ports():
    """The first of three free ports in a row, below those that the system hands out."""
    import socket

    for port in range(20_000 + os.getpid() % 5000, 30_000, 3):
        try:
            for offset in range(3):
                socket.create_server(("127.0.0.1", port + offset)).close()
        except OSError:
            continue
        return port
    raise OSError("no free ports")
