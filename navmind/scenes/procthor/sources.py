"""Find ProcTHOR houses among the paths that a user names, without parsing them."""

from __future__ import annotations

import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from navmind.core.errors import InputError
from navmind.scenes.layout import walk_files

MAX_HOUSE_BYTES = 16 * 2**20
_SUFFIXES = (".json", ".jsonl", ".jsonl.gz")
# Keys from several parts of a house, so that one that is cut short is still found, and then reported.
_HOUSE_KEYS = re.compile(rb'"(?:wall0|holePolygon|floorPolygon|roomSpecId|proceduralParameters)"')


@dataclass(frozen=True)
class ProcthorHouse:
    id: str
    """The file's name, the line and a checksum: the same wherever the file lies."""
    path: Path
    line: int | None
    """From 1, in a file that has a house on each line."""

    @property
    def place(self) -> str:
        return str(self.path) if self.line is None else f"{self.path}, line {self.line}"

    def read(self) -> bytes:
        for line, text in _texts(self.path):
            if line == self.line:
                return _within_limit(text, self)
        raise InputError(f"{self.place}: the file has no such line.")


def split_procthor(paths: Sequence[Path]) -> tuple[list[ProcthorHouse], list[Path]]:
    """The houses in these files and folders, and the paths that may hold scenes of another kind."""
    houses: dict[str, ProcthorHouse] = {}
    others = []
    for path in paths:
        root = path.absolute()
        files = list(filter(Path.is_file, walk_files(root) if root.is_dir() else [root]))
        found = [house for file in files if file.name.endswith(_SUFFIXES) for house in _houses(file)]
        for house in found:
            houses.setdefault(house.id, house)
        if not found or any(file.suffix == ".glb" for file in files):
            others.append(path)
    return list(houses.values()), others


def _houses(path: Path) -> Iterator[ProcthorHouse]:
    name = re.sub(r"[^\w-]", "_", path.name.removesuffix(".gz").rpartition(".")[0], flags=re.ASCII)[:80]
    texts = ((line, text) for line, text in _texts(path) if not text.isspace())
    for index, (line, text) in enumerate(texts):
        if index == 0 and not _HOUSE_KEYS.search(text):
            return
        number = "" if line is None else f"-{line:05}"
        house = ProcthorHouse(f"{name}{number}-{zlib.crc32(text.strip()):08x}", path, line)
        _within_limit(text, house)
        yield house


def _texts(path: Path) -> Iterator[tuple[int | None, bytes]]:
    """Each line with its number, or the whole of a .json file; cut off just past the limit."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            if path.suffix == ".json":
                yield None, file.read(min(path.stat().st_size, MAX_HOUSE_BYTES + 1))
            else:
                lines = io.BufferedReader(file, 2**20)
                yield from enumerate(iter(lambda: lines.readline(MAX_HOUSE_BYTES + 1), b""), start=1)
    except gzip.BadGzipFile as error:
        raise InputError(f"{path}: {error}. If it came from a Git clone, run: git lfs pull") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None


def _within_limit(text: bytes, house: ProcthorHouse) -> bytes:
    if len(text) > MAX_HOUSE_BYTES:
        raise InputError(f"{house.place}: a house takes at most {MAX_HOUSE_BYTES >> 20} MB.")
    return text
