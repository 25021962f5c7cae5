import json

import numpy as np
import pytest

from navmind.core.parsing import MAX_ANSWER_CHARS, UnusableAnswer, parse_map, parse_plan
from navmind.core.records import CognitiveMap, Plan
from navmind.core.text_forms import decision_spans, map_text, plan_text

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


def with_first_step(**changes):
    return json.dumps({**PLAN, "steps": [{**PLAN["steps"][0], **changes}]})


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


def test_json_is_found_among_prose():
    assert parse_plan(f'Sure! Using {{"a": 1}}:\n{json.dumps({"plan": PLAN}, indent=2)}\nDone.') == Plan(
        **PLAN
    )


@pytest.mark.parametrize("form", ["json", "compact"])
def test_decision_spans_are_the_landmarks_and_relations(form):
    text = plan_text(Plan(**PLAN), form)
    nothing = "null" if form == "json" else "-"
    assert [text[a:b] for a, b in decision_spans(text, form)] == ["12", "90", nothing, "315", "3", "0"]


@pytest.mark.parametrize(
    ("written", "rel"),
    [("front", 0), ("Front-Right", 45), ("right", 90), ("front left", 315), (-90, 270), ("180", 180)],
)
def test_bearing_aliases(written, rel):
    assert parse_plan(with_first_step(rel=written)).steps[0].rel == rel


def test_faults_that_no_metric_reads_are_forgiven():
    (step,) = parse_plan(with_first_step(lm="L1", sem=None)).steps
    assert (step.lm, step.sem, step.rel) == (None, "", 90)
    sloppy = {**MAP, "regions": None, "objects": [{**MAP["objects"][0], "dir": 30}, *MAP["objects"]]}
    assert parse_map(json.dumps(sloppy)) == CognitiveMap(**{**MAP, "regions": []})


def test_swapped_bounds_are_put_in_order():
    assert parse_plan(with_first_step(bbox=[4, 3, 2, 1])).steps[0].bbox == (3, 4, 1, 2)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "neither JSON"),
        (COMPACT.removesuffix("\nend"), "closed by 'end'"),
        (json.dumps(PLAN)[:-30], "no complete JSON"),
        (with_first_step(rel=30), "multiple of 45"),
        (with_first_step(bbox=[float("nan"), 1, 2, 3]), "steps.0.bbox"),
        (with_first_step(bbox=[1e200, 1, 2, 3]), "within"),
        (with_first_step(bbox=[1, 2, 3]), "steps.0.bbox"),
        (json.dumps({**PLAN, "steps": []}), "at least 1"),
        (json.dumps({**PLAN, "steps": PLAN["steps"] * 30}), "at most 64"),
        ('{"steps": ' + "[" * 100_000, "no complete JSON"),
        ("x" * (MAX_ANSWER_CHARS + 1), "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_plans_say_why(text, reason):
    with pytest.raises(UnusableAnswer, match=reason):
        parse_plan(text)


@pytest.mark.parametrize("form", ["json", "compact"])
def test_damaged_text_parses_or_is_unusable_but_never_crashes(form):
    rng = np.random.default_rng(0)
    for text, parse in (
        (plan_text(Plan(**PLAN), form), parse_plan),
        (map_text(CognitiveMap(**MAP), form), parse_map),
    ):
        unusable = 0
        for _ in range(300):
            at = rng.integers(len(text))
            try:
                parse(text[:at] + rng.choice(list('{}[]",:-9e \n²')) + text[at + rng.integers(3) :])
            except UnusableAnswer:
                unusable += 1
        assert 50 < unusable < 300
