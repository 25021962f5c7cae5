"""GRPO: its reward, its loss against TRL's, resuming, and two processes against one."""

import shutil
import subprocess

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import numpy as np
import torch
from transformers import AutoModelForImageTextToText, AutoTokenizer

from navmind.cli.main import main
from navmind.core.errors import InputError
from navmind.core.files import write_jsonl
from navmind.formats.dataset import Dataset
from navmind.formats.text_forms import plan_text
from navmind.models.run import read_run
from navmind.training.augmentation import WorldShift
from navmind.training.config import GrpoConfig, RlConfig, TrainConfig
from navmind.training.grpo import Grpo
from navmind.training.job import train
from navmind.training.reward import Reward
from tests.support.runs import LOOPBACK, logged, torchrun, weights
from tests.training.test_engines import kill_after_a_checkpoint, needs_deepspeed

pytestmark = pytest.mark.slow


def rl(data, model, out, **settings):
    config = RlConfig(data=data.root, model=str(model), out=out, validation_steps=0, **settings)
    train(config.training, config.grpo)


def test_the_reward_ranks_success_then_length_then_a_usable_answer(routes):
    episode = max(routes.episodes("train"), key=lambda one: one.geodesic_distance)
    plan, reward = episode.plan, Reward(routes, GrpoConfig())
    detour = plan.model_copy(update={"steps": [*plan.steps, *plan.steps[-2:]]})
    stops_short = plan.model_copy(update={"steps": plan.steps[:1]})
    best, longer, failed = (reward.of(plan_text(one, "json"), episode) for one in (plan, detour, stops_short))
    assert 1.3 >= best.reward > longer.reward > 1.1 and best.success and longer.success
    assert (failed, reward.of("I am lost.", episode)) == ((0.1, False), (0, False))
    shift = WorldShift(1, 2.0, -0.7, mirrored=True)
    assert reward.of(plan_text(shift.apply(plan), "json"), episode, shift) == best


@pytest.mark.parametrize("scaled", [True, False])
def test_the_loss_and_the_gradients_are_trls(routes, planner, tmp_path, monkeypatch, scaled):
    trl = pytest.importorskip("trl")
    import datasets

    sampled, gradients, roll_out = [], {}, Grpo.roll_out

    def noting(self, network, batch):
        for name, weight in network.named_parameters():
            if weight.requires_grad:
                weight.register_post_accumulate_grad_hook(
                    lambda w, n=name: gradients.update({n: w.grad.clone()})
                )
        sampled.append((batch.pack, roll_out(self, network, batch)))
        return sampled[-1][1]

    monkeypatch.setattr(Grpo, "roll_out", noting)
    both = {"temperature": 1.2, "scale_rewards": scaled}
    rl(routes, planner, tmp_path / "ours", steps=1, packs_per_step=2, rollouts=6, **both)
    groups = [
        (pack.tour.ids + pack.map + question, plans, rewards)
        for pack, rollouts in sampled
        for question, plans, rewards in zip(pack.questions, rollouts.plans, rollouts.rewards)
    ]
    assert len(groups) == 6 and sum(np.ptp(rewards) > 0 for *_, rewards in groups) >= 2
    completions = {
        "prompt_ids": [prompt for prompt, plans, _ in groups for _ in plans],
        "completion_ids": [plan for _, plans, _ in groups for plan in plans],
        "logprobs": None,
    }
    shape = {"num_generations": 6, "per_device_train_batch_size": 36} | both
    plain = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False, "report_to": "none"}
    theirs = trl.GRPOTrainer(
        model=(network := AutoModelForImageTextToText.from_pretrained(planner)),
        reward_funcs=lambda **_: [reward for *_, rewards in groups for reward in rewards],
        args=trl.GRPOConfig(
            tmp_path / "trl", max_steps=1, logging_steps=1, max_grad_norm=0, **shape, **plain
        ),
        train_dataset=datasets.Dataset.from_dict({"prompt": list("abcdef")}),
        processing_class=AutoTokenizer.from_pretrained(planner),
        rollout_func=lambda *_: completions,
    )
    expected = {}
    for name, weight in network.named_parameters():
        weight.register_post_accumulate_grad_hook(lambda w, n=name: expected.update({n: w.grad.clone()}))
    loss = theirs.train().training_loss
    assert logged(tmp_path / "ours")[0]["loss"] == pytest.approx(loss, rel=1e-4) and abs(loss) > 1e-3
    torch.testing.assert_close(gradients, expected, rtol=1e-3, atol=1e-5)


def test_it_drops_the_failing_one_of_two_plans_that_it_was_taught(routes, tmp_path):
    data = Dataset(shutil.copytree(routes.root, tmp_path / "data"))
    right = max(routes.episodes("train"), key=lambda one: one.geodesic_distance)
    through_walls = right.plan.model_copy(update={"steps": right.plan.steps[-1:]})
    wrong = right.model_copy(update={"episode_id": "wrong", "plan": through_walls})
    write_jsonl(data.split_path("train"), [right, wrong])
    train(TrainConfig(data=data.root, out=tmp_path / "taught", model="tiny", steps=80, validation_steps=0))
    rl(data, tmp_path / "taught", tmp_path / "rl", steps=12, learning_rate=3e-4, rollouts=16, temperature=0.7)
    scores = [line["sr_strict"] for line in logged(tmp_path / "rl")]
    assert scores[0] < 70 and np.mean(scores[-3:]) > 90
    assert "stage 1 and RL" in read_run(tmp_path / "rl").label


@pytest.mark.parametrize("engine", ["ddp", pytest.param("zero3", marks=needs_deepspeed)])
def test_two_processes_that_are_killed_and_resume_train_as_one_does(few, memorised, tmp_path, engine):
    """The model sees frames and writes its own maps, so it goes on learning those."""
    flags = f"rl --data {few.root} --model {memorised} --steps 4 --packs-per-step 2 --rollouts 4"
    flags += " --learning-rate 1e-5 --checkpoint-steps 1 --out"
    command = torchrun("-m", "navmind", *flags.split(), two := tmp_path / "two", "--engine", engine)
    kill_after_a_checkpoint(command, two)
    done = subprocess.run(command, env=LOOPBACK, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0 and "resuming from" in done.stderr, done.stderr[-6000:]
    one = tmp_path / "one"
    assert main([*flags.split(), str(one)]) == 0
    assert any(line["mixed_groups"] for line in logged(one)) and logged(one)[0]["loss_map"] > 0
    assert logged(two) == [pytest.approx(line, rel=1e-4, abs=1e-6) for line in logged(one)]
    torch.testing.assert_close(weights(two), weights(one), rtol=0, atol=2e-6)


def test_it_needs_a_run_and_its_own_settings_to_resume(routes, few, planner, foreign, tmp_path):
    with pytest.raises(InputError, match="--map rooms"):
        rl(few, planner, tmp_path)
    with pytest.raises(InputError, match="is not a run"):
        rl(routes, foreign, tmp_path)
    rl(routes, planner, tmp_path, steps=1)
    with pytest.raises(InputError, match="other settings: rollouts was 8, not 4"):
        rl(routes, planner, tmp_path, steps=1, rollouts=4)


def test_the_pipeline_can_end_with_it(routes, planner, tmp_path):
    (short := tmp_path / "short.yaml").write_text("steps: 1\nvalidation_steps: 0\n")
    steps = f"--stage1 {short} --stage2 {short} --rl {short}"
    assert main(f"pipeline --data {routes.root} --model {planner} --out {tmp_path}/run {steps}".split()) == 0
    assert "stage 2 and RL" in read_run(tmp_path / "run/rl").label
