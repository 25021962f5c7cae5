"""Training and merging with no room to write, and with another command on their output."""

import resource
import shutil
from contextlib import contextmanager

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

from navmind.cli.main import main
from navmind.runtime.locks import lock_file, lock_folder
from tests.e2e.test_releases import V1, lines
from tests.training.test_stored_runs import UNINTERRUPTED_LOSSES, repeat

CHECKPOINT = "checkpoints/checkpoint-2"
WEIGHTS_BYTES = (V1 / "interrupted_run" / CHECKPOINT / "model.safetensors").stat().st_size
DATA = f"--data={V1 / 'dataset'}"


@contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def checkpoints(run):
    return {path.relative_to(run): path.read_bytes() for path in run.glob("checkpoints/**/*.*")}


def test_a_run_that_finds_no_room_says_so_and_resumes(tmp_path, capsys):
    run = shutil.copytree(V1 / "interrupted_run", tmp_path / "interrupted_run")
    before = checkpoints(run)
    # A checkpoint's weights, which safetensors writes; its optimiser, which torch does; the final weights.
    for size, every in (WEIGHTS_BYTES - 1, "1"), (WEIGHTS_BYTES + 1000, "1"), (WEIGHTS_BYTES - 1, "9"):
        with files_up_to(size):
            assert repeat(run, "--checkpoint-steps", every) == 2
        last = capsys.readouterr().err.splitlines()[-1]
        assert f"navmind: error: {run}" in last and "make room, then run the same command" in last
        assert checkpoints(run) == before
    assert repeat(run) == 0
    assert [line["loss"] for line in lines(run / "log.jsonl")] == pytest.approx(
        UNINTERRUPTED_LOSSES, abs=1e-3
    )


def test_a_merge_that_finds_no_room_says_so_and_leaves_nothing(tmp_path, capsys):
    with files_up_to(WEIGHTS_BYTES // 2):
        assert main(["merge", f"--model={V1 / 'run'}", f"--out={tmp_path / 'merged'}"]) == 2
    assert "make room" in capsys.readouterr().err and not list(tmp_path.iterdir())
    assert main(["merge", f"--model={V1 / 'run'}", f"--out={tmp_path / 'merged'}"]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["merged"]


def test_merge_cogrs_and_a_step_of_the_pipeline_are_refused_an_output_in_use(tmp_path, capsys):
    out = tmp_path / "stage1"
    for lock, command in [
        (lock_file, ["merge", f"--model={V1 / 'run'}", f"--out={out}"]),
        (lock_file, ["cogrs", DATA, f"--model={V1 / 'run'}", f"--out={out}"]),
        (lock_folder, ["pipeline", DATA, "--model=tiny", f"--out={tmp_path}"]),
    ]:
        with lock(out):
            assert main(command) == 2
        assert f"{out}: another command is writing it" in capsys.readouterr().err
