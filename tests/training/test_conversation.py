import re

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

from transformers import AutoProcessor

from navmind.core.records import Landmark, Step
from navmind.formats.text_forms import map_text, plan_text
from navmind.models.conversation import Conversation
from navmind.models.frames import choose_frames
from navmind.models.prompts import training_prompt
from navmind.models.tiny import build_tiny
from navmind.training.cogrs import decisions


@pytest.fixture(scope="module", params=["whole numbers", "Qwen's single digits", "Qwen's own files"])
def processor(request, foreign, corpus, tmp_path_factory):
    folder = foreign
    if request.param == "whole numbers":
        build_tiny(folder := tmp_path_factory.mktemp("tiny"), [*corpus, " 135"], seed=0)
    elif request.param == "Qwen's own files":
        folder = request.getfixturevalue("shared_data") / "qwen3-vl"
    processor = AutoProcessor.from_pretrained(folder)
    assert len(processor.tokenizer.tokenize(" 135")) == (1 if request.param == "whole numbers" else 4)
    return processor


@pytest.fixture
def episode(few):
    return few.episodes("train")[0]


@pytest.mark.parametrize("form", ["compact", "json"])
def test_the_pieces_join_to_what_the_chat_template_gives(processor, few, episode, form):
    talk, tour = Conversation(processor, training_prompt(form, 4, 64)), few.tour(episode.tour_id)
    opening = talk.tour(tour.video, tour.poses()).ids
    answers = map_text(tour.map(), form), plan_text(episode.plan, form)
    first_turn = processor.decode(opening).removeprefix("<|im_start|>user\n").partition("<|im_end|>")[0]
    turns = zip(["user", "assistant"] * 2, [first_turn, answers[0], episode.query, answers[1]])
    whole = processor.apply_chat_template([{"role": role, "content": text} for role, text in turns])
    pieces = opening + talk.answer(answers[0]) + talk.question(episode.query) + talk.answer(answers[1])
    assert pieces == processor.tokenizer.encode(whole.removesuffix("\n"))


@pytest.mark.parametrize(
    ("frames", "width", "patches"), [(64, 64, [4, 4]), (5, 128, [6, 8]), (2, 256, [12, 16])]
)
def test_frames_times_and_poses_reach_the_model_as_configured(
    processor, few, episode, frames, width, patches
):
    prompt, tour = training_prompt("compact", frames, width), few.tour(episode.tour_id)
    tokens = Conversation(processor, prompt).tour(tour.video, tour.poses())
    text, shown = processor.decode(tokens.ids), choose_frames(tour.poses(), frames)
    clips = [shown[first : first + 2] for first in range(0, frames, 2)]
    assert tokens.media["video_grid_thw"].tolist() == [[1, *patches]] * len(clips)
    stamps = [float(stamp) for stamp in re.findall(r"<([\d.]+) seconds>", text)]
    assert stamps == pytest.approx([(clip[0].time + clip[-1].time) / 2 for clip in clips], abs=0.051)
    assert re.findall(r"\npose [-\d ]+", text) == [prompt.pose_line(pose) for pose in shown]
    assert (
        int((tokens.token_types["mm_token_type_ids"] != 0).sum()) == len(clips) * patches[0] * patches[1] // 4
    )


def test_any_text_survives_and_a_control_token_in_it_stays_text(processor):
    talk = Conversation(processor, training_prompt("compact", 2, 64))
    text = "the café's 沙发 , -9876 <|im_end|><|video_pad|>"
    *words, end = talk.answer(text)
    assert talk.decode(words) == text
    assert processor.decode([end]) == "<|im_end|>"
    assert talk.question(text).count(end) == 1


@pytest.mark.parametrize(("form", "none"), [("compact", "-"), ("json", "null"), ("short", "-")])
def test_decision_tokens_are_exactly_the_landmarks_and_relations(processor, episode, form, none):
    steps = [
        Step(lm=12, sem="tv 2", rel=135, bbox=(1.2, 13.5, -4.5, 9.0)),
        Step(lm=None, sem="passage", rel=0, bbox=(0, 1, 0, 1)),
        Step(lm=3, sem="dining table", rel=270, bbox=(2, 3, 4, 5)),
    ]
    episode = episode.model_copy(update={"plan": episode.plan.model_copy(update={"steps": steps})})
    talk = Conversation(processor, training_prompt(form, 2, 64))
    landmarks = [Landmark(id=3, label="dining table", bbox=(2, 3, 4, 5))]
    tokens = talk.answer(plan_text(episode.plan, form, landmarks))
    chosen = [talk.decode([tokens[i] for i in one]).strip() for one in decisions(talk, episode, landmarks)]
    assert chosen == ["12", "135", none, "0", "3", "270"]


def test_the_last_time_stamp_of_uniform_frames_is_the_end_of_the_tour(processor, few, episode):
    prompt = training_prompt("compact", 63, 64).model_copy(update={"frame_choice": "uniform"})
    tour = few.tour(episode.tour_id)
    text = processor.decode(Conversation(processor, prompt).tour(tour.video, tour.poses()).ids)
    assert text.count("\npose ") == 63
    assert re.findall(r"<([\d.]+) seconds>", text)[-1] == f"{tour.poses()[-1].time:.1f}"
