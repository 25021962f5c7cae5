"""report.html: one offline file with the table and, for each episode, the true and the walked path."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from navmind.core.dataset import Dataset, by_tour
from navmind.core.files import write_text
from navmind.core.geometry import Point
from navmind.core.predictions import Prediction
from navmind.core.records import Episode
from navmind.evaluation.metrics import EpisodeResult
from navmind.evaluation.results import COLUMNS, Metrics, cell

_MAX_IMAGE_PX = 900
_MAX_ANSWER_CHARS = 4000


def _data_url(floorplan: Path) -> str:
    jpeg = io.BytesIO()
    with Image.open(floorplan) as image:
        image.thumbnail((_MAX_IMAGE_PX, _MAX_IMAGE_PX))
        image.convert("RGB").save(jpeg, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


def _polyline(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.2f},{z:.2f}" for x, z in points)


def write_report(
    path: Path,
    dataset: Dataset,
    episodes: Sequence[Episode],
    predictions: Mapping[str, Prediction],
    results: Sequence[EpisodeResult],
    metrics: Metrics,
) -> None:
    # Each floor plan is stored once. The drawings are in world metres, which SVG scales.
    plans = {}
    for number, tour in enumerate(map(dataset.tour, by_tour(episodes))):
        view = tour.floor().view
        extent = (*view.origin, view.width / view.pixels_per_m, view.height / view.pixels_per_m)
        plans[tour.id] = {"number": number, "extent": extent, "url": _data_url(tour.floorplan)}
    pages = Environment(
        loader=PackageLoader("navmind.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("report.html.jinja").render(
        metrics=metrics,
        columns=COLUMNS,
        cell=cell,
        polyline=_polyline,
        plans=plans,
        results=results,
        episodes={episode.episode_id: episode for episode in episodes},
        true_paths={e.episode_id: [(x, z) for x, _, z in e.shortest_path] for e in episodes},
        answers={key: (line.plan_text or "")[:_MAX_ANSWER_CHARS] for key, line in predictions.items()},
        scenes=dataset.manifest.scene_summary,
    )
    write_text(path, page)
