"""``--dry-run``: the tokens that a run would use, worked out with no model and no tokenizer."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from navmind.core.records import Episode
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.text_forms import plan_text
from navmind.planners.model_setup import ModelSetup

# Byte-pair tokenizers cut text into these pieces first, and most pieces then stay one token.
_PIECE = re.compile(r"\d| ?[^\W\d_]{1,10}| ?(?:[^\s\w]|_){1,3}|\s")
_TURN_TOKENS = 5
_PATCH_PIXELS = 32  # Qwen3-VL spends a token on each square of this side, and two on an image's markers


@dataclass
class Estimate:
    episodes: int = 0
    maps: int = 0
    prompt_tokens: int = 0
    repeated_tokens: int = 0
    """The part of ``prompt_tokens`` that an endpoint has been sent before, and may have in its cache."""
    completion_tokens: int = 0
    """If every answer is as long as the true one."""
    completion_limit: int = 0

    def __str__(self) -> str:
        repeated = self.repeated_tokens
        repeats = f", of which {repeated:,} repeat an earlier prefix" if repeated else ""
        return (
            f"To ask for: {self.maps:,} maps and {self.episodes:,} plans\n"
            f"Prompt tokens: about {self.prompt_tokens:,}{repeats}\n"
            f"Completion tokens: about {self.completion_tokens:,} without thinking; "
            f"at most {self.completion_limit:,}\n"
            "Images are counted as Qwen3-VL counts them, and answers are taken to be as long as the truth."
        )


def text_tokens(text: str) -> int:
    return len(_PIECE.findall(text))


def estimate(
    model: ModelSetup,
    dataset: Dataset,
    episodes: Sequence[Episode],
    known_maps: Mapping[str, str],
    gt_map: bool,
) -> Estimate:
    prompt, limits, total = model.prompt, model.limits, Estimate(episodes=len(episodes))
    endpoint = model.by_endpoint
    for tour_id, group in by_tour(episodes).items():
        tour = dataset.tour(tour_id)
        shown = prompt.shown(tour.poses()) if prompt.frames else []
        words = prompt.before_frames + "".join(f"{prompt.pose_line(pose)}\n" for pose in shown)
        images = len(shown) if endpoint or prompt.frame_layout == "images" else (len(shown) + 1) // 2
        opening = text_tokens(words + prompt.after_frames) + 2 * _TURN_TOKENS
        opening += images * _image_tokens(dataset, prompt.frame_width)
        true_map = tour.map()
        the_map = text_tokens(known_maps.get(tour_id, prompt.map_text(true_map)))
        writes_map = not gt_map and tour_id not in known_maps
        if writes_map:
            the_map = min(the_map, limits.map_tokens)
            total.maps += 1
            total.completion_tokens += the_map
            total.completion_limit += limits.map_tokens
        # A local model reads the tour and its map once; an endpoint is sent them with every request.
        repeated = (len(group) - 1) * (opening + the_map) + writes_map * opening if endpoint else 0
        total.repeated_tokens += repeated
        total.prompt_tokens += opening + the_map + repeated
        for episode in group:
            plan = text_tokens(plan_text(episode.plan, prompt.text_form, true_map.landmarks))
            total.prompt_tokens += text_tokens(prompt.question(episode.query)) + 2 * _TURN_TOKENS
            total.completion_tokens += min(plan, limits.plan_tokens)
            total.completion_limit += limits.plan_tokens
    return total


def _image_tokens(dataset: Dataset, max_width: int) -> int:
    camera = dataset.manifest.camera
    scale = min(1.0, max_width / camera.width) / _PATCH_PIXELS
    return max(1, round(camera.width * scale)) * max(1, round(camera.height * scale)) + 2
