"""The commands. Each one's docstring is its line in the help."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from navmind.cli.settings import C, parse_settings
from navmind.core.errors import InputError, require_extra

_FAULTS_SHOWN = 10


def _settings(config: type[C], name: str, arguments: Sequence[str], positional: str | None = None) -> C:
    return parse_settings(config, name, COMMANDS[name].__doc__ or "", arguments, positional)


def _demo(arguments: Sequence[str]) -> None:
    """Run the whole pipeline at a small size."""
    from navmind.cli.demo import DemoConfig, run_demo

    run_demo(_settings(DemoConfig, "demo", arguments))


def _generate(arguments: Sequence[str]) -> None:
    """Film tours of houses or scans, and write their maps and episodes."""
    from navmind.generation.config import GenerateConfig

    config = _settings(GenerateConfig, "generate", arguments)
    from navmind.generation.generate import generate

    statistics = generate(config)
    if statistics is None:
        print(f"Shard {config.shard} is done. The last shard to finish writes the episode files.")
        return
    print(statistics.table())
    print(f"\n{statistics.total} episodes from {statistics.tours} tours are in {config.out}")


def _validate(arguments: Sequence[str]) -> None:
    """Check a dataset: schema, frames, leaks, descriptions, sightings and chains."""
    from navmind.generation.config import ValidateConfig

    config = _settings(ValidateConfig, "validate", arguments, positional="data")
    from navmind.core.dataset import Dataset
    from navmind.generation.validation import validate

    faults = validate(Dataset(config.data), config.simulator)
    for check, found in faults.items():
        print(f"{check}: {f'FAILED ({len(found)})' if found else 'ok'}")
        for fault in found[:_FAULTS_SHOWN]:
            print(f"  {fault}")
    if any(faults.values()):
        raise InputError(
            f"{config.data} fails: {', '.join(check for check, found in faults.items() if found)}"
        )


def _map(arguments: Sequence[str]) -> None:
    """Build and draw a cognitive map from a CSV of boxes."""
    from navmind.mapping.config import MapConfig

    config = _settings(MapConfig, "map", arguments)
    from navmind.core.files import write_bytes, write_json
    from navmind.mapping.annotations import map_annotations
    from navmind.mapping.drawing import draw_map

    cognitive_map = map_annotations(config.objects, config.floor_height, config.max_landmarks)
    picture = config.out.with_suffix(".png")
    write_json(config.out, cognitive_map)
    write_bytes(picture, draw_map(cognitive_map))
    print(", ".join(f"{len(items)} {name}" for name, items in cognitive_map))
    print(f"Map: {config.out}\nPicture: {picture}")


def _export(arguments: Sequence[str]) -> None:
    """Write a split for ms-swift, LLaMA-Factory or habitat-lab."""
    from navmind.generation.export.config import ExportConfig

    config = _settings(ExportConfig, "export", arguments)
    from navmind.generation.export.export import export

    print(f"Episodes: {export(config)}")


def _train(arguments: Sequence[str]) -> None:
    """Fine-tune a vision-language model: stage 1, or stage 2 with --subset."""
    from navmind.training.config import TrainConfig

    config = _settings(TrainConfig, "train", arguments)
    require_extra("train", "Training")
    from navmind.training.sft import train

    train(config)


def _cogrs(arguments: Sequence[str]) -> None:
    """Choose the episodes for stage 2 by their perplexity."""
    from navmind.training.config import CogrsConfig

    config = _settings(CogrsConfig, "cogrs", arguments)
    require_extra("train", "CogRS")
    from navmind.training.cogrs import select

    select(config)


def _predict(arguments: Sequence[str]) -> None:
    """Have a model or a baseline answer a split's questions."""
    from navmind.evaluation.config import PredictConfig

    config = _settings(PredictConfig, "predict", arguments)
    from navmind.evaluation.predict import predict

    predict(config)
    print(f"Predictions: {config.out}")


def _evaluate(arguments: Sequence[str]) -> None:
    """Walk the predicted plans, and write the metrics and a report."""
    from navmind.evaluation.config import EvaluateConfig

    config = _settings(EvaluateConfig, "evaluate", arguments)
    from navmind.evaluation.evaluate import evaluate
    from navmind.evaluation.results import table

    metrics = evaluate(config)
    print(table(metrics.strata))
    if metrics.partial:
        print("Partial: these figures cover a sample of the split.")
    print(f"\nReport: {config.out / 'report.html'}")


COMMANDS: dict[str, Callable[[Sequence[str]], None]] = {
    "demo": _demo,
    "generate": _generate,
    "validate": _validate,
    "map": _map,
    "export": _export,
    "train": _train,
    "cogrs": _cogrs,
    "predict": _predict,
    "evaluate": _evaluate,
}
