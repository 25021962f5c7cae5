"""A picture of a cognitive map, seen from above like a floor plan: +X to the right and +Z down."""

from __future__ import annotations

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke

from navmind.core.geometry import advance
from navmind.core.records import DOORWAY, CognitiveMap
from navmind.reporting.figures import figure_bytes

_MAX_LABELLED_OBJECTS = 40
_MAX_DRAWN_OBJECTS = 1000
_MAX_LISTED_REGIONS = 30


def draw_map(cognitive_map: CognitiveMap) -> bytes:
    """As PNG."""
    return as_png(map_figure(cognitive_map)[0])


def map_figure(cognitive_map: CognitiveMap, plain: bool = False) -> tuple[Figure, Axes]:
    """Objects stand where their bearing and distance put them. ``plain`` leaves them out, and the ids."""
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    axes = figure.subplots()
    palette = colormaps["Set2" if len(cognitive_map.regions) <= 8 else "tab20"]
    colours = {
        id: palette(region.id % palette.N) for region in cognitive_map.regions for id in region.landmarks
    }
    centres = {landmark.id: landmark.bbox.centre for landmark in cognitive_map.landmarks}

    for landmark in cognitive_map.landmarks:
        box = landmark.bbox
        colour = "0.25" if landmark.label == DOORWAY else colours.get(landmark.id, "0.8")
        axes.add_patch(Rectangle((box.xmin, box.zmin), *box.size, facecolor=colour, edgecolor="0.25"))
        label = landmark.label[:30]
        if not plain:
            name, x = f"{landmark.id} {label}", box.centre[0]
            axes.text(x, box.zmin, name, ha="center", va="bottom", size=9, weight="bold", parse_math=False)
        elif label != DOORWAY:
            name, halo = label.replace(" ", "\n", 1), [withStroke(linewidth=2, foreground="white")]
            axes.text(
                *box.centre, name, ha="center", va="center", size=8, path_effects=halo, parse_math=False
            )
    for thing in cognitive_map.objects[: 0 if plain else _MAX_DRAWN_OBJECTS]:
        if (origin := centres.get(thing.landmark)) is None:  # a model's map may name a landmark that it lacks
            continue
        x, z = advance(origin, thing.dir, thing.dist)
        axes.plot(
            [origin[0], x], [origin[1], z], ":o", color="0.35", linewidth=0.8, markersize=3.5, markevery=[1]
        )
        if len(cognitive_map.objects) <= _MAX_LABELLED_OBJECTS:
            axes.text(x, z + 0.06, thing.label[:30], ha="center", va="top", size=8, parse_math=False)

    axes.autoscale()
    axes.margins(0.06)
    axes.invert_yaxis()
    axes.set(aspect="equal", xlabel="x (m)", ylabel="z (m)")
    regions = cognitive_map.regions[:_MAX_LISTED_REGIONS]
    keys = [Patch(color=palette(r.id % palette.N), label=f"{r.id} {r.label[:30]}") for r in regions]
    if keys:
        legend = figure.legend(handles=keys, title="Regions", loc="outside right center", frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure, axes


def as_png(figure: Figure) -> bytes:
    return figure_bytes(figure, dpi=110, bbox_inches="tight")
