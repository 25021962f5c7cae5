"""The conversation as Qwen3-VL's tokens, in pieces that training and prediction join in the same way.

tour, map, end of turn │ question, plan, end of turn
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers.video_utils import VideoMetadata

from navmind.core.errors import InputError
from navmind.core.records import TourPose
from navmind.models.frames import choose_frames, load_frames
from navmind.models.prompts import Prompt

_CLIP_FRAMES = 2  # Qwen3-VL folds two frames into one patch, so a clip costs what one image does
_TICKS_PER_S = 1000
_SLOT = "\ue000"  # a private-use character, which marks where text goes in the chat template


@dataclass(frozen=True)
class TourTokens:
    """Turn 1 up to the map's first token."""

    ids: list[int]
    token_types: torch.Tensor
    pixels: torch.Tensor
    grids: torch.Tensor

    def positions(self, network: Any) -> torch.Tensor:
        """(3, tokens) rotary positions: time, row and column."""
        backbone = network.get_base_model().model if hasattr(network, "peft_config") else network.model
        positions, _ = backbone.get_rope_index(
            torch.tensor([self.ids]), mm_token_type_ids=self.token_types, video_grid_thw=self.grids
        )
        return positions[:, 0]

    def vision_inputs(self, device: torch.device) -> dict[str, torch.Tensor]:
        return {"pixel_values_videos": self.pixels.to(device), "video_grid_thw": self.grids.to(device)}


class Conversation:
    def __init__(self, processor: Any, prompt: Prompt) -> None:
        self.prompt = prompt
        self._processor = processor
        self._tokenizer = processor.tokenizer
        # The turn markers come from the model's own chat template.
        turns = [_turn(role, [_text(_SLOT)]) for role in ("user", "assistant") * 2]
        _, _, after_map, after_question, _ = processor.apply_chat_template(turns).split(_SLOT)
        self.end_of_turn, *self._before_question = self._tokenizer.encode(after_map, add_special_tokens=False)
        self._after_question = self._tokenizer.encode(after_question, add_special_tokens=False)

    @property
    def stop_tokens(self) -> set[int]:
        return {self.end_of_turn, self._tokenizer.eos_token_id, self._tokenizer.pad_token_id} - {None}

    def tour(self, video: Path, poses: Sequence[TourPose]) -> TourTokens:
        if not poses:
            raise InputError(f"{video}: the tour has no poses")
        shown = choose_frames(poses, self.prompt.frames)
        frames = load_frames(video, shown, self.prompt.frame_width)
        content, clips, clocks = [_text(self.prompt.before_frames)], [], []
        for first in range(0, len(shown), _CLIP_FRAMES):
            content += [_text(self.prompt.pose_line(pose)) for pose in shown[first : first + _CLIP_FRAMES]]
            content += [_text("\n"), {"type": "video"}]
            members = np.minimum(first + np.arange(_CLIP_FRAMES), len(shown) - 1)  # an odd one out is doubled
            clips.append(frames[members])
            ticks = [round(shown[member].time * _TICKS_PER_S) for member in members]
            clocks.append(VideoMetadata(_CLIP_FRAMES, fps=_TICKS_PER_S, frames_indices=ticks))
        content.append(_text(self.prompt.after_frames))
        turns = [_turn("user", content), _turn("assistant", [_text(_SLOT)]), _turn("user", [_text(_SLOT)])]
        inputs = self._processor(
            text=[self._processor.apply_chat_template(turns).partition(_SLOT)[0]],
            videos=clips,
            video_metadata=clocks,
            # Left to itself the processor resamples the frames, and rescales them to a budget of its own.
            do_sample_frames=False,
            size={"shortest_edge": 1, "longest_edge": 2**31},
            cap_pixels_per_frame=False,
            input_data_format="channels_last",
            add_special_tokens=False,
            return_tensors="pt",
        )
        return TourTokens(
            ids=inputs["input_ids"][0].tolist(),
            token_types=inputs["mm_token_type_ids"],
            pixels=inputs["pixel_values_videos"],
            grids=inputs["video_grid_thw"],
        )

    def question(self, query: str) -> list[int]:
        """Turn 2 up to the plan's first token."""
        words = self._encode(self.prompt.question(query))["input_ids"]
        return [*self._before_question, *words, *self._after_question]

    def answer(self, text: str) -> list[int]:
        return [*self._encode(text)["input_ids"], self.end_of_turn]

    def tokens_within(self, text: str, spans: Sequence[tuple[int, int]]) -> list[int]:
        """The indices in `answer` of the tokens that hold any character of the spans."""
        return [
            index
            for index, (first, last) in enumerate(self._encode(text)["offset_mapping"])
            if any(first < end and start < last for start, end in spans)
        ]

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def _encode(self, text: str) -> Any:
        # A label or a query that spells a control token stays plain text.
        return self._tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _turn(role: str, content: list[dict[str, str]]) -> dict[str, Any]:
    return {"role": role, "content": content}
