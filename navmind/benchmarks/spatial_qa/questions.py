"""Reading and sampling a benchmark's questions, each about some images or a video."""

from __future__ import annotations

import importlib.util
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, ConfigDict

from navmind.core.errors import InputError
from navmind.core.files import R, read_jsonl, validated
from navmind.core.records import Record
from navmind.core.seeds import digest
from navmind.recordings.recording import Recording

MAX_QUESTIONS = 200_000


class Row(Record):
    """A row of a questions file. Columns that a subclass does not name are unread, and reach no model."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


def _inside(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{name!r} leads out of the benchmark's folder")
    return str(path)


Inside = Annotated[str, AfterValidator(_inside)]


@dataclass(frozen=True)
class Question:
    id: str
    task: str
    prompt: str
    recording: Recording
    truth: str
    letters: str
    """The options' letters; none where the answer is a number."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    questions: Sequence[Question]
    summarise: Callable[[Sequence[Question], Mapping[str, str]], dict[str, float]]
    """Scores the model's replies, given by id, from 0 to 100."""


def _read_parquet(path: Path, record: type[R]) -> list[R]:
    if not importlib.util.find_spec("pyarrow"):
        raise InputError(f"{path}: Parquet needs 'pip install pyarrow'. Or give the questions as JSON Lines.")
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            if file.metadata.num_rows > MAX_QUESTIONS:
                raise InputError(f"{path}: more than {MAX_QUESTIONS:,} questions")
            rows = file.read([name for name in record.model_fields if name in file.schema_arrow.names])
    except ArrowException as error:
        raise InputError(f"{path}: {error}") from None
    return [validated(record, row, f"{path}, row {n}") for n, row in enumerate(rows.to_pylist(), start=1)]


def read_rows(path: Path, record: type[R]) -> list[R]:
    rows = _read_parquet(path, record) if path.suffix.lower() == ".parquet" else read_jsonl(path, record)
    if not 0 < len(rows) <= MAX_QUESTIONS:
        raise InputError(f"{path}: {f'more than {MAX_QUESTIONS:,}' if rows else 'no'} questions")
    return rows


def distinct(ids: Sequence[str]) -> list[str]:
    """Make ids unique by numbering repeats. The authors score every row, so none is refused."""
    seen: Counter[str] = Counter()
    names = []
    for id in ids:
        seen[id] += 1
        names.append(id if seen[id] == 1 else f"{id}~{seen[id]}")
    return names


def sample(questions: Sequence[Question], limit: int | None) -> list[Question]:
    """A sample with the tasks in turn, grouped by recording. A larger one holds every smaller one."""
    dealt: Counter[str] = Counter()
    rank = {}
    for question in sorted(questions, key=lambda question: digest(question.id)):
        dealt[question.task] += 1
        rank[question.id] = dealt[question.task]
    chosen = set(sorted(rank, key=rank.__getitem__)[:limit])
    return sorted(
        (question for question in questions if question.id in chosen),
        key=lambda question: (question.recording.video, question.recording.pictures),
    )
