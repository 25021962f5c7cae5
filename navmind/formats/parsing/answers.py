"""Choosing the draft that counts in an answer, and validating it as a map or a plan."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from navmind.core.errors import explain
from navmind.core.records import CognitiveMap, Endpoint, Landmark, Plan, PredictedPlan, Record
from navmind.formats.parsing.compact import compact_maps, compact_plans, readable_landmarks
from navmind.formats.parsing.drafts import CutOff, Draft, Fields, UnusableAnswer
from navmind.formats.parsing.fields import map_fields, plan_fields
from navmind.formats.parsing.loose_json import json_drafts

MAX_ANSWER_CHARS = 500_000
# A route may pass a doorway there and back, and a model may restate its answer, but not this often.
_LOOP_REPEATS = 4
_LOOP_TAIL_CHARS = 40
_THINKING = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.IGNORECASE)

R = TypeVar("R", bound=Record)
P = TypeVar("P", bound=PredictedPlan)


def parse_plan(text: str) -> Plan:
    return _checked(Plan, _plan_draft(text))


def parse_predicted_plan(text: str) -> PredictedPlan:
    """Parse a plan for scoring, where a start that is missing or broken costs nothing."""
    fields = _plan_draft(text)
    try:
        start = Endpoint.model_validate(fields.get("start"))
    except ValidationError:
        start = None
    return _checked(PredictedPlan, fields | {"start": start})


def _plan_draft(text: str) -> Fields:
    return plan_fields(_final_draft(text, "steps", "start|steps|goal", compact_plans))


def _checked(record: type[P], fields: Fields) -> P:
    plan = _validated(record, fields)
    visits = max(Counter((step.bbox, step.rel) for step in plan.steps).values())
    if visits >= _LOOP_REPEATS:
        raise UnusableAnswer(f"looping: the same step is repeated {visits} times")
    return plan


def parse_map(text: str) -> CognitiveMap:
    draft = _final_draft(text, "landmarks", "regions|landmarks", compact_maps)
    return _validated(CognitiveMap, map_fields(draft))


def landmark_lines(text: str) -> list[Landmark]:
    """The landmarks that a compact map's lines give, whatever else in it is broken."""
    landmarks = []
    for fields in readable_landmarks(text[:MAX_ANSWER_CHARS]):
        with suppress(ValidationError):
            landmarks.append(Landmark.model_validate(fields))
    return landmarks


def _validated(record: type[R], fields: Fields) -> R:
    try:
        return record.model_validate(fields)
    except ValidationError as error:
        raise UnusableAnswer(explain(error)) from None


def _final_draft(text: str, key: str, signs: str, compact: Callable[[str], Iterable[Draft]]) -> Fields:
    """The last attempt in the text. An earlier one never replaces a broken one."""
    if len(text) > MAX_ANSWER_CHARS:
        raise UnusableAnswer(f"longer than {MAX_ANSWER_CHARS} characters")
    try:
        passages = _outside_thinking(text)
        found = (list(json_drafts(part, key, signs)) or list(compact(part)) for part in reversed(passages))
        drafts = next(filter(None, found), [])
        if not drafts:
            raise UnusableAnswer(f'neither JSON with "{key}" nor compact lines' if passages else "empty")
        if isinstance(drafts[-1], UnusableAnswer):
            raise drafts[-1]
    except CutOff as reason:
        loops = text.count(text[-_LOOP_TAIL_CHARS:]) >= _LOOP_REPEATS
        raise UnusableAnswer(f"looping, and cut off {reason}" if loops else f"cut off {reason}") from None
    if (copies := drafts.count(drafts[-1])) >= _LOOP_REPEATS:
        raise UnusableAnswer(f"looping: the whole answer is repeated {copies} times")
    return drafts[-1]


def _outside_thinking(text: str) -> list[str]:
    """The passages outside thinking tags.

    Some chat templates open the block in the prompt, so a closing tag alone voids all before it.
    """
    pieces = _THINKING.split(text)
    kept, thinking = pieces[:1], False
    for closes, after in zip(pieces[1::2], pieces[2::2]):
        if closes:
            if not thinking:
                kept.clear()
            kept.append(after)
        thinking = not closes
    if thinking:
        raise CutOff("while thinking")
    return [passage for passage in kept if passage.strip()]
