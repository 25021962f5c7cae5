"""Files as users save them, and large ones."""

import json
import tracemalloc

import pytest

from navmind.core.errors import InputError
from navmind.core.files import read_jsonl
from navmind.formats import dataset
from navmind.formats.dataset import Tour
from navmind.formats.predictions import Prediction
from navmind.training.subset import read_subset

ROWS = [{"episode_id": "a", "plan_text": "one\u2028line"}, {"episode_id": "b", "plan_text": None}]
HEADER = "frame,time,x,y,z,yaw\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n \n"])
def test_json_lines_with_any_line_end(tmp_path, end):
    text = "\ufeff" + end.join(json.dumps(row, ensure_ascii=False) for row in ROWS)
    (tmp_path / "p.jsonl").write_bytes(text.encode())
    assert read_jsonl(tmp_path / "p.jsonl", Prediction) == [Prediction(**row) for row in ROWS]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (json.dumps(ROWS).encode(), "line 1: expected one whole JSON object on each line"),
        (json.dumps(ROWS[0], indent=1).encode(), "line 1: expected one whole JSON object on each line"),
        ('{"episode_id": "café", "plan_text": null}'.encode("cp1252"), "caf\ufffd.* is not UTF-8"),
    ],
)
def test_json_that_is_not_json_lines_names_the_cause(tmp_path, saved, message):
    (tmp_path / "p.jsonl").write_bytes(saved)
    with pytest.raises(InputError, match=message):
        read_jsonl(tmp_path / "p.jsonl", Prediction)


def test_a_newer_subset_asks_for_a_newer_navmind(tmp_path):
    (tmp_path / "cogrs.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match=r"format version 2 is newer .* Upgrade NavMind"):
        read_subset(tmp_path / "cogrs.json")


def test_json_lines_take_little_more_memory_than_their_records(tmp_path):
    path = tmp_path / "p.jsonl"
    path.write_text((json.dumps({"episode_id": "a", "plan_text": "x" * 20_000}) + "\n") * 200)
    tracemalloc.start()
    try:
        assert len(read_jsonl(path, Prediction)) == 200
        assert tracemalloc.get_traced_memory()[1] < 1.5 * path.stat().st_size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_poses_with_any_line_end(tmp_path, end):
    (tmp_path / "poses.csv").write_bytes(f"{HEADER}0,0,1,0,2,90\n\n3,1,4,0,5,45".replace("\n", end).encode())
    assert [(pose.frame, pose.yaw) for pose in Tour(tmp_path).poses()] == [(0, 90), (3, 45)]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "has no poses"),
        ([0, 2, 1], "frame 1 follows frame 2"),
        ([0, 0], "frame 0 follows frame 0"),
        ([0, "", "x"], "line 3: frame: Field required"),
        (["x", 1, 2, 3], "more than 3 rows"),
    ],
)
def test_a_tour_with_bad_poses_names_the_cause(tmp_path, monkeypatch, frames, message):
    monkeypatch.setattr(dataset, "MAX_FRAMES", 3)
    (tmp_path / "poses.csv").write_text(HEADER + "".join(f"{frame},0,0,0,0,0\n" for frame in frames))
    with pytest.raises(InputError, match=message):
        Tour(tmp_path).poses()
