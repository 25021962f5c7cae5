import json

import pytest

from navmind.models.replies import Completion
from navmind.probes.answers import parse_choice, parse_number


@pytest.mark.parametrize(
    "text",
    [
        "B",
        " b\n",
        "(B)",
        "B.",
        "**B**",
        "B. A chair stands to the left",
        "B) left, since A is behind",
        "Option B",
        "The answer is B",
        "Answer: B",
        "**Answer:** (B)",
        "The correct option is B, not C.",
        "### Final answer\nB",
        "<answer>B. left</answer>",
        "C looks right. <answer>B",
        r"So it is $\boxed{\text{B}}$",
        "A is turned the wrong way. C is not shifted.\nThe answer is B.",
        "The answer is A. No, wait. Final answer: B",
        "A is mirrored and C has not moved. That leaves B.",
        "<think>The answer is A</think>B",
        "The answer is A?</think>\n\nB",
        "A quarter turn gives B.",
        "Answer: A quarter turn, so B.",
        "A. no\nB. yes\nC. no\nD. no\nI choose B",
    ],
)
def test_a_choice_is_read(text):
    assert parse_choice(text, "ABCD") == "B"


@pytest.mark.parametrize(
    "text", ["A", "a", "A.", "A is right", "The answer is A because B moved", "It is A here"]
)
def test_the_letter_a_is_still_a_choice(text):
    assert parse_choice(text, ["A", "B"]) == "A"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "E",
        "A red shape is shown.",
        "The answer is a rotation.",
        "A 3-D shape.",
        "A or B",
        "The answer is B or C",
        "A, B, C, D",
        "A. left\nB. right\nC. up\nD. down",
        "B is too far. C is wrong.",
        "<think>The answer is B",
    ],
)
def test_no_choice_is_invented(text):
    assert parse_choice(text, "ABCD") is None


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("2.5 m", 2.5),
        ("2.5m", 2.5),
        ("about 3", 3),
        ("three", 3),
        ("There are twenty-one chairs.", 21),
        (".5", 0.5),
        ("-2", -2),
        ("1,200 cm", 1200),
        ("18.5 m2", 18.5),
        ("18.5 m^2", 18.5),
        ("It is 4 m by 5 m, so 20 square metres.", 20),
        ("Answer: 4 x 5 = 20", 20),
        ("The answer is 7, from 2 rooms", 7),
        ("<think>5</think>I see 3 then 4. <answer>7</answer>", 7),
        ("I cannot tell.", None),
        ("<think>5", None),
        ("9" * 400, None),
    ],
)
def test_a_number_is_read(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("usage", "written", "reasoning"),
    [
        ({"completion_tokens": 30, "total_tokens": 130}, 30, None),
        # Within the completion, beside it, and in the total alone.
        (
            {
                "completion_tokens": 30,
                "total_tokens": 130,
                "completion_tokens_details": {"reasoning_tokens": 20},
            },
            30,
            20,
        ),
        (
            {
                "completion_tokens": 30,
                "total_tokens": 150,
                "completion_tokens_details": {"reasoning_tokens": 20},
            },
            50,
            20,
        ),
        ({"completion_tokens": 30, "total_tokens": 150}, 50, 20),
        ({"completion_tokens": 30, "total_tokens": 130, "reasoning_tokens": 20}, 30, 20),
        ({"completion_tokens": 3, "completion_tokens_details": {"reasoning_tokens": 20}}, 23, 20),
        ({"completion_tokens_details": None}, None, None),
    ],
)
def test_reasoning_is_counted_once(usage, written, reasoning):
    body = {"choices": [{"message": {"content": "B"}}], "usage": {"prompt_tokens": 100, **usage}}
    reply = Completion.model_validate_json(json.dumps(body)).reply()
    assert (reply.completion_tokens, reply.reasoning_tokens) == (written, reasoning)
