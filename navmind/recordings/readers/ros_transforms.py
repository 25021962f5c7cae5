"""Where each coordinate frame of a bag was at any time, from tf or else from a topic of poses."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navmind.core.errors import InputError
from navmind.recordings.readers.ros_bag import Address, Bag, frame_name, stamp_s
from navmind.recordings.track import interpolate
from navmind.recordings.trajectory import StoredPoses

_TF_TYPES = ("TFMessage", "tfMessage")
_POSE_TYPES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped", "TransformStamped")
_WORLD = "map"  # above it, REP 105 has only the centre of the earth


@dataclass(frozen=True)
class Link:
    """The transform from a frame to its parent, over time."""

    parent: str
    poses: StoredPoses

    @property
    def moves(self) -> bool:
        return bool(np.ptp(self.poses.positions, axis=0).any() or np.ptp(self.poses.turns, axis=0).any())

    def at(self, times: np.ndarray) -> np.ndarray:
        assert self.poses.times is not None
        return interpolate(self.poses.times, self.poses.positions, self.poses.rotations(), times)


class Transforms:
    """The tree of frames. A link is taken to hold still before its first message and after its last."""

    def __init__(self, bag: Bag, camera: str) -> None:
        """If tf never moves ``camera``, a topic of poses moves the root of its tree."""
        self._bag = bag
        self._links: dict[str, Link] = {}
        # By child and parent. A robot with many joints sends millions, so they are kept flat.
        self._rows: dict[str, dict[str, array[float]]] = defaultdict(lambda: defaultdict(lambda: array("d")))
        for address, message in bag.messages(bag.topics(*_TF_TYPES)):
            for one in message.transforms:
                row = _row(one, address)
                self._rows[frame_name(one.child_frame_id)][frame_name(one.header.frame_id)].extend(row)
        if not any(link.moves for link in self.chain(camera)):
            self._add_pose_topic(camera)

    def chain(self, frame: str) -> Iterator[Link]:
        """The links from this frame up to the root."""
        seen = {_WORLD}
        while frame not in seen and (link := self._link(frame)):
            seen.add(frame)
            yield link
            frame = link.parent

    def root(self, frame: str) -> str:
        return [frame, *(link.parent for link in self.chain(frame))][-1]

    def to_root(self, frame: str, times: np.ndarray) -> np.ndarray:
        """The (n, 4, 4) transforms from a frame to its root, at these times."""
        matrices = np.tile(np.eye(4), (len(times), 1, 1))
        for link in self.chain(frame):
            matrices = link.at(times) @ matrices
        return matrices

    def between(self, source: str, target: str, time: float) -> np.ndarray | None:
        """The (4, 4) transform from one frame to another, or ``None`` if nothing joins them."""
        if self.root(source) != self.root(target):
            return None
        from_source, from_target = (self.to_root(frame, np.array([time]))[0] for frame in (source, target))
        return np.linalg.inv(from_target) @ from_source

    def _link(self, frame: str) -> Link | None:
        """Make a frame's link when it is first needed, so that bad messages about other frames do no harm."""
        if frame not in self._links and frame in self._rows:
            parent, rows = max(self._rows[frame].items(), key=lambda item: len(item[1]))
            self._links[frame] = Link(parent, self._poses(f"{parent} to {frame}", rows))
        return self._links.get(frame)

    def _poses(self, name: str, rows: ArrayLike) -> StoredPoses:
        table = np.unique(np.reshape(rows, (-1, 8)), axis=0)  # by time, and without a static link's repeats
        poses = StoredPoses(self._bag.path / name.lstrip("/"), table[:, 1:4], table[:, 4:], table[:, 0])
        return poses.select(poses.usable_rows())

    def _add_pose_topic(self, camera: str) -> None:
        bag, root = self._bag, self.root(camera)
        options = []
        for topic in bag.topics(*_POSE_TYPES):
            messages = list(bag.messages([topic]))
            first = messages[0][1]
            # A PoseStamped does not say what it is the pose of.
            child, world = frame_name(getattr(first, "child_frame_id", "")), frame_name(first.header.frame_id)
            joined = self.root(child) == root
            if len(messages) > 1 and (joined or not child or root == camera):
                options.append(((joined, len(messages)), topic, child if joined else root, world, messages))
        if not options:
            raise InputError(
                f"{bag.path}: nothing in it says how the camera's frame {camera!r} moves. It needs /tf and "
                "/tf_static from that frame up to map or odom, or a topic of Odometry or PoseStamped."
            )
        _, topic, child, world, messages = max(options, key=lambda option: option[0])
        poses = self._poses(topic, [_row(one, address) for address, one in messages])
        assert poses.times is not None
        root_to_child = np.linalg.inv(self.to_root(child, poses.times))
        matrices = Link(world, poses).at(poses.times) @ root_to_child
        self._links[root] = Link(
            f"{world} of {topic}", StoredPoses.of_matrices(poses.path, matrices, poses.times)
        )


def _row(message: Any, address: Address) -> list[float]:
    """The time, x, y, z, qx, qy, qz and qw."""
    if hasattr(message, "transform"):
        place, turn = message.transform.translation, message.transform.rotation
    else:
        pose = getattr(message.pose, "pose", message.pose)
        place, turn = pose.position, pose.orientation
    return [stamp_s(message.header, address), place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w]
