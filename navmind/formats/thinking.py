"""Removing a reasoning model's thinking, which is no part of its answer."""

from __future__ import annotations

import re

# As Qwen, Claude, Gemini, Magistral and Kimi-VL enclose it.
_ENDS = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]|◁/think▷")
_STARTS = re.compile(_ENDS.pattern.replace("/", ""))


def strip_thinking(text: str) -> str:
    """Remove the thinking from a reply. Thinking that never ends leaves nothing."""
    return _STARTS.split(_ENDS.split(text)[-1], maxsplit=1)[0].strip()
