"""Choosing the draft that counts in an answer, and validating it as a map or a plan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from navmind.core.records import CognitiveMap, Endpoint, Landmark, Plan, PredictedPlan, Record
from navmind.formats.parsing.compact import compact_maps, compact_plans, readable_landmarks
from navmind.formats.parsing.drafts import Attempt, CutOff, Fields, UnusableAnswer
from navmind.formats.parsing.fields import map_fields, plan_fields
from navmind.formats.parsing.loose_json import json_drafts
from navmind.formats.parsing.reasons import first_fault
from navmind.formats.thinking import Passage, answer_passages, strip_thinking

MAX_ANSWER_CHARS = 500_000
# A route may pass a doorway there and back, and a model may restate its answer, but not this often.
_LOOP_REPEATS = 4
_LOOP_TAIL_CHARS = 40

R = TypeVar("R", bound=Record)
P = TypeVar("P", bound=PredictedPlan)


def parse_plan(text: str) -> Plan:
    return _parse_plan(text, lambda draft: _checked(Plan, plan_fields(draft)))


def parse_predicted_plan(text: str) -> PredictedPlan:
    """Parse a plan for scoring, where a start that is missing or broken costs nothing."""
    return _parse_plan(text, _predicted)


def _parse_plan(text: str, build: Callable[[Fields], P]) -> P:
    return _parse(text, "steps", "start|steps|goal", compact_plans, build)


def _predicted(draft: Fields) -> PredictedPlan:
    fields = plan_fields(draft)
    try:
        start = Endpoint.model_validate(fields.get("start"))
    except ValidationError:
        start = None
    return _checked(PredictedPlan, fields | {"start": start})


def _checked(record: type[P], fields: Fields) -> P:
    plan = _validated(record, fields)
    stops = [(step.bbox, step.rel) for step in plan.steps]
    ((commonest, visits),) = Counter(stops).most_common(1)
    if visits >= _LOOP_REPEATS:
        place = ("steps", stops.index(commonest))
        raise UnusableAnswer(f"looping: the same step is repeated {visits} times", place=place)
    return plan


def parse_map(text: str) -> CognitiveMap:
    return _parse(text, "landmarks", "regions|landmarks", compact_maps, _map)


def _map(draft: Fields) -> CognitiveMap:
    return _validated(CognitiveMap, map_fields(draft))


def landmark_lines(text: str) -> list[Landmark]:
    """The landmarks that a compact map's lines give, whatever else in it is broken."""
    landmarks = []
    for fields in readable_landmarks(strip_thinking(text[:MAX_ANSWER_CHARS])):
        with suppress(ValidationError):
            landmarks.append(Landmark.model_validate(fields))
    return landmarks


def _validated(record: type[R], fields: Fields) -> R:
    try:
        return record.model_validate(fields)
    except ValidationError as error:
        raise first_fault(error, fields) from None


def _parse(
    text: str, key: str, signs: str, compact: Callable[[str], Iterable[Attempt]], build: Callable[[Fields], R]
) -> R:
    """Build the last attempt in the text. An earlier one never replaces a broken one."""
    if len(text) > MAX_ANSWER_CHARS:
        raise UnusableAnswer(f"longer than {MAX_ANSWER_CHARS} characters")
    passages = answer_passages(text)
    if passages is None:
        raise _placed(CutOff("while thinking"), Passage(0, text, text), text)
    for passage in reversed(passages):
        if attempts := list(json_drafts(passage.text, key, signs)) or list(compact(passage.text)):
            try:
                return _build_last(attempts, build)
            except UnusableAnswer as reason:
                raise _placed(reason, passage, text) from None
    raise UnusableAnswer(f'neither JSON with "{key}" nor compact lines' if passages else "empty")


def _build_last(attempts: list[Attempt], build: Callable[[Fields], R]) -> R:
    last = attempts[-1]
    if isinstance(last, UnusableAnswer):
        raise last
    copies = sum(not isinstance(one, UnusableAnswer) and one.fields == last.fields for one in attempts)
    if copies >= _LOOP_REPEATS:
        raise UnusableAnswer(f"looping: the whole answer is repeated {copies} times")
    try:
        return build(last.fields)
    except UnusableAnswer as reason:
        reason.span = last.locate(reason.place)
        raise


def _placed(reason: UnusableAnswer, passage: Passage, text: str) -> UnusableAnswer:
    """The reason for a passage's failure, with its span and line in the whole text."""
    if isinstance(reason, CutOff):
        written = passage.text.rstrip()
        loops = written.count(written[-_LOOP_TAIL_CHARS:]) >= _LOOP_REPEATS
        tail = max(written.rfind("\n") + 1, len(written) - _LOOP_TAIL_CHARS), len(written)
        reason = UnusableAnswer(f"looping, and cut off {reason}" if loops else f"cut off {reason}", tail)
    if reason.span:
        reason.span = passage.start + reason.span[0], passage.start + reason.span[1]
        reason.line = text.count("\n", 0, reason.span[0]) + 1
    return reason
