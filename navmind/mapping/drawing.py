"""A picture of a cognitive map, seen from above like a floor plan: +X to the right and +Z down."""

from __future__ import annotations

import io

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from navmind.core.geometry import advance
from navmind.core.records import DOORWAY, CognitiveMap

_MAX_LABELLED_OBJECTS = 40
_MAX_DRAWN_OBJECTS = 1000


def draw_map(cognitive_map: CognitiveMap) -> bytes:
    """As PNG. Objects stand where their bearing and distance put them."""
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
        name = f"{landmark.id} {landmark.label[:30]}"
        axes.text(
            box.centre[0], box.zmin, name, ha="center", va="bottom", size=9, weight="bold", parse_math=False
        )
    for thing in cognitive_map.objects[:_MAX_DRAWN_OBJECTS]:
        origin = centres[thing.landmark]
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
    keys = [Patch(color=palette(r.id % palette.N), label=f"{r.id} {r.label}") for r in cognitive_map.regions]
    figure.legend(handles=keys, title="Regions", loc="outside right center", frameon=False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110, bbox_inches="tight")
    return png.getvalue()
