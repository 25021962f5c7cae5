"""DINOv2 and SigLIP with their published weights, which are downloaded at the first run."""

import json
import shutil

import cv2
import numpy as np
import pytest

import navmind
from navmind.cli.main import main
from navmind.core.errors import InputError, NotDownloaded
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.perception.table import SIGLIP

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
encoders = pytest.importorskip("navmind.world2mind.perception.encoders")


@pytest.fixture(scope="module")
def networks():
    try:
        return encoders.Dino(), encoders.Siglip(SIGLIP)
    except NotDownloaded:
        pytest.skip("the weights cannot be downloaded")


@pytest.fixture(scope="module")
def shapes():
    image = np.full((240, 240, 3), 245, np.uint8)
    cv2.circle(image, (65, 70), 50, (220, 20, 20), -1)
    cv2.rectangle(image, (130, 130), (220, 220), (20, 40, 220), -1)
    return image


def test_each_region_is_described_by_what_it_alone_shows(networks, shapes):
    regions, embeddings = encoders.describe(*networks, shapes)
    circle, square = regions[14, 13], regions[35, 35]
    texts = networks[1].texts(["a red circle", "a blue square"])
    assert (embeddings[[circle, square]] @ texts.T).argmax(axis=1).tolist() == [0, 1]
    assert (regions == circle).mean() < 0.2 and (regions[24:, 24:] != circle).all()


def test_the_whole_image_as_a_region_gives_the_models_own_embedding(networks, shapes, monkeypatch):
    monkeypatch.setattr(encoders, "_ATTENTION", 1.0)
    siglip = networks[1]
    with torch.inference_mode():
        own = torch.nn.functional.normalize(siglip.head(siglip.tokens(shapes)[None]))[0].numpy()
    assert siglip.regions(shapes, np.ones((1, 48, 48), bool))[0] == pytest.approx(own, abs=1e-4)


def test_a_recording_with_no_labels_is_named_from_pixels(networks, dataset, tmp_path, capsys):
    tour = dataset.tour(dataset.episodes("test_unseen")[0].tour_id)
    shutil.copytree(tour.video.parent, tmp_path / "walk", ignore=shutil.ignore_patterns("labels"))
    home = tmp_path / "home.json"
    assert not main(f"plan --recording {tmp_path / 'walk'} --neural-frames 4 --save-place {home}".split())
    scene = json.loads(home.read_text())["scene"]
    assert scene["encoder"] == SIGLIP and scene["encoder"] in capsys.readouterr().err
    assert scene["instances"] and all(thing["embedding"] for thing in scene["instances"])


def test_a_real_lounge_has_a_sofa_and_no_bed_kayak_or_nonsense(networks, shared_data):
    place = navmind.load_planner("world2mind", neural_frames=24).watch(shared_data / "real" / "office-lounge")
    assert place.route("a plant", "the sofa").goal.bbox.centre == pytest.approx((1.7, -0.8), abs=0.6)
    for words in "the bed", "the kayak", "xyzzy":
        with pytest.raises(navmind.NoRoute, match="nothing on the map fits"):
            place.route("the sofa", words)


def test_a_stored_name_alone_loads_no_model():
    with pytest.raises(InputError, match="Give --mask-model 'some/other'"):
        Perception(PerceptionConfig()).embed_texts("some/other", ["a harp"])
