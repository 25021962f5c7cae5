"""``navmind demo``: every stage, through the same functions as its own command."""

from __future__ import annotations

import logging
from pathlib import Path

import yaml
from pydantic import Field, NonNegativeInt, PositiveInt

from navmind.cli.pipeline import PipelineConfig, run_pipeline
from navmind.core.config import Config, OutFolder
from navmind.core.extras import has_extra, install_advice
from navmind.core.files import write_text
from navmind.core.records import Split
from navmind.evaluation.config import EvaluateConfig
from navmind.evaluation.predict_config import PredictConfig
from navmind.formats.dataset import SimulatorName
from navmind.generation.config import GenerateConfig
from navmind.models.run import TINY
from navmind.planners.table import BASELINES

log = logging.getLogger(__name__)

_COLUMNS = ("n", "ne", "sr_t", "sr_p", "spl", "sr_strict", "spl_strict", "landmark_f1", "parse_rate")


class DemoConfig(Config):
    out: OutFolder
    """The folder for the data, the runs and the reports. A rerun resumes."""
    simulator: SimulatorName | None = None
    """By default Habitat where it is installed, and embedded elsewhere."""
    houses: int = Field(default=4, ge=2)
    """Procedural houses. A fifth of them, and at least one, is left out of training."""
    episodes: int = Field(default=40, ge=10)
    """Episodes for each house."""
    steps: PositiveInt | None = None
    """Optimiser steps in stage 1. By default the tiny model's own."""
    seed: NonNegativeInt = 0
    """Decides the houses, the episodes and the weights."""


def run_demo(config: DemoConfig) -> None:
    from navmind.evaluation.evaluate import evaluate
    from navmind.evaluation.predict import predict
    from navmind.evaluation.results import table
    from navmind.generation.generate import generate

    data = config.out / "data"
    log.info("\n== Building houses, filming tours, writing maps and reasoning chains")
    settings = config.model_dump(include={"simulator", "houses", "episodes", "seed"})
    statistics = generate(GenerateConfig(out=data, save_depth=True, **settings))
    assert statistics  # there are no shards
    log.info(statistics.table())

    model = _train(config, data) if has_extra("train") else None
    runs: list[tuple[str, Split, bool]] = [
        (name, "test_unseen", False) for name in (*BASELINES, "world2mind")
    ]
    if model:
        runs += [("vlm", "test_unseen", False), ("vlm", "test_seen", False), ("vlm", "test_seen", True)]
        runs += [("vlm", "train", False)]
    rows, reports = {}, {}
    for planner, split, gt_map in runs:
        words = ["tiny" if planner == "vlm" else planner, split]
        if gt_map:
            words.append("GT-map")
        log.info("\n== Planning and walking: %s", ", ".join(words))
        folder = config.out / "results" / "-".join(words).lower()
        answers, who = folder / "predictions.jsonl", model if planner == "vlm" else None
        asked = {"data": data, "split": split, "out": answers, "planner": planner, "gt_map": gt_map}
        predict(PredictConfig.model_validate({**asked, "model": who}))
        metrics = evaluate(EvaluateConfig(data=data, split=split, predictions=answers, out=folder))
        if planner == "world2mind":
            words.append("simulator perception")
        rows[", ".join(words)], reports[planner] = metrics.overall, folder / "report.html"

    print(f"\n{table(rows, _COLUMNS)}\n")
    print(f"Procedural houses, {metrics.simulator} simulator. The four baselines read the ground truth.")
    print("world2mind has no training, and reads the simulator's depth, poses and category masks.")
    if model:
        print(f"tiny: {metrics.source}.")
        print("It is not the paper's model, and its score on train is memory, not skill.")
    else:
        print("Left out: stage 1, CogRS, stage 2 and the vlm planner, which need the train extra.")
        print(install_advice("train"))
    print(f"\nEach row has a report under {config.out / 'results'}")
    print(f"Report: {reports['vlm' if model else 'world2mind']}")


def _train(config: DemoConfig, data: Path) -> str:
    """Train the tiny model through both stages, and return the folder of stage 2."""
    first, second = config.out / "stage1.yaml", config.out / "stage2.yaml"
    write_text(first, yaml.safe_dump({"model": TINY, "seed": config.seed, "steps": config.steps}))
    write_text(second, yaml.safe_dump({"seed": config.seed, "validation_steps": 0}))
    log.info("\n== Training a tiny Qwen3-VL from random weights")
    return str(run_pipeline(PipelineConfig(data=data, out=config.out, stage1=first, stage2=second)))
