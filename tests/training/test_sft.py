import json
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch
from safetensors.torch import load_file

from navmind.core.dataset import Dataset
from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.models.run import read_run
from navmind.planners.vlm import VlmPlanner
from navmind.training import sft, trainer
from navmind.training.config import TrainConfig
from navmind.training.packing import Packer
from navmind.training.sft import train
from navmind.training.subset import Score, Subset

ENTRY = Path(__file__).parents[2] / "train" / "train.py"


def config(few, out, **settings):
    return TrainConfig(**{"data": few.root, "out": out, "model": "tiny", "frames": 2, "steps": 1, **settings})


def weights(run):
    return load_file(next(run.glob("*.safetensors")))


def logged(run):
    return [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]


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

    def spy(self, episodes):
        if next(number) == packs.fatal:
            raise KeyboardInterrupt
        packs.append([episode.episode_id for episode in episodes])
        return real(self, episodes)

    monkeypatch.setattr(Packer, "pack", spy)
    return packs


@pytest.mark.parametrize("lora_rank", [0, 4])
def test_an_interrupted_run_resumes_to_the_weights_of_an_unbroken_one(few, tmp_path, packed, lora_rank):
    settings = {"steps": 7, "checkpoint_steps": 2, "questions_per_pack": 2, "packs_per_step": 2}
    broken, unbroken = (config(few, tmp_path / name, lora_rank=lora_rank, **settings) for name in "ab")
    packed.fatal = 11
    with pytest.raises(KeyboardInterrupt):
        train(broken)
    (broken.out / "checkpoints/checkpoint-4/trainer_state.json").write_text('{"global_')
    with pytest.raises(InputError, match="seed was 0, not 1"):
        train(broken.model_copy(update={"seed": 1}))
    with pytest.raises(InputError, match="is a checkpoint"):
        VlmPlanner(str(broken.out / "checkpoints/checkpoint-2"), frames=2)

    packed.clear()
    train(broken)
    assert len(packed) == 2 * (7 - 2)
    train(unbroken)
    torch.testing.assert_close(weights(broken.out), weights(unbroken.out), rtol=0, atol=0)
    assert logged(broken.out) == logged(unbroken.out)


def test_two_processes_resume_a_run_and_train_as_one_does(few, foreign, tmp_path, packed):
    settings = {
        "model": str(foreign),
        "steps": 3,
        "questions_per_pack": 2,
        "packs_per_step": 4,
        "frame_width": 64,
    }
    packed.fatal = 6
    with pytest.raises(KeyboardInterrupt):
        train(config(few, tmp_path / "two", checkpoint_steps=1, **settings))
    assert (tmp_path / "two/checkpoints/checkpoint-1").is_dir()
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run(
        [
            *torchrun,
            *loopback,
            ENTRY,
            f"--data={few.root}",
            f"--out={tmp_path / 'two'}",
            "--frames=2",
            *flags,
        ],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        check=True,
    )
    assert torch.load(tmp_path / "two/training_args.bin", weights_only=False).gradient_accumulation_steps == 2
    train(config(few, tmp_path / "one", **settings))
    # Adam hides a wrong scale of the gradient from the weights, but not from the logged norm.
    assert logged(tmp_path / "two") == [pytest.approx(line, rel=1e-4) for line in logged(tmp_path / "one")]
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=2e-5)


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
    assert VlmPlanner(str(second), frames=2).label.endswith(f" on given maps, stage 2, run {run.id}")


def test_a_lora_run_can_be_moved_and_keeps_its_adapter_and_its_rank(few, tmp_path):
    train(config(few, tmp_path / "run", lora_rank=4))
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    loaded = VlmPlanner(str(moved), frames=2)._network.state_dict()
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
    for module in (sft, trainer):
        monkeypatch.setattr(module, "compact_dtype", lambda: torch.bfloat16)
    monkeypatch.setattr(trainer, "_loader_workers", lambda: workers)
    train(config(few, tmp_path / "bfloat16", **settings))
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
    with pytest.raises(InputError, match="not a folder, and not a model"):
        train(config(few, tmp_path, model="tyni"))
    train(config(few, tmp_path))
    assert read_run(tmp_path).finished


def test_a_folder_of_other_files_is_refused(few, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="neither empty nor a run"):
        train(config(few, tmp_path))


def test_a_run_that_diverges_stops(few, tmp_path):
    with pytest.raises(InputError, match="the loss is nan"):
        train(config(few, tmp_path, steps=5, learning_rate=1e30))


def test_a_broken_tour_is_found_before_training(few, tmp_path):
    copy = Dataset(shutil.copytree(few.root, tmp_path / "data"))
    copy.tour(copy.episodes("train")[-1].tour_id).video.write_bytes(b"torn")
    with pytest.raises(InputError, match=r"video\.mp4"):
        train(config(copy, tmp_path / "run"))
    assert not (tmp_path / "run").exists()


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
