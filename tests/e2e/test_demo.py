import re
from pathlib import Path

import pytest

from navmind.cli.main import main
from navmind.core.extras import has_extra

pytestmark = pytest.mark.slow


def test_the_demo_ends_on_a_table_and_a_report_and_says_what_it_ran(tmp_path, capsys):
    flags = ["--houses", "2", "--episodes", "10", "--steps", "2", "--simulator", "embedded"]
    assert main(["demo", "--out", str(tmp_path), *flags]) == 0
    shown = capsys.readouterr().out
    assert re.search(r"^reference, test_unseen +10 +0.00 +100.0 +100.0 ", shown, re.MULTILINE)
    assert re.search(r"^world2mind, test_unseen, simulator perception +10 ", shown, re.MULTILINE)
    report = Path(shown.splitlines()[-1].removeprefix("Report: ")).read_text(encoding="utf-8")
    assert f"<title>NavMind: {'tiny' if has_extra('train') else 'world2mind'}" in report
    if has_extra("train"):
        assert "tiny, train" in shown and "trained from random weights, stage 2" in shown
        assert (tmp_path / "cogrs.png").exists()
    else:
        assert "Left out: stage 1, CogRS, stage 2" in shown and "tiny" not in shown
