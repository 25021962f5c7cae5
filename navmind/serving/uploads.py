"""From an upload to a recording in a folder of our own. Every file's name there is ours."""

# No "from __future__ import annotations": FastAPI reads these types at run time.
import shutil
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Optional

import av
from fastapi import Request, Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import Field, PositiveFloat

from navmind.core.axes import PoseOf, Up
from navmind.core.config import Config
from navmind.core.errors import InputError
from navmind.recordings.config import CameraHeight, FrameRate, RecordingConfig
from navmind.recordings.recording import Recording
from navmind.recordings.video_decoding import open_container
from navmind.serving.archives import is_zip, unpack
from navmind.serving.wire import MAX_NAME_CHARS

# FFmpeg goes by content, and many of its formats are lists of other files or addresses to open.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg"
_FILES = ("video", "poses", "depth", "labels", "intrinsics")


class TourForm(Config):
    video: UploadFile
    """A video (MP4, MOV, MKV, WebM, AVI, MPEG, WMV, FLV or Ogg), or a zip of frames."""
    poses: Optional[UploadFile] = None
    """A CSV with time,x,y,z,yaw, or a TUM trajectory."""
    depth: Optional[UploadFile] = None
    """A zip of depth images with their camera.json."""
    labels: Optional[UploadFile] = None
    """A zip of category images with their categories.txt."""
    intrinsics: Optional[UploadFile] = None
    """The frames' camera.json, from which depth is estimated if there is none."""
    name: str = Field(default="", max_length=MAX_NAME_CHARS)
    """What to call the place in lists."""
    up: Up = "y"
    pose_of: PoseOf = "optical"
    invert_poses: bool = False
    qw_first: bool = False
    pose_scale: Optional[PositiveFloat] = None
    depth_units: Optional[PositiveFloat] = None
    camera_height: Optional[CameraHeight] = None
    fps: Optional[FrameRate] = None
    time_offset: Optional[float] = None


class MemoryForm(Config):
    memory: UploadFile
    """A saved memory of a place."""
    name: str = Field(default="", max_length=MAX_NAME_CHARS)
    """What to call the place in lists."""


class _FewPartsRequest(Request):
    def form(self, **limits: Any) -> Any:
        parts = len(TourForm.model_fields)
        return super().form(max_files=parts, max_fields=parts)


class FewParts(APIRoute):
    """A route that limits a form's parts. Starlette would hold a megabyte of each of two thousand."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            return await handle(_FewPartsRequest(request.scope, request.receive))

        return handler


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder that is removed afterwards, and that no message to the client mentions."""
    with TemporaryDirectory(prefix="navmind-upload-") as folder:
        try:
            yield Path(folder)
        except InputError as error:
            raise type(error)(str(error).replace(str(Path(folder) / "_")[:-1], "")) from None


def save(upload: UploadFile, path: Path) -> Path:
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    upload.file.close()
    return path


def receive(form: TourForm, folder: Path, room_bytes: int) -> Recording:
    """Save an upload as a recording. ``room_bytes`` is what all its archives may unpack to."""
    paths = {}
    for name in _FILES:
        if upload := getattr(form, name):
            paths[name] = path = save(upload, folder / name)
            if name == "video" and not is_zip(path):
                _check_container(path)
            elif name not in ("poses", "intrinsics"):
                archive = path.rename(path.with_suffix(".zip"))
                room_bytes -= unpack(archive, path, room_bytes)
                archive.unlink()
    options = form.model_dump(exclude={*_FILES, "name"})
    return RecordingConfig(**paths, **options).recording()


def _check_container(path: Path) -> None:
    try:
        open_container(path, _CONTAINERS).close()
    except av.FFmpegError:
        raise InputError(
            f"{path}: it is not a whole video in a container that the server takes, such as MP4, MKV, "
            "WebM or AVI, nor a zip of frames"
        ) from None
