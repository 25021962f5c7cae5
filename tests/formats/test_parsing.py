"""What models really write. The property tests are derandomized, so every run tries the same texts."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from navmind.core.geometry import BEARINGS
from navmind.core.records import CognitiveMap, Plan
from navmind.formats.parsing import MAX_ANSWER_CHARS, UnusableAnswer, parse_map, parse_plan
from navmind.formats.text_forms import map_text, plan_text
from tests.formats.test_text_forms import COMPACT, MAP, PLAN

JSON = json.dumps(PLAN)
OTHER = json.dumps({**PLAN, "steps": PLAN["steps"][1:]})


def with_first_step(**changes):
    return json.dumps({**PLAN, "steps": [{**PLAN["steps"][0], **changes}, *PLAN["steps"][1:]]})


SPELLINGS = {
    "a wrapper": f'With {{"a": 1}}:\n{json.dumps({"answer": {"plan": PLAN}}, indent=2)}\nDone.',
    "a list of one": f"[{JSON}]",
    "Python's repr": repr(PLAN).replace("[0.5, 2.5, -4.9, -4.0]", "(0.5, 2.5, -4.9, -4.0)"),
    "bare keys": re.sub(r'"(\w+)":', r"\1:", JSON),
    "curly quotes and a minus sign": re.sub(r'"([^"]*)"', r"“\1”", JSON).replace("-4", "−4"),
    "comments": JSON.replace("{", '{ // it\'s a "note" }\n').replace("],", "], /* ] */ # more\n"),
    "other names for keys": JSON.replace("bbox", "bounding_box")
    .replace('"rel"', '"Relation"')
    .replace("sem", "name"),
    "units": with_first_step(rel="90°", bbox=["3.9 m", "4.1m", "+2", " 3. "]),
    "a box by its bounds": with_first_step(bbox={"z_max": 3, "xMin": 3.9, "xmax": 4.1, "zmin": 2}),
    "a box in a string": with_first_step(bbox="[3.9, 4.1, 2, 3]", lm="12", rel=90.0),
    "swapped bounds": with_first_step(bbox=[4.1, 3.9, 3, 2]),
    "a schema in the prose": "Each step is {lm: id, rel: it's a bearing, ...}. So:\n" + JSON,
    "a draft, then the answer": f"{OTHER}\nWait, that misses the doorway:\n{JSON}",
    "a broken draft, then the answer": f'{{"steps": [1 2]}} Sorry. {JSON}',
    "thinking opened by the template": f"{OTHER}</think>{JSON}",
    "reasons after the answer": f"<think>{OTHER}</think>{JSON}<reasoning>Not {OTHER}</reasoning>",
    "thinking that names its tag": f"<think>{OTHER} in <think> tags</think>{JSON}",
    "thinking between two answers": f"{OTHER[:-30]}<think>No.</think>{COMPACT}",
    "the map as well": f"{JSON}\n{json.dumps(MAP)}",
    "compact among prose": f"Start here. Steps:\n\n{COMPACT.capitalize().replace('end', 'END')}\nBye.",
    "compact after its map": f"{map_text(CognitiveMap(**MAP), 'compact')}\n{COMPACT}",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_with_one_meaning_are_read(name):
    assert parse_plan(SPELLINGS[name]) == Plan(**PLAN)


@pytest.mark.parametrize(
    ("written", "rel"),
    [
        *[("front", 0), ("Front-Right", 45), ("right", 90), ("front left", 315), ("FORWARD_LEFT", 315)],
        *[("behind", 180), ("left-rear", 225), (-90, 270), (360, 0), ("180 degrees", 180)],
    ],
)
def test_bearing_aliases(written, rel):
    assert parse_plan(with_first_step(rel=written)).steps[0].rel == rel


def test_faults_that_no_metric_reads_are_forgiven():
    step = parse_plan(with_first_step(lm="L1", sem=None)).steps[0]
    assert (step.lm, step.sem, step.rel) == (None, "", 90)
    assert "bed?" in parse_plan(with_first_step(sem="bed\ud83d")).model_dump_json()
    sloppy = {
        "regions": None,
        "landmarks": [landmark | {"id": f"L{landmark['id']}"} for landmark in MAP["landmarks"]],
        "objects": [{**MAP["objects"][0], "dir": 30}, {**MAP["objects"][0], "h": "ON", "dist": "0.2 m"}],
    }
    assert parse_map(json.dumps(sloppy)) == CognitiveMap(**{**MAP, "regions": []})


STEP = json.dumps(PLAN["steps"][0])
FAILURES = [
    (" \n", "empty"),
    ("Walk to the sofa.", "neither JSON"),
    (COMPACT.removesuffix("\nend"), "^cut off before the closing 'end'"),
    (COMPACT.replace("- passage 315", "then turn left"), "unreadable line 'then turn"),
    (COMPACT.replace("goal", "start"), "two lines give the start"),
    (JSON[:-1], "^cut off"),
    (f"{JSON}\nOr rather: {OTHER[:-30]}", "^cut off"),
    (f"{JSON}</think>", "^empty"),
    (f"<think>Perhaps {JSON}", "cut off while thinking"),
    ('{"steps": [' + f"{STEP}, " * 20, "looping, and cut off"),
    (COMPACT.replace("end", "12 doorway 90 39 41 20 30\n" * 20), "looping, and cut off"),
    (json.dumps({**PLAN, "steps": PLAN["steps"] * 4}), "looping: the same step is repeated 4 times"),
    (f"{JSON}\n" * 4, "looping: the whole answer"),
    (json.dumps({**PLAN, "steps": PLAN["steps"][:1] * 1000}), "1000 steps, where at most 64"),
    (json.dumps({**PLAN, "steps": []}), "^the plan has no steps$"),
    (json.dumps({"start": PLAN["start"], "steps": PLAN["steps"]}), "^the plan has no goal$"),
    (JSON.replace("}, {", ", "), "has two values"),
    (JSON.replace("3.9", "3.4 + 0.5"), "malformed JSON near"),
    (JSON.replace("}, {", "}, ..., {"), "^step 2 is only '...', with no box$"),
    (with_first_step(rel=30), "^step 1 has the bearing 30, which is not a multiple of 45"),
    (with_first_step(rel=None), "^step 1 has no bearing$"),
    (with_first_step(bbox=None), "^step 1 has no box$"),
    (json.dumps({**PLAN, "goal": "bed"}), "^the goal is only 'bed', with no box$"),
    (json.dumps({**PLAN, "steps": 3}), "^the steps are not a list$"),
    *((with_first_step(rel=rel), "step 1 has the bearing") for rel in ("north", "left-right", 44.9, False)),
    *(
        (with_first_step(bbox=[x, 1, 2, 3]), "step 1 has the box")
        for x in (float("nan"), "inf", True, None, "1,5", "3 ft")
    ),
    *(
        (with_first_step(bbox=box), "step 1 has the box")
        for box in ([1, 2, 3], [1, 2, 3, 4, 5], [[1, 2], [3, 4]])
    ),
    (with_first_step(bbox=[1e200, 1, 2, 3]), "within"),
]


@pytest.mark.parametrize(("text", "reason"), FAILURES, ids=[reason for _, reason in FAILURES])
def test_unusable_plans_say_why(text, reason):
    with pytest.raises(UnusableAnswer, match=reason):
        parse_plan(text)


def with_second_step(**changes):
    return {**PLAN, "steps": [PLAN["steps"][0], {**PLAN["steps"][1], **changes}, *PLAN["steps"][2:]]}


NORTH = with_second_step(rel="north")
THREE_BOUNDS = {"id": 7, "label": "desk", "bbox": [1, 2, 3]}


@pytest.mark.parametrize("before", ["", f"<think>{JSON}\n\n</think><|begin_of_box|>\r\n"])
@pytest.mark.parametrize(
    ("parse", "text", "fault"),
    [
        (parse_plan, json.dumps(NORTH), json.dumps(NORTH["steps"][1])),
        (parse_plan, f"{JSON}\nNo:\n{ {'Plan': NORTH}!r}", repr(NORTH["steps"][1])),
        (parse_plan, json.dumps({**PLAN, "goal": "bed"}, indent=2), '"goal": "bed"'),
        (parse_plan, json.dumps(PLAN, indent=2).replace('"rel": 315', '"rel" 315'), "315"),
        (parse_plan, JSON.replace('"rel": 315', '"rel": 315,\n"rel": 0'), '"rel": 0'),
        (parse_plan, f"{JSON[:-30]}\n 1.5, 2", " 1.5, 2"),
        (parse_plan, COMPACT.replace("\nend", "\n 4 bed 30 1 2 3 4 \nend"), "4 bed 30 1 2 3 4"),
        (parse_plan, COMPACT.replace("\nend", "\nthen turn left\nend"), "then turn left"),
        (parse_map, json.dumps({**MAP, "landmarks": [THREE_BOUNDS]}), json.dumps(THREE_BOUNDS)),
    ],
)
def test_a_reason_points_at_its_fault_in_the_raw_answer(before, parse, text, fault):
    raw = before + text
    with pytest.raises(UnusableAnswer) as raised:
        parse(raw)
    assert raw[slice(*raised.value.span)] == fault and fault in raw.split("\n")[raised.value.line - 1]


def test_a_landmarks_place_in_the_list_is_not_called_its_number():
    with pytest.raises(
        UnusableAnswer, match=r"^entry 1 of the landmarks has the box \[1, 2, 3\], which is not"
    ):
        parse_map(json.dumps({"landmarks": [THREE_BOUNDS]}))


def test_a_region_does_not_pass_for_a_map_that_was_cut_off():
    with pytest.raises(UnusableAnswer, match="cut off"):
        parse_map('{"regions": [{"id": 0, "label": "hall", "landmarks": []}], "landmarks": [{"id"')


@pytest.mark.parametrize(
    "unit",
    [
        "[",
        '{"steps":',
        '{"steps":1}',
        '"\\',
        "'",
        "/*",
        "{#",
        "9",
        "<think>",
        "1 a 0 ",
        "1 a 0 1 2 3 4\nend\n",
    ],
)
def test_long_hostile_texts_are_refused(unit):
    """At this length, a reader that recursed would crash, and a quadratic one would not finish."""
    text = ("" if unit.startswith(("1", "{")) else '{"steps": ') + unit * (150_000 // len(unit))
    with pytest.raises(UnusableAnswer) as raised:
        parse_plan(text)
    assert len(str(raised.value)) < 200
    with pytest.raises(UnusableAnswer, match="longer than"):
        parse_plan(text.ljust(MAX_ANSWER_CHARS + 1))


def test_nesting_near_the_interpreters_limit_does_not_crash():
    for depth in range(700, 1600, 10):
        with pytest.raises(UnusableAnswer):
            parse_plan(f'{{"steps": {"[" * depth}{"]" * depth}}}' * 2)


quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
forms = st.sampled_from(["json", "compact"])
labels = st.text("abcé2,:'\"{}[]/\\# ", min_size=1, max_size=10).map(
    lambda text: " ".join(f"a{text}".split())
)
ranges = st.tuples(st.integers(-500, 500), st.integers(1, 40)).map(lambda r: [r[0] / 10, (r[0] + r[1]) / 10])
boxes = st.tuples(ranges, ranges).map(lambda pair: pair[0] + pair[1])
things = st.fixed_dictionaries({"label": labels, "bbox": boxes})
steps = st.fixed_dictionaries(
    {"lm": st.none() | st.integers(0, 99), "sem": labels, "rel": st.sampled_from(BEARINGS), "bbox": boxes}
)
plans = st.builds(
    Plan,
    start=things,
    goal=things,
    steps=st.lists(steps, min_size=1, max_size=4, unique_by=lambda s: str(s["bbox"])),
)
maps = st.lists(things, max_size=4).map(
    lambda found: CognitiveMap(
        regions=[{"id": 0, "label": "hall", "landmarks": list(range(len(found)))}],
        landmarks=[{"id": index, **thing} for index, thing in enumerate(found)],
    )
)
answers = st.tuples(plans, st.just(plan_text), st.just(parse_plan)) | st.tuples(
    maps, st.just(map_text), st.just(parse_map)
)
odd = st.text("aZ0_.°−“”#/*\0\t\u2028٣😀", max_size=5)
prose = st.text("ab 12.,:!'\"[]()}\n", max_size=30)
wrappers = st.sampled_from(["{}", "```json\n{}\n```", '<Think>{{"steps": [</Think>{}'])


def sloppily(value, random):
    """JSON in which each token is spelt in one of the ways that models spell it."""
    if isinstance(value, dict):
        quote = random.choice(["", "'", '"'])
        case = random.choice([str.lower, str.upper, str.title])
        items = [f"{quote}{case(key)}{quote}: {sloppily(inner, random)}" for key, inner in value.items()]
        random.shuffle(items)
    elif isinstance(value, (list, tuple)):
        items = [sloppily(inner, random) for inner in value]
    else:
        as_string = f'"{value}"' if isinstance(value, (int, float)) else json.dumps(value)
        return random.choice([json.dumps(value), as_string])
    body = random.choice([",", ",\n  ", ", // next\n"]).join(items) + random.choice(["", ","]) * bool(items)
    return f"{{{body}}}" if isinstance(value, dict) else f"[{body}]"


@quick
@given(answers, forms, prose, wrappers, prose)
def test_an_answer_survives_any_surroundings(answer, form, before, wrapper, after):
    record, write, parse = answer
    assert parse(f"{before}\n{wrapper.format(write(record, form))}\n{after}") == record


@quick
@given(answers, st.randoms(use_true_random=False))
def test_sloppy_json_reads_as_the_clean(answer, random):
    record, _, parse = answer
    assert parse(sloppily(record.model_dump(), random)) == record


@settings(quick, max_examples=12)
@given(answers, forms)
def test_no_beginning_of_an_answer_is_taken_for_a_whole_one(answer, form):
    record, write, parse = answer
    text = write(record, form)
    for length in range(len(text)):
        with pytest.raises(UnusableAnswer):
            parse(text[:length])


@settings(quick, max_examples=200)
@given(
    st.sampled_from([JSON, COMPACT, json.dumps(MAP), map_text(CognitiveMap(**MAP), "compact")]),
    st.lists(
        st.tuples(st.integers(0, 350), st.integers(0, 6), st.text("{}[]()\",:-9e \n²\\'") | odd),
        max_size=3,
    ),
)
def test_damaged_text_gives_a_record_or_a_reason(text, edits):
    for at, removed, inserted in edits:
        text = text[:at] + inserted + text[at + removed :]
    for parse in (parse_plan, parse_map):
        try:
            record = parse(text)
        except UnusableAnswer as reason:
            assert str(reason).encode()
            assert reason.span is None or 0 <= reason.span[0] < reason.span[1] <= len(text)
        else:
            assert parse(record.model_dump_json()) == record


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | odd,
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(["xmin", "bbox", "label"]), inner)
    ),
    max_leaves=6,
)


@settings(quick, max_examples=150)
@given(st.sampled_from(["rel", "bbox", "lm", "sem"]), values)
def test_any_value_in_a_step_leaves_the_other_steps_as_they_were(key, value):
    try:
        plan = parse_plan(with_first_step(**{key: value}))
    except UnusableAnswer as reason:
        assert key in ("rel", "bbox") and str(reason).startswith("step 1 has")
    else:
        assert plan.steps[1:] == Plan(**PLAN).steps[1:] and plan.steps[0].rel in BEARINGS
