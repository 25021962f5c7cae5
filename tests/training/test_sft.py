import os
import re
import shutil
import subprocess
import sys
from itertools import count

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch

from navmind.core.errors import InputError
from navmind.core.files import write_json, write_jsonl
from navmind.formats.dataset import Dataset
from navmind.formats.text_forms import plan_text
from navmind.models.run import read_run
from navmind.planners.local_model import LocalModel
from navmind.planners.model_config import VlmConfig
from navmind.planners.model_setup import choose_model
from navmind.training import tour_cache, trainer
from navmind.training.augmentation import WorldShift
from navmind.training.config import MergeConfig, TrainConfig
from navmind.training.job import train
from navmind.training.merge import merge
from navmind.training.packing import Packer
from navmind.training.subset import Score, Subset
from tests.support.runs import config, flags, logged, weights

pytestmark = pytest.mark.slow


def setup_of(run):
    return choose_model(VlmConfig(model=str(run)), frames=64, max_landmarks=30)


def write_subset(path, dataset, kept, dataset_id=None):
    scores = [Score(episode_id=name, perplexity=2, decision_tokens=2, kept=True) for name in kept]
    dataset_id = dataset_id or dataset.manifest.dataset_id
    write_json(path, Subset(dataset_id=dataset_id, model="run", bounds=(1, 3), episodes=scores))
    return path


@pytest.fixture
def packed(monkeypatch):
    """The episodes of each pack that is built. Setting ``packed.fatal`` interrupts the run at that pack."""

    class Packed(list):
        fatal = None

    packs, real, number = Packed(), Packer.pack, count()

    def spy(self, episodes, shift):
        if next(number) == packs.fatal:
            raise KeyboardInterrupt
        packs.append([episode.episode_id for episode in episodes])
        return real(self, episodes, shift)

    monkeypatch.setattr(Packer, "pack", spy)
    return packs


@pytest.mark.parametrize("lora_rank", [0, 4])
def test_an_interrupted_run_resumes_to_the_weights_of_an_unbroken_one(few, tmp_path, packed, lora_rank):
    settings = {
        "steps": 7,
        "checkpoint_steps": 2,
        "questions_per_pack": 2,
        "packs_per_step": 2,
        "augment": True,
    }
    broken, unbroken = (config(few, tmp_path / name, lora_rank=lora_rank, **settings) for name in "ab")
    packed.fatal = 11
    with pytest.raises(KeyboardInterrupt):
        train(broken)
    assert [path.name for path in broken.out.glob("checkpoints/checkpoint-*")] == ["checkpoint-4"]
    torn = shutil.copytree(
        broken.out / "checkpoints/checkpoint-4", broken.out / "checkpoints/draft/checkpoint-6"
    )
    (torn / "optimizer.pt").write_bytes(b"torn")
    with pytest.raises(InputError, match="seed was 0, not 1"):
        train(broken.model_copy(update={"seed": 1}))
    with pytest.raises(InputError, match="is a checkpoint"):
        setup_of(broken.out / "checkpoints/checkpoint-4")

    packed.clear()
    train(broken)
    assert len(packed) == 2 * (7 - 4)
    train(unbroken)
    torch.testing.assert_close(weights(broken.out), weights(unbroken.out), rtol=0, atol=0)
    assert logged(broken.out) == logged(unbroken.out)


@pytest.mark.parametrize("pretrained", [False, True], ids=["whole weights", "LoRA"])
def test_stage_2_continues_a_run_on_the_subset(few, foreign, tmp_path, packed, pretrained):
    episodes = [episode.episode_id for episode in few.episodes("train")]
    first, second = tmp_path / "first", tmp_path / "second"
    model = str(foreign) if pretrained else "tiny"
    settings = {"frame_width": 96, "text_form": "json", "gt_map": True, "packs_per_step": 1}
    train(config(few, first, model=model, steps=2, learning_rate=1e-2, **settings))
    packed.clear()
    subset = write_subset(tmp_path / "subset.json", few, episodes[1:3])
    train(
        TrainConfig(data=few.root, out=second, model=str(first), subset=subset, steps=1, learning_rate=1e-5)
    )

    assert {name for pack in packed for name in pack} == set(episodes[1:3])
    before, after, run = weights(first), weights(second), read_run(second)
    assert before.keys() == after.keys()
    assert all("lora" in name and "visual" not in name for name in after) == pretrained
    for name in before:
        moved = (after[name] - before[name]).abs().max()
        assert moved == 0 if "visual" in name else 0 < moved < 2e-5, name
    assert (run.stage, run.gt_map, run.prompt) == (2, True, read_run(first).prompt)
    assert run.id != read_run(first).id
    shutil.rmtree(first)
    assert setup_of(second).label.endswith(f" on given maps, stage 2, run {run.id}")


def test_a_lora_run_can_be_moved_and_keeps_its_adapter_and_its_rank(few, tmp_path):
    train(config(few, tmp_path / "run", lora_rank=4))
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    loaded = LocalModel.load(setup_of(moved)).network.state_dict()
    for name, weight in weights(moved).items():
        assert weight.any() and loaded[name.replace(".weight", ".default.weight")].equal(weight)
    with pytest.raises(InputError, match="has LoRA rank 4"):
        train(config(few, tmp_path / "next", model=str(moved), lora_rank=8))


@pytest.mark.parametrize(("lora_rank", "workers"), [(4, 1), (0, 0)])
def test_the_precision_and_the_loader_of_a_gpu_run_give_the_same_loss(
    few, foreign, tmp_path, monkeypatch, lora_rank, workers
):
    settings = {"model": str(foreign), "lora_rank": lora_rank, "frame_width": 64, "packs_per_step": 1}
    train(config(few, tmp_path / "float32", **settings))
    monkeypatch.setattr(trainer, "loader_workers", lambda: workers)
    train(config(few, tmp_path / "bfloat16", precision="bfloat16", **settings))
    exact, rounded = (logged(tmp_path / name)[0]["loss"] for name in ("float32", "bfloat16"))
    assert rounded != exact and rounded == pytest.approx(exact, rel=0.01)
    assert {weight.dtype for weight in weights(tmp_path / "bfloat16").values()} == {torch.float32}


def test_a_finished_run_is_left_alone(few, memorised, packed):
    steps = read_run(memorised).settings["steps"]
    train(config(few, memorised, steps=steps, checkpoint_steps=7))
    assert packed == []
    with pytest.raises(InputError, match="frames was 2, not 4"):
        train(config(few, memorised, steps=steps, frames=4))
    with pytest.raises(InputError, match="model was 'tiny'"):
        train(config(few, memorised, steps=steps, model=str(memorised)))


def test_a_mistyped_model_does_not_claim_the_folder(few, tmp_path):
    with pytest.raises(InputError, match="not a folder, and it could not be downloaded"):
        train(config(few, tmp_path, model="tyni"))
    train(config(few, tmp_path))
    assert read_run(tmp_path).finished


def test_a_folder_of_other_files_is_refused(few, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="neither empty nor a run"):
        train(config(few, tmp_path))


def test_a_run_that_diverges_stops(few, tmp_path):
    with pytest.raises(InputError, match=r"the (loss|grad_norm) is (nan|inf)"):
        train(config(few, tmp_path, steps=5, learning_rate=1e30))


def test_a_broken_tour_is_found_before_training(few, tmp_path):
    copy = Dataset(shutil.copytree(few.root, tmp_path / "data"))
    copy.tour(copy.episodes("train")[-1].tour_id).video.write_bytes(b"torn")
    with pytest.raises(InputError, match=r"video\.mp4"):
        train(config(copy, tmp_path / "run"))
    assert not (tmp_path / "run/log.jsonl").exists()


@pytest.mark.parametrize(
    ("kept", "dataset_id", "cause"),
    [
        (["x"], "other", "made for dataset other"),
        (["x"], None, "episode x is not in"),
        ([], None, "keeps no"),
    ],
)
def test_a_subset_must_fit_the_dataset(few, tmp_path, kept, dataset_id, cause):
    subset = write_subset(tmp_path / "subset.json", few, kept, dataset_id)
    with pytest.raises(InputError, match=rf"subset\.json.*{cause}"):
        train(config(few, tmp_path / "run", subset=subset))


@pytest.mark.parametrize("lora_rank", [0, 4])
def test_the_vision_tower_learns_if_asked(few, foreign, tmp_path, lora_rank):
    settings = {"model": str(foreign), "frame_width": 64, "packs_per_step": 1, "lora_rank": lora_rank}
    train(config(few, tmp_path, train_vision=True, **settings))
    before = weights(foreign)
    tower = {name: w for name, w in weights(tmp_path).items() if "visual" in name and "lora_A" not in name}
    assert tower and all((weight != before.get(name, 0)).any() for name, weight in tower.items())


def test_cached_tours_change_nothing_and_are_made_once_for_each_tower(few, foreign, tmp_path, monkeypatch):
    decoded, real = [], tour_cache.load_frames
    monkeypatch.setattr(tour_cache, "load_frames", lambda *args: decoded.append(args[0]) or real(*args))

    def run(name, **more):
        decoded.clear()
        settings = {"model": str(foreign), "frame_width": 64, "steps": 3, "lora_rank": 0, "packs_per_step": 1}
        train(config(few, tmp_path / name, cache=tmp_path / "cache", augment=True, **(settings | more)))
        return len(decoded)

    assert [run("features"), run("again"), run("frames", cache_vision=False)] == [2, 0, 2]
    assert logged(tmp_path / "features") == [pytest.approx(x, rel=1e-6) for x in logged(tmp_path / "frames")]
    assert run("tower", train_vision=True) == 0
    assert run("other tower", model=str(tmp_path / "tower")) == 2
    assert run("other frames", frame_choice="uniform") == 2


def test_a_frozen_tower_does_not_run_in_a_step(few, tmp_path, monkeypatch):
    from transformers import Qwen3VLVisionModel

    calls, real = [], Qwen3VLVisionModel.forward
    monkeypatch.setattr(Qwen3VLVisionModel, "forward", lambda *a, **k: calls.append(1) or real(*a, **k))
    train(config(few, tmp_path, steps=6))
    assert len(calls) == 2 + 1  # the tours, and the picture that names the cache


def test_a_sample_over_the_budget_is_named_before_training(few, tmp_path, capsys):
    from navmind.cli.main import main

    command = ["train", f"--data={few.root}", f"--out={tmp_path / 'run'}", "--model=tiny", "--frames=2"]
    assert main([*command, "--dry-run", "--gt-map"]) == 0
    shown = capsys.readouterr().out
    assert not (tmp_path / "run").exists()
    episode = few.episodes("train")[0]
    assert re.findall(r"──── (\w+): \d+ tokens, (.*)", shown) == [
        *[(name, "no loss") for name in ("tour", "map", "question")],
        ("plan", "LOSS × 1"),
    ]
    assert shown.endswith(f"\n{plan_text(episode.plan, 'compact')}<|im_end|>\n") and episode.query in shown

    longest = int(re.search(r"^sample .* (\d+)$", shown, re.MULTILINE)[1])
    assert main([*command, "--steps=1", f"--max-tokens={longest - 1}"]) == 2
    assert f"({longest})" in capsys.readouterr().err and not (tmp_path / "run/log.jsonl").exists()
    assert main([*command, "--steps=1", f"--max-tokens={longest}"]) == 0


def test_validation_and_throughput_are_logged_and_plotted(few, memorised, tmp_path):
    copy = Dataset(shutil.copytree(few.root, tmp_path / "data"))
    *known, last = copy.episodes("train")
    moved = last.model_copy(update={"plan": WorldShift(0, 2, 0).apply(last.plan)})
    write_jsonl(copy.split_path("val"), [*known, moved])
    settings = {"steps": 3, "validation_steps": 2, "learning_rate": 1e-6, "packs_per_step": 2}
    train(config(copy, tmp_path / "run", model=str(memorised), **settings))
    lines = logged(tmp_path / "run", without=())
    assert [line.get("val_sr_t") for line in lines] == [None, 80, 80]
    for before, line in zip(lines, lines[1:]):
        assert line["episodes_per_s"] == pytest.approx(5 / (line["seconds"] - before["seconds"]), rel=0.2)
    assert (tmp_path / "run/log.png").read_bytes().startswith(b"\x89PNG")


def test_wandb_logs_offline_for_someone_who_never_logged_in(few, tmp_path):
    pytest.importorskip("wandb", reason="needs the wandb extra")
    nobody = {name: value for name, value in os.environ.items() if not name.startswith(("WANDB", "NETRC"))}
    # Its address is a closed port here, so that a fault in the product reaches no one.
    nobody |= {
        "HOME": str(tmp_path),
        "WANDB_BASE_URL": "http://127.0.0.1:9",
        "WANDB_ERROR_REPORTING": "false",
    }
    command = [sys.executable, "-m", "navmind", "train", *flags(config(few, tmp_path / "run", wandb="p"))]
    subprocess.run(command, env=nobody, stdin=subprocess.DEVNULL, check=True, timeout=600)
    (record,) = (tmp_path / "run/wandb").glob("offline-run-*/*.wandb")
    (line,) = logged(tmp_path / "run")
    for key in ("loss_map", "loss_think"):
        assert key.encode() in record.read_bytes() and repr(line[key]).encode() in record.read_bytes()


def test_a_merged_run_loads_in_plain_transformers_and_computes_the_same(few, foreign, tmp_path):
    from transformers import AutoModelForImageTextToText

    settings = {"model": str(foreign), "frame_width": 64, "packs_per_step": 1, "learning_rate": 1e-2}
    train(config(few, tmp_path / "run", lora_rank=4, **settings))
    merging = MergeConfig(model=str(tmp_path / "run"), out=tmp_path / "merged")
    merge(merging)
    (tmp_path / "plain").touch()
    modes = [path.stat().st_mode for path in tmp_path.glob("*/*.safetensors")]
    assert modes == [(tmp_path / "plain").stat().st_mode] * 2
    loaded = LocalModel.load(setup_of(merging.model))
    adapted, talk = loaded.network, loaded.talk
    tour = few.tour(few.episodes("train")[0].tour_id)
    inputs = talk.tour(tour.video, tour.poses()).followed_by([], "cpu")
    plain, base = (AutoModelForImageTextToText.from_pretrained(path) for path in (merging.out, foreign))
    torch.testing.assert_close(plain(**inputs).logits, adapted(**inputs).logits, rtol=0, atol=1e-3)
    assert (plain(**inputs).logits - base(**inputs).logits).abs().max() > 0.1
    assert "navmind_branches" not in (merging.out / "config.json").read_text()
    assert setup_of(merging.out).prompt == talk.prompt
    with pytest.raises(InputError, match="not an empty folder"):
        merge(merging)


def test_a_resumed_run_takes_the_new_checkpoint_interval(few, tmp_path, packed):
    for fatal, every, kept in ((4, 3, "checkpoint-3"), (7, 1, "checkpoint-4")):
        packed.fatal = fatal
        with pytest.raises(KeyboardInterrupt):
            train(config(few, tmp_path, steps=9, checkpoint_steps=every))
        assert [path.name for path in tmp_path.glob("checkpoints/checkpoint-*")] == [kept]
