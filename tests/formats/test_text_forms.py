import json

import pytest

from navmind.core.records import CognitiveMap, Plan
from navmind.formats.parsing import parse_map, parse_plan
from navmind.formats.text_forms import decision_spans, map_text, plan_text

PLAN = {
    "start": {"label": "sofa", "bbox": [0.5, 2.5, -4.9, -4.0]},
    "steps": [
        {"lm": 12, "sem": "doorway", "rel": 90, "bbox": [3.9, 4.1, 2.0, 3.0]},
        {"lm": None, "sem": "passage", "rel": 315, "bbox": [6.0, 6.4, 2.0, 2.4]},
        {"lm": 3, "sem": "book, vol 2", "rel": 0, "bbox": [9.7, 11.9, 0.2, 2.2]},
    ],
    "goal": {"label": "book, vol 2", "bbox": [9.7, 11.9, 0.2, 2.2]},
}
COMPACT = """start sofa 5 25 -49 -40
goal book, vol 2 97 119 2 22
12 doorway 90 39 41 20 30
- passage 315 60 64 20 24
3 book, vol 2 0 97 119 2 22
end"""
MAP = {
    "regions": [{"id": 0, "label": "living room", "landmarks": [0, 1]}],
    "landmarks": [
        {"id": 0, "label": "sofa", "bbox": [0.5, 2.5, -4.9, -4.0]},
        {"id": 1, "label": "coffee table", "bbox": [0.9, 2.1, 2.6, 3.3]},
    ],
    "objects": [{"label": "café menu 2", "landmark": 1, "dir": 225, "h": "on", "dist": 0.2}],
}


def test_both_forms_are_as_documented():
    assert json.loads(plan_text(Plan(**PLAN), "json")) == PLAN
    assert json.loads(map_text(CognitiveMap(**MAP), "json")) == MAP
    assert plan_text(Plan(**PLAN), "compact") == COMPACT


@pytest.mark.parametrize("form", ["json", "compact"])
@pytest.mark.parametrize("wrap", ["{}", "```\n{}\n```\n", '<think>{{"steps": 1}}\nend\n</think>\n{}'])
def test_round_trip(form, wrap):
    plan, cognitive_map = Plan(**PLAN), CognitiveMap(**MAP)
    assert parse_plan(wrap.format(plan_text(plan, form))) == plan
    assert parse_map(wrap.format(map_text(cognitive_map, form)).replace("\n", "\r\n")) == cognitive_map


@pytest.mark.parametrize("form", ["json", "compact"])
def test_decision_spans_are_the_landmarks_and_relations(form):
    text = plan_text(Plan(**PLAN), form)
    nothing = "null" if form == "json" else "-"
    assert [text[a:b] for a, b in decision_spans(text, form)] == ["12", "90", nothing, "315", "3", "0"]
