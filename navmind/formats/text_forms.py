"""Maps and plans as a model writes them: JSON in metres, or compact lines in decimetres.

The short form is the compact one, but its plans give a landmark's id in place of its box.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Literal

from navmind.core.geometry import Box
from navmind.core.records import CognitiveMap, Endpoint, Landmark, Plan, Step

TextForm = Literal["json", "compact", "short"]

# Groups 1 and 2 are a step's landmark and relation.
_DECISIONS = {
    "json": re.compile(r'\{"lm": (\d+|null), "sem": "(?:[^"\\]|\\.)*", "rel": (\d+)'),
    "compact": re.compile(r"^(\d+|-) .* (\d+)(?: -?\d+){4}$", re.MULTILINE),
    "short": re.compile(r"^(\d+|-)(?: .*(?= \d+(?: -?\d+){4}$))? (\d+)(?:(?: -?\d+){4})?$", re.MULTILINE),
}
_SHORT_LINE = re.compile(
    r"^[ \t]*(?:(start|goal) [^\n]{0,200}#(\d{1,9})|(\d{1,9}) +(\d{1,9}))[ \t\r]*$", re.MULTILINE
)


def in_decimetres(box: Box) -> list[int]:
    """Rounded bounds, at least one decimetre apart so that a thin object keeps an area."""
    xmin, xmax, zmin, zmax = (round(bound * 10) for bound in box)
    return [xmin, max(xmax, xmin + 1), zmin, max(zmax, zmin + 1)]


def _line(*fields: object) -> str:
    return " ".join(" ".join(map(str, fields)).split())


def _lines(*groups: Iterable[str]) -> str:
    # The closing word tells a whole answer from one that was cut off between lines.
    return "\n".join([line for group in groups for line in group] + ["end"])


def map_text(cognitive_map: CognitiveMap, form: TextForm) -> str:
    if form == "json":
        return json.dumps(cognitive_map.model_dump(), ensure_ascii=False)
    placed = {landmark.id for landmark in cognitive_map.landmarks if landmark.rooms}
    return _lines(
        ["landmarks"],
        map(_landmark_line, cognitive_map.landmarks),
        ["regions"],
        (
            _line(region.id, f"{region.label}:", *(id for id in region.landmarks if id not in placed))
            for region in cognitive_map.regions
        ),
        ["objects"],
        (_line(o.landmark, o.label, o.dir, o.h, round(o.dist * 10)) for o in cognitive_map.objects),
    )


def _landmark_line(landmark: Landmark) -> str:
    rooms = (f"r{room}" for room in landmark.rooms)
    return _line(landmark.id, landmark.label, *in_decimetres(landmark.bbox), *rooms)


def plan_text(plan: Plan, form: TextForm, landmarks: Iterable[Landmark] = ()) -> str:
    """In the short form, whatever is one of the ``landmarks`` goes by its id."""
    if form == "json":
        return json.dumps(plan.model_dump(), ensure_ascii=False)
    ids = {(one.label, one.bbox): one.id for one in landmarks} if form == "short" else {}

    def end_line(role: str, end: Endpoint) -> str:
        id = ids.get((end.label, end.bbox))
        return _line(role, end.label, *(in_decimetres(end.bbox) if id is None else [f"#{id}"]))

    def step_line(step: Step) -> str:
        if step.lm is not None and ids.get((step.sem, step.bbox)) == step.lm:
            return _line(step.lm, step.rel)
        return _line("-" if step.lm is None else step.lm, step.sem, step.rel, *in_decimetres(step.bbox))

    # The goal comes before the steps, so that a model has located it before it chooses the way.
    return _lines([end_line("start", plan.start), end_line("goal", plan.goal)], map(step_line, plan.steps))


def filled_in(text: str, landmarks: Iterable[Landmark]) -> str:
    """A short plan in the compact form. A line with an unknown id stays, and cannot be parsed."""
    by_id = {landmark.id: landmark for landmark in landmarks}

    def whole(line: re.Match[str]) -> str:
        role, id, rel = line[1], int(line[2] or line[3]), line[4]
        if id not in by_id:
            return line[0]
        return _line(role or id, by_id[id].label, rel or "", *in_decimetres(by_id[id].bbox))

    return _SHORT_LINE.sub(whole, text)


def decision_spans(text: str, form: TextForm) -> list[tuple[int, int]]:
    """The character ranges of every step's ``lm`` and ``rel`` in the output of `plan_text`."""
    return [match.span(group) for match in _DECISIONS[form].finditer(text) for group in (1, 2)]
