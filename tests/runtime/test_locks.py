"""Two commands never write one output, and those that rightly share one still do."""

import errno
import fcntl
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from navmind.cli.main import main
from navmind.cli.pipeline import PipelineConfig
from navmind.core.errors import InputError
from navmind.runtime.locks import contents, lock_file, lock_folder, lock_out_folder
from navmind.runtime.shards import Shard
from navmind.training.config import TrainConfig
from tests.support.paths import ROOT

BUSY = "another command is writing it"


@pytest.mark.parametrize(
    "command",
    [
        "demo",
        "generate --shard 1/2",
        "export --data d --split val --format ms-swift",
        "train --data d",
        "rl --data d --model m",
        "train-perception --data d",
        "pipeline --data d",
        "evaluate --data d --split val --predictions p",
        "compare a b",
        "guidance --data d --split val",
        "objectnav evaluate --data d --episodes e --predictions p",
        "tree --objects o",
        "ask --objects o --question q --model m",
        "probe generate largest-circle",
        "probe report --items i --answers a",
        "probe vsibench --data d --model m",
        "probe mindcube --data d --model m",
    ],
)
def test_a_command_is_refused_a_folder_that_another_is_writing(tmp_path, capsys, command):
    with lock_folder(tmp_path):
        assert main([*command.split(), "--out", str(tmp_path)]) == 2
    assert f"{tmp_path}: {BUSY}" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_killed_process_leaves_the_folder_free_and_empty(tmp_path):
    code = (
        "import pathlib, sys; from navmind.runtime.locks import lock_folder\n"
        "with lock_folder(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], cwd=ROOT, **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match=BUSY), lock_folder(tmp_path):
            pass
        holder.kill()
    assert contents(tmp_path) == []
    # Shards that start together all look at the lock that was left.
    with next(tmp_path.iterdir()).open() as left:
        fcntl.flock(left, fcntl.LOCK_SH)
        with lock_folder(tmp_path, Shard(1, 2)):
            pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("lock", [lock_folder, lock_file])
def test_only_the_shards_of_one_split_share_an_output(tmp_path, lock):
    out, link = tmp_path / "runs" / "out [1]", tmp_path / "link"
    link.symlink_to(out)
    with lock(out, Shard(0, 2)), lock(link, Shard(1, 2)):
        for shard in (None, Shard(0, 2), Shard(2, 3), Shard(5, 12)):
            with pytest.raises(InputError, match=BUSY), lock(link, shard):
                pass
    assert list(tmp_path.iterdir()) == [link]


def test_the_processes_of_one_launch_share_its_folder(tmp_path, monkeypatch):
    training = TrainConfig(data="d", out=tmp_path)
    nodes = PipelineConfig(data="d", out=tmp_path, nodes=2, processes=1, rendezvous="localhost:1")
    with ExitStack() as stack:
        for config in (nodes, nodes, TrainConfig(data="d", out=tmp_path, dry_run=True)):
            stack.enter_context(lock_out_folder(config))
        for rank in "01":
            for variable, value in {"RANK": rank, "LOCAL_RANK": "0", "WORLD_SIZE": "2"}.items():
                monkeypatch.setenv(variable, value)
            stack.enter_context(lock_out_folder(training))
        with pytest.raises(InputError, match=BUSY):
            stack.enter_context(lock_out_folder(training))


def test_a_lock_whose_file_has_just_been_removed_is_taken_again(tmp_path, monkeypatch):
    def late(descriptor, operation):
        monkeypatch.undo()
        next(tmp_path.iterdir()).unlink()
        fcntl.flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", late)
    with lock_folder(tmp_path), pytest.raises(InputError, match=BUSY), lock_folder(tmp_path):
        pass


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK], ids=["Lustre", "NFS"])
def test_a_file_system_with_no_locks_gets_a_warning(tmp_path, monkeypatch, caplog, code):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with lock_folder(tmp_path):
        assert "this file system has no locks" in caplog.text and not list(tmp_path.iterdir())


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_finished_output_may_be_read_only(tmp_path):
    tmp_path.chmod(0o500)
    try:
        with lock_folder(tmp_path), pytest.raises(PermissionError), lock_folder(tmp_path / "new"):
            pass
    finally:
        tmp_path.chmod(0o700)
