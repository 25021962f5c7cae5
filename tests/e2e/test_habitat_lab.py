"""habitat-lab's PointNav task as an independent check of our SPL."""

import runpy
from statistics import fmean, median

import pytest

from tests.support.paths import ROOT


def test_our_spl_is_within_a_point_of_habitat_labs(tmp_path):
    pytest.importorskip("habitat_sim")
    pytest.importorskip("habitat")
    from navmind.formats.dataset import Dataset
    from navmind.generation.config import GenerateConfig
    from navmind.generation.generate import generate

    # Habitat must make the dataset, or the two would measure their shortest paths on different floors.
    generate(
        GenerateConfig(out=tmp_path, houses=1, episodes=24, unseen_share=1, simulator="habitat", workers=1)
    )
    check = runpy.run_path(str(ROOT / "scripts" / "check_habitat_lab.py"))["check"]
    dataset = Dataset(tmp_path)
    ours, labs = zip(*check(dataset, dataset.episodes("test_unseen"), "habitat"))
    assert len(ours) == 24 and 50 < fmean(ours) < 97  # there are failures or detours to agree on
    assert fmean(ours) == pytest.approx(fmean(labs), abs=1)
    # A start below the navmesh would cost lab's agent most of a point, since the rise counts as walking.
    assert median(abs(a - b) for a, b in zip(ours, labs)) < 0.2
