"""What a server makes of an endpoint's messages, against the tokens of training.

Qwen3-VL's own tokenizer, template and processor are used too, where they are at hand.
"""

from concurrent.futures import Future

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch
from transformers import AutoProcessor

from navmind.formats.text_forms import plan_text
from navmind.models.conversation import Conversation
from navmind.models.images import ShownFrames
from navmind.models.local_chat import _turn
from navmind.models.prompts import training_prompt
from navmind.models.replies import Reply
from navmind.models.run import ZERO_SHOT_LIMITS
from navmind.planners.base import Query
from navmind.planners.endpoint import EndpointTourChat
from navmind.planners.model_setup import ModelSetup
from navmind.training.packing import make_pack


@pytest.fixture(scope="module", params=["foreign", "qwen3-vl"])
def processor(request):
    if request.param == "foreign":
        return AutoProcessor.from_pretrained(request.getfixturevalue("foreign"))
    return AutoProcessor.from_pretrained(request.getfixturevalue("shared_data") / "qwen3-vl")


class Listener:
    def submit(self, messages, limit):
        self.messages, future = messages, Future()
        future.set_result(Reply())
        return future


@pytest.mark.parametrize(("frames", "form"), [(3, "compact"), (2, "json"), (0, "short")])
def test_a_served_run_gets_the_tokens_that_it_was_trained_on(processor, few, frames, form):
    prompt = training_prompt(form, frames, 320).model_copy(update={"frame_layout": "images"})
    episode = few.episodes("train")[0]
    tour, talk, server = few.tour(episode.tour_id), Conversation(processor, prompt), Listener()
    shown = ShownFrames.of_tour(tour, prompt)
    pack = make_pack(talk, talk.show(shown.images, shown.poses), tour.map(), [episode])

    setup = ModelSetup("run", None, prompt, ZERO_SHOT_LIMITS)
    list(
        EndpointTourChat(server, setup, False, shown, prompt.map_text(tour.map()), True).answers(
            [Query(episode.query)]
        )
    )
    images = []
    text = processor.apply_chat_template(
        [_turn(m, images) for m in server.messages], add_generation_prompt=True
    )
    served = processor(text=[text], images=images or None, return_tensors="pt")
    assert served["input_ids"][0].tolist() == pack.tour.ids + pack.map + pack.questions[0]
    if frames:  # they went as JPEG
        assert torch.equal(served["image_grid_thw"], pack.tour.media["image_grid_thw"])
        assert (served["pixel_values"] - pack.tour.media["pixel_values"]).abs().mean() < 0.03
    assert talk.spell(pack.plans[0]) == plan_text(episode.plan, form, tour.map().landmarks) + "<|im_end|>"
