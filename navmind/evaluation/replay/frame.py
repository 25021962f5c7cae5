"""A replay's frame: the query, the first-person view beside the map, the step and the verdict."""

from __future__ import annotations

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from navmind.core.geometry import path_length
from navmind.evaluation.replay.map_panel import FAULT, PANEL_HEIGHT, PANEL_WIDTH, PREDICTED, MapPanel
from navmind.evaluation.replay.motion import Moment
from navmind.evaluation.replay.story import Story
from navmind.navigation.metrics import OUTCOMES
from navmind.reporting.captions import INK
from navmind.reporting.fonts import draw_line, font, line_width
from navmind.reporting.text import one_line

_BAND, _MARGIN = 80, 20
WIDTH, HEIGHT = 2 * PANEL_WIDTH, PANEL_HEIGHT + 2 * _BAND
_FAINT = "#aab1bb"
_VERDICT_COLOURS = {"success": "#15803d", "lenient": "#8a5a00", "failure": FAULT}


def _fitted(text: str, size: int, bold: bool, width: float) -> str:
    """One printable line, cut to ``width`` pixels."""
    line = one_line(text[:400])
    while line_width(line, size, bold) > width and len(line) > 1:
        line = line[:-2] + "…"
    return line


def step_caption(story: Story, legs_done: int) -> str:
    total = len(story.result.waypoints)
    index = min(legs_done, total - 1)
    caption = f"Step {index + 1} of {total}"
    if story.plan is None:
        return caption
    step = story.plan.steps[index]
    return f"{caption}: {step.sem or 'unnamed'}, its {step.rel}° side"


class Composer:
    def __init__(self, story: Story, panel: MapPanel) -> None:
        self._story, self._panel = story, panel
        self._total_m = path_length(story.result.walked_path)
        self._backdrop = cache(self._captioned)

    def frame(self, view_rgb: np.ndarray, moment: Moment) -> np.ndarray:
        """Compose a (HEIGHT, WIDTH, 3) RGB frame around a first-person view of a panel's size."""
        image = self._backdrop(moment.legs_done, moment.finished).copy()
        image.paste(Image.fromarray(view_rgb), (0, _BAND))
        image.paste(self._panel.draw(moment), (PANEL_WIDTH, _BAND))
        draw, top = ImageDraw.Draw(image), _BAND + PANEL_HEIGHT
        draw.rectangle((0, top, WIDTH, top + 5), "#4b5563")
        if self._total_m:
            draw.rectangle((0, top, WIDTH * moment.walked_m / self._total_m, top + 5), PREDICTED)
        distances = f"walked {moment.walked_m:.1f} m · shortest {self._story.episode.geodesic_distance:.1f} m"
        draw.text((WIDTH - _MARGIN, top + 30), distances, "white", font(17), "rm")
        return np.asarray(image)

    def _captioned(self, legs_done: int, finished: bool) -> Image.Image:
        episode, result = self._story.episode, self._story.result
        image = Image.new("RGB", (WIDTH, HEIGHT), INK)
        draw, top, room = ImageDraw.Draw(image), _BAND + PANEL_HEIGHT, WIDTH - 2 * _MARGIN

        def write(y: int, text: str, size: int, colour: str, bold: bool = False, width: int = room) -> None:
            draw_line(draw, (_MARGIN, y), _fitted(text, size, bold, width), colour, size, bold)

        size = next((size for size in (21, 18) if line_width(episode.query, size) <= room), 15)
        write(30, episode.query, size, "white")
        write(60, f"{episode.episode_id} · {episode.difficulty}", 14, _FAINT)
        if not finished:
            write(top + 30, step_caption(self._story, legs_done), 21, "white", bold=True, width=room - 380)
            return image
        draw.rectangle((0, top, WIDTH, HEIGHT), _VERDICT_COLOURS[result.outcome])
        verdict = ": ".join(filter(None, [OUTCOMES[result.outcome], result.cause]))
        write(top + 30, verdict, 21, "white", bold=True)
        write(top + 60, result.failure or f"Both rules are met. SPL {result.spl:.0f}", 16, "white")
        return image
