"""Finding the recording or the memory in whatever was dropped on the page: folders, zips and loose files."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from navmind.core.errors import InputError
from navmind.recordings.images import first_of, list_pictures
from navmind.recordings.pose_files import read_poses
from navmind.recordings.readers import READERS, find_recordings, matrices, tour
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import CAMERA_FILE, CATEGORIES_FILE
from navmind.serving.archives import unpack_tree
from navmind.serving.missing import POSE_FILE, VIDEO, is_colour
from navmind.serving.uploads import Settings

_MAX_ARCHIVES, _HEAD_BYTES = 20, 100
_MEMORY = re.compile(rb'\W*\{\s*"(?:format_version|cloud)"')  # as it is saved, or with its keys sorted
_FRAME_FOLDERS = ("frames", "video", "rgb", "images", "color", "colour")


def arrange(folder: Path, room_bytes: int) -> Path:
    """Unpack the archives, and put what came beside a recording's folder into it. Returns that folder."""
    archives = [path for path in folder.iterdir() if path.suffix.lower() == ".zip"]
    room_bytes = _unpack(archives, room_bytes)
    _unpack(list(folder.rglob("*.[rR]3[dD]")), room_bytes)  # these are zips too, and get the same limits
    root = _unwrapped(folder)
    holders = [path for path in root.iterdir() if _holds_a_recording(path)]
    # A file of poses is all that the loosest format needs, so it does not show that this level is whole.
    is_whole = any(reader.recognises(root) for reader in READERS.values() if reader is not matrices)
    if is_whole or len(holders) != 1 or root != folder:
        return root
    inner = _unwrapped(holders[0])
    for path in set(root.iterdir()) - set(holders):
        _move(path, inner / path.name)
    return inner


def file_names(root: Path) -> list[str]:
    return [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]


def find_memory(root: Path) -> Path | None:
    """The saved memory, if nothing else came."""
    files = [root / name for name in file_names(root)]
    if not (files and all(map(_is_memory, files))):
        return None
    return _only(sorted(files), "memories")


def open_dropped(root: Path, settings: Settings) -> Recording:
    found = find_recordings(root)
    path = _only(list(found), "recordings") or root
    reader = found.get(path, tour)
    if reader is tour or (reader is matrices and _has_a_trajectory(path)):
        return _open_loose(path, settings)
    return settings.open(recording=path, labels=_layer(path, "labels", CATEGORIES_FILE))


def _is_memory(path: Path) -> bool:
    with path.open("rb") as file:
        return _MEMORY.match(file.read(_HEAD_BYTES)) is not None


def _unpack(archives: list[Path], room_bytes: int) -> int:
    """Replace each archive by a folder of its name, or by the one folder in it. Returns the room left."""
    if len(archives) > _MAX_ARCHIVES:
        raise InputError(f"the upload has more than the limit of {_MAX_ARCHIVES} archives")
    for archive in filter(Path.is_file, sorted(archives)):
        draft = archive.with_name(".unpacked")
        room_bytes -= unpack_tree(archive, draft, room_bytes)
        archive.unlink()
        inner = _unwrapped(draft)
        _move(inner, archive.with_name(archive.stem if inner == draft else inner.name))
        shutil.rmtree(draft, ignore_errors=True)
    return room_bytes


def _unwrapped(folder: Path) -> Path:
    """The first folder downwards that holds more than one other folder."""
    inside = list(folder.iterdir())
    return _unwrapped(inside[0]) if len(inside) == 1 and inside[0].is_dir() else folder


def _move(source: Path, target: Path) -> None:
    """Folders of one name are merged, and a file replaces its namesake."""
    if source.is_dir() and target.is_dir():
        for path in list(source.iterdir()):
            _move(path, target / path.name)
        source.rmdir()
    else:
        source.replace(target)


def _holds_a_recording(path: Path) -> bool:
    """Whether it is a folder with footage, and not merely a folder of frames or of depth images."""
    if not path.is_dir() or path.name.lower() in _FRAME_FOLDERS:
        return False
    names = [f"{path.name}/{name}" for name in file_names(path)]
    return any(map(is_colour, names)) and len(list_pictures(path)) < len(names)


def _pose_files(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.iterdir() if re.search(POSE_FILE, path.name.lower()))
    return [file for file in files if file.stem == "poses"] or files


def _videos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if re.search(VIDEO, path.name.lower()))


def _has_a_trajectory(folder: Path) -> bool:
    """Whether the poses are a CSV or a TUM trajectory, and not matrices in a file of the same name."""
    try:
        return len(files := _pose_files(folder)) == 1 and len(read_poses(files[0])) > 0
    except InputError:
        return bool(_videos(folder)) and not first_of(folder, _FRAME_FOLDERS)


def _open_loose(folder: Path, settings: Settings) -> Recording:
    """Open NavMind's own layout, whatever the video and the poses are called."""
    videos = _videos(folder)
    others = [
        path for path in folder.iterdir() if path.is_dir() and any(map(is_colour, _images(path, folder)))
    ]
    frames = first_of(folder, _FRAME_FOLDERS)
    footage = [path for path in videos if path.stem == "video"] or videos or ([frames] if frames else others)
    video = _only(footage, "videos") or (folder if any(map(is_colour, _images(folder, folder))) else None)
    if video is None:
        raise InputError(f"the upload is not a recording in a known format: {', '.join(READERS)}")
    camera = folder / CAMERA_FILE
    return settings.open(
        video=video,
        poses=_only(_pose_files(folder), "files of poses"),
        depth=_layer(folder, "depth", CAMERA_FILE),
        labels=_layer(folder, "labels", CATEGORIES_FILE),
        intrinsics=camera if camera.is_file() else None,
    )


def _images(folder: Path, root: Path) -> list[str]:
    return [path.relative_to(root).as_posix() for path in list_pictures(folder)]


def _only(paths: list[Path], kind: str) -> Path | None:
    if len(paths) > 1:
        raise InputError(
            f"the upload has several {kind}: {', '.join(path.name for path in paths[:5])}. Send one."
        )
    return next(iter(paths), None)


def _layer(folder: Path, name: str, description: str) -> Path | None:
    """The folder of depth or category images. The file that describes them may have come beside it."""
    layer = folder / name
    if not layer.is_dir():
        return None
    if (folder / description).is_file() and not (layer / description).exists():
        shutil.copyfile(folder / description, layer / description)
    return layer
