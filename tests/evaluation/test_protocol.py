"""Results that were scored by earlier rules still open, and are not paired with today's."""

import json
import shutil

import pytest

from navmind.core.errors import InputError
from navmind.evaluation.comparison.runs import read_runs
from tests.e2e.test_releases import V1, evaluate


def test_results_of_two_versions_open_and_are_not_compared(tmp_path):
    assert evaluate(V1, tmp_path / "new") == 0
    old = shutil.copytree(tmp_path / "new", tmp_path / "old")
    metrics = json.loads((old / "metrics.json").read_text())
    assert metrics.pop("protocol")["version"] == 2
    for stored in {}, {"protocol": {"version": 1}}:
        (old / "metrics.json").write_text(json.dumps(metrics | stored))
        assert read_runs([old], [])[0].metrics.protocol.version == 1
        with pytest.raises(InputError, match=r"different protocols \(its version is 1, not 2\)"):
            read_runs([tmp_path / "new", old], [])
