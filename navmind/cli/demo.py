"""``navmind demo``: every stage, through the same functions as its own command."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import Field, NonNegativeInt, PositiveInt

from navmind.cli.pipeline import PipelineConfig, run_pipeline
from navmind.core.config import Config, OutFolder
from navmind.core.errors import NoRoute, NotDownloaded
from navmind.core.extras import has_extra, install_advice
from navmind.core.files import write_bytes, write_text
from navmind.evaluation.config import EvaluateConfig
from navmind.evaluation.predict_config import PredictConfig
from navmind.formats.dataset import SimulatorName
from navmind.generation.config import GenerateConfig
from navmind.models.run import TINY
from navmind.planners.table import BASELINES
from navmind.runtime.locks import lock_out_folder
from navmind.world2mind.perception.table import DINO, HEAD

if TYPE_CHECKING:
    from navmind.evaluation.results import Metrics
    from navmind.planners.base import MappedTour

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
    from navmind.evaluation.results import table
    from navmind.generation.generate import generate

    log.info("\n== Building houses, filming tours, writing maps and reasoning chains")
    settings = config.model_dump(include={"simulator", "houses", "episodes", "seed"})
    with lock_out_folder(stage := GenerateConfig(out=config.out / "data", save_depth=True, **settings)):
        statistics = generate(stage)
    assert statistics  # there are no shards
    log.info(statistics.table())

    results, picture = _Results(config.out), config.out / "route.png"
    left_out = _plan_from_pixels(results, picture)
    for name in BASELINES:
        results.add([name, "test_unseen"], planner=name)
    results.add(["world2mind", "test_unseen"], "simulator perception", planner="world2mind")
    report = results.reports[-1]
    if model := _train(config, config.out / "data") if has_extra("train") else None:
        results.add(["tiny", "test_unseen"], model=model)
        results.add(["tiny", "test_seen"], model=model)
        results.add(["tiny", "test_seen", "GT-map"], model=model, gt_map=True)
        results.add(["tiny", "train"], model=model)
        report = results.reports[-1]

    print(f"\n{table({name: metrics.overall for name, metrics in results.rows.items()}, _COLUMNS)}\n")
    last = list(results.rows.values())[-1]
    print(f"Procedural houses, {last.simulator} simulator. The baselines read the ground truth.")
    print("track only retraces the camera's steps, so a map shows in spl_strict more than in sr_strict.")
    print(
        left_out or "The first row is World2Mind with its shipped head, in a house that the head never saw."
    )
    print("With simulator perception, it reads the simulator's depth and category masks.")
    if model:
        print(f"tiny: {last.source}.")
        print("It is not the paper's model, and its score on train is memory, not skill.")
    else:
        print("Left out: stage 1, CogRS, stage 2 and the vlm planner, which need the train extra.")
        print(install_advice("train"))
    print(f"\nEach row has a report under {config.out / 'results'}")
    if picture.exists():
        print(f"Picture: {picture}")
    print(f"Report: {report if left_out else results.reports[0]}")


class _Results:
    """The rows of the demo's table, and their reports."""

    def __init__(self, out: Path) -> None:
        self.data, self._folder = out / "data", out / "results"
        self.rows: dict[str, Metrics] = {}
        self.reports: list[Path] = []

    def add(
        self,
        words: list[str],
        remark: str = "",
        watch: Callable[[str, MappedTour], None] | None = None,
        **settings: Any,
    ) -> None:
        """Predict and evaluate. ``words`` name the row and its folder, and the second is the split."""
        from navmind.evaluation.evaluate import evaluate
        from navmind.evaluation.predict import predict

        name, folder = (
            ", ".join(filter(None, [*words, remark])),
            self._folder / "-".join(words).lower().replace(" ", "-"),
        )
        log.info("\n== Planning and walking: %s", name)
        task, answers = {"data": self.data, "split": words[1]}, folder / "predictions.jsonl"
        predict(PredictConfig.model_validate({**task, "out": answers, **settings}), watch)
        scoring = EvaluateConfig.model_validate({**task, "predictions": answers, "out": folder})
        with lock_out_folder(scoring):
            self.rows[name] = evaluate(scoring)
        self.reports.append(folder / "report.html")


def _plan_from_pixels(results: _Results, picture: Path) -> str | None:
    """Add the paper's own setting, and draw its longest route. If it cannot run, return the reason."""
    from navmind.api.place import Place
    from navmind.formats.dataset import Dataset, by_tour

    left_out = "Left out: World2Mind from video and poses alone"
    if not has_extra("world2mind"):
        return f"{left_out}, which needs the world2mind extra. {install_advice('world2mind')}"
    episodes = by_tour(Dataset(results.data).episodes("test_unseen"))

    def draw(tour_id: str, tour: MappedTour) -> None:
        place, route = Place(tour), None
        for episode in sorted(episodes[tour_id], key=lambda one: -one.geodesic_distance):
            with suppress(NoRoute):
                route = route or place.route(episode.start_description, episode.goal_description)
        write_bytes(picture, place.picture(route))

    try:
        words = ["world2mind", "test_unseen", "video and poses alone"]
        results.add(words, watch=draw, planner="world2mind", depth_from=HEAD, masks_from=HEAD)
    except NotDownloaded as error:
        log.warning("%s", error)
        return f"{left_out}, since its backbone, {DINO}, could not be downloaded from Hugging Face."
    return None


def _train(config: DemoConfig, data: Path) -> str:
    """Train the tiny model through both stages, and return the folder of stage 2."""
    first, second = config.out / "stage1.yaml", config.out / "stage2.yaml"
    write_text(first, yaml.safe_dump({"model": TINY, "seed": config.seed, "steps": config.steps}))
    write_text(second, yaml.safe_dump({"seed": config.seed, "validation_steps": 0}))
    log.info("\n== Training a tiny Qwen3-VL from random weights")
    return str(run_pipeline(PipelineConfig(data=data, out=config.out, stage1=first, stage2=second)))
