"""Datasets of scans from releases that took any label, and could miss a storey."""

import json
import shutil

import pytest

from navmind.cli.main import main
from navmind.formats.dataset import Dataset
from navmind.generation.validation import validate
from navmind.scenes.writing import write_hm3d
from tests.support.toy import GREY, mesh_of, thing, two_rooms

EARLIER_ID = "c12830"  # what the last release gave these settings


def generate(folder):
    flags = ["--no-video", "--episodes", "12", "--workers", "1"]
    paths = ["--unseen-scenes", str(folder / "scans"), "--out", str(folder / "data")]
    assert main(["generate", *paths, *flags]) == 0
    return Dataset(folder / "data")


def as_earlier(dataset):
    path = dataset.root / "manifest.json"
    manifest = json.loads(path.read_text()) | {"dataset_id": EARLIER_ID}
    del manifest["screens_scans"]
    path.write_text(json.dumps(manifest))
    return Dataset(dataset.root)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    decoration = thing(40, "decoration", (3.5, 4), (1, 1.5), room="0")
    picture = thing(41, "picture", (6.4, 7), (1, 1.05), (1, 1.8), room="1")
    write_hm3d(
        mesh_of([*two_rooms(), (decoration, GREY), (picture, GREY), *two_rooms(3, 20)]),
        folder / "scans",
        "flat",
    )
    generate(folder)
    return folder


@pytest.fixture
def dataset(made, tmp_path):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    return Dataset(tmp_path / "data")


def test_other_episodes_have_other_ids(dataset):
    assert dataset.manifest.dataset_id != EARLIER_ID
    assert "decoration" not in dataset.split_path("test_unseen").read_text()


def test_a_half_finished_dataset_goes_on_as_it_began(dataset, tmp_path, capsys):
    # The earlier release missed the ground floor, and was stopped after touring the other.
    tours = as_earlier(dataset).root / "tours"
    for folder in (tours / "flat-f0", dataset.root / "records"):
        shutil.rmtree(folder)
    record = (tours / "flat-f1").rename(tours / "flat-f0") / "record.json"
    record.write_text(record.read_text().replace("flat-f1", "flat-f0"))

    resumed = generate(tmp_path)
    assert [resumed.tour(id).floor().height for id in ("flat-f0", "flat-f1")] == [3, 0]
    added = [episode for episode in resumed.episodes("test_unseen") if episode.tour_id == "flat-f1"]
    assert {episode.episode_id[-6:] for episode in added} == {EARLIER_ID}
    assert "the decoration" in {episode.goal_description for episode in added}
    assert "begun by an earlier release" in capsys.readouterr().err
    assert not any(validate(resumed).values())


@pytest.mark.parametrize(("rival", "was_known"), [("photo", False), ("framed picture", True)])
def test_a_rival_that_only_this_release_sees_fails_no_earlier_dataset(dataset, caplog, rival, was_known):
    objects = dataset.tour("flat-f0").folder / "objects.csv"
    objects.write_text(objects.read_text().replace("decoration", rival))
    assert validate(dataset)["descriptions"]
    assert bool(validate(as_earlier(dataset))["descriptions"]) == was_known
    assert ("hold by the labels as stored" in caplog.text) != was_known
