import os
import re
import subprocess
import sys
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
    if "Left out: World2Mind from video and poses alone" in shown:
        assert not has_extra("world2mind") or "could not be downloaded" in shown
    else:
        assert re.search(r"^-[- ]+\nworld2mind, test_unseen, video and poses alone +10 ", shown, re.MULTILINE)
        assert "<title>NavMind: world2mind, learned perception" in report
        assert f"Picture: {tmp_path / 'route.png'}" in shown
    if has_extra("train"):
        assert "tiny, train" in shown and "trained from random weights, stage 2" in shown
        assert (tmp_path / "cogrs.png").exists()
    else:
        assert "Left out: stage 1, CogRS, stage 2" in shown and "tiny" not in shown


@pytest.mark.skipif(not has_extra("world2mind"), reason="it needs the world2mind extra")
def test_with_no_backbone_to_be_had_it_says_so_and_runs_the_rest(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    flags = f"--out {tmp_path} --houses 2 --episodes 10 --steps 2 --simulator embedded"
    run = subprocess.run(
        [sys.executable, "-m", "navmind", "demo", *flags.split()], env=offline, capture_output=True, text=True
    )
    assert run.returncode == 0 and "facebook/dinov2-small, could not be downloaded" in run.stdout
    assert "simulator perception" in run.stdout and "tiny, train" in run.stdout
    assert "Picture:" not in run.stdout
