"""Thinking and control tokens, as each family's template writes them, against every reader of replies."""

import json

import pytest

from navmind.benchmarks.answers import parse_choice, parse_label, parse_number
from navmind.core.records import CognitiveMap, Plan
from navmind.formats.parsing import UnusableAnswer, landmark_lines, parse_map, parse_plan
from navmind.formats.text_forms import map_text
from navmind.formats.thinking import opened_thinking, strip_thinking
from tests.formats.test_text_forms import COMPACT, MAP, PLAN

# What comes before the thinking, between it and the answer, and after the answer.
FAMILIES = {
    "Qwen": ("<think>\n", "\n</think>\n\n", "<|im_end|>"),
    "DeepSeek": ("<think>", "</think>", "<｜end▁of▁sentence｜>"),
    "GLM-V": ("<think>", "</think><answer><|begin_of_box|>", "<|end_of_box|></answer><|user|>"),
    "Kimi-VL": ("◁think▷", "◁/think▷", "<|im_end|>"),
    "Kimi K3": (
        "<|open|>think<|sep|>",
        "<|close|>think<|sep|><|open|>response<|sep|>",
        "<|close|>response<|sep|><|close|>message<|sep|>",
    ),
    "Mistral": ("[THINK]", "[/THINK]", "</s>"),
    "gpt-oss": (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|return|>",
    ),
    "gpt-oss, constrained": (
        "<|start|>assistant<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>",
        "",
    ),
    "gpt-oss, plain": ("analysisWe need", "assistantfinal", ""),
    "Gemma": ("<|channel>thought\n", "<channel|>", "<turn|>"),
    "Seed": ("<seed:think>", "</seed:think>", "<seed:eos>"),
    "MiniMax": ("<mm:think>", "</mm:think>", "[e~["),
    "Llama Nemotron": ("<think>", "</think>", "<|eot_id|>"),
    "Glimmer": (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>", "<|eot|>"),
    "Cohere": (
        "<|START_THINKING|>",
        "<|END_THINKING|><|START_RESPONSE|>",
        "<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
    ),
    "EXAONE": ("<thought>\n", "\n</thought>\n", "[|endofturn|]"),
    "Apertus": ("<|inner_prefix|>", "<|inner_suffix|>", ""),
    "Solar": ("<|think|>", "<|end|><|begin|>assistant<|content|>", "<|end|>"),
    "Sky-T1": ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
    "MedGemma": ("<unused94>thought\n", "<unused95>", "<end_of_turn>"),
    "Pangu": ("[unused16]", "[unused17]", "[unused10]"),
    "Inkling": (
        "<|content_thinking|>",
        "<|end_message|><|message_model|><|content_text|>",
        "<|end_message|>",
    ),
}
IN_WORDS = {
    "Granite": ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    "Apriel": ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n<|end|>"),
}
COMPACT_MAP = map_text(CognitiveMap(**MAP), "compact")
DRAFTS = f"\n{json.dumps(PLAN | {'steps': PLAN['steps'][1:]})}\n{json.dumps(MAP)}\nThe answer is A, or 7.\n"
REPLIES = {
    **FAMILIES,
    **IN_WORDS,
    **{f"{name}, opened by the prompt": ("", *marks[1:]) for name, marks in FAMILIES.items()},
}


def holds_no_answer(reply):
    for parse in parse_plan, parse_map:
        with pytest.raises(UnusableAnswer):
            parse(reply)
    return (parse_choice(reply, "ABCD"), parse_number(reply), parse_label(reply)) == (None, None, None)


@pytest.mark.parametrize("name", REPLIES)
def test_the_answer_counts_and_the_thinking_never_does(name):
    before, between, after = REPLIES[name]

    def reply(answer, thinking=DRAFTS):
        return f"{before}{thinking}{between}{answer}{after}"

    assert strip_thinking(reply("It is here.")) == "It is here."
    assert parse_plan(reply(COMPACT)) == parse_plan(reply(json.dumps(PLAN), '{"steps": [')) == Plan(**PLAN)
    assert parse_map(reply(COMPACT_MAP)) == parse_map(COMPACT_MAP)
    assert landmark_lines(reply(COMPACT_MAP, "\n99 piano 0 1 2 3\n")) == parse_map(COMPACT_MAP).landmarks
    assert (parse_choice(reply("B"), "ABCD"), parse_number(reply("3")), parse_label(reply("3"))) == (
        "B",
        3,
        "3",
    )
    assert holds_no_answer(reply("I cannot find a route"))


@pytest.mark.parametrize("name", FAMILIES)
def test_thinking_that_is_cut_off_holds_no_answer(name):
    reply = FAMILIES[name][0] + DRAFTS
    assert strip_thinking(reply) == "" and holds_no_answer(reply)


@pytest.mark.parametrize(
    "text",
    [
        "Here is my thought process: it moved, so B",
        "B. Here is my response: it moved.",
        "analysis of the final frame gives B",
        "I think 1 < x | y > 2 holds, so B",
    ],
)
def test_ordinary_words_are_no_marks(text):
    assert strip_thinking(text) == text


def test_an_answer_before_the_reasons_counts_everywhere():
    assert parse_choice("B<reasoning>Not the answer: A</reasoning>Hope that helps.", "ABCD") == "B"
    assert parse_choice("A<think>No.</think>B", "ABCD") == "B"


def test_a_prompt_opens_the_thinking_only_with_its_last_words():
    assert opened_thinking("<|im_start|>assistant\n<think>\n") == "<think>"
    assert opened_thinking("<|CHATBOT_TOKEN|><|START_THINKING|>") == "<|START_THINKING|>"
    for prompt in "assistant\n<think>\n\n</think>\n\n", "Use <think> tags.\nassistant\n", "":
        assert opened_thinking(prompt) == ""
