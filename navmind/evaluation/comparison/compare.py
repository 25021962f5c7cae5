"""The command: read, pair, and write every table in every form."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from navmind.core.files import write_text, written_together
from navmind.evaluation.comparison import tables
from navmind.evaluation.comparison.runs import ScoredRun, find_run, read_runs
from navmind.evaluation.config import CompareConfig
from navmind.evaluation.plots import PLOT_NAME, plot_success_by_length
from navmind.evaluation.statistics import HEADLINE
from navmind.reporting.table import Table, Value, csv_text, latex, markdown, plain

_LATEX_HEAD = "% Needs \\usepackage{booktabs,graphicx}\n"


def compare(config: CompareConfig) -> str:
    """Write the tables and the plot, and return a summary that fits a terminal."""
    runs = read_runs(config.results, config.names)
    baseline = runs[0] if config.baseline is None else find_run(runs, config.baseline)
    columns = list(dict.fromkeys(config.columns))
    if config.out:
        outdated = [f"differences.{suffix}" for suffix in ("md", "tex", "csv")]
        with written_together(config.out / "table.md", *outdated) as folder:
            _write(folder, runs, baseline, columns or tables.DEFAULT_KEYS)
    keys = columns or HEADLINE
    summary = [tables.interval_table(runs, keys)]
    if contrasts := tables.contrasts(runs, baseline, keys):
        summary.append(tables.difference_table(contrasts, runs, baseline))
    return "\n".join(map(plain, summary))


def _write(folder: Path, runs: Sequence[ScoredRun], baseline: ScoredRun, keys: Sequence[str]) -> None:
    def write_table(name: str, shown: Sequence[Table], rows: Sequence[dict[str, Value]]) -> None:
        write_text(folder / f"{name}.md", "\n".join(map(markdown, shown)))
        write_text(folder / f"{name}.tex", _LATEX_HEAD + "\n".join(map(latex, shown)))
        write_text(folder / f"{name}.csv", csv_text(rows))

    scores = [*tables.paper_tables(runs, keys), tables.interval_table(runs, keys)]
    write_table("table", scores, tables.score_rows(runs, keys))
    if contrasts := tables.contrasts(runs, baseline, keys):
        differences = tables.difference_table(contrasts, runs, baseline)
        write_table("differences", [differences], tables.difference_rows(contrasts, baseline))
    plot_success_by_length(
        {run.name: run.metrics.by_length for run in runs},
        f"{tables.conditions(runs)} {baseline.metrics.interval_caption}",
        *(folder / f"{PLOT_NAME}.{suffix}" for suffix in ("png", "pdf")),
    )
