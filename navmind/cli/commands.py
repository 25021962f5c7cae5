"""What each command of `navmind.cli.table` runs and prints.

A function's docstring is its summary in the help. Its imports are inside it, so that help loads no library.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from navmind.core.errors import InputError
from navmind.core.extras import require_extra

if TYPE_CHECKING:
    from navmind.api.plan_config import PlanConfig
    from navmind.benchmarks.config import GenerateProbeConfig, ReportProbeConfig, RunProbeConfig
    from navmind.benchmarks.spatial_qa.config import BenchmarkConfig, MindCubeConfig, VsiBenchConfig
    from navmind.benchmarks.spatial_qa.questions import Benchmark
    from navmind.cli.demo import DemoConfig
    from navmind.cli.doctor.config import DoctorConfig
    from navmind.cli.pipeline import PipelineConfig
    from navmind.evaluation.config import CompareConfig, EvaluateConfig
    from navmind.evaluation.guidance.config import GuidanceConfig
    from navmind.evaluation.objectnav.config import ObjectNavEvaluateConfig, ObjectNavPredictConfig
    from navmind.evaluation.predict_config import PredictConfig
    from navmind.evaluation.replay.config import ReplayConfig
    from navmind.generation.config import GenerateConfig, ValidateConfig
    from navmind.generation.export.config import ExportConfig
    from navmind.mapping.config import MapConfig
    from navmind.serving.config import ServeConfig
    from navmind.training.config import CogrsConfig, MergeConfig, RlConfig, TrainConfig
    from navmind.training.perception.config import TrainPerceptionConfig
    from navmind.world2mind.reasoning.config import AskConfig
    from navmind.world2mind.tree.config import TreeConfig

_FAILURES_SHOWN = 10


def demo_command(config: DemoConfig) -> None:
    """Run the whole pipeline at a small size."""
    from navmind.cli.demo import run_demo

    run_demo(config)


def generate_command(config: GenerateConfig) -> None:
    """Film tours of houses or scans, and write their maps and episodes."""
    from navmind.generation.generate import generate

    statistics = generate(config)
    if statistics is None:
        print(f"Shard {config.shard} is done. The last shard to finish writes the episode files.")
        return
    print(statistics.table())
    print(f"\n{statistics.total} episodes from {statistics.tours} tours are in {config.out}")


def validate_command(config: ValidateConfig) -> None:
    """Check a dataset: schema, frames, leaks, descriptions, sightings and chains."""
    from navmind.formats.dataset import Dataset
    from navmind.generation.validation import validate

    failures = validate(Dataset(config.data), config.simulator)
    for check, found in failures.items():
        print(f"{check}: {f'FAILED ({len(found)})' if found else 'ok'}")
        for failure in found[:_FAILURES_SHOWN]:
            print(f"  {failure}")
    if failed := [check for check, found in failures.items() if found]:
        raise InputError(f"{config.data} fails: {', '.join(failed)}")


def map_command(config: MapConfig) -> None:
    """Build and draw a cognitive map of each storey from a CSV of boxes."""
    from navmind.core.files import write_bytes, write_json, written_together
    from navmind.mapping.annotations import storey_maps
    from navmind.reporting.map_drawing import draw_map

    for path, (height, cognitive_map) in storey_maps(config).items():
        image = path.with_suffix(".png")
        with written_together(path) as drafts:
            write_json(drafts / path.name, cognitive_map)
            write_bytes(drafts / image.name, draw_map(cognitive_map))
        counts = ", ".join(f"{len(items)} {name}" for name, items in cognitive_map)
        print(f"{counts}, on the storey at y = {height:g}\nMap: {path}\nPicture: {image}")


def export_command(config: ExportConfig) -> None:
    """Write a split for ms-swift, LLaMA-Factory or habitat-lab."""
    from navmind.generation.export.export import export

    print(f"Episodes: {export(config)}")


def train_command(config: TrainConfig) -> None:
    """Fine-tune a vision-language model: stage 1, or stage 2 with --subset."""
    require_extra("train", "Training")
    from navmind.training.job import dry_run, train

    (dry_run if config.dry_run else train)(config)


def rl_command(config: RlConfig) -> None:
    """Improve a trained run by GRPO, on the simulator's reward."""
    require_extra("train", "Training")
    from navmind.training.job import train

    train(config.training, config.grpo)


def train_perception_command(config: TrainPerceptionConfig) -> None:
    """Train World2Mind's head for depth and categories on generated tours."""
    require_extra("train", "Training")
    if config.wandb:
        require_extra("wandb", "--wandb")
    from navmind.training.perception.train import train_perception

    train_perception(config)
    print(f"Head: {config.out}\nUse it with --planner world2mind --head {config.out}")


def cogrs_command(config: CogrsConfig) -> None:
    """Choose the episodes for stage 2 by their perplexity."""
    require_extra("train", "CogRS")
    from navmind.training.cogrs import select

    select(config)


def pipeline_command(config: PipelineConfig) -> None:
    """Run stage 1, CogRS, stage 2 and perhaps RL, on one process, one node or several."""
    require_extra("train", "Training")
    from navmind.cli.pipeline import run_pipeline

    print(f"Model: {run_pipeline(config)}")


def merge_command(config: MergeConfig) -> None:
    """Export a run as whole weights, for plain transformers or vLLM."""
    require_extra("train", "Merging")
    from navmind.training.merge import merge

    merge(config)
    print(f"Model: {config.out}")


def predict_command(config: PredictConfig) -> None:
    """Have a model or a baseline answer a split's questions."""
    from navmind.evaluation.predict import estimate_tokens, predict
    from navmind.formats.predictions import NO_ROUTE

    if config.dry_run:
        print(estimate_tokens(config))
        return
    lines = predict(config)
    print(f"Predictions: {config.out}")
    if any(line.prompt_tokens or line.completion_tokens for line in lines):
        read = sum(line.prompt_tokens or 0 for line in lines)
        written = sum(line.completion_tokens or 0 for line in lines)
        print(f"Tokens: {read:,} prompt, {written:,} completion")
    if declined := [text for line in lines if (text := line.plan_text or "").startswith(NO_ROUTE)]:
        reason = declined[-1].removeprefix(NO_ROUTE)[:200]
        print(f"{len(declined)} of {len(lines)} queries got no route. The last: {reason!r}")
    _note_cut_off([line.cut_off for line in lines], "plans", "--plan-tokens")
    _note_cut_off([line.map_cut_off for line in lines], "plans rest on a map that", "--map-tokens")
    _exit_on_errors([line.error for line in lines], "episodes")


def evaluate_command(config: EvaluateConfig) -> None:
    """Walk the predicted plans, and write the metrics and a report."""
    from navmind.evaluation.evaluate import evaluate
    from navmind.evaluation.results import overview

    print(overview(evaluate(config)))
    print(f"\nReport: {config.out / 'report.html'}")


def compare_command(config: CompareConfig) -> None:
    """Put results side by side, with paired differences, as Markdown, CSV and LaTeX."""
    from navmind.evaluation.comparison.compare import compare

    print(compare(config))
    if config.out:
        print(f"Tables and plot: {config.out}")


def replay_command(config: ReplayConfig) -> None:
    """Render an episode's execution as a video, beside the map."""
    from navmind.evaluation.replay.replay import replay

    replay(config)
    print(f"Video: {config.out}")


def plan_command(config: PlanConfig) -> None:
    """Plan a route in a place of your own, from a video of it."""
    from navmind.api.plan import plan, route_text

    if route := plan(config):
        print(route_text(route))


def serve_command(config: ServeConfig) -> None:
    """Serve a planner over HTTP, for agents in other environments, with a page."""
    require_extra("serve", "The server")
    from navmind.serving.server import serve

    serve(config)


def guidance_command(config: GuidanceConfig) -> None:
    """Walk one policy with and without a planner, and compare success, SPL and actions."""
    from navmind.evaluation.guidance.figure import FIGURE_NAME
    from navmind.evaluation.guidance.results import overview
    from navmind.evaluation.guidance.run import compare_guidance

    print(overview(compare_guidance(config)))
    print(f"\nFigure: {config.out / FIGURE_NAME}")


def objectnav_predict_action(config: ObjectNavPredictConfig) -> None:
    """Have a planner find a route for each episode that a tour covers."""
    from navmind.evaluation.objectnav.predict import predict_routes

    lines = predict_routes(config)
    print(f"Routes: {config.out}")
    _exit_on_errors([line.error for line in lines], "episodes")


def objectnav_evaluate_action(config: ObjectNavEvaluateConfig) -> None:
    """Walk those routes, and score them by habitat-lab's rule."""
    from navmind.evaluation.objectnav.evaluate import evaluate_routes
    from navmind.evaluation.objectnav.results import overview

    print(f"{overview(evaluate_routes(config))}\n\nScores and walks: {config.out}")


def tree_command(config: TreeConfig) -> None:
    """Build the spatial tree and the route map of a recording, or of a CSV of boxes."""
    from navmind.world2mind.tree.export import export_tree

    tree = export_tree(config)
    print(f"{len(tree.nodes)} instances, from {tree.scene.perception}")
    if tree.scene.floor is None:
        print("No free space is known, so the route map has no passable cell.")
    print(f"Tree: {config.out / 'tree.yaml'}\nRoute map: {config.out / 'route_map.txt'}")
    print("Each has a picture beside it.")


def ask_command(config: AskConfig) -> None:
    """Put a question about a place to a model that can consult its spatial tree."""
    from navmind.world2mind.reasoning.ask import TRACE_FILE, ask

    trace = ask(config)
    last = trace.turns[-1]
    called = [call.name[:30] + (" (failed)" if call.failed else "") for call in trace.calls]
    print(f"Tools called: {', '.join(called) or 'none'}\nTrace: {config.out / TRACE_FILE}", file=sys.stderr)
    if last.error:
        raise SystemExit(f"navmind: there is no answer: {last.error}")
    if last.cut_off:
        print("The answer ran into the token limit; see --max-tokens.", file=sys.stderr)
    print(last.text)


def doctor_command(config: DoctorConfig) -> None:
    """Check Habitat, its renderer, GPUs, extras and scene folders."""
    from navmind.cli.doctor.checks import run_checks

    problems = 0
    for result in run_checks(config):
        print(result, flush=True)
        problems += result.state == "PROBLEM"
    if problems:
        raise SystemExit(f"navmind: {problems} problem(s)")


def generate_action(config: GenerateProbeConfig) -> None:
    """Make the items of TransformEval or the Largest Circle Puzzle."""
    from navmind.benchmarks.folder import ITEMS_FILE
    from navmind.benchmarks.generate import generate_items

    print(f"{len(generate_items(config)):,} items: {config.out / ITEMS_FILE}")


def run_action(config: RunProbeConfig) -> None:
    """Have a model or a baseline answer those items."""
    from navmind.benchmarks.run import run_probe

    lines = run_probe(config)
    print(f"Answers: {config.out}")
    _note_cut_off([line.cut_off for line in lines], "answers", "--max-tokens")
    _exit_on_errors([line.error for line in lines], "items")


def report_action(config: ReportProbeConfig) -> None:
    """Score one or more models' answers, and write the metrics and a report."""
    from navmind.benchmarks.report import report

    print(report(config))
    print(f"\nReport: {config.out / 'report.html'}")


def vsibench_action(config: VsiBenchConfig) -> None:
    """Run VSI-Bench on your copy, with or without the World2Mind toolkit."""
    from navmind.benchmarks.spatial_qa.vsibench import load_vsibench

    _run_benchmark(load_vsibench(config.data, config.questions), config)


def mindcube_action(config: MindCubeConfig) -> None:
    """Run MindCube on your copy, with or without the World2Mind toolkit."""
    from navmind.benchmarks.spatial_qa.mindcube import load_mindcube

    _run_benchmark(load_mindcube(config.data, config.questions), config)


def _run_benchmark(benchmark: Benchmark, config: BenchmarkConfig) -> None:
    from navmind.benchmarks.spatial_qa.running import run_benchmark

    results, responses = run_benchmark(benchmark, config)
    print(f"{results.table()}\n\nAnswers and scores: {config.out}")
    _note_cut_off([response.cut_off for response in responses], "answers", "--max-tokens")
    _exit_on_errors([response.error for response in responses], "questions")


def _note_cut_off(cut_off: Sequence[bool | None], what: str, flag: str) -> None:
    """Say how many answers were cut off, and which ``flag`` raises their token limit."""
    if count := sum(map(bool, cut_off)):
        print(f"{count} of {len(cut_off)} {what} ran into the token limit; see {flag}.")


def _exit_on_errors(errors: Sequence[str | None], what: str) -> None:
    """Exit with 1 if any request failed. ``errors`` has ``None`` for each that succeeded."""
    if failed := [error for error in errors if error]:
        raise SystemExit(
            f"navmind: {len(failed)} of {len(errors)} {what} could not be asked. The last: {failed[-1]} "
            "The same command tries them again."
        )
