"""The text half of a scene's semantics: HM3D's ``.semantic.txt`` and MP3D's ``.house``."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navmind.core.errors import InputError
from navmind.core.records import SceneObject
from navmind.scenes.conventions import to_world_frame
from navmind.scenes.layout import ANNOTATIONS_HEADER
from navmind.scenes.mesh import boxed_object

_HM3D_LINE = re.compile(r'\s*(\d+)\s*,\s*([0-9A-Fa-f]{1,6})\s*,\s*"(.*)"\s*,\s*(-?\d+)\s*')


class Annotation(NamedTuple):
    id: int
    colour_code: int
    label: str
    room: str | None


def read_hm3d_annotations(path: Path) -> list[Annotation]:
    annotations = []
    for number, line in _lines(path, ANNOTATIONS_HEADER):
        match = _HM3D_LINE.fullmatch(line)
        if not match:
            raise InputError(f'{path}, line {number}: expected id,RRGGBB,"label",region.')
        annotations.append(Annotation(int(match[1]), int(match[2], 16), match[3], _room(match[4])))
    return annotations


def read_mp3d_objects(path: Path) -> list[SceneObject]:
    """Objects under their raw category names, each with the world box around its oriented one."""
    categories = {-1: "unknown"}
    objects = []
    for number, line in _lines(path, "ASCII 1.1"):
        kind, *fields = line.split()
        try:
            if kind == "C":
                categories[int(fields[0])] = fields[2].replace("#", " ")
            elif kind == "O":
                centre, first, second, radii = np.array(fields[3:15], float).reshape(4, 3)
                axes = to_world_frame(np.stack([first, second, np.cross(first, second)]))
                corners = to_world_frame(centre) + np.outer([-1, 1], np.abs(radii) @ np.abs(axes))
                label = categories[int(fields[2])]
                objects.append(boxed_object(int(fields[0]), label, _room(fields[1]), corners))
        except (ValueError, LookupError) as error:
            raise InputError(f"{path}, line {number}: not a valid '{kind}' record.") from error
    return objects


def _room(region: str) -> str | None:
    return None if int(region) < 0 else str(int(region))


def _lines(path: Path, header: str) -> list[tuple[int, str]]:
    try:
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    if not lines or header not in lines[0]:
        raise InputError(f"{path}, line 1: expected '{header}'.")
    return [(number, line) for number, line in enumerate(lines[1:], 2) if line.strip()]
