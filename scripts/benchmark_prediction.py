"""One tour's questions through the vlm planner, against a fresh map and plan for each by `generate`.

Both sides use the same weights, prompt and token limits. Loading the weights is not timed.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from tabulate import tabulate
from transformers import GenerationConfig

from navmind.core.records import SPLITS
from navmind.formats.dataset import Dataset, by_tour
from navmind.models.conversation import Conversation
from navmind.models.loading import load_for_inference
from navmind.models.run import AnswerLimits
from navmind.planners.base import Answer, Briefing, Question
from navmind.planners.vlm import VlmPlanner, answer_tour
from navmind.runtime.progress import progress

LEAST_SPEED_UP = 5


def afresh(
    network: Any, talk: Conversation, limits: AnswerLimits, briefing: Briefing, questions: Sequence[Question]
) -> list[Answer]:
    # The video is decoded once, in this side's favour.
    tour = talk.tour(briefing.video, briefing.poses)

    def generate(after_tour: list[int], limit: int) -> list[int]:
        inputs = tour.followed_by(after_tour, network.device)
        greedy = GenerationConfig(
            do_sample=False,
            repetition_penalty=1.0,
            max_new_tokens=limit,
            eos_token_id=sorted(talk.stop_tokens),
        )
        ids = inputs["input_ids"]
        whole = network.generate(**inputs, attention_mask=torch.ones_like(ids), generation_config=greedy)
        return [token for token in whole[0, ids.shape[1] :].tolist() if token not in talk.stop_tokens]

    answers = []
    for question in progress(questions, "Generating afresh", "question"):
        map_tokens = generate([], limits.map_tokens)
        own_map = talk.decode(map_tokens)
        plan = generate([*talk.answer(own_map), *talk.question(question.query)], limits.plan_tokens)
        answers.append(Answer(talk.decode(plan), own_map, completion_tokens=len(map_tokens) + len(plan)))
    return answers


def timed(work: Callable[[], list[Answer]]) -> tuple[list[Answer], float, float]:
    """The answers, wall seconds and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    answers = work()
    return answers, time.perf_counter() - wall, time.process_time() - cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The dataset's folder.")
    parser.add_argument("--model", required=True, help="A run's folder, or a model's name or folder.")
    parser.add_argument("--split", choices=SPLITS, default="train")
    parser.add_argument("--questions", type=int, default=32)
    parser.add_argument("--tour", help="By default the one with most questions.")
    arguments = parser.parse_args()

    dataset = Dataset(arguments.data)
    tours = by_tour(dataset.episodes(arguments.split))
    episodes = tours.get(arguments.tour, []) if arguments.tour else max(tours.values(), key=len, default=[])
    if not 0 < arguments.questions <= len(episodes):
        parser.error(f"the tour has {len(episodes)} questions in {arguments.split}")
    questions = [Question(e.episode_id, e.query) for e in episodes[: arguments.questions]]
    tour = dataset.tour(episodes[0].tour_id)
    briefing = Briefing(tour.id, tour.video, tour.poses())

    planner = VlmPlanner(arguments.model, dataset.manifest.model_frames, dataset.manifest.max_landmarks)
    network, processor = load_for_inference(arguments.model, planner.run)
    talk = Conversation(processor, planner.prompt)
    for side in (answer_tour, afresh):  # so that neither pays for the first call's set-up
        list(side(network, talk, AnswerLimits(map_tokens=2, plan_tokens=2), briefing, questions[:1]))

    task = network, talk, planner.limits, briefing, questions
    ours, our_wall, our_cpu = timed(lambda: list(answer_tour(*task)))
    network.set_attn_implementation("sdpa")  # transformers' own attention, in place of the branching one
    theirs, wall, cpu = timed(lambda: afresh(*task))

    rows = [
        ["vlm planner", our_wall, our_cpu, sum(answer.completion_tokens or 0 for answer in ours)],
        ["generate, afresh", wall, cpu, sum(answer.completion_tokens or 0 for answer in theirs)],
    ]
    same = sum((a.map_text, a.plan_text) == (b.map_text, b.plan_text) for a, b in zip(ours, theirs))
    print(f"{planner.label}; {network.device}, {torch.get_num_threads()} threads; {tour.id}\n")
    print(tabulate(rows, ["", "wall s", "CPU s", "tokens written"], floatfmt=".1f"))
    print(
        f"\nSame map and plan: {same} of {len(questions)}; {len({a.plan_text for a in ours})} distinct plans"
    )
    print(f"{wall / our_wall:.1f}× as fast ({cpu / our_cpu:.1f}× in CPU time), of {LEAST_SPEED_UP}× required")
    return int(same < len(questions) or wall / our_wall < LEAST_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
