"""Packs against plain samples, for which transformers works out the positions, the mask and the loss."""

import json
from functools import partial

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch
from transformers import AutoModelForImageTextToText

from navmind.formats.dataset import by_tour
from navmind.formats.text_forms import map_text, plan_text
from navmind.models import shared_prefix_attention
from navmind.models.conversation import Conversation
from navmind.models.loading import load, load_processor
from navmind.models.prompts import training_prompt
from navmind.training.config import TrainConfig
from navmind.training.job import train
from navmind.training.loss import summed_losses
from navmind.training.packing import Packer

pytestmark = pytest.mark.slow


def plain_losses(network, packer, episode):
    """The mean NLL of the map and of the plan, with the episode alone in its sequence."""
    pack = packer([episode])
    pieces = [pack.tour.ids, pack.map, pack.questions[0], pack.plans[0]]
    ids = torch.tensor([[token for piece in pieces for token in piece]])
    piece_of = torch.repeat_interleave(torch.tensor([len(piece) for piece in pieces]))
    inputs = {
        "input_ids": ids,
        "mm_token_type_ids": 2 * (ids == network.config.video_token_id).int(),
        **pack.tour.vision_inputs("cpu"),
    }
    return torch.stack([network(**inputs, labels=ids.where(piece_of == n, -100)).loss for n in (1, 3)])


@pytest.fixture
def network_and_packer(foreign, pack_of):
    network, processor = load(str(foreign), None, torch.float32)
    return network, partial(pack_of, Conversation(processor, training_prompt("compact", 2, 128)))


@pytest.fixture
def reference(foreign):
    return AutoModelForImageTextToText.from_pretrained(foreign, attn_implementation="eager")


@pytest.mark.parametrize("block_tokens", [1, 200, 10_000])
def test_a_pack_has_the_loss_and_the_gradients_of_plain_samples(
    network_and_packer, reference, few, monkeypatch, block_tokens
):
    monkeypatch.setattr(shared_prefix_attention, "_SMALLEST_BLOCK", block_tokens)
    network, packer = network_and_packer
    episodes = next(iter(by_tour(few.episodes("train")).values()))
    packed = summed_losses(network, packer(episodes), learn_map=True)
    plain = sum(plain_losses(reference, packer, episode) for episode in episodes)
    torch.testing.assert_close(packed, plain, rtol=1e-5, atol=0)
    packed.sum().backward()
    plain.sum().backward()
    for (name, ours), theirs in zip(network.named_parameters(), reference.parameters()):
        assert theirs.grad.norm() > 0, name
        assert (ours.grad - theirs.grad).norm() <= 1e-5 * theirs.grad.norm(), name


@pytest.mark.parametrize("learn_map", [True, False])
def test_logits_are_computed_for_labelled_tokens_only(network_and_packer, few, learn_map):
    network, packer = network_and_packer
    pack, rows = packer(few.episodes("train")[:3]), []
    network.lm_head.register_forward_hook(lambda _, __, logits: rows.append(logits.shape[1]))
    summed_losses(network, pack, learn_map)
    assert rows == [sum(map(len, pack.plans)) + learn_map * len(pack.map)]


@pytest.mark.parametrize(("questions", "packs", "gt_map"), [(3, 2, False), (1, 5, False), (2, 3, True)])
def test_a_step_of_uneven_packs_is_the_mean_over_episodes(
    network_and_packer, reference, foreign, few, tmp_path, questions, packs, gt_map
):
    settings = {"lambda_map": 0.5, "lambda_think": 2, "frames": 2, "frame_width": 128, "lora_rank": 0}
    shape = {"questions_per_pack": questions, "packs_per_step": packs, "epochs": 1, "gt_map": gt_map}
    train(TrainConfig(data=few.root, out=tmp_path, model=str(foreign), **settings, **shape))
    logged = json.loads((tmp_path / "log.jsonl").read_text())

    parts = sum(plain_losses(reference, network_and_packer[1], e) for e in few.episodes("train")) / 5
    loss = (0 if gt_map else 0.5) * parts[0] + 2 * parts[1]
    loss.backward()
    gradients = [
        weight.grad.flatten() for name, weight in reference.named_parameters() if "visual" not in name
    ]
    assert logged["loss"] == pytest.approx(loss.item(), rel=1e-5)
    assert logged.get("loss_map") == (None if gt_map else pytest.approx(parts[0].item(), rel=1e-5))
    assert logged["loss_think"] == pytest.approx(parts[1].item(), rel=1e-5)
    assert logged["grad_norm"] == pytest.approx(torch.cat(gradients).double().norm().item(), rel=1e-5)


def test_a_model_that_loses_the_branches_fails(network_and_packer, few):
    network, packer = network_and_packer
    attention = network.model.language_model.layers[0].self_attn
    attention.register_forward_pre_hook(lambda _, a, k: (a, k | {"branch_masks": None}), with_kwargs=True)
    with pytest.raises(RuntimeError):
        summed_losses(network, packer(few.episodes("train")[:3]), learn_map=True)


def test_an_augmented_pack_tells_poses_map_and_plans_in_one_frame(foreign, few, tmp_path, monkeypatch):
    seen, real = [], Packer.pack
    monkeypatch.setattr(Packer, "pack", lambda *args: seen.append((*args[1:], real(*args))) or seen[-1][-1])
    settings = {"frames": 2, "frame_width": 64, "steps": 1, "packs_per_step": 3, "augment": True}
    train(TrainConfig(data=few.root, out=tmp_path, model=str(foreign), **settings))
    talk = Conversation(load_processor(str(foreign)), training_prompt("compact", 2, 64))
    assert len({shift for _, shift, _ in seen}) == 3
    for episodes, shift, pack in seen:
        tour = few.tour(episodes[0].tour_id)
        for pose in talk.prompt.shown(tour.poses()):
            assert talk.prompt.pose_line(shift.pose(pose)) in talk.decode(pack.tour.ids)
        assert talk.decode(pack.map) == map_text(shift.apply(tour.map()), "compact")
        assert [*map(talk.decode, pack.plans)] == [
            plan_text(shift.apply(e.plan), "compact") for e in episodes
        ]
