"""The Python API, for a planner on a server. It imports nothing that a planner needs."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from navmind.api.route import Route, route_request
from navmind.core.axes import Up
from navmind.core.config import FilePath, from_keywords
from navmind.core.errors import InputError
from navmind.core.files import write_bytes, write_json
from navmind.core.records import CognitiveMap, Pose, Room
from navmind.recordings.config import RecordingConfig, path_keyword
from navmind.recordings.rgbd import CAMERA_FILE, CONFIDENCE_FOLDER
from navmind.serving.transport import HttpTransport
from navmind.serving.wire import MAX_NAME_CHARS, PlaceInfo, ServerInfo, read_token

_PARTS = ("video", "poses", "depth", "labels")


class RemotePlace:
    """A `Place` on a server. It stays there until it is deleted, or a server with no store stops."""

    def __init__(self, transport: HttpTransport, info: PlaceInfo) -> None:
        self._transport, self._info, self._path = transport, info, _path(info.id)

    @property
    def id(self) -> str:
        return self._info.id

    @property
    def name(self) -> str:
        return self._info.name

    @property
    def up(self) -> Up:
        """The axis that points up, in all that it takes and gives."""
        return self._info.up

    @property
    def upside_down(self) -> bool:
        """Whether the depth showed that this axis points down, so that a growing yaw turns right."""
        return self._info.upside_down

    @property
    def map(self) -> CognitiveMap:
        return self._transport.read(CognitiveMap, "GET", f"{self._path}/map")

    @property
    def rooms(self) -> list[Room]:
        return self._transport.read(list[Room], "GET", f"{self._path}/rooms")

    def route(self, start: str | Pose, goal: str) -> Route:
        """Plan a route from a description or from the present pose. Raises `NoRoute` if there is none."""
        request = route_request(start, goal).model_dump(mode="json")
        return self._transport.read(Route, "POST", f"{self._path}/routes", json=request)

    def picture(self, route: Route | None = None) -> bytes:
        """The place from above, with the route on it, as PNG."""
        return self._transport.fetch(
            "POST", f"{self._path}/picture", json=route and route.model_dump(mode="json")
        )

    def save(self, path: FilePath) -> None:
        """The memory of the place, as a file on this machine."""
        write_bytes(Path(path), self._transport.fetch("GET", f"{self._path}/memory"), fsync=True)

    def rename(self, name: str) -> None:
        """Change the place's name on the server."""
        self._info = self._transport.read(PlaceInfo, "PATCH", self._path, json={"name": name})

    def delete(self) -> None:
        self._transport.fetch("DELETE", self._path)


class RemotePlanner:
    """A `Planner` on a server, made by `connect`. Threads may share one."""

    def __init__(self, transport: HttpTransport) -> None:
        self._transport, self._server = transport, transport.read(ServerInfo, "GET", "/info")

    @property
    def label(self) -> str:
        return self._server.planner

    def watch(
        self, video: FilePath, poses: FilePath | None = None, *, up: Up | None = None, **settings: Any
    ) -> RemotePlace:
        """Upload a tour from this machine, and wait until it is mapped."""
        path = {path_keyword(Path(video), poses, settings.get("depth"), sends_archives=True): video}
        config = from_keywords(RecordingConfig, "watch", **path, poses=poses, up=up, **settings)
        recording = config.recording()
        if recording.depth is None and recording.contents and recording.contents.has_any_up:
            raise InputError(
                f"{video}: a server needs depth, or poses that are level and in metres. Map it on this "
                "machine, save the place, and load that on the server."
            )
        options = config.model_dump(exclude={*_PARTS, "source", "intrinsics"}, exclude_defaults=True)
        with TemporaryDirectory(prefix="navmind-") as folder:
            if recording.contents:  # only its keyframes are sent
                from navmind.recordings.conversion import write_own_layout

                recording = write_own_layout(recording, Path(folder))
                options = config.model_dump(include={"camera_height"}, exclude_none=True) | {
                    "up": recording.up
                }
            files = {name: file for name in _PARTS if (file := getattr(recording, name))}
            if recording.depth is None and (camera := recording.colour_camera()):
                write_json(files.setdefault("intrinsics", Path(folder, CAMERA_FILE)), camera)
            return self._upload("/places", Path(video), files, options)

    def load(self, path: FilePath) -> RemotePlace:
        """Upload a memory that the same planner saved."""
        return self._upload("/memories", Path(path), {"memory": Path(path)}, {})

    def place(self, id: str) -> RemotePlace:
        """One that is on the server already."""
        return RemotePlace(self._transport, self._transport.read(PlaceInfo, "GET", _path(id)))

    def places(self) -> list[RemotePlace]:
        """The places on the server, oldest first."""
        return [
            RemotePlace(self._transport, info)
            for info in self._transport.read(list[PlaceInfo], "GET", "/places")
        ]

    def _upload(
        self, to: str, source: Path, paths: Mapping[str, Path], options: Mapping[str, Any]
    ) -> RemotePlace:
        limit = self._server.max_upload_bytes
        with ExitStack() as stack:
            try:
                size = sum(file.stat().st_size for path in paths.values() for file in _files(path))
                if size > limit:
                    raise InputError(
                        f"{source}: the upload is {size:,} bytes, and the server's limit is {limit:,}"
                    )
                files = {name: (name, stack.enter_context(_opened(path))) for name, path in paths.items()}
            except OSError as error:
                raise InputError(f"{error.filename}: {error.strerror}") from None
            name = "/".join(source.absolute().parts[-2:]).encode(errors="replace").decode()[-MAX_NAME_CHARS:]
            info = self._transport.read(PlaceInfo, "POST", to, files=files, data={**options, "name": name})
        return RemotePlace(self._transport, info)


def connect(url: str, *, token: str | None = None, timeout_s: float | None = None) -> RemotePlanner:
    """The planner of ``navmind serve``. The token is by default NAVMIND_TOKEN; answers have no time limit."""
    return RemotePlanner(HttpTransport(url, read_token(token), timeout_s))


def _path(id: str) -> str:
    return f"/places/{quote(id, safe='')}"


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in (*path.iterdir(), *path.glob(f"{CONFIDENCE_FOLDER}/*")) if file.is_file())


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """A folder goes as a zip."""
    with TemporaryFile() if path.is_dir() else path.open("rb") as upload:
        if path.is_dir():
            with zipfile.ZipFile(upload, "w", strict_timestamps=False) as zipped:
                for file in _files(path):
                    zipped.write(file, file.relative_to(path))
        yield upload
