"""Branches on one cache against transformers' own ``generate``, run afresh for each question."""

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import numpy as np
import torch
from transformers import AutoModelForImageTextToText

from navmind.formats.dataset import by_tour
from navmind.models.conversation import Conversation
from navmind.models.decoding import CachedDecoder, PlainDecoder, complete_together
from navmind.models.loading import load_for_inference
from navmind.models.prompts import training_prompt
from navmind.runtime.progress import observed

LIMIT = 12


def test_answers_from_a_shared_cache_are_those_of_plain_generation(foreign, few):
    network, processor = load_for_inference(str(foreign), None)
    reference = AutoModelForImageTextToText.from_pretrained(foreign)
    # Sharp attention, or random weights average the context away and repeat one token whatever they read.
    for name, weight in [*network.named_parameters(), *reference.named_parameters()]:
        if "q_norm" in name:
            weight.data *= 4
    talk = Conversation(processor, training_prompt("compact", 4, 128))
    tour, other = (talk.tour(t.video, t.poses()) for t in map(few.tour, by_tour(few.episodes("train"))))

    def generate(ids):
        ids = torch.tensor([ids])
        types = 2 * (ids == reference.config.video_token_id).int()
        inputs = {"input_ids": ids, "mm_token_type_ids": types, **tour.vision_inputs("cpu")}
        output = reference.generate(**inputs, max_new_tokens=LIMIT, do_sample=False, eos_token_id=None)
        return output[0, ids.shape[1] :].tolist()

    prefix = CachedDecoder(network, tour)
    own_map = generate(tour.ids)
    assert prefix.complete(set(), LIMIT) == own_map
    assert prefix.complete({own_map[0]}, LIMIT) == []

    given = talk.answer("landmarks\n0 bed 1 2 3 4\nend")
    prefix.append(given)
    CachedDecoder(network, other)  # another video must leave no trace in the network
    questions = [talk.question(episode.query) for episode in few.episodes("train")]
    expected = [generate(tour.ids + given + question) for question in questions]
    assert len({tuple(answer) for answer in expected}) > 1
    assert prefix.answer(questions, set(), LIMIT) == expected

    stop = next(token for token in expected[0] if not all(token in answer for answer in expected))
    cut = [answer[: answer.index(stop)] if stop in answer else answer for answer in expected]
    assert len({len(answer) for answer in cut}) > 1
    assert prefix.answer(questions, {stop}, LIMIT) == cut

    # Copies share their question's tokens, and must not see one another's.
    sampled = prefix.sample(questions[:2], set(), LIMIT, 3, 1e-4, np.random.default_rng(0))
    assert sampled == [[answer] * 3 for answer in expected[:2]]


def test_samples_follow_the_models_probabilities_at_the_temperature(foreign):
    network, processor = load_for_inference(str(foreign), None)
    talk = Conversation(processor, training_prompt("compact", 0, 64))
    tour, question = talk.show(np.empty(0), []), talk.question("To the bed.")
    with torch.no_grad():
        chances = (network(torch.tensor([tour.ids + question])).logits[0, -1] / 0.9).softmax(0)
    (samples,) = CachedDecoder(network, tour).sample(
        [question], set(), 1, 4000, 0.9, np.random.default_rng(0)
    )
    shares = torch.tensor(samples).flatten().bincount(minlength=len(chances)) / 4000
    (wild,) = CachedDecoder(network, tour).sample([question], set(), 1, 4000, 10, np.random.default_rng(0))
    placeholders = [network.config.image_token_id], [network.config.video_token_id]
    assert len(set(map(tuple, wild))) > 0.9 * len(chances) and not any(one in wild for one in placeholders)
    assert 0.05 < chances.max() < 0.9
    torch.testing.assert_close(shares, chances, rtol=0, atol=0.03)


def test_a_map_is_written_with_no_mask_which_would_rule_out_the_flash_kernel(foreign, few, monkeypatch):
    network, processor = load_for_inference(str(foreign), None)
    talk = Conversation(processor, training_prompt("compact", 2, 64))
    tours = [talk.tour(t.video, t.poses()) for t in map(few.tour, by_tour(few.episodes("train")))]
    masks, real = [], torch.nn.functional.scaled_dot_product_attention

    def spy(*states, attn_mask=None, **options):
        masks.append(attn_mask)
        return real(*states, attn_mask=attn_mask, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    reports = []
    with observed(lambda *report: reports.append(report)):  # at each, a server's job may be stopped
        maps = complete_together([CachedDecoder(network, tour) for tour in tours], set(), [300, 5])
    assert len(reports) == 299
    assert list(map(len, maps)) == [300, 5] and len(masks) > 300 and not any(m is not None for m in masks)
    # Past 256 tokens, the cache has had to grow.
    assert maps[0] == PlainDecoder(network, tours[0]).complete({-1}, 300)
