"""The dataset's card: README.md, and the plots of card.png."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

import numpy as np
from matplotlib.ticker import MaxNLocator

from navmind.core.files import write_bytes, write_text
from navmind.core.records import DOORWAY, STRATA, Episode
from navmind.formats.dataset import Dataset
from navmind.generation.statistics import Statistics
from navmind.generation.tours import TourRecord
from navmind.reporting.plots import new_figure, plot_bytes
from navmind.reporting.table import Table, grid
from navmind.scenes.mesh import Credit
from navmind.sim.recast import body
from navmind.sim.storeys import Coverage

_LONG_VIDEO_S = 240
_COLOURS = ("#74b3e8", "#2f7fd1", "#123f78")


def _plain(text: str) -> str:
    """Escape text from a scene or a catalogue, so that it cannot act as Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&!#])", r"\\\1", " ".join(text.split()))


def write_card(
    dataset: Dataset, statistics: Statistics, tours: Sequence[TourRecord], credits: Collection[Credit]
) -> None:
    manifest = dataset.manifest
    episodes = [episode for tour in tours for split in tour.episodes.values() for episode in split]
    camera = manifest.camera
    filming = f"Filmed at {camera.width}×{camera.height} and {manifest.fps} fps"
    sections = [
        f"# Video2Mental dataset {manifest.dataset_id}",
        f"{statistics.total} episodes from {statistics.tours} tours ({manifest.scene_summary}). "
        f"{filming if manifest.has_video else 'Made without video'} in the {manifest.simulator} simulator "
        f"{manifest.simulator_version}, with seed "
        f"{manifest.seed}. Maps, queries and chains come from the scenes' annotations by rule. "
        "`manifest.json` has every setting. Scenes from elsewhere keep their own licences.",
        statistics.table("github"),
    ]
    if episodes:
        sections += [_figures(tours, episodes), "![Statistics](card.png)"]
        write_bytes(dataset.root / "card.png", _plots(statistics, tours, episodes))
    if statistics.coverage:
        sections += ["## Floor coverage", " ".join(statistics.warnings), _coverage(statistics.coverage)]
    if statistics.failed:
        rows = [[_plain(id), _plain(reason)] for id, reason in statistics.failed.items()]
        sections += ["## Scenes that failed", grid(Table(["scene", "reason"], rows), "github")]
    if credits:
        rows = sorted([_plain(text) for text in credit.model_dump().values()] for credit in credits)
        sections += ["## Credits for the furniture", grid(Table([*Credit.model_fields], rows), "github")]
    write_text(dataset.root / "README.md", "\n\n".join(sections) + "\n")


def _coverage(scenes: Mapping[str, Coverage]) -> str:
    titles = ["scene", "toured, m²", "left out, m²", "share toured", "its own navmesh was for"]
    rows = [
        [
            _plain(id),
            f"{one.toured_m2:.1f}",
            f"{one.left_out_m2:.1f}",
            f"{one.toured_m2 / (one.toured_m2 + one.left_out_m2):.0%}",
            body(one.replaced_navmesh) if one.replaced_navmesh else "",
        ]
        for id, one in scenes.items()
    ]
    shown = slice(None if any(row[-1] for row in rows) else -1)
    return grid(Table(titles[shown], [row[shown] for row in rows]), "github")


def _figures(tours: Sequence[TourRecord], episodes: Sequence[Episode]) -> str:
    rows = {
        "mean path": f"{fmean(episode.geodesic_distance for episode in episodes):.1f} m",
        "mean steps in a chain": f"{fmean(len(episode.plan.steps) for episode in episodes):.1f}",
        "mean video": f"{fmean(tour.duration_s for tour in tours) / 60:.1f} min",
        "videos over four minutes": f"{fmean(tour.duration_s > _LONG_VIDEO_S for tour in tours):.0%}",
        "mean free floor": f"{fmean(tour.floor_area_m2 for tour in tours):.0f} m²",
        "mean landmarks in a map, with doorways": f"{fmean(len(tour.landmarks) for tour in tours):.1f}",
    }
    is_filmed = any(tour.duration_s for tour in tours)
    shown = [row for row in rows.items() if is_filmed or "video" not in row[0]]
    return grid(Table(["figure", "value"], shown), "github")


def _plots(statistics: Statistics, tours: Sequence[TourRecord], episodes: Sequence[Episode]) -> bytes:
    """The plots of the paper's Figure 2, as PNG."""
    figure = new_figure(7, width_in=13)
    axes = figure.subplot_mosaic([["paths", "videos", "labels"], ["steps", "splits", "labels"]])
    by_stratum = [[episode for episode in episodes if episode.difficulty == name] for name in STRATA]

    lengths = [[episode.geodesic_distance for episode in group] for group in by_stratum]
    metres = np.arange(max(episode.geodesic_distance for episode in episodes) + 1).tolist()
    axes["paths"].hist(lengths, metres, stacked=True, color=_COLOURS, label=list(STRATA))
    axes["paths"].set(title="Path length", xlabel="metres", ylabel="episodes")
    axes["paths"].legend(frameon=False)

    minutes = [tour.duration_s / 60 for tour in tours]
    axes["videos"].hist(
        minutes, np.arange(0, max(minutes) + 0.6, 0.5).tolist(), color=_COLOURS[1], rwidth=0.9
    )
    axes["videos"].set(title="Video length", xlabel="minutes", ylabel="tours", visible=any(minutes))

    steps = [[len(episode.plan.steps) for episode in group] for group in by_stratum]
    bins = (np.arange(max(len(episode.plan.steps) for episode in episodes) + 1) + 0.5).tolist()
    axes["steps"].hist(steps, bins, stacked=True, color=_COLOURS, rwidth=0.9)
    axes["steps"].set(title="Reasoning chain", xlabel="steps", ylabel="episodes")
    axes["steps"].xaxis.set_major_locator(MaxNLocator(integer=True))

    below = np.zeros(len(statistics.episodes))
    for stratum, colour in zip(STRATA, _COLOURS):
        counts = [strata[stratum] for strata in statistics.episodes.values()]
        axes["splits"].bar(list(statistics.episodes), counts, bottom=below, color=colour)
        below += counts
    axes["splits"].set(title="Splits", ylabel="episodes")

    labels = Counter(label for tour in tours for label in tour.landmarks if label != DOORWAY)
    common = labels.most_common(20)[::-1]
    axes["labels"].barh(range(len(common)), [count for _, count in common], color=_COLOURS[1])
    axes["labels"].set_yticks(range(len(common)), [label[:30] for label, _ in common], parse_math=False)
    axes["labels"].set(title="Commonest landmarks", xlabel="landmarks")

    for name, axis in axes.items():
        counts_axis = axis.xaxis if name == "labels" else axis.yaxis
        counts_axis.set_major_locator(MaxNLocator(integer=True))
    return plot_bytes(figure, dpi=100)
