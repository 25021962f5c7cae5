"""train-perception, on a small random backbone of DINOv2's class."""

import json
import shutil

import numpy as np
import pytest

from navmind.cli.main import main
from navmind.recordings.frames import DepthFrame
from navmind.training.perception.views import SIZE, random_view, seen_by
from tests.support.painted_room import colour, depth_m, intrinsics, pose

FRAME = DepthFrame(0, depth_m(pose(0), SIZE), intrinsics(SIZE), pose(0), lambda: colour(pose(0), SIZE))
LABELS = np.ones(SIZE[::-1], np.uint16)


def test_a_view_from_another_camera_is_what_that_camera_would_see():
    other, lens = pose(0, roll_deg=6), intrinsics(SIZE, focal=1.1)
    other[1, 3] -= 0.4
    view = seen_by(FRAME, LABELS, lens, other)
    shown = view.depth > 0
    assert 0.7 < shown.mean() < 1 and (view.labels == shown).all()
    assert view.depth[shown] == pytest.approx(depth_m(other, SIZE, lens)[shown], rel=0.02)
    assert abs(view.rgb.astype(int) - colour(other, SIZE, lens))[shown].mean() < 1


def test_views_vary_in_field_tilt_and_look():
    rng = np.random.default_rng(0)
    views = [random_view(FRAME, LABELS, rng) for _ in range(12)]
    assert np.ptp([view.intrinsics[0, 0] for view in views]) > 30
    assert np.ptp([view.up[2] for view in views]) > 0.1 and np.ptp([view.rgb.mean() for view in views]) > 20


@pytest.fixture(scope="module")
def command(dataset, tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("perception")
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=3, num_attention_heads=1)
    transformers.Dinov2Model(config).save_pretrained(folder / "backbone")
    flags = f"--backbone {folder / 'backbone'} --cache {folder / 'cache'} --views 4 --batch-size 2 --epochs 6"
    return f"train-perception --data {dataset.root} {flags} --checkpoint-steps 4".split()


@pytest.fixture(scope="module")
def trained(command, tmp_path_factory):
    out = tmp_path_factory.mktemp("head")
    assert main([*command, "--out", str(out)]) == 0
    return out


def log_of(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


@pytest.mark.slow
def test_it_learns_and_validates_and_never_reads_an_unseen_scene(trained, command, dataset):
    lines = log_of(trained)
    assert [line["step"] for line in lines] == list(range(1, 13)) and (trained / "log.png").exists()
    for key in "loss_depth", "loss_categories":
        assert lines[-1][key] + lines[-2][key] < 0.8 * (lines[0][key] + lines[1][key])
    assert [line["step"] for line in lines if "val_miou" in line] == [4, 8, 12]
    cached = [path.name for path in trained.parent.glob("perception*/cache/*")]
    assert len(set(cached)) == 2 and dataset.episodes("test_unseen")[0].tour_id not in " ".join(cached)


@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_same_weights_without_the_backbone(
    trained, command, tmp_path, monkeypatch
):
    from navmind.training.perception import train

    steps, losses = iter(range(6)), train.losses

    def stopping(*arguments):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return losses(*arguments)

    monkeypatch.setattr(train, "Backbone", lambda name: pytest.fail("the features are cached"))
    with monkeypatch.context() as patch:
        patch.setattr(train, "losses", stopping)
        assert main([*command, "--out", str(tmp_path)]) == 130
    assert main([*command, "--out", str(tmp_path), "--seed", "1"]) == 2
    assert main([*command, "--out", str(tmp_path)]) == 0
    assert (tmp_path / "head.safetensors").read_bytes() == (trained / "head.safetensors").read_bytes()
    assert [line["loss"] for line in log_of(tmp_path)] == [line["loss"] for line in log_of(trained)]


@pytest.mark.slow
def test_world2mind_takes_the_head_and_refuses_a_damaged_one(trained, dataset, tmp_path, capsys):
    tour = dataset.tour(dataset.episodes("test_unseen")[0].tour_id).folder
    head = shutil.copytree(trained, tmp_path / "head")
    plan = f"plan --recording {tour} --masks-from head --head {head} --neural-frames 4 --list-objects".split()
    assert main(plan) == 0 and f"masks from the {head} head" in capsys.readouterr().err
    record = json.loads((head / "head.json").read_text())
    for change, message in ({"categories": ["sofa"]}, "does not fit"), ({"format_version": 2}, "Upgrade"):
        (head / "head.json").write_text(json.dumps(record | change))
        assert main(plan) == 2 and message in capsys.readouterr().err


@pytest.mark.slow
def test_data_and_folders_that_will_not_do_are_refused(command, dataset, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    bare = tmp_path / "bare"
    bare.mkdir()
    manifest = dataset.manifest.model_copy(update={"settings": {}})
    (bare / "manifest.json").write_text(manifest.model_dump_json())
    for flags, message in [
        (f"--out {tmp_path}", "neither empty nor"),
        (f"--out {tmp_path / 'new'} --data {bare}", "--save-depth"),
        (f"--out {tmp_path / 'new'} --data {dataset.root} {dataset.root}", "twice"),
    ]:
        assert main([*command, *flags.split()]) == 2 and message in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("seed", "trained_on"), [(0, 2), (1, 5)])
def test_a_house_that_one_dataset_keeps_for_testing_is_trained_on_in_no_other(
    dataset, tmp_path, seed, trained_on
):
    pytest.importorskip("torch")
    from navmind.training.perception.config import HeadRecipe
    from navmind.training.perception.data import split_tours

    for name in "tours", "episodes":
        (tmp_path / name).symlink_to(dataset.root / name)
    other = {"dataset_id": "other", "seed": seed, "settings": {"save_depth": True}}
    (tmp_path / "manifest.json").write_text(dataset.manifest.model_copy(update=other).model_dump_json())
    training, _ = split_tours([dataset.root, tmp_path], HeadRecipe(val_share=0))
    assert len({(tour.dataset_id if seed else "", tour.tour.id) for tour in training}) == trained_on


def test_muons_update_has_singular_values_of_one():
    torch = pytest.importorskip("torch")
    from navmind.training.muon import orthogonal

    matrix = torch.tensor(np.random.default_rng(0).normal(size=(40, 8)) * np.geomspace(1, 0.1, 8)).float()
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert orthogonal(matrix).numpy() == pytest.approx((left @ right).numpy(), abs=0.005)
