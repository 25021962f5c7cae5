"""A tiny random Qwen3-VL, asked in this process, under torchrun, and through a real `transformers serve`."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

os.environ["HF_HUB_OFFLINE"] = "1"  # read once, when the hub's client is imported
pytest.importorskip("transformers", reason="needs the train extra")

from transformers import AutoProcessor

from navmind.cli.main import main
from navmind.core.files import read_jsonl, write_json, write_jsonl
from navmind.evaluation.predict import estimate_tokens
from navmind.evaluation.predict_config import PredictConfig
from navmind.evaluation.selection import sample
from navmind.formats.dataset import by_tour
from navmind.formats.predictions import Prediction
from navmind.formats.text_forms import map_text
from navmind.models.images import load_frames
from navmind.models.prompts import training_prompt, zero_shot_prompt
from navmind.models.run import RUN_FILE, AnswerLimits, Run
from navmind.models.tiny import build_tiny

pytestmark = pytest.mark.slow

LIMIT, MAP_TOKENS, PLAN_TOKENS = 5, 7, 4
SHORT = ["--frames", 2, "--map-tokens", MAP_TOKENS, "--plan-tokens", PLAN_TOKENS]
GIVE_UP_S = 300


def command(dataset, out, model, *flags):
    words = ["--data", dataset.root, "--split", "train", "--limit", LIMIT, "--out", out, "--model", model]
    return [str(word) for word in ("predict", *words, *flags)]


def predict(dataset, out, model, *flags):
    assert main(command(dataset, out, model, *flags)) == 0
    return read_jsonl(out, Prediction)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def model(dataset, tmp_path_factory):
    folder, prompt = tmp_path_factory.mktemp("model"), zero_shot_prompt(2)
    corpus = [prompt.question(episode.query) for episode in dataset.episodes("train")]
    build_tiny(folder, [*corpus, prompt.before_frames, prompt.after_frames], seed=0)
    return folder


@pytest.fixture(scope="module")
def served(model, tmp_path_factory):
    """The flags that reach the model through a server."""
    for module in ("fastapi", "uvicorn"):
        pytest.importorskip(module)
    port, log = free_port(), tmp_path_factory.mktemp("server") / "log"
    serve = ["serve", str(model), "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    with log.open("w") as output, pytest.MonkeyPatch.context() as patch:
        patch.delenv("OPENAI_API_KEY", raising=False)
        patch.setenv("NO_PROXY", "127.0.0.1")
        server = subprocess.Popen(
            [sys.executable, "-m", "transformers.cli.transformers", *serve],
            stdout=output,
            stderr=output,
            start_new_session=True,  # it keeps the model in a process of its own
        )
        try:
            deadline = time.monotonic() + GIVE_UP_S
            while "Uvicorn running" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield ["--base-url", f"http://127.0.0.1:{port}/v1"]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def tokens_of_chat(model, prompt, tour, *turns):
    """What the model's own processor makes of the conversation."""
    shown = prompt.shown(tour.poses())
    content = [{"type": "text", "text": prompt.before_frames}]
    for pose, frame in zip(shown, load_frames(tour.video, shown, prompt.frame_width)):
        content += [
            {"type": "text", "text": f"{prompt.pose_line(pose)}\n"},
            {"type": "image", "image": frame},
        ]
    chat = [{"role": "user", "content": [*content, {"type": "text", "text": prompt.after_frames}]}]
    for role, text in zip(("assistant", "user"), turns):
        chat.append({"role": role, "content": [{"type": "text", "text": text}]})
    processor = AutoProcessor.from_pretrained(model)
    return len(processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=True)[0])


def test_a_server_is_sent_the_frames_one_map_for_each_tour_and_the_questions(
    dataset, model, served, tmp_path
):
    lines = {line.episode_id: line for line in predict(dataset, tmp_path / "out", model, *SHORT, *served)}
    prompt = zero_shot_prompt(2, dataset.manifest.max_landmarks)
    for tour_id, episodes in by_tour(sample(dataset.episodes("train"), LIMIT)).items():
        tour, own_map = dataset.tour(tour_id), lines[episodes[0].episode_id].map_text
        for episode in episodes:
            line, maps = lines[episode.episode_id], episode is episodes[0]
            asked = tokens_of_chat(model, prompt, tour, own_map.strip(), prompt.question(episode.query))
            assert line.prompt_tokens == asked + maps * tokens_of_chat(model, prompt, tour)
            assert line.completion_tokens == PLAN_TOKENS + maps * MAP_TOKENS
            assert line.plan_text and line.cut_off and line.map_text == own_map


def test_shards_and_concurrency_change_no_answer_of_a_server(dataset, model, served, tmp_path):
    predict(dataset, tmp_path / "one", model, *SHORT, *served, "--concurrency", 1)
    for shard in ("2/3", "1/3", "0/3"):
        predict(dataset, tmp_path / "three", model, *SHORT, *served, "--shard", shard)
    assert (tmp_path / "three").read_bytes() == (tmp_path / "one").read_bytes()


def test_a_served_run_gets_its_own_prompt_and_limits(dataset, model, served, tmp_path):
    prompt, limits = training_prompt("compact", 3, 96), AnswerLimits(map_tokens=5, plan_tokens=2)
    run = Run(origin="some/base", stage=1, prompt=prompt, gt_map=True, lora_rank=0, base=None, settings={})
    write_json(tmp_path / "run" / RUN_FILE, run.model_copy(update={"limits": limits}))
    flags = [*served, "--served-name", model, "--gt-map", "--limit", 1]
    [line], [episode] = (
        predict(dataset, tmp_path / "out", tmp_path / "run", *flags),
        sample(dataset.episodes("train"), 1),
    )
    tour = dataset.tour(episode.tour_id)
    asked = tokens_of_chat(model, prompt, tour, map_text(tour.map(), "compact"), episode.query)
    assert (line.prompt_tokens, line.completion_tokens, line.map_text) == (asked, 2, None)
    assert (line.provenance.model, line.provenance.run_id, line.provenance.frames) == ("some/base", run.id, 3)


@pytest.mark.parametrize("wrong", ["model", "path"])
def test_a_server_that_is_asked_wrongly_stops_the_run(dataset, model, served, tmp_path, capsys, wrong):
    flags = ["--model", "misspelt"] if wrong == "model" else ["--base-url", served[1].removesuffix("/v1")]
    assert main(command(dataset, tmp_path / "out", model, *SHORT, *served, *flags)) == 2
    assert ("misspelt" if wrong == "model" else "/v1") in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("remote", [True, False])
def test_the_estimate_is_near_the_tokens_used(dataset, model, served, tmp_path, remote):
    flags = [*SHORT, "--frames", 8, *served * remote]
    settings = {flag[2:].replace("-", "_"): value for flag, value in zip(flags[::2], flags[1::2])}
    guess = estimate_tokens(
        PredictConfig(
            data=dataset.root, split="train", limit=LIMIT, out=tmp_path / "out", model=str(model), **settings
        )
    )
    lines = predict(dataset, tmp_path / "out", model, *flags)
    assert guess.prompt_tokens == pytest.approx(sum(line.prompt_tokens for line in lines), rel=0.15)
    assert guess.completion_limit == sum(line.completion_tokens for line in lines)


def test_a_local_model_resumes_on_the_map_in_the_file(dataset, model, tmp_path):
    whole = predict(dataset, tmp_path / "out", model, *SHORT)
    assert whole[0].map_text == whole[1].map_text and whole[0].provenance.backend == "transformers"
    write_jsonl(tmp_path / "out", [whole[0].model_copy(update={"map_text": "an earlier map"})])
    resumed = predict(dataset, tmp_path / "out", model, *SHORT)
    assert (resumed[1].map_text, resumed[1].completion_tokens) == ("an earlier map", PLAN_TOKENS)
    assert resumed[-1] == whole[-1]


def test_a_finished_file_loads_no_model(dataset, model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    predict(dataset, tmp_path / "out", copy, *SHORT)
    shutil.rmtree(copy)
    script = (
        "import sys; from navmind.cli.main import main; assert main() == 0;"
        "assert not {'torch', 'transformers', 'openai'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, *command(dataset, tmp_path / "out", copy, *SHORT)], check=True
    )


def test_two_ranks_write_what_one_process_does(dataset, model, tmp_path):
    predict(dataset, tmp_path / "one", model, *SHORT)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "navmind"]
    ran = subprocess.run(
        [*torchrun, *command(dataset, tmp_path / "two", model, *SHORT)], capture_output=True, text=True
    )
    assert ran.returncode == 0 and "Shard 0/2" in ran.stderr and "Shard 1/2" in ran.stderr, ran.stderr
    assert (tmp_path / "two").read_bytes() == (tmp_path / "one").read_bytes()
