"""MindCube: questions about a few views of one place."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from navmind.benchmarks.answers import parse_choice
from navmind.benchmarks.spatial_qa.questions import Benchmark, Inside, Question, Row, distinct, read_rows
from navmind.recordings.recording import Recording

_SETTINGS = ("around", "rotation", "translation", "among")
_LETTERS = "ABCDE"


def _relative(name: object) -> object:
    """Make an image's path relative. Some copies give its whole path on the machine that wrote them."""
    return re.sub(r"^.*?(?=other_all_image[/\\])", "", name) if isinstance(name, str) else name


class _CubeRow(Row):
    """A MindCube question. Its ``meta_info`` gives the answer away, and is left unread."""

    id: str
    question: str
    images: list[Annotated[Inside, BeforeValidator(_relative)]] = Field(min_length=1)
    gt_answer: Literal["A", "B", "C", "D", "E"]


def _summarise(questions: Sequence[Question], texts: Mapping[str, str]) -> dict[str, float]:
    """Accuracy in each setting, and overall: over questions, not settings, and without translation."""
    right = [(one.task, parse_choice(texts[one.id], one.letters) == one.truth) for one in questions]
    groups = {"overall": [mark for task, mark in right if task != "translation"]}
    groups |= {name: [mark for task, mark in right if task == name] for name in (*_SETTINGS, "other")}
    return {name: 100 * fmean(marks) for name, marks in groups.items() if marks}


def load_mindcube(data: Path, questions: Path | None = None) -> Benchmark:
    rows = read_rows(questions or data / "raw" / "MindCube_tinybench.jsonl", _CubeRow)
    asked = [
        Question(
            id,
            next((setting for setting in _SETTINGS if setting in id.lower()), "other"),
            f"{row.question}\nGive only the option's letter.",
            Recording.of_images([data / name for name in row.images]),
            row.gt_answer,
            _LETTERS,
        )
        for id, row in zip(distinct([row.id for row in rows]), rows)
    ]
    return Benchmark("MindCube", asked, _summarise)
