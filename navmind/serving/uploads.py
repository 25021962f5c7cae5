"""The forms of uploads, and writing their files into a folder of our own."""

# No "from __future__ import annotations": FastAPI reads these types at run time.
import shutil
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Optional

import anyio
import python_multipart
from fastapi import Request, Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import Field, PositiveFloat
from python_multipart.exceptions import FormParserError

from navmind.core.axes import PoseOf, Up
from navmind.core.config import Config
from navmind.core.errors import InputError
from navmind.core.files import validated
from navmind.recordings.config import CameraHeight, FrameRate, RecordingConfig
from navmind.recordings.recording import Recording
from navmind.serving import archives
from navmind.serving.wire import MAX_NAME_CHARS

_FILES = ("video", "poses", "depth", "labels", "intrinsics")
_MAX_FIELD_BYTES = 1000


class Settings(Config):
    """A place's name, and how to read its recording. What is left out is as the format has it."""

    name: str = Field(default="", max_length=MAX_NAME_CHARS)
    """What to call the place in lists."""
    up: Optional[Up] = None
    pose_of: Optional[PoseOf] = None
    invert_poses: bool = False
    qw_first: bool = False
    pose_scale: Optional[PositiveFloat] = None
    depth_units: Optional[PositiveFloat] = None
    camera_height: Optional[CameraHeight] = None
    fps: Optional[FrameRate] = None
    time_offset: Optional[float] = None

    def open(self, **paths: Optional[Path]) -> Recording:
        """Open the recording at these paths of `RecordingConfig`."""
        settings = self.model_dump(include=set(Settings.model_fields) - {"name"})
        return RecordingConfig.model_validate(paths | settings).recording()


class TourForm(Settings):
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


def save(upload: UploadFile, path: Path) -> Path:
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    upload.file.close()
    return path


def receive_tour(form: TourForm, folder: Path, room_bytes: int) -> Recording:
    """Save a form as a recording, under names of our own. Its archives may unpack to ``room_bytes``."""
    paths = {}
    for name in _FILES:
        if upload := getattr(form, name):
            paths[name] = path = save(upload, folder / name)
            if name in ("depth", "labels") or (name == "video" and archives.is_zip(path)):
                archive = path.rename(path.with_suffix(".zip"))
                room_bytes -= archives.unpack_images(archive, path, room_bytes)
                archive.unlink()
    return form.open(**paths)


def files_form() -> dict[str, Any]:
    """The OpenAPI description of the form that `receive_files` reads."""
    schema = Settings.model_json_schema()
    schema["properties"]["files"] = {"type": "array", "items": {"type": "string", "format": "binary"}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


async def receive_files(request: Request, folder: Path) -> Settings:
    """Write each file of a form under its own path as it arrives, since a recording may have thousands."""
    fields: dict[str, str] = {}
    count, last_file = 0, ExitStack()

    def on_field(field: Any) -> None:
        name, value = field.field_name.decode(errors="replace"), field.value or b""
        if name not in Settings.model_fields or len(value) > _MAX_FIELD_BYTES:
            raise InputError(f"{name[:50]}: it is not a file, nor the value of a setting")
        fields[name] = value.decode(errors="replace")

    def on_file(file: Any) -> None:
        nonlocal count
        last_file.close()  # only now, since older parsers flush a form's last file again
        last_file.callback(file.close)
        if (count := count + 1) > archives.MAX_FILES:
            raise InputError(f"the upload has more than the limit of {archives.MAX_FILES:,} files")
        if path := archives.relative_path(file.file_name.decode(errors="replace")):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            file.file_object.seek(0)
            with (folder / path).open("wb") as target:
                shutil.copyfileobj(file.file_object, target)

    kind = request.headers.get("content-type", "")
    if not kind.lower().startswith("multipart/form-data"):
        raise InputError("the files go in a form, as multipart/form-data")
    try:
        headers: Any = {"Content-Type": kind}
        parser = python_multipart.create_form_parser(headers, on_field, on_file)
        async for chunk in request.stream():
            await anyio.to_thread.run_sync(parser.write, chunk)
    except FormParserError as error:
        raise InputError(f"the form cannot be read ({str(error)[:200]})") from None
    finally:
        last_file.close()
    if not any(folder.iterdir()):
        raise InputError("the upload has no files")
    return validated(Settings, {name: value for name, value in fields.items() if value}, "the form")
