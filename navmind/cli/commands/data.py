"""The commands that make, check and export datasets and maps."""

from __future__ import annotations

from typing import TYPE_CHECKING

from navmind.core.errors import InputError

if TYPE_CHECKING:
    from navmind.generation.config import GenerateConfig, ValidateConfig
    from navmind.generation.export.config import ExportConfig
    from navmind.mapping.config import MapConfig

_FAILURES_SHOWN = 10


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
