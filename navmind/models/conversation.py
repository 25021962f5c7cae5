"""The conversation as a model's tokens, in pieces that training and prediction join in the same way.

tour, map, end of turn │ question, plan, end of turn
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from transformers import Qwen3VLProcessor
from transformers.video_utils import VideoMetadata

from navmind.core.records import TourPose
from navmind.formats.thinking import marks_thinking, strip_thinking
from navmind.models.images import ShownFrames
from navmind.models.prompts import Prompt
from navmind.models.tour_tokens import TourTokens

_CLIP_FRAMES = 2  # Qwen3-VL folds two frames into one patch, so a clip costs what one image does
_TICKS_PER_S = 1000
_SLOT = "\ue000"  # a private-use character, which marks where text goes in the chat template
# Left on, these cut each frame into a dozen tiles, and a tour outgrows the model's context.
_TILING_OPTIONS = ("do_image_splitting", "crop_to_patches")

Content = list[dict[str, str]]


def without_tiling(processor: Any) -> dict[str, bool]:
    """The options with which this processor leaves a picture whole."""
    return {name: False for name in _TILING_OPTIONS if hasattr(processor.image_processor, name)}


def decode_answer(tokenizer: Any, ids: Sequence[int]) -> str:
    """An answer's text, without its special tokens unless they tell the thinking from the rest."""
    spelt, plain = (
        tokenizer.decode(ids, skip_special_tokens=skip, clean_up_tokenization_spaces=False)
        for skip in (False, True)
    )
    return spelt if strip_thinking(spelt) != strip_thinking(plain) and marks_thinking(spelt) else plain


class Conversation:
    def __init__(self, processor: Any, prompt: Prompt) -> None:
        self.prompt = prompt
        self._processor = processor
        self._tokenizer = tokenizer = processor.tokenizer
        # The turn markers come from the model's own chat template.
        turns = [_turn(role, [_text(_SLOT)]) for role in ("user", "assistant") * 2]
        _, _, after_map, after_question, _ = processor.apply_chat_template(turns).split(_SLOT)
        # The space of "Assistant: " is part of the next word's token.
        self._before_answer, self._before_query = (" " * t.endswith(" ") for t in (after_question, after_map))
        self._after_question, between = (
            tokenizer.encode(text.removesuffix(" "), add_special_tokens=False)
            for text in (after_question, after_map)
        )
        marked = between[0] in tokenizer.added_tokens_decoder
        self.end_of_turn: int = between[0] if marked else tokenizer.eos_token_id
        self._before_question: list[int] = between[1:] if marked else between

    @property
    def stop_tokens(self) -> set[int]:
        return {self.end_of_turn, self._tokenizer.eos_token_id, self._tokenizer.pad_token_id} - {None}

    def tour(self, video: Path, poses: Sequence[TourPose]) -> TourTokens:
        shown = ShownFrames.choose(video, poses, self.prompt)
        return self.show(shown.images, shown.poses)

    def show(self, frames: np.ndarray, shown: Sequence[TourPose]) -> TourTokens:
        """Tokenise turn 1, for (n, height, width, 3) RGB frames and their poses."""
        as_clips = self.prompt.frame_layout == "clips" and isinstance(self._processor, Qwen3VLProcessor)
        content, media = (self._clips if as_clips else self._images)(frames, shown) if shown else ([], {})
        content = [_text(self.prompt.before_frames), *content, _text(self.prompt.after_frames)]
        turns = [_turn("user", content), _turn("assistant", [_text(_SLOT)]), _turn("user", [_text(_SLOT)])]
        text = self._processor.apply_chat_template(turns).partition(_SLOT)[0].removesuffix(" ")
        inputs = self._processor(
            text=[text],
            **media,
            input_data_format="channels_last",
            add_special_tokens=False,
            return_tensors="pt",
        )
        ids = inputs.pop("input_ids")[0].tolist()
        inputs.pop("attention_mask", None)
        types = {name: inputs.pop(name) for name in list(inputs) if name.endswith("token_type_ids")}
        return TourTokens(ids, types, dict(inputs))

    def _clips(self, frames: np.ndarray, shown: Sequence[TourPose]) -> tuple[Content, dict[str, Any]]:
        content, clips, clocks = [], [], []
        for first in range(0, len(shown), _CLIP_FRAMES):
            content += [_text(self.prompt.pose_line(pose)) for pose in shown[first : first + _CLIP_FRAMES]]
            content += [_text("\n"), {"type": "video"}]
            members = np.minimum(first + np.arange(_CLIP_FRAMES), len(shown) - 1)  # an odd one out is doubled
            clips.append(frames[members])
            ticks = [round(shown[member].time * _TICKS_PER_S) for member in members]
            clocks.append(VideoMetadata(_CLIP_FRAMES, fps=_TICKS_PER_S, frames_indices=ticks))
        return content, {
            "videos": clips,
            "video_metadata": clocks,
            # Left to itself the processor resamples the frames, and rescales them to a budget of its own.
            "do_sample_frames": False,
            "size": {"shortest_edge": 1, "longest_edge": 2**31},
            "cap_pixels_per_frame": False,
        }

    def _images(self, frames: np.ndarray, shown: Sequence[TourPose]) -> tuple[Content, dict[str, Any]]:
        content = []
        for pose in shown:
            content += [_text(self.prompt.pose_line(pose) + "\n"), {"type": "image"}]
        return content, {"images": [list(frames)], **without_tiling(self._processor)}

    def question(self, query: str) -> list[int]:
        """Tokenise turn 2, up to the plan's first token."""
        words = self._encode(self._before_query + self.prompt.question(query))["input_ids"]
        return [*self._before_question, *words, *self._after_question]

    def answer(self, text: str) -> list[int]:
        return [*self._encode(self._before_answer + text)["input_ids"], self.end_of_turn]

    def tokens_within(self, text: str, spans: Sequence[tuple[int, int]]) -> list[list[int]]:
        """For each span, the indices in `answer` of the tokens that hold any of its characters."""
        lead, offsets = len(self._before_answer), self._encode(self._before_answer + text)["offset_mapping"]
        return [
            [
                index
                for index, (first, last) in enumerate(offsets)
                if first - lead < end and start < last - lead
            ]
            for start, end in spans
        ]

    def decode(self, ids: Sequence[int]) -> str:
        """The words of an answer."""
        return decode_answer(self._tokenizer, ids).removeprefix(self._before_answer)

    def spell(self, ids: Sequence[int]) -> str:
        """Decode tokens, control tokens included."""
        return self._tokenizer.decode(ids, clean_up_tokenization_spaces=False)

    def _encode(self, text: str) -> Any:
        # A label or a query that spells a control token stays plain text.
        return self._tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _turn(role: str, content: Content) -> dict[str, Any]:
    return {"role": role, "content": content}
