"""The list of models in a .sh3f file, which is a zip archive with a Java properties file."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from navmind.core.errors import InputError
from navmind.core.files import validated
from navmind.core.records import Record
from navmind.scenes.mesh import Credit
from navmind.scenes.shapes import Vector

CATALOGUE = "PluginFurnitureCatalog.properties"
MAX_MEMBER_BYTES = 64 * 2**20
_PROPERTY = re.compile(r"^[ \t]*(\w+)(?:#(\d+))?[ \t]*[=:](.*)", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    archive: Path
    member: str
    obj_bytes: int
    name: str
    size: Vector
    """Width, height and depth, in metres."""
    rotation: tuple[float, ...]
    """By rows, the matrix that stands the model up with its front to +Z."""
    credit: Credit


class _Properties(Record):
    name: str
    model: str
    width: float = Field(gt=0)
    height: float = Field(gt=0)
    depth: float = Field(gt=0)
    rotation: Annotated[tuple[float, ...], BeforeValidator(str.split)] = Field(
        default=(1, 0, 0, 0, 1, 0, 0, 0, 1), alias="modelRotation", min_length=9, max_length=9
    )
    creator: str = ""
    license: str = ""


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not a sound Sweet Home 3D library ({error}).") from None


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
        raise InputError(f"{archive.filename}: {name}: it is over the limit of {MAX_MEMBER_BYTES >> 20} MB.")
    return archive.read(name)


def read_catalogue(path: Path) -> list[Entry]:
    """The entries whose models are OBJ files."""
    with opened(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        if CATALOGUE not in sizes:
            raise InputError(f"{path}: not a Sweet Home 3D library, as it holds no {CATALOGUE}.")
        try:
            text = read_member(archive, CATALOGUE).decode("raw_unicode_escape")  # Latin-1 with \uXXXX
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: {CATALOGUE}, byte {error.start}: {error.reason}") from None
    numbered: dict[str, dict[str, str]] = {}
    for key, number, value in _PROPERTY.findall(text):
        numbered.setdefault(number, {})[key] = " ".join(value.split())
    library = numbered.pop("", {})

    entries = []
    for number, values in numbered.items():
        place = f"{path}: {CATALOGUE}, entry {number}"
        listed = validated(_Properties, values, place)
        member = listed.model.lstrip("/")
        if not member.lower().endswith(".obj"):
            continue
        if member not in sizes:
            raise InputError(f"{place}: model: the library holds no {member}")
        credit = Credit(
            model=f"{listed.name} ({Path(member).stem})",
            creator=listed.creator or library.get("provider") or "not stated",
            licence=listed.license or library.get("license") or "not stated",
            library=library.get("name") or path.stem,
        )
        size = (listed.width / 100, listed.height / 100, listed.depth / 100)
        entries.append(Entry(path, member, sizes[member], listed.name, size, listed.rotation, credit))
    return entries
