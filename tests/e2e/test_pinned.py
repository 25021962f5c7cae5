"""Each planner still predicts what fixtures/pinned holds, on the dataset of format version 1.

After a deliberate change, `python -m tests.e2e.test_pinned` writes the files again. Read their diff.
"""

import base64
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from PIL import Image

from navmind.planners.table import BASELINES
from tests.support.paths import FIXTURES

PINNED = FIXTURES / "pinned"
FLAGS = {
    **{name: ["--planner", name] for name in (*BASELINES, "world2mind")},
    # It knows these episodes by heart, so no token is near a tie that another CPU could break otherwise.
    "stored_run": ["--model", str(FIXTURES / "v1" / "run")],
    "endpoint": ["--model", "stub", "--frames", "3"],
    "endpoint_gt_map": ["--model", "stub", "--frames", "3", "--gt-map"],
}
# World2Mind's questions. The dataset's own name things that its few depth images miss, and a guess at those
# is a tie, which CPUs break differently.
SEEN = [
    "How do I get from the soap dispenser to the coffee table?",
    "Go from the chair nearest the trash can to the armchair farthest from the fireplace.",
    "You are standing by the sideboard. Find your way to the wardrobe.",
    "I am at the microwave. Take me to the towel.",
    "Start at the wardrobe and walk to the dishwasher.",
    "What is the way to the sofa, starting from the bench?",
]
DECIMAL = re.compile(r"(-?\d+\.\d+)")
# Another CPU may round a coordinate the other way. World2Mind's lie on a grid of 5 cm.
ROUNDING_M, GRID_M = 0.011, 0.051


def picture_size(match):
    """In place of the bytes, which differ between decoders."""
    return str(Image.open(io.BytesIO(base64.b64decode(match[1]))).size)


class Echo(BaseHTTPRequestHandler):
    """Answers with a hash of the request, so that the predictions pin what was asked too."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = re.sub(r';base64,([^"]+)', picture_size, json.dumps(request, sort_keys=True))
        text = f"{len(request['messages'])} turns, {hashlib.sha256(asked.encode()).hexdigest()[:12]}"
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": len(asked), "completion_tokens": len(text)}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice], "usage": usage}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield ["--base-url", f"http://127.0.0.1:{server.server_port}/v1", "--api-key-env", ""]
        finally:
            server.shutdown()


def with_questions(dataset, queries, folder):
    episodes = shutil.copytree(dataset, folder) / "episodes" / "train.jsonl"
    asked = zip(map(json.loads, episodes.read_text().splitlines()), queries)
    episodes.write_text("".join(json.dumps({**episode, "query": query}) + "\n" for episode, query in asked))
    return folder


def predict(name, out):
    data = FIXTURES / "v1" / "dataset"
    with endpoint() as address, TemporaryDirectory() as scratch:
        if name == "world2mind":
            data = with_questions(data, SEEN, Path(scratch, "dataset"))
        command = [sys.executable, "-m", "navmind", "predict", "--data", str(data), "--split", "train"]
        command += ["--out", str(out), *FLAGS[name]]
        command += address if name.startswith("endpoint") else []
        subprocess.run(command, check=True, env={**os.environ, "NO_PROXY": "127.0.0.1"})


def read(path):
    """The lines with their texts' decimals taken out, and those decimals."""
    lines, decimals = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()], []
    for line in lines:
        for key in ("plan_text", "map_text"):
            if line.get(key):
                decimals += map(float, DECIMAL.findall(line[key]))
                line[key] = DECIMAL.sub("#", line[key])
    return lines, decimals


@pytest.mark.parametrize("name", FLAGS)
def test_the_predictions_are_the_pinned_ones(name, tmp_path):
    if name == "stored_run":
        pytest.importorskip("transformers", reason="needs the train extra")
    predict(name, tmp_path / "out.jsonl")
    lines, decimals = read(tmp_path / "out.jsonl")
    pinned_lines, pinned_decimals = read(PINNED / f"{name}.jsonl")
    assert lines == pinned_lines
    assert decimals == pytest.approx(pinned_decimals, abs=GRID_M if name == "world2mind" else ROUNDING_M)


if __name__ == "__main__":
    for name in FLAGS:
        with TemporaryDirectory() as folder:  # in place, predict would resume the file and leave its locks
            predict(name, out := Path(folder, f"{name}.jsonl"))
            shutil.copy(out, PINNED)
