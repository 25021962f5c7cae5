"""Writing report.html. The scores are plain HTML; the episodes need JavaScript with DecompressionStream."""

from __future__ import annotations

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from navmind.core.records import Episode
from navmind.evaluation import glossary
from navmind.evaluation.report.content import list_row, tour_content
from navmind.evaluation.results import Metrics, metric_cell
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.predictions import Prediction
from navmind.navigation.causes import CAUSES
from navmind.navigation.map_metrics import MATCH_M
from navmind.navigation.metrics import OUTCOMES, EpisodeResult
from navmind.reporting.page import read_asset, shared_scripts, write_page
from navmind.reporting.text import clipped

# They share one scope with the shared scripts, in this order.
_SCRIPTS = ("values", "floor", "route", "maps", "episode", "list", "chart", "main")
_MAX_FACT_CHARS = 300
# Pillow and zlib release the interpreter's lock, which the rest of a tour's work holds.
_THREADS = 2


def write_report(
    path: Path,
    dataset: Dataset,
    episodes: Sequence[Episode],
    predictions: Mapping[str, Prediction],
    results: Sequence[EpisodeResult],
    metrics: Metrics,
) -> None:
    groups = by_tour(episodes)
    scored = {result.episode_id: result for result in results}

    def packed(tour_id: str) -> str:
        return pack(tour_content(dataset.tour(tour_id), groups[tour_id], predictions, scored))

    with ThreadPoolExecutor(_THREADS) as pool:
        tours = list(pool.map(packed, groups))
    metric_groups, causes = glossary.metric_groups(metrics.protocol), glossary.causes(metrics.protocol)
    terms = {key: term for group in (*metric_groups.values(), causes) for key, term in group.items()}
    index = {
        "terms": {key: term._asdict() for key, term in terms.items()},
        "rows": [
            list_row(episode, scored[episode.episode_id], number)
            for number, group in enumerate(groups.values())
            for episode in group
        ],
        "by_length": [length_bin.model_dump() for length_bin in metrics.by_length],
        "why_no_map": "The model was given the true map." if metrics.gt_map else "The answer has no map.",
    }
    write_page(
        path,
        __package__,
        "report.html.jinja",
        shared_scripts() + "\n".join(read_asset(__package__, f"{name}.js") for name in _SCRIPTS),
        metrics=metrics,
        source=clipped(metrics.source or "Unnamed planner", _MAX_FACT_CHARS),
        facts=_facts(metrics),
        metric_groups=metric_groups,
        terms=terms,
        splits=glossary.SPLITS,
        settings=glossary.SETTINGS,
        cell=metric_cell,
        strata=glossary.strata(),
        outcomes=OUTCOMES,
        causes=CAUSES,
        near_m=MATCH_M,
        index=pack(index),
        tours=tours,
    )


def _facts(metrics: Metrics) -> dict[str, str]:
    """The provenance, by name, less what is not known."""
    made = metrics.provenance
    facts = {
        **(made.model_dump(exclude={"dataset_id", "split", "settings"}) | made.settings if made else {}),
        **metrics.model_dump(include={"prompt_tokens", "completion_tokens"}),
        "dataset": f"{metrics.dataset_id} ({metrics.scene_summary})",
        "split": metrics.split,
        "sample": metrics.sample_id,
        "setting": "GT-map" if metrics.gt_map else "MN",
        "walked in": f"{metrics.simulator} {metrics.simulator_version}",
        "protocol version": metrics.protocol.version,
        "NavMind": metrics.navmind_version,
    }
    return {
        clipped(name.replace("_", " ")): clipped(str(value), _MAX_FACT_CHARS)
        for name, value in facts.items()
        if value is not None
    }


def pack(record: object) -> str:
    """Encode a record for ``unpack`` in values.js.

    The JSON is ASCII, so even a lone surrogate survives. As base64 it holds no character that HTML reads.
    """
    text = json.dumps(record, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
