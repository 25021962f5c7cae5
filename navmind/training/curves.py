"""The plot of a training run's log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from matplotlib.ticker import MaxNLocator

from navmind.reporting.plots import new_figure, plot_bytes

_PANELS: dict[str, dict[str, str | None]] = {
    "mean NLL of a token": {"loss_map": "map", "loss_think": "plan"},
    "validation sr_t (%)": {"val_sr_t": None},
    "episodes a second": {"episodes_per_s": None},
}
_COLOURS = {"loss_map": "#dba468"}


def draw_curves(lines: Sequence[Mapping[str, float]]) -> bytes:
    """The losses, the validation score and the speed, as PNG."""
    figure = new_figure(3.2)
    losses, validation, speed = panels = figure.subplots(1, len(_PANELS), sharex=True)
    for axes, (title, series) in zip(panels, _PANELS.items()):
        for key, label in series.items():
            if points := [(line["step"], line[key]) for line in lines if key in line]:
                marker = "o" if len(points) < 30 else None
                axes.plot(*zip(*points), label=label, color=_COLOURS.get(key, "#2368b0"), marker=marker, ms=4)
        axes.set_title(title, loc="left")
        axes.set_xlabel("step")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    losses.set_yscale("log")
    losses.legend(frameon=False)
    validation.set_ylim(-3, 103)
    speed.set_ylim(0, 1.1 * speed.dataLim.ymax)
    return plot_bytes(figure, dpi=110)
