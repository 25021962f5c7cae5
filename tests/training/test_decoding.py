"""Branches on one cache against transformers' own ``generate``, run afresh for each question."""

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch
from transformers import AutoModelForImageTextToText

from navmind.formats.dataset import by_tour
from navmind.models.conversation import Conversation
from navmind.models.decoding import CachedDecoder
from navmind.models.loading import load_for_inference
from navmind.models.prompts import training_prompt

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
