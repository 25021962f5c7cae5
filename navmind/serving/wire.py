"""What the server and its client agree on."""

from __future__ import annotations

import os
from typing import Annotated, Literal

from pydantic import ConfigDict, StringConstraints

from navmind.core.axes import Up
from navmind.core.errors import InputError
from navmind.core.geometry import Box, Point
from navmind.core.records import Candidate, Pose, Record

API = "/v1"
TOKEN_VARIABLE = "NAVMIND_TOKEN"
NO_ROUTE_STATUS = 409
ENDPOINT_STATUS = 502
MAX_NAME_CHARS = 100

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_CHARS)]


class _Documented(Record):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Fault(_Documented):
    detail: str


class Refusal(Fault):
    """The answer to a request that has no route."""

    candidates: list[Candidate] = []
    """What may have been meant, the likeliest first."""


class ServerInfo(_Documented):
    version: str
    planner: str
    max_upload_bytes: int
    keeps_places: bool = False
    """Whether places outlast the server."""
    unloaded: list[str] = []
    """For each place in the store that could not be loaded, why."""


class PlaceInfo(_Documented):
    id: str
    name: str
    planner: str = ""
    """The planner, with the perception that mapped this place."""
    up: Up
    upside_down: bool = False
    """The depth showed that this axis points down."""
    has_video: bool
    """A place that came as a memory has none."""


class Renaming(_Documented):
    name: Name


class JobInfo(_Documented):
    """An upload that is being made into a place."""

    id: str
    name: str
    state: Literal["waiting", "running", "done", "failed"]
    stage: str = ""
    """What a running job is doing."""
    share: float | None = None
    """How much of that stage is done, from 0 to 1, if that is known."""
    place: str | None = None
    """The place's id, once it is done."""
    error: str | None = None


class TopView(_Documented):
    """The place from above, with its walls. Unknown space is transparent."""

    png: str
    """In base64."""
    walls_png: str
    """The walls alone, to lay over what is drawn on the floor."""
    corners: list[Point]
    """Where the image's top left, top right and bottom left corners lie on the floor."""
    has_colour: bool


class Outline(_Documented):
    """An object's footprint, which its box overstates if the building is not square to the axes."""

    id: int
    label: str
    bbox: Box
    points: list[Point]
    is_in_view: bool
    """Whether it stands out in the top view, as a rug or a ceiling lamp does not."""


class Layout(_Documented):
    """What the page draws beside the map, in the frame of the tour's poses."""

    floor: list[list[Point]]
    """The outline of the free space that was seen, then its holes. Only World2Mind has one."""
    track: list[Point]
    video_fps: int
    video_poses: list[Pose]
    """One for each frame of the preview video, if the tour came with poses."""
    top_view: TopView | None = None
    """Only World2Mind has one, and outlines."""
    outlines: list[Outline] = []
    suggestions: list[str] = []
    """Words that are sure to work as a goal."""


def read_token(token: str | None = None) -> str:
    """The given one, or else the environment's. Empty for none."""
    token = (os.environ.get(TOKEN_VARIABLE, "") if token is None else token).strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("the token has a character that HTTP cannot carry. Use letters and digits.")
    return token
