"""VSI-Bench: eight kinds of question about videos of rooms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase
from typing import Literal, get_args

import numpy as np
from pydantic import Field, model_validator

from navmind.benchmarks.answers import parse_choice, parse_number
from navmind.benchmarks.spatial_qa.questions import Benchmark, Inside, Question, Row, distinct, read_rows
from navmind.core.files import read_text
from navmind.formats.thinking import strip_thinking
from navmind.recordings.recording import Recording

NumericTask = Literal[
    "object_counting", "object_abs_distance", "object_size_estimation", "room_size_estimation"
]
ChoiceTask = Literal[
    "object_rel_distance",
    "object_rel_direction_easy",
    "object_rel_direction_medium",
    "object_rel_direction_hard",
    "route_planning",
    "obj_appearance_order",
]
_NUMERIC = get_args(NumericTask)
_UNITS = {"object_abs_distance": "m", "object_size_estimation": "cm", "room_size_estimation": "m2"}
_DIRECTION = "object_rel_direction"
# Computed as the authors compute them, since an answer can lie exactly on one.
_TOLERANCES = 1 - np.linspace(0.5, 0.95, 10)


class VsiRow(Row):
    id: str
    dataset: Inside
    scene_name: Inside
    question_type: Literal[NumericTask, ChoiceTask]
    question: str
    options: list[str] | None = Field(default=None, max_length=len(ascii_uppercase))
    ground_truth: str

    @property
    def letters(self) -> str:
        return "" if self.question_type in _NUMERIC else ascii_uppercase[: len(self.options or ())]

    @model_validator(mode="after")
    def _has_an_answer(self) -> VsiRow:
        if self.question_type not in _NUMERIC:
            if self.ground_truth not in set(self.letters):
                raise ValueError(
                    f"ground_truth {self.ground_truth!r} is not the letter of one of the options"
                )
        elif not 0 < (_number(self.ground_truth) or 0) < np.inf:
            raise ValueError(f"ground_truth {self.ground_truth!r} is not a positive number")
        return self

    @property
    def prompt(self) -> str:
        if not self.letters:
            return f"{self.question}\nGive a single number, in the unit that is asked for."
        return "\n".join([self.question, "Options:", *(self.options or ()), "Give only the option's letter."])


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def relative_accuracy(answer: float | None, truth: float) -> float:
    """The share of the tolerances, from 5% to 50%, within which the answer lies."""
    return 0.0 if answer is None else float(np.mean(abs(answer - truth) / truth <= _TOLERANCES))


def score(question: Question, text: str) -> float:
    if question.letters:
        return float(parse_choice(text, question.letters) == question.truth)
    return relative_accuracy(parse_number(text, _UNITS.get(question.task, "")), float(question.truth))


def _score_first_word(question: Question, text: str) -> float:
    """Score by the authors' own rule, by which "(B)" and "The answer is B" are wrong."""
    word = strip_thinking(text).partition(" ")[0].rstrip(".").strip()
    if question.letters:
        return float(word.upper() == question.truth)
    return relative_accuracy(_number(word), float(question.truth))


def task_scores(
    questions: Sequence[Question], texts: Mapping[str, str], rule: Callable[[Question, str], float] = score
) -> dict[str, float]:
    """The score of each task that has questions. The three levels of direction weigh alike, as one task."""
    scores = defaultdict(list)
    for question in questions:
        scores[question.task].append(100 * rule(question, texts[question.id]))
    tasks = defaultdict(list)
    for kind in (*_NUMERIC, *get_args(ChoiceTask)):
        if kind in scores:
            tasks[_DIRECTION if kind.startswith(_DIRECTION) else kind].append(fmean(scores[kind]))
    return {task: fmean(means) for task, means in tasks.items()}


def _summarise(
    pruned: Collection[str], questions: Sequence[Question], texts: Mapping[str, str]
) -> dict[str, float]:
    tasks = task_scores(questions, texts)
    scores = {"overall": fmean(tasks.values()), **tasks}
    scores["overall_by_first_word"] = fmean(task_scores(questions, texts, _score_first_word).values())
    if pruned and (kept := [question for question in questions if question.id not in pruned]):
        scores["overall_debiased"] = fmean(task_scores(kept, texts).values())
    return scores


def load_vsibench(data: Path, questions: Path | None = None) -> Benchmark:
    rows = read_rows(questions or data / "test.jsonl", VsiRow)
    pruned_file = data / "pruned_ids.txt"
    pruned = set(read_text(pruned_file).split()) if pruned_file.exists() else set()
    asked = [
        Question(
            id,
            row.question_type,
            row.prompt,
            Recording(data / row.dataset / f"{row.scene_name}.mp4"),
            row.ground_truth,
            row.letters,
        )
        for id, row in zip(distinct([row.id for row in rows]), rows)
    ]
    return Benchmark("VSI-Bench", asked, partial(_summarise, pruned))
