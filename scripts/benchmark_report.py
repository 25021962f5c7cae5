"""Measure report.html at the size of the paper's test sets: its bytes, and its speed in Chromium.

Usage: python scripts/benchmark_report.py DATA OUT [--split S] [--episodes 2650] [--tours 250]

DATA's tours are repeated under new names. The report packs each tour by itself, so a repeat costs as much
as a new one. The answers are the true maps and chains with seeded mistakes, as indented JSON.
"""

from __future__ import annotations

import argparse
import itertools
import json
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

from navmind.core.files import read_jsonl, write_jsonl
from navmind.core.records import CognitiveMap, Episode, Plan, Split
from navmind.evaluation.config import EvaluateConfig
from navmind.evaluation.evaluate import evaluate
from navmind.evaluation.report.page import write_report
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.predictions import Prediction
from navmind.navigation.metrics import EpisodeResult

# Each runs until the episode that it leads to is on the page, and a frame has been drawn since.
_SETTLED = """async () => {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const shown = (id) => document.getElementById(id)?.dataset.episode;
  do await frame(); while (!shown("episode") || shown("episode") !== shown("chosen"));
  return performance.now();
}"""
_SET = f"""async ([name, value]) => {{
  const [began, control] = [performance.now(), document.forms[0].elements[name]];
  control.value = value;
  control.dispatchEvent(new Event("input", {{bubbles: true}}));
  return await ({_SETTLED})() - began;
}}"""
_NEXT = f"""async () => {{
  const began = performance.now();
  document.getElementById("list").dispatchEvent(new KeyboardEvent("keydown", {{key: "PageDown"}}));
  return await ({_SETTLED})() - began;
}}"""
_FILTERS = [
    *(("stratum", value) for value in ("short", "long", "")),
    *(("outcome", value) for value in ("success", "failure", "")),
    *(("cause", value) for value in ("leg blocked", "wrong goal", "")),
    *(("search", value) for value in ("the", "nearest", "")),
]


def repeat(source: Dataset, split: Split, out: Path, episodes: int, tours: int) -> list[Episode]:
    shutil.rmtree(out / "tours", ignore_errors=True)
    (out / "tours").mkdir(parents=True)
    shutil.copy(source.root / "manifest.json", out)
    copies = []
    for number, (tour_id, group) in zip(
        range(tours), itertools.cycle(by_tour(source.episodes(split)).items())
    ):
        scene = f"copy-{number:03d}"
        (out / "tours" / f"{scene}-f0").symlink_to(source.tour(tour_id).folder.resolve())
        for index in range(number, episodes, tours):
            names = {"episode_id": f"{scene}-f0-{split}-{index}", "scene_id": scene, "tour_id": f"{scene}-f0"}
            copies.append(group[(index + index // tours) % len(group)].model_copy(update=names))
    write_jsonl(Dataset(out).split_path(split), copies)
    return copies


def shift(entry: dict, sigma_m: float, rng: np.random.Generator) -> None:
    entry["bbox"] = (entry["bbox"] + rng.normal(0, sigma_m, 2).repeat(2)).round(2).tolist()


def mistaken_map(truth: CognitiveMap, rng: np.random.Generator) -> str:
    fields = truth.model_dump()
    for landmark in fields["landmarks"]:
        shift(landmark, rng.choice([0.15, 2.0], p=[0.8, 0.2]), rng)
    return json.dumps(fields, indent=2)


def mistaken_plan(truth: Plan, rng: np.random.Generator) -> str:
    fields = truth.model_dump()
    steps = fields["steps"] = [step for step in fields["steps"][:-1] if rng.random() < 0.8] + fields["steps"][
        -1:
    ]
    for step in steps:
        shift(step, rng.choice([0.15, 2.5], p=[0.88, 0.12]), rng)
    fields["goal"]["bbox"] = steps[-1]["bbox"]
    return json.dumps(fields, indent=2)[: rng.choice([None, 300], p=[0.95, 0.05])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", default="test_unseen")
    parser.add_argument("--episodes", type=int, default=2650)
    parser.add_argument("--tours", type=int, default=250)
    parser.add_argument("--chromium", default=shutil.which("chromium") or shutil.which("google-chrome"))
    args = parser.parse_args()

    dataset, rng = Dataset(args.out / "repeated"), np.random.default_rng(0)
    episodes = repeat(Dataset(args.data), args.split, dataset.root, args.episodes, args.tours)
    maps = {tour_id: mistaken_map(dataset.tour(tour_id).map(), rng) for tour_id in by_tour(episodes)}
    predictions = {
        episode.episode_id: Prediction(
            episode_id=episode.episode_id,
            plan_text=mistaken_plan(episode.plan, rng),
            map_text=maps[episode.tour_id],
            source="The true answers, with seeded mistakes",
        )
        for episode in episodes
    }
    answers, report = args.out / "predictions.jsonl", args.out / "report.html"
    write_jsonl(answers, predictions.values())
    metrics = evaluate(EvaluateConfig(data=dataset.root, split=args.split, predictions=answers, out=args.out))
    results = read_jsonl(args.out / "episodes.jsonl", EpisodeResult)
    began, began_cpu = time.perf_counter(), time.process_time()
    write_report(report, dataset, episodes, predictions, results, metrics)
    print(f"{len(episodes)} episodes in {len(maps)} tours: {report.stat().st_size / 1e6:.1f} MB")
    print(f"writing: {time.perf_counter() - began:.1f} s, {time.process_time() - began_cpu:.1f} s of CPU")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=args.chromium)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        devtools = browser.new_browser_cdp_session()

        def cpu_s() -> float:
            processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
            return sum(process["cpuTime"] for process in processes)

        def measure(name: str, action: Callable[[Any], float], cases: Sequence[Any]) -> None:
            """CPU time, over all the browser's processes, is the figure that a busy machine leaves alone."""
            began_s = cpu_s()
            times_ms = [action(case) for case in cases]
            print(
                f"{name}: median {statistics.median(times_ms):.0f} ms, at most {max(times_ms):.0f} ms; "
                f"{1000 * (cpu_s() - began_s) / len(cases):.0f} ms of CPU each"
            )

        def load(number: int) -> float:
            page.goto(f"{report.resolve().as_uri()}?{number}")
            return page.evaluate(_SETTLED)

        print("Chromium", browser.version)
        measure("loading, to the first episode", load, range(5))
        page.locator("#episodes").scroll_into_view_if_needed()
        measure("a change of filter", partial(page.evaluate, _SET), _FILTERS * 2)
        measure("opening an episode further down", partial(page.evaluate, _NEXT), range(20))
    return 0


if __name__ == "__main__":
    sys.exit(main())
