"""What the server and its client agree on."""

from __future__ import annotations

import os

from pydantic import ConfigDict

from navmind.core.axes import Up
from navmind.core.errors import InputError
from navmind.core.geometry import Box, Point
from navmind.core.records import Pose, Record

API = "/v1"
TOKEN_VARIABLE = "NAVMIND_TOKEN"
NO_ROUTE_STATUS = 409
ENDPOINT_STATUS = 502
MAX_NAME_CHARS = 100


class _Documented(Record):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Fault(_Documented):
    detail: str


class ServerInfo(_Documented):
    version: str
    planner: str
    max_upload_bytes: int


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


class TopView(_Documented):
    """The place from above, with its walls. Unknown space is transparent."""

    png: str
    """In base64."""
    corners: list[Point]
    """Where the image's top left, top right and bottom left corners lie on the floor."""
    has_colour: bool


class Outline(_Documented):
    """An object's footprint, which its box overstates if the building is not square to the axes."""

    bbox: Box
    points: list[Point]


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


def read_token(token: str | None = None) -> str:
    """The given one, or else the environment's. Empty for none."""
    token = (os.environ.get(TOKEN_VARIABLE, "") if token is None else token).strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("the token has a character that HTTP cannot carry. Use letters and digits.")
    return token
