"""The dataset's card: README.md, which shows card.png."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from statistics import fmean

from navmind.core.files import write_bytes, write_text
from navmind.core.records import Episode
from navmind.formats.dataset import Dataset
from navmind.generation.card_plots import draw_card
from navmind.generation.statistics import Statistics
from navmind.generation.tours import TourRecord
from navmind.reporting.table import Table, grid
from navmind.scenes.mesh import Credit

_LONG_VIDEO_S = 240


def _plain(text: str) -> str:
    """Text from a scene or a catalogue, kept from acting as Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&!#])", r"\\\1", " ".join(text.split()))


def write_card(
    dataset: Dataset, statistics: Statistics, tours: Sequence[TourRecord], credits: Collection[Credit]
) -> None:
    manifest = dataset.manifest
    episodes = [episode for tour in tours for split in tour.episodes.values() for episode in split]
    camera = manifest.camera
    sections = [
        f"# Video2Mental dataset {manifest.dataset_id}",
        f"{statistics.total} episodes from {statistics.tours} tours ({manifest.scene_summary}). "
        f"Filmed at {camera.width}×{camera.height} and "
        f"{manifest.fps} fps in the {manifest.simulator} simulator {manifest.simulator_version}, with seed "
        f"{manifest.seed}. Maps, queries and chains come from the scenes' annotations by rule. "
        "`manifest.json` has every setting. Scenes from elsewhere keep their own licences.",
        statistics.table("github"),
    ]
    if episodes:
        sections += [_figures(tours, episodes), "![Statistics](card.png)"]
        write_bytes(dataset.root / "card.png", draw_card(statistics, tours, episodes))
    if statistics.failed:
        rows = [[_plain(id), _plain(reason)] for id, reason in statistics.failed.items()]
        sections += ["## Scenes that failed", grid(Table(["scene", "reason"], rows), "github")]
    if credits:
        rows = sorted([_plain(text) for text in credit.model_dump().values()] for credit in credits)
        sections += ["## Credits for the furniture", grid(Table([*Credit.model_fields], rows), "github")]
    write_text(dataset.root / "README.md", "\n\n".join(sections) + "\n")


def _figures(tours: Sequence[TourRecord], episodes: Sequence[Episode]) -> str:
    rows = {
        "mean path": f"{fmean(episode.geodesic_distance for episode in episodes):.1f} m",
        "mean steps in a chain": f"{fmean(len(episode.plan.steps) for episode in episodes):.1f}",
        "mean video": f"{fmean(tour.duration_s for tour in tours) / 60:.1f} min",
        "videos over four minutes": f"{fmean(tour.duration_s > _LONG_VIDEO_S for tour in tours):.0%}",
        "mean free floor": f"{fmean(tour.floor_area_m2 for tour in tours):.0f} m²",
        "mean landmarks in a map, with doorways": f"{fmean(len(tour.landmarks) for tour in tours):.1f}",
    }
    return grid(Table(["figure", "value"], list(rows.items())), "github")
