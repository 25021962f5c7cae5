"""Score the baselines on 600 episodes in 10 procedural houses, and check the benchmark's targets.

Usage: python scripts/benchmark_baselines.py OUT [--simulator embedded|habitat] [--seed S]
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from navmind.evaluation.comparison.compare import compare
from navmind.evaluation.config import CompareConfig, EvaluateConfig
from navmind.evaluation.evaluate import evaluate
from navmind.evaluation.predict import predict
from navmind.evaluation.predict_config import PredictConfig
from navmind.evaluation.results import table
from navmind.generation.config import GenerateConfig
from navmind.generation.generate import generate

PLANNERS = ["reference", "straight", "goal-only", "random"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--simulator", default="embedded")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    # Baselines learn nothing, so every house can go into one split.
    data = args.out / "data"
    statistics = generate(
        GenerateConfig(
            out=data, houses=10, episodes=60, unseen_share=1, simulator=args.simulator, seed=args.seed
        )
    )
    assert statistics
    scores = {}
    for planner in PLANNERS:
        answers = args.out / planner / "predictions.jsonl"
        predict(PredictConfig(data=data, split="test_unseen", planner=planner, out=answers))
        metrics = evaluate(
            EvaluateConfig(data=data, split="test_unseen", predictions=answers, out=answers.parent)
        )
        scores.update({f"{planner}, {stratum}": summary for stratum, summary in metrics.strata.items()})
    print(statistics.table(), table(scores), sep="\n\n")
    folders = [args.out / planner for planner in PLANNERS]
    print(compare(CompareConfig(results=folders, names=PLANNERS, baseline="goal-only", out=args.out)))

    reference = scores["reference, overall"]
    targets = {
        "at least 500 episodes": statistics.total >= 500,
        "reference sr_strict >= 99": reference["sr_strict"] >= 99,
        "reference spl >= 88": reference["spl"] >= 88,
        "reference landmark_f1 = 100": reference["landmark_f1"] == 100,
        "at most 5% dropped in each stratum": all(r.dropped_percent <= 5 for r in statistics.routes.values()),
        "straight sr_strict <= 15 on long routes": scores["straight, long"]["sr_strict"] <= 15,
    }
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
