"""The dataset_info.json through which LLaMA-Factory finds a folder's datasets."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pydantic import RootModel

from navmind.core.files import read_json, write_json

_REGISTRY = "dataset_info.json"
_LAYOUT = {
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "images": "images"},
    "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
}


class _Registry(RootModel[dict[str, Any]]):
    """Datasets by name."""


def read_registry(folder: Path) -> dict[str, Any]:
    path = folder / _REGISTRY
    return read_json(path, _Registry).root if path.exists() else {}


def register(conversations: Path) -> None:
    """List the file under its stem, and keep the folder's other datasets."""
    folder = conversations.parent
    entry = {conversations.stem: {"file_name": conversations.name, **_LAYOUT}}
    write_json(folder / _REGISTRY, _Registry(read_registry(folder) | entry))
