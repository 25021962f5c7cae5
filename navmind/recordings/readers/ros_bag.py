"""The messages of a ROS 1 or ROS 2 bag, read with `rosbags`. It needs no ROS."""

from __future__ import annotations

import threading
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from navmind.core.errors import InputError


class Address(NamedTuple):
    """Where a message is in its bag."""

    topic: str
    received_ns: int
    rank: int
    """Among the topic's messages of that instant. A simulated clock gives many the same."""


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()  # an SQLite connection serves one thread
        with self._reader() as reader:
            self.types = {
                one.topic: one.msgtype.rpartition("/")[2] for one in reader.connections if one.msgcount
            }
            """The type of each topic that has messages, without its package: "Image"."""

    def topics(self, *types: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[Address, Any]]:
        """Yield the topics' messages, in the order in which they were received."""
        if not topics:
            return
        ranks: Counter[tuple[str, int]] = Counter()
        with self._reader() as reader:
            connections = [one for one in reader.connections if one.topic in topics]
            for connection, received_ns, data in reader.messages(connections):
                address = Address(connection.topic, received_ns, ranks[connection.topic, received_ns])
                ranks[connection.topic, received_ns] += 1
                yield address, reader.deserialize(data, connection.msgtype)

    def first(self, topic: str) -> Any:
        for _, message in self.messages([topic]):
            return message
        raise InputError(f"{self.path}: its index counts messages on {topic}, but there are none")

    def message(self, address: Address) -> Any:
        with self._reader() as reader:
            connections = [one for one in reader.connections if one.topic == address.topic]
            found = reader.messages(connections, address.received_ns, address.received_ns + 1)
            connection, _, data = next(islice(found, address.rank, None))
            return reader.deserialize(data, connection.msgtype)

    @contextmanager
    def _reader(self) -> Iterator[Any]:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore

        try:
            if not hasattr(self._local, "reader"):
                # Bags from before ROS 2 Iron do not hold their messages' definitions.
                reader = AnyReader([self.path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
                reader.open()
                self._local.reader = reader
                weakref.finalize(self, _close, reader)
            yield self._local.reader
        except Exception as error:  # each storage, decompressor and decoder has errors of its own
            raise InputError(f"{self.path}: it cannot be read as a ROS bag ({error})") from None


def _close(reader: Any) -> None:
    with suppress(Exception):  # SQLite refuses from another thread, and closes when it is collected
        reader.close()


def stamp_s(header: Any, address: Address) -> float:
    """When the data was taken, or if the sender did not say, when it was received."""
    return float(header.stamp.sec + header.stamp.nanosec / 1e9 or address.received_ns / 1e9)


def frame_name(frame_id: str) -> str:
    """A coordinate frame's name, without the slash that ROS 1 may put before it."""
    return frame_id.lstrip("/")
