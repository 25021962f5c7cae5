"""``navmind probe`` from items to the report, with a stub of an endpoint on loopback."""

import base64
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from navmind.benchmarks.asking import Response, ask_all, to_response
from navmind.benchmarks.folder import read_items
from navmind.benchmarks.largest_circle import results as circle_results
from navmind.benchmarks.metrics import ProbeMetrics
from navmind.cli.main import main
from navmind.core.files import read_json, read_jsonl
from navmind.models.chat import ChatConfig, open_chat

MARKUP = "</pre><img src=x onerror=alert(1)> $\\frac{$"
LINE = {"id": "n5-0000-top-left", "text": "1"}
CIRCLES = ["largest-circle", "--count", 2, "--sizes", 5, 10, 20, "--placements", "top-left", "bottom-right"]


def probe(*words):
    """The exit status; or the message, where that is 1."""
    try:
        return main(["probe", *map(str, words)])
    except SystemExit as stop:
        return stop.code


@pytest.fixture(scope="module")
def circles(tmp_path_factory):
    out = tmp_path_factory.mktemp("circles")
    assert probe("generate", *CIRCLES, "--out", out) == 0
    return read_items(out)


@pytest.fixture(scope="module")
def transforms(tmp_path_factory):
    out = tmp_path_factory.mktemp("transforms")
    assert probe("generate", "transformeval", "--count", 2, "--out", out) == 0
    return read_items(out)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        status, text, usage = self.server.answer(request["messages"])
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}], "usage": usage}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def stub(circles, monkeypatch):
    """Right at the top left alone, after ten tokens of thought a circle, which it counts apart."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    by_picture = {(circles.root / item.images[0]).read_bytes(): item for item in circles.items}

    def answer(messages):
        item = by_picture[base64.b64decode(messages[0]["content"][0]["image_url"]["url"].partition(",")[2])]
        usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11 + 10 * item.n}
        text = item.answer if item.placement == "top-left" else "NONE"
        return 500 if item.id in server.broken else 200, text, usage

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.broken, server.answer = [], set(), answer
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.flags = ["--base-url", server.url, "--model", "some-model", "--retries", 0, "--concurrency", 3]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def report(found, out, *flags):
    assert probe("report", "--items", found.root, "--out", out, "--answers", *flags) == 0
    return read_json(out / "metrics.json", ProbeMetrics)


def write_answers(path, lines):
    """As a script on Windows would."""
    path.write_text("".join(json.dumps(line) + "\r\n" for line in lines), encoding="utf-8-sig")
    return path


def test_help_lists_every_action(capsys):
    assert probe("--help") == 0
    shown = capsys.readouterr().out
    assert all(f"  {name} " in shown for name in ("generate", "run", "report", "vsibench", "mindcube"))


def test_a_seed_decides_the_items_and_a_rerun_draws_what_is_missing(circles, tmp_path):
    def files(root):
        return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.*")}

    shutil.copytree(circles.root, tmp_path / "again")
    for name in ("items.jsonl", circles.items[3].images[0]):
        (tmp_path / "again" / name).unlink()
    assert probe("generate", *CIRCLES, "--out", tmp_path / "again") == 0
    assert probe("generate", *CIRCLES, "--out", tmp_path / "again", "--seed", 1) == 2
    assert files(tmp_path / "again") == files(circles.root)
    assert probe("generate", *CIRCLES, "--out", tmp_path / "other", "--seed", 1) == 0
    assert read_items(tmp_path / "other").items[0].circles != circles.items[0].circles


def test_an_endpoint_is_asked_once_for_each_item_and_reported(circles, stub, tmp_path, capsys):
    out = tmp_path / "answers.jsonl"
    run = ["run", "--items", circles.root, "--out", out, *stub.flags]
    assert probe(*run, "--limit", 4) == 0
    stub.broken = {circles.items[6].id}
    assert "1 of 12 items could not be asked" in probe(*run)
    assert report(circles, tmp_path, out).runs["some-model"].not_asked == 1
    assert "incomplete: some-model has no answer to 1 of 12" in capsys.readouterr().out
    stub.broken = set()
    assert probe(*run) == probe(*run) == probe(*run, "--limit", 2) == 0
    assert len(stub.requests) == 13
    assert [line.id for line in read_jsonl(out, Response)] == [item.id for item in circles.items]

    result = report(circles, tmp_path, out).runs["some-model"]
    assert (result.accuracy, result.corner_gaps["top-left less bottom-right"]["all"].mean) == (50, 100)
    fit = result.tokens["top-left"]["successes"]
    assert (fit.slope, fit.intercept, fit.r2) == (10, 2, 1)
    assert (
        not result.tokens["bottom-right"]["successes"].points and result.tokens["bottom-right"]["all"] == fit
    )
    assert len(list(tmp_path.glob("*.png"))) == 4


@pytest.mark.parametrize("flags", [["--model", "other"], ["--max-tokens", 5], ["--temperature", 1]])
def test_two_settings_never_share_a_file(circles, stub, tmp_path, capsys, flags):
    run = ["run", "--items", circles.root, "--out", tmp_path / "a.jsonl", *stub.flags]
    assert (probe(*run, "--limit", 1), probe(*run, *flags), len(stub.requests)) == (0, 2, 1)
    assert f"its {flags[0][2:].replace('-', '_')} is" in capsys.readouterr().err


def test_a_job_may_take_several_turns(stub, tmp_path):
    stub.answer = lambda messages: (200, messages[0]["content"] + "!", {"completion_tokens": 3})

    def job(chat):
        first = chat.submit([{"role": "user", "content": "a"}], 9).result()
        return to_response(
            "x", [first, chat.submit([{"role": "user", "content": first.text}], 9).result()], {"turns": 2}
        )

    (line,) = ask_all(tmp_path / "a.jsonl", {"x": job}, ChatConfig(base_url=stub.url, model="m"), {})
    assert (line.text, line.completion_tokens, line.details) == ("a!!", 6, {"turns": 2})


def test_anyones_answers_are_scored_and_compared(transforms, tmp_path):
    def slip(item):
        return next(option.letter for option in item.options if option.errors == ["wrong angle"])

    items = transforms.items
    before = write_answers(tmp_path / "before.jsonl", [{"id": i.id, "text": f"({slip(i)})"} for i in items])
    lines = [
        {"id": i.id, "text": f"{MARKUP} Answer: {i.answer}", "settings": {"model": MARKUP}} for i in items
    ]
    rule = tmp_path / "rule.jsonl"
    assert probe("run", "--items", transforms.root, "--baseline", "most-alike", "--out", rule) == 0
    metrics = report(transforms, tmp_path, before, write_answers(tmp_path / "after.jsonl", lines), rule)
    for family, direction in {item.cell for item in items}:
        assert metrics.runs["before"].scores[family][direction].outcomes == {"wrong angle": 100}
        assert metrics.runs[MARKUP].scores[family][direction].change.mean == 100
    assert metrics.runs["most-alike"].accuracy == metrics.baselines["most-alike"].accuracy > 50
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x" in page and "<img src=x" not in page and "Change from before" in page


def test_a_failed_try_beside_its_answer_is_passed_over(circles, tmp_path):
    one, two = ({"id": item.id, "text": item.answer} for item in circles.items[:2])
    lines = [{"id": one["id"], "error": "HTTP 500"}, one, two, {"id": two["id"], "error": "HTTP 500"}]
    metrics = report(circles, tmp_path, write_answers(tmp_path / "a.jsonl", lines), "--limit", 2)
    assert metrics.runs["a"].accuracy == 100


def test_gaps_that_are_all_zero_get_a_readable_axis(tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(circle_results, "finish_figure", lambda figure, *_: figures.append(figure))
    flat = circle_results._Curve([(10, 0.0, None), (20, 0.0, None)])
    circle_results._plot({"perfect": {"a less b": flat, "a less c": flat}}, 20, "Gap", "", tmp_path)
    low, high = figures[0].axes[0].get_ylim()
    assert low < 0 < high and high - low >= 1


def test_a_small_sample_still_gives_a_report(circles, transforms, tmp_path):
    for found, limit in ((circles, 3), (transforms, 1)):
        lines = [{"id": item.id, "text": item.answer} for item in found.items[:limit]]
        metrics = report(found, tmp_path, write_answers(tmp_path / "a.jsonl", lines), "--limit", limit)
        assert metrics.partial and metrics.runs["a"].accuracy == 100


@pytest.mark.parametrize(
    ("command", "lines", "message"),
    [
        ("genrate", [], "Did you mean generate?"),
        ("generate transformeval --out OUT --sizes 10", [], "transformeval takes no --sizes"),
        ("generate largest-circle --out OUT --sizes 9000", [], "less than or equal to 500"),
        ("generate largest-circle --out OUT --count 2000", [], "limit of 5,000 puzzles"),
        ("generate largest-circle --out OUT --count 801 --sizes 500", [], "limit of 2,000,000 circles"),
        ("run --items ITEMS --out OUT", [], "either --model or --baseline"),
        (
            "run --items ITEMS --out OUT --baseline fixed-letter",
            [],
            "are largest-overall, random-candidate",
        ),
        ("run --items ITEMS --out OUT --model m --reasoning", [], "there is no --base-url"),
        ("run --items FILE --out OUT --model m", [], "has no probe.json"),
        ("report --items ITEMS --answers FILE --out OUT", [], "has no answers"),
        ("report --items ITEMS --answers FILE --out OUT", [{"id": "x"}], "has no item 'x'"),
        ("report --items ITEMS --answers FILE --out OUT", [LINE] * 2, "answered twice"),
        (
            "report --items ITEMS --answers FILE --out OUT",
            [{"id": "x", "settings": {"items": "1"}}],
            "the items 1",
        ),
        ("report --items ITEMS --answers FILE --out OUT", [{"id": LINE["id"], "answer": "1"}], 'no "text"'),
        ("report --items ITEMS --answers FILE FILE --out OUT", [LINE], "Give each once"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(circles, tmp_path, capsys, command, lines, message):
    places = {
        "ITEMS": circles.root,
        "OUT": tmp_path / "out",
        "FILE": write_answers(tmp_path / "a.jsonl", lines),
    }
    assert probe(*(places.get(word, word) for word in command.split())) == 2
    assert message in capsys.readouterr().err and not places["OUT"].exists()


def test_a_local_model_sees_every_picture(transforms, tmp_path):
    pytest.importorskip("torch")
    from navmind.models.tiny import build_tiny

    build_tiny(tmp_path / "model", [item.prompt for item in transforms.items], seed=0)
    out, flags = tmp_path / "a.jsonl", ["--model", tmp_path / "model", "--max-tokens", 3, "--limit", 2]
    assert probe("run", "--items", transforms.root, "--out", out, *flags) == 0
    five, two = read_jsonl(out, Response)
    assert five.prompt_tokens > 5 * 196 > two.prompt_tokens > 2 * 196  # a picture is 14 × 14 tokens
    assert (five.completion_tokens, five.cut_off) == (3, True)

    chat = open_chat(ChatConfig(model=str(tmp_path / "model")))
    chat._network.config.text_config.max_position_embeddings = 5
    assert (
        "of the model's 5 tokens" in chat.submit([{"role": "user", "content": "Which?"}], 3).result().overflow
    )


def test_a_local_models_tool_calls_are_taken_from_its_text():
    pytest.importorskip("torch")
    from navmind.models.local_chat import _take_calls

    broken = "<tool_call>[</tool_call>"
    text, (call,) = _take_calls(
        f'{broken}<tool_call>\n{{"name": "look", "arguments": {{"n": 1}}}}</tool_call>', "c"
    )
    assert (text, call.name, json.loads(call.arguments)) == (broken, "look", {"n": 1})
