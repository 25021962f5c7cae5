"""The predictions of one run, from one file or from its shards."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from navmind.core.errors import InputError
from navmind.core.files import read_jsonl
from navmind.core.records import Episode
from navmind.evaluation.selection import check_episode
from navmind.formats.predictions import Prediction, Provenance
from navmind.models.replies import add_tokens
from navmind.runtime.result_log import replaces


@dataclass(frozen=True)
class Submission:
    answers: dict[str, Prediction]
    """By episode id."""
    lines: list[Prediction]
    """Every line, with the network failures that a later line replaced."""

    @property
    def source(self) -> str | None:
        return "; ".join(sorted({line.source for line in self.lines if line.source})) or None

    @property
    def provenance(self) -> Provenance | None:
        return next((line.provenance for line in self.lines if line.provenance), None)

    @property
    def gt_map(self) -> bool:
        return any(line.gt_map for line in self.lines)

    @property
    def has_maps(self) -> bool:
        """Whether there are maps of the model's own to score."""
        return not self.gt_map and any(line.map_text is not None for line in self.lines)

    def tokens(self, field: str, episode_ids: Container[str]) -> int | None:
        return add_tokens(*(getattr(line, field) for id, line in self.answers.items() if id in episode_ids))


def read_submission(paths: Sequence[Path], episodes: Sequence[Episode]) -> Submission:
    files = [(path, read_jsonl(path, Prediction)) for path in paths]
    known = {episode.episode_id for episode in episodes}
    answers: dict[str, Prediction] = {}
    homes: dict[str, Path] = {}
    for path, lines in files:
        for line in lines:
            check_episode(line, known, path)
            id = line.episode_id
            also = "" if homes.get(id, path) == path else f", also in {homes[id]}"
            if replaces(line, answers.get(id), f"{path}: episode {id!r} is answered twice{also}"):
                answers[id], homes[id] = line, path
    _check_one_run(files)
    return Submission(answers, [line for _, lines in files for line in lines])


def _check_one_run(files: Sequence[tuple[Path, Sequence[Prediction]]]) -> None:
    """Refuse lines from different models or settings, since their score would describe neither."""
    first: dict[str, tuple[object, Path]] = {}
    for path, lines in files:
        for line in lines:
            for name, value in {"gt_map": line.gt_map, **dict(line.provenance or ())}.items():
                expected, home = first.setdefault(name, (value, path))
                if value != expected:
                    raise InputError(
                        f"{path}: episode {line.episode_id!r} is from another run: its {name} is {value!r}, "
                        f"but earlier in {home} it is {expected!r}. Score each run by itself."
                    )
