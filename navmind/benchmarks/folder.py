"""A probe's folder: probe.json, items.jsonl and the images."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from navmind.benchmarks.config import ProbeName
from navmind.benchmarks.items import Item
from navmind.benchmarks.largest_circle.records import CircleItem
from navmind.benchmarks.transformeval.records import TransformItem
from navmind.core.errors import InputError
from navmind.core.files import read_jsonl, read_versioned
from navmind.core.records import Record
from navmind.core.seeds import digest

FORMAT_VERSION = 1
MANIFEST_FILE, ITEMS_FILE = "probe.json", "items.jsonl"

_ITEMS: dict[str, type[Item]] = {"transformeval": TransformItem, "largest-circle": CircleItem}


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    probe: ProbeName
    settings: dict[str, JsonValue]


@dataclass(frozen=True)
class ItemSet:
    root: Path
    manifest: Manifest
    items: list[Item]

    @property
    def id(self) -> str:
        """A short hash, which keeps answers from being scored against other items."""
        asked = [(item.id, item.prompt, item.answer) for item in self.items]
        return digest(self.manifest.probe, sorted(self.manifest.settings.items()), asked)[:8]


def read_manifest(root: Path) -> Manifest:
    return read_versioned(root / MANIFEST_FILE, Manifest, FORMAT_VERSION)


def read_items(root: Path) -> ItemSet:
    """Read a probe's items from ``root``: its folder, or its items.jsonl."""
    root = root.parent if root.name == ITEMS_FILE else root
    if not (root / MANIFEST_FILE).is_file():
        raise InputError(f"{root} has no {MANIFEST_FILE}. Give the --out of 'navmind probe generate'.")
    manifest, path = read_manifest(root), root / ITEMS_FILE
    items = read_jsonl(path, _ITEMS[manifest.probe]) if path.exists() else []
    if not items:
        raise InputError(f"{root} has no items. Repeat its 'navmind probe generate' command to finish it.")
    name, times = Counter(item.id for item in items).most_common(1)[0]
    if times > 1:
        raise InputError(f"{path}: {times} items have the id {name!r}")
    return ItemSet(root, manifest, items)
