"""Parsing a model's answer, in either text form, into a map or a plan. See docs/evaluation.md.

Whatever has one meaning is read, however it is spelt. Nothing that is missing is made up.
"""

from navmind.formats.parsing.answers import (
    MAX_ANSWER_CHARS,
    landmark_lines,
    parse_map,
    parse_plan,
    parse_predicted_plan,
)
from navmind.formats.parsing.drafts import UnusableAnswer

__all__ = [
    "MAX_ANSWER_CHARS",
    "UnusableAnswer",
    "landmark_lines",
    "parse_map",
    "parse_plan",
    "parse_predicted_plan",
]
