"""A real tool call, from a tiny Qwen3-VL that has learnt one conversation by heart.

It shows that `transformers serve` and a local model take our tools and give back calls that we can read. It
says nothing about reasoning.
"""

import json
import os
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

os.environ["HF_HUB_OFFLINE"] = "1"  # read once, when the hub's client is imported
pytest.importorskip("transformers", reason="needs the train extra")

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from navmind.cli.main import main
from navmind.models.replies import Reply, ToolCall
from navmind.models.tiny import build_tiny
from navmind.world2mind.reasoning.lazy_scene import LazyScene, annotated
from navmind.world2mind.reasoning.loop import reason
from navmind.world2mind.tree.annotated import annotated_scene
from tests.evaluation.test_predict_models import served  # noqa: F401
from tests.support.scripted_model import ROOM, stage

pytestmark = pytest.mark.slow

QUESTION, ARGUMENTS = "How many chairs are there?", '{"category": "chair"}'
LINES = {
    "judge": f'<tool_call>{{"name": "count", "arguments": {ARGUMENTS}}}</tool_call>',
    "again": "READY",
    "geometry": "Two were found.",
    "resolve": "Answer: 2",
}
# Only the start of each message is shown, and only the names of the tools, which keeps learning short.
TEMPLATE = """\
{%- for tool in tools or [] %}{{ tool.function.name + ' ' }}{% endfor -%}
{%- for message in messages -%}
  {{- '<|im_start|>' + message.role + '\\n' -}}
  {%- set content = message.content or '' -%}
  {{- (content if content is string else content | map(attribute='text') | join)[:120] -}}
  {%- for call in message.tool_calls or [] %}{{ call.function.name }}{% endfor -%}
  {{- '<|im_end|>\\n' -}}
{%- endfor -%}
{{- '<|im_start|>assistant\\n' -}}
"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    path = tmp_path_factory.mktemp("room") / "room.csv"
    path.write_text(ROOM)
    return path


def rehearse(room):
    """The requests of the conversation that is to be learnt."""
    requests = []

    def submit(messages, max_tokens, **fields):
        requests.append({"messages": messages, **fields})
        name, future = stage(requests[-1]), Future()
        calls = (ToolCall("", "count", ARGUMENTS),) * (name == "judge")
        future.set_result(Reply("" if calls else LINES[name], tool_calls=calls))
        return future

    reason(SimpleNamespace(submit=submit), QUESTION, [], LazyScene(annotated(annotated_scene(room))), 4, 50)
    return requests


@pytest.fixture(scope="module")
def model(room, tmp_path_factory):
    folder, requests = tmp_path_factory.mktemp("model"), rehearse(room)
    build_tiny(folder, [json.dumps(requests), *LINES.values()], seed=0)
    processor, network = (
        AutoProcessor.from_pretrained(folder),
        AutoModelForImageTextToText.from_pretrained(folder),
    )
    processor.chat_template, tokenizer = TEMPLATE, processor.tokenizer
    lessons = []
    for request in requests:
        text = tokenizer.apply_chat_template(
            request["messages"], request.get("tools"), chat_template=TEMPLATE, tokenize=False
        )
        prompt, line = tokenizer.encode(text), tokenizer.encode(LINES[stage(request)] + "<|im_end|>")
        lessons.append((torch.tensor([prompt + line]), torch.tensor([[-100] * len(prompt) + line])))
    optimiser = torch.optim.Adam(network.parameters(), 2e-3)
    for _ in range(300):
        loss = sum(network(input_ids=ids, labels=labels).loss for ids, labels in lessons)
        if loss < 0.15:
            break
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("remote", [True, False])
def test_a_tool_call_comes_from_real_weights_and_its_result_goes_back(model, room, tmp_path, request, remote):
    flags = ["--objects", room, "--model", model, "--out", tmp_path, "--max-tokens", 50]
    flags += request.getfixturevalue("served") if remote else []
    assert main(["ask", "--question", QUESTION, *map(str, flags)]) == 0
    turns = json.loads((tmp_path / "trace.json").read_text())["turns"]
    [call] = turns[0]["calls"]
    assert (call["name"], call["arguments"]) == ("count", ARGUMENTS) and "count: 2" in call["result"]
    assert [turn["text"] for turn in turns] == ["", "READY", "Two were found.", "Answer: 2"]
    assert turns[1]["prompt_tokens"] > turns[0]["prompt_tokens"]
