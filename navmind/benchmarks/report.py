"""``navmind probe report``: answers files in; metrics.json, plots and one offline page out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from navmind.benchmarks.asking import Response
from navmind.benchmarks.baselines import BASELINES
from navmind.benchmarks.config import ReportProbeConfig
from navmind.benchmarks.folder import ItemSet, read_items
from navmind.benchmarks.items import IMAGE
from navmind.benchmarks.largest_circle import results as circle_results
from navmind.benchmarks.largest_circle.analysis import corner_gaps, token_scaling
from navmind.benchmarks.metrics import ProbeMetrics, RunMetrics, run_metrics
from navmind.benchmarks.scoring import ItemResult, by_cell, mark, read_answers
from navmind.benchmarks.transformeval import results as transform_results
from navmind.core.errors import InputError
from navmind.core.files import write_json, written_together
from navmind.reporting.page import image_url, write_page
from navmind.reporting.table import plain
from navmind.reporting.text import clipped, printable

_KINDS = {
    "transformeval": ("TransformEval", transform_results.tables, transform_results.plots),
    "largest-circle": ("Largest Circle Puzzle", circle_results.tables, circle_results.plots),
}
_OPTIONAL_PLOTS = ("corner_gaps.png", "tokens_successes.png", "tokens_all.png")
_MAX_NAME_CHARS, _MAX_SAMPLE_CHARS, _MAX_SAMPLES = 200, 4000, 10


def report(config: ReportProbeConfig) -> str:
    """Write the files, and return the tables as text."""
    found = read_items(config.items)
    metrics, marks = _measure(found, config)
    heading, make_tables, draw_plots = _KINDS[metrics.probe]
    tables, notices = make_tables(metrics), _notices(metrics, len(found.items))
    with written_together(config.out / "metrics.json", *_OPTIONAL_PLOTS) as out:
        write_json(out / "metrics.json", metrics)
        write_page(
            out / "report.html",
            __package__,
            "probe.html.jinja",
            title=heading,
            metrics=metrics,
            notices=notices,
            tables=tables,
            plots={title: image_url(path.read_bytes()) for title, path in draw_plots(metrics, out).items()},
            samples=_samples(found.root, marks),
        )
    texts = [plain(table, intervals=False) for table in tables]  # intervals would outgrow a terminal
    return "\n".join(texts + [f"{stamp}: {words}" for stamp, words in notices])


def _measure(found: ItemSet, config: ReportProbeConfig) -> tuple[ProbeMetrics, dict[str, list[ItemResult]]]:
    probe, items = found.manifest.probe, found.items[: config.limit]
    files = [read_answers(path, found) for path in config.answers]
    models = [str(settings.get("model") or path.stem) for path, (_, settings) in zip(config.answers, files)]
    names = config.names or [
        model if models.count(model) == 1 else f"{model} ({path})"
        for model, path in zip(models, config.answers)
    ]
    runs: dict[str, RunMetrics] = {}
    marks: dict[str, list[ItemResult]] = {}
    for long_name, (answers, settings) in zip(names, files):
        name = clipped(printable(long_name), _MAX_NAME_CHARS)
        if name in runs:
            raise InputError(
                f"two of --answers are named {name!r}. Give each once, or name them with --names."
            )
        first_run = next(iter(marks.values()), None)
        marks[name] = [mark(item, answers.get(item.id)) for item in items]
        runs[name] = run_metrics(marks[name], settings, first_run)
        if probe == "largest-circle":
            cells = by_cell(marks[name])
            analysis = {"tokens": token_scaling(cells), "corner_gaps": corner_gaps(cells)}
            runs[name] = runs[name].model_copy(update=analysis)
    baselines = {
        str(name): run_metrics([mark(item, Response(id=item.id, text=rule(item))) for item in items], {})
        for name, rule in BASELINES[probe].items()
    }
    metrics = ProbeMetrics(
        probe=probe,
        settings=found.manifest.settings,
        items_id=found.id,
        n=len(items),
        partial=len(items) < len(found.items),
        runs=runs,
        baselines=baselines,
    )
    return metrics, marks


def _notices(metrics: ProbeMetrics, all_items: int) -> list[tuple[str, str]]:
    notices = []
    if metrics.partial:
        notices.append(("partial", f"These figures cover the first {metrics.n} of {all_items} items."))
    for name, run in metrics.runs.items():
        if run.not_asked:
            advice = "Repeat 'navmind probe run', or give the same --limit here."
            words = f"{name} has no answer to {run.not_asked} of {metrics.n} items, which count as wrong."
            notices.append(("incomplete", f"{words} {advice}"))
        if run.cut_off:
            notices.append(
                ("cut off", f"{run.cut_off} of {metrics.n} answers of {name} ran into the token limit.")
            )
    return notices


def _samples(root: Path, marks: Mapping[str, Sequence[ItemResult]]) -> list[dict[str, Any]]:
    """The first item of each cell, as the models saw it; of many cells, a few from across them."""
    firsts: dict[tuple[str, str], tuple[ItemResult, ...]] = {}
    for marked in zip(*marks.values()):
        firsts.setdefault(marked[0].item.cell, marked)
    samples = []
    for marked in list(firsts.values())[:: 1 + len(firsts) // _MAX_SAMPLES]:
        item = marked[0].item
        texts = [(one.response.error or one.response.text) if one.response else "" for one in marked]
        ends = [f"…{text[-_MAX_SAMPLE_CHARS:]}" if len(text) > _MAX_SAMPLE_CHARS else text for text in texts]
        *leads, last = item.prompt.split(IMAGE)
        samples.append(
            {
                "item": item,
                # An image's caption is the line that it ends.
                "parts": [
                    (*lead.rpartition("\n")[::2], image_url((root / image).read_bytes()))
                    for lead, image in zip(leads, item.images)
                ],
                "last": last,
                "answers": list(zip(marks, (one.outcome for one in marked), ends)),
            }
        )
    return samples
