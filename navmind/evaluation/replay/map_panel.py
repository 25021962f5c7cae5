"""The map beside a replay's first-person view."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from navmind.core.floor import PlanView
from navmind.core.geometry import Box, Point, advance, path_length
from navmind.evaluation.replay.motion import Moment
from navmind.evaluation.replay.story import Story
from navmind.evaluation.replay.style import FAULT, INK, PANEL_HEIGHT, PANEL_WIDTH, PREDICTED, TRUE, font

_FINE = 2  # Pillow does not smooth lines, so the map is drawn larger and reduced
_MAX_PIXELS_PER_M = 70
_STRAY_M = 3.0


class MapPanel:
    """The floor plan around the route: +X to the right and +Z down."""

    def __init__(self, story: Story, floorplan: Image.Image, view: PlanView, hfov_deg: float) -> None:
        self._story, self._hfov_deg = story, hfov_deg
        self._at_fault = story.result.faulty_step
        episode, goal = story.episode, story.episode.plan.goal.bbox
        shortest = [(x, z) for x, _, z in episode.shortest_path]
        # A stray waypoint widens the picture only a little, and then waits at its edge.
        near, far = view.to_world([(0, 0), (view.width, view.height)])
        points = [*shortest, *story.result.walked_path, *story.result.waypoints, goal[::2], goal[1::2]]
        shown = np.clip(points, near - _STRAY_M, far + _STRAY_M)
        low, high = shown.min(axis=0) - 1.2, shown.max(axis=0) + 1.2
        size = np.array([PANEL_WIDTH, PANEL_HEIGHT]) * _FINE
        scale = min(*(size / (high - low)), _MAX_PIXELS_PER_M * _FINE)
        origin = (low + high - size / scale) / 2
        self.view = PlanView(origin=tuple(origin), pixels_per_m=scale, width=size[0], height=size[1])

        window = view.to_pixels([origin, origin + size / scale]).ravel().tolist()
        backdrop = floorplan.transform(
            (self.view.width, self.view.height),
            Image.Transform.EXTENT,
            window,
            Image.Resampling.BICUBIC,
            fillcolor="white",
        )
        white = Image.new("RGB", backdrop.size, "white")
        self._base = Image.blend(backdrop, white, 0.45)
        draw = ImageDraw.Draw(self._base, "RGBA")
        for step in story.plan.steps if story.plan else []:
            draw.rectangle(self._rectangle(step.bbox), PREDICTED + "30", PREDICTED, _FINE)
        draw.rectangle(self._rectangle(goal), TRUE + "60", TRUE, 3 * _FINE)
        draw.line(self._pixels(shortest), TRUE, 2 * _FINE, "curve")
        left, top, right, _ = self._rectangle(goal)
        self._words(draw, ((left + right) / 2, top - 10 * _FINE), "goal", TRUE, "mm")
        x = 10 * _FINE
        key = {"— shortest path": TRUE, "— walked": PREDICTED, "● waypoint": PREDICTED}
        for words, colour in (key if self._at_fault is None else key | {"● at fault": FAULT}).items():
            x += self._words(draw, (x, size[1] - 12 * _FINE), words, colour, "lm") + 14 * _FINE

    def draw(self, moment: Moment) -> Image.Image:
        image = self._base.copy()
        draw = ImageDraw.Draw(image, "RGBA")
        left_m = moment.walked_m
        for index, leg in enumerate(self._story.result.leg_paths[: moment.legs_done + 1]):
            walked = leg
            if index == moment.legs_done:
                passed = (point for i, point in enumerate(walked) if path_length(walked[: i + 1]) <= left_m)
                walked = [walked[0], *passed, moment.point]
            colour = FAULT if index == self._at_fault else PREDICTED
            draw.line(self._pixels(walked), colour, 4 * _FINE, "curve")
            left_m -= path_length(leg)

        self._disc(draw, self._story.episode.start_pose.point, "S", INK, filled=True)
        reached = sum(leg.arrived for leg in self._story.result.legs[: moment.legs_done])
        for index, point in enumerate(self._story.result.waypoints):
            colour = FAULT if index == self._at_fault else PREDICTED
            self._disc(draw, point, str(index + 1), colour, filled=index < reached)

        reach_m = 44 * _FINE / self.view.pixels_per_m
        turns_deg = np.linspace(-0.5, 0.5, 9) * self._hfov_deg
        cone = [moment.point, *(advance(moment.point, moment.yaw_deg + turn, reach_m) for turn in turns_deg)]
        draw.polygon(self._pixels(cone), INK + "48")
        (x, y), radius = self._pixels([moment.point])[0], 6 * _FINE
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), INK, "white", _FINE)
        return image.reduce(_FINE)

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        return [(x, y) for x, y in self.view.to_pixels(points).tolist()]

    def _rectangle(self, box: Box) -> list[float]:
        corners = self.view.to_pixels([box[::2], box[1::2]])
        return np.clip(corners, -10, (self.view.width + 10, self.view.height + 10)).ravel().tolist()

    def _disc(self, draw: ImageDraw.ImageDraw, point: Point, letters: str, colour: str, filled: bool) -> None:
        radius = 10 * _FINE
        x, y = np.clip(
            self.view.to_pixels(point), radius, (self.view.width - radius, self.view.height - radius)
        )
        face, ink = (colour, "white") if filled else ("white", colour)
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), face, ink, _FINE + 1)
        draw.text((x, y), letters, ink, font(11 * _FINE, bold=True), "mm")

    @staticmethod
    def _words(draw: ImageDraw.ImageDraw, place: Point, words: str, colour: str, anchor: str) -> int:
        """Gives their width."""
        bold = font(12 * _FINE, bold=True)
        draw.text(place, words, colour, bold, anchor, stroke_width=2 * _FINE, stroke_fill="white")
        return round(bold.getlength(words))
