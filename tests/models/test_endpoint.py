"""Faults of endpoints, played by a stub on loopback. test_predict_models.py has a real server."""

import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest

from navmind.cli.main import main
from navmind.core.files import read_jsonl
from navmind.core.records import CognitiveMap, Plan
from navmind.evaluation.estimate import text_tokens
from navmind.evaluation.selection import sample
from navmind.formats.dataset import by_tour
from navmind.formats.predictions import Prediction
from navmind.models.endpoint_failures import PATIENCE
from navmind.models.endpoint_schemas import response_format

pytestmark = pytest.mark.slow

KEY = "sk-test-0123456789abcdef"
LIMIT = 8
GIVE_UP_S = 60  # only a failing test waits this long


def completion(text, finish_reason="stop", **usage):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10} | usage}


def failure(status, message="it broke", **more):
    return status, {"error": {"message": message, **more}}


def is_map(request):
    return len(request["messages"]) == 1


def asks(request, episode):
    return not is_map(request) and request["messages"][-1]["content"].startswith(episode.query)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stub, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with stub.lock:
            stub.requests.append(request | {"key": self.headers["Authorization"]})
            number = len(stub.requests)
        # No two maps are alike, and a plan repeats the map that it was made on and its question.
        healthy = (
            f"map {number}" if is_map(request) else "|".join(m["content"] for m in request["messages"][1:])
        )
        status, body = stub.fault(request) or completion(healthy)
        if status is None:
            return
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
            for header in stub.headers.items():
                self.send_header(*header)
            self.end_headers()
            for chunk in [json.dumps(body)] if isinstance(body, dict) else body:
                self.wfile.write(chunk.encode())

    def log_message(self, *_):
        pass


class Stub(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, dataset, out):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.lock, self.over = [], threading.Lock(), threading.Event()
        self.fault, self.headers = lambda request: None, {"Retry-After-Ms": "1"}
        self.out, self.episodes = out, sample(dataset.episodes("train"), LIMIT)
        self.command = ["predict", "--data", str(dataset.root), "--split", "train", "--out", str(out)]
        self.command += ["--base-url", f"http://127.0.0.1:{self.server_port}/v1", "--model", "some-model"]
        self.command += ["--frames", "2", "--limit", str(LIMIT), "--retries", "0"]

    def predict(self, *flags):
        """The exit status; or the message, where that is 1."""
        self.requests.clear()
        try:
            return main([*self.command, *map(str, flags)])
        except SystemExit as stop:
            return stop.code

    def hang(self):
        self.over.wait(GIVE_UP_S)

    @property
    def lines(self):
        return read_jsonl(self.out, Prediction)


@pytest.fixture
def stub(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Stub(dataset, tmp_path / "out.jsonl") as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.mark.parametrize("fault", [failure(429), failure(503), (None, None)], ids=["429", "503", "dropped"])
def test_a_passing_fault_is_retried(stub, fault):
    faults = [fault]
    stub.fault = lambda request: faults.pop() if faults and asks(request, stub.episodes[2]) else None
    assert stub.predict("--retries", 1) == 0
    assert len(stub.requests) == 2 + LIMIT + 1 and not any(line.error for line in stub.lines)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (failure(500), "HTTP 500: it broke"),
        (failure(400, "filtered", code="content_filter"), "HTTP 400: filtered"),
        ((None, None), "no connection"),
        (failure(200, "upstream is down"), "upstream is down"),
        ((200, {"choices": []}), "not a chat completion"),
        (completion("half an ans", "error"), "the server gave up"),
    ],
)
def test_a_failed_question_is_recorded_and_asked_again_on_the_same_map(stub, fault, cause):
    stub.fault = lambda request: fault if asks(request, stub.episodes[0]) else None
    assert f"1 of {LIMIT} episodes could not be asked" in stub.predict()
    failed, *others = stub.lines
    assert cause in failed.error and failed.plan_text is None

    stub.fault = lambda request: None
    assert stub.predict() == 0
    assert len(stub.requests) == 1 and stub.lines[1:] == others
    assert stub.lines[0].plan_text.startswith(f"{others[0].map_text}|{stub.episodes[0].query}")
    assert sum(line.completion_tokens for line in stub.lines) == 10 * (2 + LIMIT)


def test_a_failed_map_fails_its_tour_alone(stub):
    faults = [failure(500)]
    stub.fault = lambda request: faults.pop() if faults else None
    assert "could not be asked" in stub.predict("--concurrency", 1)
    first, second = by_tour(stub.episodes).values()
    assert [line.error for line in stub.lines] == ["map: HTTP 500: it broke."] * len(first) + [None] * len(
        second
    )
    assert stub.predict() == 0 and len(stub.requests) == 1 + len(first)


@pytest.mark.parametrize("keep_alive", [False, True])
def test_a_request_that_never_ends_times_out(stub, keep_alive):
    def spaces():
        while not stub.over.wait(0.05):
            yield " "

    stub.fault = lambda _: (200, spaces()) if keep_alive else stub.hang()
    assert "timed out (--timeout-s is 0.3)" in stub.predict("--timeout-s", 0.3)


def test_requests_overlap_across_tours_up_to_the_bound(stub):
    both_maps, full = threading.Barrier(2, timeout=GIVE_UP_S), threading.Event()
    openers, open_now, peak = [group[0] for group in by_tour(stub.episodes).values()], [], []

    def hold(request):
        if is_map(request):
            both_maps.wait()
        elif not any(asks(request, episode) for episode in openers):
            with stub.lock:
                open_now.append(request)
                peak.append(len(open_now))
                if len(open_now) == 3:  # an unbounded client has this long to send a fourth
                    threading.Timer(0.3, full.set).start()
            full.wait(GIVE_UP_S)
            open_now.pop()

    stub.fault = hold
    assert stub.predict("--concurrency", 3) == 0
    assert max(peak) == 3
    for episode, line in zip(stub.episodes, stub.lines):
        assert line.plan_text.startswith(f"{line.map_text}|{episode.query}")


def test_ctrl_c_keeps_every_answer_that_came_and_waits_for_none(stub, request):
    stub.fault = lambda asked: stub.hang() if asks(asked, stub.episodes[1]) else None
    # A shell without job control starts its background jobs deaf to Ctrl-C.
    script = (
        "import signal, sys; from navmind.cli.main import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"
    )
    run = subprocess.Popen([sys.executable, "-c", script, *stub.command], stderr=subprocess.DEVNULL)
    request.addfinalizer(run.kill)
    while not stub.out.exists() or stub.out.read_text().count('"plan_text":"') < LIMIT - 1:
        assert run.poll() is None
        stub.over.wait(0.05)
    run.send_signal(signal.SIGINT)
    assert run.wait(GIVE_UP_S / 2) == 130

    stub.fault = lambda _: None
    assert stub.predict() == 0 and len(stub.requests) == 1 and len(stub.lines) == LIMIT


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (failure(401, f"Incorrect key: {KEY[:12]}***"), "refuses the key in OPENAI_API_KEY"),
        (failure(403, f"{KEY} may not use it"), "HTTP 403: [key] may not use it"),
        (failure(404, "no such model"), "Check that it serves 'some-model'"),
        (failure(429, "quota", code="insufficient_quota"), "no credit left"),
        (failure(400, "Use 'max_completion_tokens' instead"), "needs --reasoning"),
        ((200, "<html>Sign in</html>"), "not a chat completion: <html>Sign in</html>. Check --base-url"),
    ],
)
def test_a_wrong_key_model_or_address_stops_the_run_at_once(stub, capsys, fault, message):
    stub.fault = lambda request: fault
    assert stub.predict("--concurrency", 1) == 2
    shown = capsys.readouterr().err
    assert message in shown and KEY[:12] not in shown
    assert len(stub.requests) == 1 and not stub.out.exists()


def test_nothing_listening_stops_the_run(stub, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert stub.predict("--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}/v1") == 2
    assert "that the server is up" in capsys.readouterr().err and not stub.out.exists()


def test_an_endpoint_that_dies_stops_the_run_and_the_untried_go_first(stub, dataset, capsys):
    stub.fault = lambda request: failure(502) if len(stub.requests) > 3 else None
    assert stub.predict("--limit", 1000, "--concurrency", 1) == 2
    assert len(stub.requests) == 3 + PATIENCE and "in a row failed" in capsys.readouterr().err
    assert sum(line.error is None for line in stub.lines) == 2

    stub.fault = lambda request: None
    assert stub.predict("--limit", 1000, "--concurrency", 1) == 0
    assert is_map(stub.requests[0]) and sum(map(is_map, stub.requests)) == 1
    assert len(stub.lines) == len(dataset.episodes("train"))


def test_a_reasoning_model_gets_only_what_it_takes(stub, capsys):
    def think(request):
        if {"max_tokens", "temperature"} & request.keys():
            return failure(400, "Unsupported parameter")
        return completion("<think>long</think> the map") if is_map(request) else completion(None, "length")

    stub.fault = think
    assert (
        stub.predict("--reasoning", "--plan-tokens", 99, "--extra-body", '{"reasoning_effort": "low"}') == 0
    )
    last = stub.requests[-1]
    assert (last["max_completion_tokens"], last["reasoning_effort"]) == (99, "low")
    assert last["messages"][1]["content"] == "the map"
    # Thinking past the limit is the model's failure, so it is not asked again.
    assert {(line.plan_text, line.cut_off, line.error) for line in stub.lines} == {("", True, None)}
    assert f"{LIMIT} of {LIMIT} plans ran into the token limit" in capsys.readouterr().out


def test_a_limit_that_is_reported_as_an_error_is_a_cut_off_answer(stub):
    words = "Could not finish the message because max_tokens or model output limit was reached."
    stub.fault = lambda request: failure(400, words, type="invalid_request_error")
    assert stub.predict("--reasoning") == 0 and len(stub.requests) == 2 + LIMIT
    assert {(x.plan_text, x.cut_off, x.map_cut_off, x.error) for x in stub.lines} == {("", True, True, None)}
    assert stub.predict("--reasoning") == 0 and not stub.requests


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each pause between tries, none of which is really taken."""
    waits, sleep = [], anyio.sleep

    async def note(seconds):
        waits.append(seconds)
        await sleep(0)

    monkeypatch.setattr(anyio, "sleep", note)
    return waits


@pytest.mark.parametrize(("headers", "quota_s"), [({}, 60), ({"Retry-After": "2"}, 2)])
def test_a_rate_limit_is_waited_out_for_as_long_as_it_says_or_else_a_minute(stub, waits, headers, quota_s):
    stub.headers, stub.fault = headers, lambda _: failure(429) if sum(waits) < quota_s else None
    assert stub.predict("--retries", 1, "--limit", 1) == 0 and sum(waits) == quota_s


def test_an_empty_account_is_not_waited_for(stub, waits, capsys):
    stub.headers, stub.fault = {}, lambda _: failure(429, "quota", code="insufficient_quota")
    assert stub.predict("--retries", 4, "--limit", 1) == 2 and "no credit left" in capsys.readouterr().err
    assert len(stub.requests) == 1 and not any(waits)


def ollama(context, image_tokens=300, cached=False):
    """A server that drops whole messages from the front, and then the start of what is left."""

    def tokens(message):
        parts = [{"text": message["content"]}] if isinstance(message["content"], str) else message["content"]
        return sum(text_tokens(part["text"]) if "text" in part else image_tokens for part in parts)

    def answer(request):
        counts = [tokens(message) for message in request["messages"]]
        while len(counts) > 1 and sum(counts) > context:
            counts.pop(0)
        known = counts.pop(0) if cached and len(counts) > 1 else 0
        read = min(sum(counts), context)
        return completion("a word " * 200, prompt_tokens=read, prompt_tokens_details={"cached_tokens": known})

    return answer


@pytest.mark.parametrize(
    ("context", "flags", "requests"),
    [(4096, ["--frames", 16], 2), (2048, ["--frames", 64], 1), (8192, ["--frames", 64, "--gt-map"], 1)],
)
def test_a_server_that_drops_the_start_of_the_prompt_stops_the_run(stub, capsys, context, flags, requests):
    stub.fault = ollama(context)
    assert stub.predict("--limit", 1, *flags) == 2 and len(stub.requests) == requests
    assert "longer context (OLLAMA_CONTEXT_LENGTH)" in capsys.readouterr().err
    assert not stub.out.exists() or not any(line.plan_text for line in stub.lines)
    assert stub.predict("--limit", 1, *flags, "--ignore-token-counts") == 0


@pytest.mark.parametrize("counting", [{}, {"image_tokens": 64}, {"cached": True}])
def test_a_server_that_reads_it_all_is_believed(stub, counting):
    stub.fault = ollama(10**6, **counting)
    assert stub.predict("--limit", 1, "--frames", 16) == 0


VLLM_OVERFLOW = failure(
    400, "'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context length is 8192"
)


def test_a_limit_that_the_context_has_no_room_for_is_left_to_the_server(stub):
    stub.fault = lambda request: VLLM_OVERFLOW if "max_tokens" in request else None
    assert stub.predict() == 0 and all(line.plan_text for line in stub.lines)


def test_a_map_that_fills_the_context_is_the_models_failure(stub, capsys):
    stub.fault = lambda request: completion("loop", "length") if is_map(request) else VLLM_OVERFLOW
    assert stub.predict("--limit", 1) == stub.predict("--limit", 1000) == 0
    assert len(stub.lines) > PATIENCE and "see --map-tokens" in capsys.readouterr().out
    assert {(x.plan_text, x.cut_off, x.map_cut_off, x.error) for x in stub.lines} == {("", True, True, None)}


@pytest.mark.parametrize("flags", [[], ["--gt-map"]])
def test_a_tour_that_overflows_the_context_stops_the_run(stub, capsys, flags):
    stub.fault = lambda request: VLLM_OVERFLOW
    assert stub.predict(*flags) == 2 and "Lower --frames" in capsys.readouterr().err


def test_a_map_is_kept_though_no_plan_came(stub):
    stub.fault = lambda request: None if is_map(request) else failure(402)
    assert stub.predict("--concurrency", 1) == 2
    stub.fault = lambda request: None
    assert stub.predict() == 0 and sum(map(is_map, stub.requests)) == 1
    assert sum(line.completion_tokens for line in stub.lines) == 10 * (2 + LIMIT)


def test_one_refused_request_does_not_stop_a_resumed_run(stub):
    assert stub.predict("--limit", 1) == 0
    faults = [failure(400)]
    stub.fault = lambda request: faults.pop() if faults else None
    assert "could not be asked" in stub.predict("--concurrency", 1)
    assert sum(line.error is None for line in stub.lines) > 1


def test_half_a_character_or_of_a_thought_is_the_models_own(stub):
    stub.fault = lambda request: completion("<think>on and on" if is_map(request) else "plan \ud83d")
    assert stub.predict("--api-key-env", "") == 0 and stub.lines[0].plan_text.startswith("plan ")
    assert "think" not in stub.requests[-1]["messages"][1]["content"] and KEY not in stub.requests[-1]["key"]


def test_an_empty_map_is_kept_and_never_sent_as_an_empty_turn(stub):
    stub.fault = lambda request: completion("") if is_map(request) else None
    assert stub.predict("--limit", 1) == 0 and stub.lines[0].map_text == ""
    assert stub.predict() == 0 and sum(map(is_map, stub.requests)) == 1
    assert all(message["content"] for request in stub.requests for message in request["messages"])


def test_the_key_is_sent_and_never_written(stub, capsys, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", f"other-{KEY}\n")
    echo = failure(500, "x" * 370 + f" other-{KEY}")  # across the place where a cause is cut
    stub.fault = lambda request: echo if asks(request, stub.episodes[1]) else None
    message = stub.predict("--api-key-env", "OTHER_KEY")
    assert {request["key"] for request in stub.requests} == {f"Bearer other-{KEY}"}
    for flags in (
        ["--api-key-env", KEY],
        ["--base-url", f"http://me:{KEY}@127.0.0.1:{stub.server_port}/v1"],
        ["--base-url", f"http://127.0.0.1:{stub.server_port}/v1?key={KEY}"],
    ):
        assert stub.predict(*flags) == 2 and not stub.requests
    written = "".join(path.read_text() for path in stub.out.parent.iterdir())
    assert "[key]" in written and KEY[:7] not in written + message + "".join(capsys.readouterr())


def test_other_settings_do_not_resume_a_file(stub, capsys):
    assert stub.predict("--limit", 2) == 0
    for flags in (["--frames", 3], ["--temperature", 1], ["--map-tokens", 9], ["--response-format"]):
        assert stub.predict(*flags) == 2
        assert f"its {flags[0][2:].replace('-', '_')} is" in capsys.readouterr().err
    assert stub.predict("--concurrency", 2, "--timeout-s", 99) == 0


def test_a_dry_run_asks_nothing_and_counts_what_is_left(stub, capsys):
    assert stub.predict("--dry-run") == 0
    assert f"2 maps and {LIMIT} plans" in capsys.readouterr().out
    assert not stub.requests and not list(stub.out.parent.iterdir())
    assert stub.predict("--shard", "0/2") == stub.predict("--dry-run") == 0
    assert f"1 maps and {LIMIT - len(stub.lines)} plans" in capsys.readouterr().out


def test_each_turn_is_sent_its_own_schema(stub):
    assert stub.predict("--response-format") == 0
    for request in stub.requests:
        assert request["response_format"] == response_format(CognitiveMap if is_map(request) else Plan)


def test_the_schemas_take_true_answers_and_are_strict(dataset):
    jsonschema = pytest.importorskip("jsonschema")
    episode = dataset.episodes("train")[0]
    for record in (episode.plan, dataset.tour(episode.tour_id).map()):
        schema = response_format(type(record))["json_schema"]["schema"]
        jsonschema.validate(json.loads(record.model_dump_json()), schema)
    plan, step = json.loads(episode.plan.model_dump_json()), {"lm": None, "sem": "passage", "rel": 45}
    is_valid = jsonschema.Draft202012Validator(response_format(Plan)["json_schema"]["schema"]).is_valid
    good = step | {"bbox": [0, 1, 0, 1]}
    assert is_valid(plan | {"steps": [good]}) and not is_valid(plan | {"steps": []})
    for bad in (step, good | {"rel": 30}, good | {"bbox": [0, 1, 2]}, good | {"why": ""}):
        assert not is_valid(plan | {"steps": [bad]})
