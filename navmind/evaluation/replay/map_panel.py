"""The map beside a replay's first-person view."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from PIL import Image

from navmind.core.geometry import advance, path_length
from navmind.evaluation.replay.motion import Moment
from navmind.evaluation.replay.story import Story
from navmind.formats.dataset import Tour
from navmind.reporting.captions import INK
from navmind.reporting.floor_plan import extent
from navmind.reporting.top_down import DPI, box_corners, draw_episode, draw_path, draw_stop, map_axes

PANEL_WIDTH, PANEL_HEIGHT = 640, 480
# The report's colours: blue for the truth, and orange for the model.
TRUE, PREDICTED, FAULT = "#1462d0", "#d96a00", "#b80f57"

_STRAY_M, _AROUND_M = 3.0, 0.75
_CONE_PX, _TEXT_PT = 44, 6


class MapPanel:
    """The floor plan around the route. What never changes is drawn once, and the walk over it each frame."""

    def __init__(self, story: Story, tour: Tour, hfov_deg: float) -> None:
        self._story, self._hfov_deg = story, hfov_deg
        episode, result = story.episode, story.result
        # A stray waypoint widens the map only a little, and then waits at its edge.
        near, far = np.reshape(extent(tour.floor().view), (2, 2)).T
        self._waypoints = np.clip(result.waypoints, near - _STRAY_M, far + _STRAY_M)
        shortest = [(x, z) for x, _, z in episode.shortest_path]
        shown = np.vstack(
            [shortest, result.walked_path, self._waypoints, box_corners(episode.plan.goal.bbox)]
        )
        window = [shown.min(axis=0) - _AROUND_M, shown.max(axis=0) + _AROUND_M]
        self._axes = axes = map_axes(window, np.divide((PANEL_WIDTH, PANEL_HEIGHT), DPI))

        self._shortest = draw_episode(axes, tour, episode, TRUE, _TEXT_PT)
        keys = {"shortest path": self._shortest, "walked": Line2D([], [], color=PREDICTED)}
        keys["waypoint"] = Line2D([], [], color=PREDICTED, marker="o", linestyle="")
        if result.faulty_step is not None:
            keys["at fault"] = Line2D([], [], color=FAULT, marker="o")
        axes.legend(keys.values(), keys, loc="lower left", ncols=4, fontsize=_TEXT_PT, edgecolor="none")
        for box in [step.bbox for step in story.plan.steps] if story.plan else []:
            axes.add_patch(
                Rectangle((box.xmin, box.zmin), *box.size, fc=(PREDICTED, 0.2), ec=PREDICTED, lw=0.5)
            )
        self._canvas = cast(FigureCanvasAgg, axes.figure.canvas)
        self._canvas.draw()
        self._backdrop = self._canvas.copy_from_bbox(axes.figure.bbox)

    def draw(self, moment: Moment) -> Image.Image:
        self._canvas.restore_region(self._backdrop)
        for artist in self._walk(moment):
            self._axes.draw_artist(artist)
            artist.remove()
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")

    def _walk(self, moment: Moment) -> Iterator[Artist]:
        """Add the walk so far, the waypoints, and the agent with its field of view, lowest first."""
        axes, result, left_m = self._axes, self._story.result, moment.walked_m
        colours = [
            FAULT if index == result.faulty_step else PREDICTED for index in range(len(self._waypoints))
        ]
        for index, leg in enumerate(result.leg_paths[: moment.legs_done + 1]):
            walked = leg
            if index == moment.legs_done:
                passed = (point for i, point in enumerate(leg) if path_length(leg[: i + 1]) <= left_m)
                walked = [leg[0], *passed, moment.point]
            yield draw_path(axes, walked, colours[index], 2)
            left_m -= path_length(leg)
        axes.draw_artist(self._shortest)  # again, or a good walk would hide it

        yield draw_stop(axes, self._story.episode.start_pose.point, "S", INK, _TEXT_PT)
        reached = sum(leg.arrived for leg in result.legs[: moment.legs_done])
        for index, point in enumerate(self._waypoints):
            yield draw_stop(axes, point, str(index + 1), colours[index], _TEXT_PT, filled=index < reached)

        reach_m = _CONE_PX * np.ptp(axes.get_xlim()) / PANEL_WIDTH
        turns_deg = np.linspace(-0.5, 0.5, 9) * self._hfov_deg
        cone = [moment.point, *(advance(moment.point, moment.yaw_deg + turn, reach_m) for turn in turns_deg)]
        yield from axes.fill(*zip(*cone), facecolor=INK, alpha=0.3)
        yield from axes.plot(*moment.point, "o", color=INK, markeredgecolor="white")
