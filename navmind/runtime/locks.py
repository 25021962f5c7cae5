"""Locks that keep two commands from writing one output.

They are the system's (``flock``), so one ends with its process, however that ends. NFS shares them between
machines, and so does Lustre if it is mounted with ``flock``.
"""

from __future__ import annotations

import errno
import glob
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from navmind.core.config import Config
from navmind.core.errors import InputError
from navmind.runtime.shards import Shard

log = logging.getLogger(__name__)

_IN_FOLDER = "navmind"
_TRIES = 10
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def lock_out_folder(config: Config) -> AbstractContextManager[None]:
    """Lock the folder that a command writes, if any. Its shards, and torchrun's processes, share it."""
    if config.out_folder is None:
        return nullcontext()
    return lock_folder(config.out_folder, Shard.parse(getattr(config, "shard", None) or "0/1"))


def lock_folder(folder: Path, shard: Shard | None = None) -> AbstractContextManager[None]:
    """Lock a folder. If it is made for that and stays empty, it is removed again."""
    return _lock(folder, folder / _IN_FOLDER, (shard or Shard()).of_this_process())


def lock_file(path: Path, shard: Shard | None = None) -> AbstractContextManager[None]:
    """Lock a file under all its names. Other shards of as many may share it."""
    return _lock(path, path.resolve(), shard or Shard())


def contents(folder: Path) -> list[Path]:
    """What a folder holds, apart from its locks."""
    return [path for path in folder.glob("*") if not path.match(_pattern(_IN_FOLDER))]


def _pattern(name: str) -> str:
    return f".{glob.escape(name)}.*-of-*.lock"


@contextmanager
def _lock(output: Path, subject: Path, shard: Shard) -> Iterator[None]:
    """Each shard holds a file of its own beside ``subject``. Those of any other split must be free."""
    ending = f"-of-{shard.count}.lock"
    with ExitStack() as stack:
        for folder in reversed(subject.parents):
            if not folder.exists():
                stack.callback(_remove_if_empty, folder)
        try:
            stack.enter_context(_held(subject.with_name(f".{subject.name}.{shard.index}{ending}")))
            for other in list(subject.parent.glob(_pattern(subject.name))):
                if not other.name.endswith(ending):
                    with _held(other, shared=True):  # the other shards may be looking too
                        pass
        except BlockingIOError:
            raise InputError(
                f"{output}: another command is writing it. Wait for that one, stop it, or write elsewhere."
            ) from None
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"{output}: a file stands where a folder is needed") from None
        except OSError as error:
            is_read_only = error.errno in (errno.EACCES, errno.EROFS) and output.exists()
            if error.errno in _NO_LOCKS:
                log.warning("%s: this file system has no locks. Run one command on it at a time.", output)
            elif not is_read_only:  # a finished output may be, and the command then writes nothing
                raise OSError(error.errno, error.strerror, str(output)) from None
        yield


@contextmanager
def _held(path: Path, shared: bool = False) -> Iterator[None]:
    """Hold a lock file, and remove it afterwards. Raises BlockingIOError if another holds it."""
    tries = (_acquire(path, shared) for _ in range(_TRIES))
    if (descriptor := next((one for one in tries if one is not None), None)) is None:
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)


def _acquire(path: Path, shared: bool) -> int | None:
    """Open a file and lock it. ``None`` if its last holder has removed it in the meantime."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # NFS locks only what is open for writing, which another user's file may not be.
    is_foreign = path.exists() and not os.access(path, os.W_OK)
    with ExitStack() as stack:
        try:
            descriptor = os.open(path, os.O_RDONLY if is_foreign else os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, descriptor)
            _flock(descriptor, shared)
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                stack.pop_all()
                return descriptor
        except OSError as error:
            if error.errno in _NO_LOCKS:
                path.unlink(missing_ok=True)
            if error.errno not in (errno.ENOENT, errno.ESTALE):
                raise
    return None


def _flock(descriptor: int, shared: bool) -> None:
    # Not by filelock, whose fallback for a file system with no locks is a file that outlives a killed run.
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except PermissionError:  # how Windows and SMB say that it is held
        raise BlockingIOError from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
