import json
from pathlib import Path

import pytest

from navmind.benchmarks.answers import parse_choice, parse_label, parse_number
from navmind.benchmarks.spatial_qa.questions import Question
from navmind.benchmarks.spatial_qa.vsibench import score
from navmind.models.replies import Completion
from navmind.recordings.recording import Recording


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
        "B is correct. Option A is mirrored.",
        "**Option B** is correct, while A and C are mirrored.",
        "It is not A, but B.",
        "The correct answer is B.\nWhy this answer is right: it moved. Option D stayed.",
        "To find the answer:\nOption A is unmoved.\nOption C is mirrored.\n\nB",
        "B\nSince A has not moved.",
        "<thought>The answer is A</thought>B",
        "[THINK]The answer is A[/THINK]B",
        "<|begin_of_box|>B<|end_of_box|> and A is mirrored.",
        "A. no\nB. yes\nC. no\nD. no\nI choose B",
        "答案是B",
        "答案是B，因为A没有移动。",
        "A不正确。正确答案：Ｂ。",
        "不是A，而是B",
        "选项A被镜像了，所以选B。",
        "答えはBです",
        "정답은 B입니다",
        "OPTION_B",
        "我认为是B，因为A不对",
        "b) left",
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
        "◁think▷The answer is B",
        "Option A is wrong.",
        "It is not A.",
        "The answer is not option A.",
        "答案是A或B",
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
        ("To get the answer:\n1. Measure 2 walls.\n\n4.5", 4.5),
        ("2.5 meters (about 8.2 feet)", 2.5),
        ("About 2.5 m, or roughly 8 ft.", 2.5),
        ("2.5 m = 250 cm", 2.5),
        ("20 square meters (4 m x 5 m)", 20),
        ("20 = 4*5", 20),
        ("4x5=20", 20),
        ("3.5 - 1 = 2.5", 2.5),
        ("length = 4, width = 5, area = 20", 20),
        ("The area is 20 m², since the room is 4 m long and 5.1 m wide.", 20),
        ("Since the room is 4 m long and 5 m wide, the area is 21 m².", 21),
        ("The area is about 20 m². The room is 4 m by 5 m.", 20),
        ("The room is 4 m long. It is 5 m wide. The area is 20 m².", 20),
        ("2.5 meters. The sofa is at 1.0 and the table at 3.5.", 2.5),
        ("It is 2.5 m away.\nExplanation: the sofa is 2 m long.", 2.5),
        ("There are 3 chairs: 2 by the table and 1 by the desk.", 3),
        ("There are 3 chairs around the 2 tables.", 3),
        ("I see 2 in the kitchen, with 1 more in the hall, for a total of 3.", 3),
        ("3 chairs. Wait, another is hidden, so 4.", 4),
        ("Three chairs, one of which is red (frames 2 and 5).", 3),
        ("I count 4 chairs in total across the 2 rooms.", 4),
        ("I see 2 here, with 1 more in the hall: 3 chairs in total.", 3),
        ("There are two beds, one in each bedroom.", 2),
        ("1. Find the tv.\n2. Find the bed.\nThey are 2.7 m apart.", 2.7),
        ("3. They are by the table.", 3),
        ("Distance: 1.4 m\nConfidence: 80%", 1.4),
        ("It is 1,200cm long", 1200),
        ("- 2 chairs\n- 1 stool\nThere are 3 seats.", 3),
        ("The distance is 2.5 m. The first object is at 1.0 m and the second at 3.5 m.", 2.5),
        ("The bed is at 5 m. The sofa is at 2 m. The distance is 3 m.", 3),
        ("The distance to the door is 2 m. The bed is 1 m beyond, so 3 m.", 3),
        ("It is 2.5 m long. I estimated this from the 0.8 m door.", 2.5),
        ("It is 1.8 m, i.e. 180 cm.", 1.8),
        ("About 12 sq. m (129 sq. ft).", 12),
        ("1,5 m", 1.5),
        ("The distance is 2 m. No, I misjudged. It is 3 m.", 3),
        ("The dining area has 4 chairs. The hall has 2. There are 6 chairs.", 6),
        ("The door is 0.8 m wide. I estimate that the gap is 3 m.", 3),
        ("I count two. One is red.", 2),
        ("There are 5 chairs. 4 of them stand at the table.", 5),
        ("I see three beds. Two are upstairs. One has a canopy.", 3),
        ("One is by the door. Two are by the bed. That is three chairs.", 3),
        ("Perhaps 3. No, 4 is right.", 4),
        ("I first counted 3. 4 is the right count.", 4),
        ("Two are visible.", 2),
        ("I first counted 3. 4 are visible.", 4),
        ("There are 4 rooms. 2 are in the hall and 1 upstairs, so 3.", 3),
        ("一百二十厘米", None),
        ("答案是3", 3),
        ("答案是三", 3),
        ("房间里一共有两把椅子。", 2),
        ("大约二十一平方米", 21),
        ("十二", 12),
        ("我不一定能确定", None),
        ("大约2.5米（250厘米）", 2.5),
        ("I cannot tell.", None),
        ("<think>5", None),
        ("9" * 400, None),
    ],
)
def test_a_number_is_read(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("task", "truth"), [("object_abs_distance", "1.2"), ("object_size_estimation", "120")]
)
@pytest.mark.parametrize(
    "text", ["1.2 m (120 cm)", "120 centimetres, or 1.2 metres", "Answer: 4 ft = 1.2 m = 120 cm"]
)
def test_of_several_units_the_one_that_was_asked_for_counts(task, truth, text):
    assert score(Question("id", task, "How long?", Recording(Path("a.mp4")), truth, ""), text) == 1


@pytest.mark.parametrize(
    "unit", ["1 ", "1 x ", "1,", "(1 ", "1 m ", "as ", "frame 1, ", "a</think>", "9", "1 is x. ", "一"]
)
def test_a_looping_reply_is_read_without_an_error(unit):
    assert parse_choice(unit * 20_000, "BCD") is None
    parse_number(unit * 20_000)


@pytest.mark.parametrize(
    "text",
    [
        "14",
        "#14.",
        "Circle 14 is the largest of the 20 candidates.",
        "Of 3, 14 and 69, the largest is 14.",
        "The candidates are 3, 14 and 69. Circle 14 is the largest among 3, 14, and 69.",
        "The largest is 14, which is bigger than circles 69 and 17.",
        "The largest is 14 (about 68 px across).",
        "The largest is 14, with a radius of 34.5 pixels, or 50% more.",
        "The largest overall is 3, but its tag is a diamond. That leaves 14.",
        "The largest is circle 14. Circle 69 is smaller.",
        "None is larger than 14.",
        "**14**\n\nCandidates: 14, 69, 17",
        "14\nNone of the others is as large.",
        "Answer: 14 (radius = 34)",
        "The answer is 14, and 69 comes second.",
        "To find the answer:\n1. List the tags.\n2. Compare.\n\n14",
    ],
)
def test_a_circles_label_is_told_from_other_numbers(text):
    assert parse_label(text) == "14"


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("The answer is 14 or 69", None),
        ("14, 69, 17", None),
        ("I cannot find one.", None),
        ("I see 20 circles.", None),
        ("The answer is NONE, as all 100 circles lack it.", "NONE"),
        ("Circle 3 has a square, so none.", "NONE"),
    ],
)
def test_no_label_is_invented(text, label):
    assert parse_label(text) == label


def test_a_reply_that_is_all_thought_is_cut_off_and_not_an_error():
    body = {"choices": [{"finish_reason": "length"}], "usage": {"prompt_tokens": 9, "total_tokens": 69}}
    reply = Completion.model_validate_json(json.dumps(body)).reply()
    assert (reply.text, reply.cut_off, reply.completion_tokens) == ("", True, 60)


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
        # Within it, and counted a second time to more than all of it.
        ({"completion_tokens": 293, "total_tokens": 393, "reasoning_tokens": 321}, 321, 321),
        ({"completion_tokens": 6000, "total_tokens": 6101, "reasoning_tokens": 6001}, 6001, 6001),
        # Within it, and the total holds something else besides.
        ({"completion_tokens": 30, "total_tokens": 135, "reasoning_tokens": 20}, 30, 20),
        # Nothing but thought.
        ({"completion_tokens": 0, "total_tokens": 160}, 60, 60),
        ({"total_tokens": 160, "reasoning_tokens": 60}, 60, 60),
        ({"total_tokens": 160}, 60, None),
    ],
)
def test_reasoning_is_counted_once(usage, written, reasoning):
    body = {"choices": [{"message": {"content": "B"}}], "usage": {"prompt_tokens": 100, **usage}}
    reply = Completion.model_validate_json(json.dumps(body)).reply()
    assert (reply.completion_tokens, reply.reasoning_tokens) == (written, reasoning)
