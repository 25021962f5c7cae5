"""A command that is stopped while it writes a set of files never leaves old ones beside new ones."""

import errno
import os
from pathlib import Path

import pytest

from navmind.cli.main import main
from navmind.core.files import write_text, written_together
from tests.support.paths import FIXTURES

DATA = FIXTURES / "v1" / "dataset"
OBJECTS = DATA / "tours" / "house-0000-f0" / "objects.csv"
SCORED = [
    "--data",
    DATA,
    "--split",
    "train",
    "--predictions",
    DATA.parent / "predictions.jsonl",
    "--workers=1",
]


def fill_the_disk(*arguments, **options):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def texts(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("command", "first", "last", "writer"),
    [
        (
            ["evaluate", *SCORED],
            "metrics.json",
            "report.html",
            "evaluation.evaluate.write_report",
        ),
        (["tree", "--objects", OBJECTS], "tree.yaml", "tree.png", "world2mind.tree.export.draw_tree"),
        (["map", "--objects", OBJECTS], "map.json", "map.png", "reporting.map_drawing.draw_map"),
    ],
)
def test_an_earlier_result_stays_whole(tmp_path, monkeypatch, capsys, command, first, last, writer):
    for name in (first, last):
        write_text(tmp_path / name, "old")
    monkeypatch.setattr(f"navmind.{writer}", fill_the_disk)
    out = tmp_path / first if command[0] == "map" else tmp_path
    assert main([*map(str, command), "--out", str(out)]) == 2
    assert texts(tmp_path) == {first: b"old", last: b"old"} and len(list(tmp_path.iterdir())) == 2
    assert f"{out}: the disk is full" in capsys.readouterr().err


def test_a_stopped_comparison_or_probe_report_leaves_the_earlier_one(tmp_path, monkeypatch):
    result, items, answers, out = (tmp_path / name for name in ("result", "items", "answers.jsonl", "out"))

    def run(*arguments):
        return main(list(map(str, arguments)))

    assert run("evaluate", *SCORED, "--out", result) == 0
    assert run("probe", "generate", "largest-circle", "--sizes=5", "--count=1", "--out", items) == 0
    assert run("probe", "run", "--items", items, "--baseline=largest-overall", "--out", answers) == 0
    for name in ("table.md", "metrics.json"):
        write_text(out / name, "old")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fill_the_disk)
    for command in ["compare", result], ["probe", "report", "--items", items, "--answers", answers]:
        assert run(*command, "--out", out) == 2
        assert texts(out) == {"table.md": b"old", "metrics.json": b"old"}


def test_the_files_belong_together_at_every_moment(tmp_path, monkeypatch):
    def watched(change):
        return lambda *arguments, **options: (change(*arguments, **options), moments.append(texts(tmp_path)))

    for name in ("main", "a", "z", "extra-1", ".main.drafts/torn"):
        write_text(tmp_path / name, "old")
    (tmp_path / "a").chmod(0o600)
    moments = []
    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, watched(getattr(Path, name)))
    with written_together(tmp_path / "main", "extra-*") as drafts:
        for name in ("a", "main", "z"):
            (drafts / name).write_text("new")
    assert len(moments) == 6 and all("main" in now and len(set(now.values())) == 1 for now in moments)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "main", "z"]
    assert set(texts(tmp_path).values()) == {b"new"} and (tmp_path / "a").stat().st_mode & 0o777 == 0o600
