"""The exact tools on VSI-Bench's annotated boxes: a check of geometry, not a model's score.

Usage: python scripts/check_vsibench_geometry.py QUESTIONS BOXES... [--out DIR] [--axis-aligned]

QUESTIONS is VSI-Bench's test.jsonl, and BOXES are files of data/meta_info/ in its authors' repository. Each
scene becomes an objects CSV, which --out keeps. A pattern takes the names from a question and calls the tool
that a model would call. It exits with 1 if any of the five tasks scores under 90.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import yaml
from tabulate import tabulate

from navmind.benchmarks.spatial_qa.questions import Question
from navmind.benchmarks.spatial_qa.vsibench import load_vsibench, task_scores
from navmind.models.replies import ToolCall
from navmind.world2mind.reasoning.calls import run_call
from navmind.world2mind.reasoning.lazy_scene import LazyScene, ToolError, annotated
from navmind.world2mind.tree.annotated import annotated_scene
from navmind.world2mind.tree.footprints import enclosing_rectangle

TARGET = 90
COLUMNS = ["id", "label", "xmin", "xmax", "ymin", "ymax", "zmin", "zmax", "yaw", "length", "width"]
Z_UP_TO_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # a rotation: swapping y and z would mirror
CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))
DIRECTION = r"standing by the (.+) and facing the (.+), is the (.+?) to (?:my|the) "
PATTERNS = {
    "object_counting": r"How many (.+)\(s\)",
    "object_size_estimation": r"of the (?!longest)(.+), measured",
    "object_abs_distance": r"between the (.+) and the (.+) \(",
    "object_rel_distance": r"objects \((.+)\) is the closest to the (.+)\?",
    "object_rel_direction_easy": DIRECTION,
    "object_rel_direction_medium": DIRECTION,
    "object_rel_direction_hard": DIRECTION,
}


def rows(scene: dict[str, Any]) -> Iterator[list[object]]:
    boxes = [(label, box) for label, group in scene["object_bbox"].items() for box in group]
    for id, (label, box) in enumerate(boxes):
        edges = np.reshape(box["normalizedAxes"], (3, 3)) * np.reshape(box["axesLengths"], (3, 1))
        corners = (box["centroid"] + CUBE @ edges) @ Z_UP_TO_Y_UP.T
        bounds = np.column_stack([corners.min(axis=0), corners.max(axis=0)]).ravel()
        outline = shapely.get_coordinates(shapely.multipoints(corners[:, ::2]).convex_hull)
        _, length, width, yaw_deg = enclosing_rectangle(outline.tolist())
        yield [id, label, *(f"{number:.4f}" for number in (*bounds, yaw_deg, length, width))]


def answer(question: Question, tool: Callable[..., Any]) -> str:
    match = re.search(PATTERNS[question.task], question.prompt)
    if not match:
        raise ToolError("the question does not fit its pattern")
    if question.task == "object_counting":
        return str(tool("count", category=match[1])["count"])
    if question.task == "object_size_estimation":
        return str(round(100 * max(max(sides.values()) for sides in tool("size", thing=match[1]).values())))
    if question.task == "object_abs_distance":
        gap = tool("distance", origin=match[1], targets=[match[2]])[match[2]]
        return "" if gap == "not found" else str(gap["metres"])
    if question.task == "object_rel_distance":
        words = next(iter(tool("distance", origin=match[2], targets=match[1].split(", "))))
    else:
        way = tool("relative_direction", standing_at=match[1], facing=match[2], target=match[3])
        three_ways = "back" if way["sector"] == "back" else way["side"]
        level = question.task.rpartition("_")[2]
        words = {"easy": way["side"], "medium": three_ways, "hard": way["quadrant"]}[level]
    options = {
        text: letter for letter, text in re.findall(r"^([A-Z])\. (.+)$", question.prompt, re.MULTILINE)
    }
    return options[words]


def check(questions: Path, boxes: list[Path], out: Path, axis_aligned: bool) -> list[tuple[str, int, float]]:
    """Each task, with its number of questions and its score."""
    scenes = {name: scene for path in boxes for name, scene in json.loads(path.read_text()).items()}
    columns = COLUMNS[:-3] if axis_aligned else COLUMNS
    out.mkdir(parents=True, exist_ok=True)
    for name, scene in scenes.items():
        with (out / f"{Path(name).name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([columns, *(row[: len(columns)] for row in rows(scene))])

    @cache
    def tools(scene: str) -> Callable[..., Any]:
        place = LazyScene(annotated(annotated_scene(out / f"{scene}.csv")))
        return lambda name, **given: yaml.safe_load(
            run_call(ToolCall("", name, json.dumps(given)), place, False).text
        )

    everything = load_vsibench(questions.parent, questions).questions
    asked = [one for one in everything if one.task in PATTERNS and one.recording.video.stem in scenes]
    texts = {}
    for question in asked:
        try:
            texts[question.id] = answer(question, tools(question.recording.video.stem))
        except ToolError as error:
            print(f"Question {question.id} counts as wrong: {error}", file=sys.stderr)
            texts[question.id] = ""
    counts = Counter(re.sub("_(easy|medium|hard)$", "", question.task) for question in asked)
    return [(task, counts[task], score) for task, score in task_scores(asked, texts).items()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions", type=Path)
    parser.add_argument("boxes", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, help="keep the objects CSVs in this folder")
    parser.add_argument("--axis-aligned", action="store_true", help="leave out the oriented footprints")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table = check(flags.questions, flags.boxes, flags.out or Path(scratch), flags.axis_aligned)
    print(tabulate(table, ["task", "questions", "score"], floatfmt=".1f"))
    return int(len(table) < 5 or any(score < TARGET for *_, score in table))


if __name__ == "__main__":
    sys.exit(main())
