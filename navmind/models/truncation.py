"""Noticing, from its token counts, that an endpoint dropped part of a prompt and answered all the same."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from navmind.models.messages import Message, open_image, parts_of

# Each word, number and run of marks takes a token, but for one mark that may join the next word.
_PIECE = re.compile(r"[^\W\d_]+|\d+|[^\s\w]+(?![^\W\d_])")
_IMAGE_TOKENS, _PIXELS_PER_TOKEN = 64, 32 * 32  # the fewest that models spend, as SmolVLM and Qwen3-VL do
_ALWAYS_FITS = 512  # a quarter of the shortest context
_ALWAYS_KEPT = 1024  # of the last message: Ollama keeps half its context
_TOLERANCE = 0.9  # a schema or a tool's description may be counted with one request and not the next
_KEPT_OPENINGS = 1024


class PromptCounts:
    """Holds each count to a lower bound, and to the count that the first message had alone."""

    def __init__(self) -> None:
        self._openings: dict[int, int] = {}

    def shortfall(self, messages: Sequence[Message], counted: int | None) -> int | None:
        """The fewest tokens that the prompt can have, if the endpoint ``counted`` fewer."""
        bounds = [_fewest_tokens(message) for message in messages]
        if not counted or counted < _TOLERANCE * min(bounds[-1], _ALWAYS_KEPT):
            return None  # no server keeps so little, so this one does not really count
        opening = hash(str(messages[0]))
        fewest = max(sum(bounds), self._openings.get(opening, 0) if len(messages) > 1 else 0)
        if len(messages) == 1:
            self._openings[opening] = counted
            if len(self._openings) > _KEPT_OPENINGS:
                del self._openings[next(iter(self._openings))]
        return fewest if fewest >= _ALWAYS_FITS and counted < _TOLERANCE * fewest else None


def _fewest_tokens(message: Message) -> int:
    return sum(
        len(_PIECE.findall(part["text"]))
        if part["type"] == "text"
        else min(_IMAGE_TOKENS, math.prod(open_image(part).size) // _PIXELS_PER_TOKEN)
        for part in parts_of(message)
    )
