"""The commands that make, check and export datasets."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings
from navmind.core.errors import InputError

_FAULTS_SHOWN = 10


def generate_command(arguments: Sequence[str]) -> None:
    """Film tours of houses or scans, and write their maps and episodes."""
    from navmind.generation.config import GenerateConfig

    config = command_settings(GenerateConfig, generate_command, arguments)
    from navmind.generation.generate import generate

    statistics = generate(config)
    if statistics is None:
        print(f"Shard {config.shard} is done. The last shard to finish writes the episode files.")
        return
    print(statistics.table())
    print(f"\n{statistics.total} episodes from {statistics.tours} tours are in {config.out}")


def validate_command(arguments: Sequence[str]) -> None:
    """Check a dataset: schema, frames, leaks, descriptions, sightings and chains."""
    from navmind.generation.config import ValidateConfig

    config = command_settings(ValidateConfig, validate_command, arguments, positional="data")
    from navmind.formats.dataset import Dataset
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


def map_command(arguments: Sequence[str]) -> None:
    """Build and draw a cognitive map from a CSV of boxes."""
    from navmind.mapping.config import MapConfig

    config = command_settings(MapConfig, map_command, arguments)
    from navmind.core.files import write_bytes, write_json
    from navmind.mapping.annotations import map_annotations
    from navmind.reporting.map_drawing import draw_map

    cognitive_map = map_annotations(config.objects, config.floor_height, config.max_landmarks)
    picture = config.out.with_suffix(".png")
    write_json(config.out, cognitive_map)
    write_bytes(picture, draw_map(cognitive_map))
    print(", ".join(f"{len(items)} {name}" for name, items in cognitive_map))
    print(f"Map: {config.out}\nPicture: {picture}")


def export_command(arguments: Sequence[str]) -> None:
    """Write a split for ms-swift, LLaMA-Factory or habitat-lab."""
    from navmind.generation.export.config import ExportConfig

    config = command_settings(ExportConfig, export_command, arguments)
    from navmind.generation.export.export import export

    print(f"Episodes: {export(config)}")


COMMANDS = [generate_command, validate_command, map_command, export_command]
