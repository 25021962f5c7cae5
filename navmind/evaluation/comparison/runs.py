"""Reading results back, and making sure that they can be paired."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from navmind.core.errors import InputError, suggest
from navmind.core.files import read_jsonl, read_versioned
from navmind.evaluation.results import Metrics
from navmind.evaluation.statistics import all_statistics
from navmind.formats.dataset import FORMAT_VERSION
from navmind.navigation.metrics import EpisodeResult, summarise
from navmind.reporting.text import one_line


@dataclass(frozen=True)
class ScoredRun:
    """A folder that ``navmind evaluate`` wrote."""

    name: str
    folder: Path
    metrics: Metrics
    results: list[EpisodeResult]


def read_runs(paths: Sequence[Path], names: Sequence[str]) -> list[ScoredRun]:
    if names and len(names) != len(paths):
        raise InputError(f"--names gives {len(names)} names for {len(paths)} results")
    runs = [_read_run(path) for path in paths]
    for run in runs[1:]:
        _check_paired(run, runs[0])
    if not names:
        uses = Counter(run.name for run in runs)
        names = [run.name if uses[run.name] == 1 else f"{run.name} ({run.folder})" for run in runs]
    runs = [replace(run, name=one_line(name)) for run, name in zip(runs, names)]
    ((name, count),) = Counter(run.name for run in runs).most_common(1)
    if count > 1:
        raise InputError(f"{count} results are named {name!r}. Give each once, and under a name of its own.")
    return runs


def find_run(runs: Sequence[ScoredRun], name: str) -> ScoredRun:
    named = [run for run in runs if run.name == name]
    for run in named or [run for run in runs if run.folder.resolve() == Path(name).resolve()]:
        return run
    known = [run.name for run in runs] + [str(run.folder) for run in runs]
    raise InputError(f"--baseline: no result has the name or folder {name!r}.{suggest(name, known)}")


def _read_run(path: Path) -> ScoredRun:
    folder = path.parent if path.name == "metrics.json" else path
    if not (folder / "metrics.json").is_file():
        raise InputError(f"{path} is not a result: it has no metrics.json. See 'navmind evaluate'.")
    metrics = read_versioned(folder / "metrics.json", Metrics, FORMAT_VERSION)
    results = read_jsonl(folder / "episodes.jsonl", EpisodeResult)
    if not results or summarise(results) != metrics.strata:
        raise InputError(
            f"{folder}: episodes.jsonl does not add up to metrics.json. Run 'navmind evaluate' again."
        )
    # Worked out afresh, so that results from before these fields existed can be compared too.
    metrics = metrics.model_copy(update=all_statistics(results))
    return ScoredRun(metrics.source or folder.resolve().name, folder, metrics, results)


def _check_paired(run: ScoredRun, first: ScoredRun) -> None:
    refusal = f"{run.folder} cannot be paired with {first.folder}"
    for field, what in (("dataset_id", "dataset"), ("split", "split")):
        ours, theirs = getattr(run.metrics, field), getattr(first.metrics, field)
        if ours != theirs:
            raise InputError(f"{refusal}: its {what} is {ours}, not {theirs}")
    ours, theirs = ({result.episode_id for result in one.results} for one in (run, first))
    if ours != theirs:
        raise InputError(
            f"{refusal}: they cover different samples, of {len(ours)} and {len(theirs)} episodes with "
            f"{len(ours & theirs)} in common. Evaluate both with the same --limit."
        )
    for (rule, value), (_, other) in zip(run.metrics.protocol, first.metrics.protocol):
        if value != other:
            raise InputError(
                f"{refusal}: they were scored under different protocols "
                f"(its {rule} is {value}, not {other}). Evaluate both again, which needs no new predictions."
            )
