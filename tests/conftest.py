import importlib.util

import pytest

from navmind.formats.dataset import Dataset
from navmind.generation.config import GenerateConfig
from navmind.generation.generate import generate
from tests.support.paths import ROOT

needs_habitat = pytest.mark.skipif(
    importlib.util.find_spec("habitat_sim") is None, reason="habitat_sim is not installed"
)


@pytest.fixture(params=["embedded", pytest.param("habitat", marks=needs_habitat)])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the sample data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Three procedural houses, one of them unseen. Tests must not change it."""
    out = tmp_path_factory.mktemp("dataset")
    generate(GenerateConfig(out=out, houses=3, episodes=30, simulator="embedded", workers=1, save_depth=True))
    return Dataset(out)


@pytest.fixture(scope="session")
def unfilmed(tmp_path_factory):
    """The same houses with no video, with the rooms map, and with queries about landmarks."""
    out = tmp_path_factory.mktemp("unfilmed")
    generate(GenerateConfig(out=out, houses=3, video=False, map="rooms", queries="landmarks", workers=1))
    return Dataset(out)
