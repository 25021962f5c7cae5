"""The commands that measure planners."""

from __future__ import annotations

from typing import TYPE_CHECKING

from navmind.cli.commands.notices import exit_on_errors, note_cut_off

if TYPE_CHECKING:
    from navmind.evaluation.config import CompareConfig, EvaluateConfig
    from navmind.evaluation.guidance.config import GuidanceConfig
    from navmind.evaluation.objectnav.config import ObjectNavEvaluateConfig, ObjectNavPredictConfig
    from navmind.evaluation.predict_config import PredictConfig
    from navmind.evaluation.replay.config import ReplayConfig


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
    note_cut_off([line.cut_off for line in lines], "plans", "--plan-tokens")
    note_cut_off([line.map_cut_off for line in lines], "plans rest on a map that", "--map-tokens")
    exit_on_errors([line.error for line in lines], "episodes")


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
    exit_on_errors([line.error for line in lines], "episodes")


def objectnav_evaluate_action(config: ObjectNavEvaluateConfig) -> None:
    """Walk those routes, and score them by habitat-lab's rule."""
    from navmind.evaluation.objectnav.evaluate import evaluate_routes
    from navmind.evaluation.objectnav.results import overview

    print(f"{overview(evaluate_routes(config))}\n\nScores and walks: {config.out}")
