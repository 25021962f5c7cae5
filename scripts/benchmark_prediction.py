"""One tour's questions through the vlm planner, against a fresh map and plan for each by `generate`.

Both sides use the same weights, prompt and token limits. Loading the weights is not timed.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from tabulate import tabulate
from transformers import GenerationConfig

from navmind.core.records import SPLITS
from navmind.formats.dataset import Dataset, Tour, by_tour
from navmind.models.images import ShownFrames
from navmind.models.run import AnswerLimits
from navmind.planners.base import Answer, Query
from navmind.planners.local_model import LocalModel, LocalTourChat
from navmind.planners.model_config import VlmConfig
from navmind.planners.model_setup import choose_model
from navmind.runtime.progress import progress

LEAST_SPEED_UP = 5


Written = list[tuple[str, Answer]]
"""Each answer, after the map on which it rests."""


def together(model: LocalModel, recorded: Tour, questions: Sequence[Query]) -> Written:
    chat = LocalTourChat(model, ShownFrames.choose(recorded.video, recorded.poses(), model.talk.prompt), None)
    return [(chat.map_text, answer) for answer in chat.answers(questions)]


def afresh(model: LocalModel, recorded: Tour, questions: Sequence[Query]) -> Written:
    network, talk, limits = model.network, model.talk, model.limits
    # The video is decoded once, in this side's favour.
    tour = talk.tour(recorded.video, recorded.poses())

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
        plan = generate([*talk.answer(own_map), *talk.question(question.text)], limits.plan_tokens)
        answers.append(
            (own_map, Answer(question, talk.decode(plan), completion_tokens=len(map_tokens) + len(plan)))
        )
    return answers


def timed(work: Callable[[], Written]) -> tuple[Written, float, float]:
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
    questions = [Query(e.query) for e in episodes[: arguments.questions]]
    tour = dataset.tour(episodes[0].tour_id)

    manifest = dataset.manifest
    setup = choose_model(VlmConfig(model=arguments.model), manifest.model_frames, manifest.max_landmarks)
    model = LocalModel.load(setup)
    for side in (together, afresh):  # so that neither pays for the first call's set-up
        side(replace(model, limits=AnswerLimits(map_tokens=2, plan_tokens=2)), tour, questions[:1])

    network, task = model.network, (model, tour, questions)
    ours, our_wall, our_cpu = timed(lambda: together(*task))
    network.set_attn_implementation("sdpa")  # transformers' own attention, in place of the branching one
    theirs, wall, cpu = timed(lambda: afresh(*task))

    rows = [
        ["vlm planner", our_wall, our_cpu, sum(answer.completion_tokens or 0 for _, answer in ours)],
        ["generate, afresh", wall, cpu, sum(answer.completion_tokens or 0 for _, answer in theirs)],
    ]
    same = sum((a[0], a[1].text) == (b[0], b[1].text) for a, b in zip(ours, theirs))
    print(f"{setup.label}; {network.device}, {torch.get_num_threads()} threads; {tour.id}\n")
    print(tabulate(rows, ["", "wall s", "CPU s", "tokens written"], floatfmt=".1f"))
    print(f"\nSame map and plan: {same} of {len(questions)}; {len({a.text for _, a in ours})} distinct plans")
    print(f"{wall / our_wall:.1f}× as fast ({cpu / our_cpu:.1f}× in CPU time), of {LEAST_SPEED_UP}× required")
    return int(same < len(questions) or wall / our_wall < LEAST_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
