"""Maps and plans as a model writes them: JSON in metres, or compact lines in decimetres."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Literal

from navmind.core.geometry import Box
from navmind.core.records import CognitiveMap, Plan

TextForm = Literal["json", "compact"]

# Groups 1 and 2 are a step's landmark and relation.
_DECISIONS = {
    "json": re.compile(r'\{"lm": (\d+|null), "sem": "(?:[^"\\]|\\.)*", "rel": (\d+)'),
    "compact": re.compile(r"^(\d+|-) .* (\d+)(?: -?\d+){4}$", re.MULTILINE),
}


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
    return _lines(
        ["landmarks"],
        (_line(lm.id, lm.label, *in_decimetres(lm.bbox)) for lm in cognitive_map.landmarks),
        ["regions"],
        (_line(region.id, f"{region.label}:", *region.landmarks) for region in cognitive_map.regions),
        ["objects"],
        (_line(o.landmark, o.label, o.dir, o.h, round(o.dist * 10)) for o in cognitive_map.objects),
    )


def plan_text(plan: Plan, form: TextForm) -> str:
    if form == "json":
        return json.dumps(plan.model_dump(), ensure_ascii=False)
    # The goal comes before the steps, so that a model has located it before it chooses the way.
    return _lines(
        [_line("start", plan.start.label, *in_decimetres(plan.start.bbox))],
        [_line("goal", plan.goal.label, *in_decimetres(plan.goal.bbox))],
        (_line("-" if s.lm is None else s.lm, s.sem, s.rel, *in_decimetres(s.bbox)) for s in plan.steps),
    )


def decision_spans(text: str, form: TextForm) -> list[tuple[int, int]]:
    """The character ranges of every step's ``lm`` and ``rel`` in the output of `plan_text`."""
    return [match.span(group) for match in _DECISIONS[form].finditer(text) for group in (1, 2)]
