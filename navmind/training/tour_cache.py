"""Each tour's frames, decoded once, or a frozen vision tower's output for them, computed once."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate.utils import gather_object, recursively_apply, send_to_device

from navmind.core.files import write_bytes
from navmind.core.records import TourPose
from navmind.core.seeds import digest, stream
from navmind.formats.dataset import Dataset
from navmind.models.conversation import Conversation
from navmind.models.images import load_frames
from navmind.models.tour_tokens import Features, TourTokens
from navmind.training import processes


class Frames(NamedTuple):
    """The poses and the size of the frames that the model is shown of one tour."""

    poses: list[TourPose]
    shape: tuple[int, ...]
    """(n, height, width, 3)."""


@dataclass(frozen=True)
class CachedTour:
    frames: Frames
    path: Path
    encoded: bool
    """Whether the file holds the tower's output, and not the frames."""

    def layout(self, talk: Conversation, shown: Sequence[TourPose]) -> TourTokens:
        """The tokens, with these poses for the frames. `with_images` completes them."""
        if not self.encoded:
            return talk.show(_load(self.path).numpy(), shown)
        return talk.show(np.zeros(self.frames.shape, np.uint8), shown).with_features({})

    def with_images(self, tokens: TourTokens) -> TourTokens:
        return tokens.with_features(_load(self.path)) if self.encoded else tokens


def cache_tours(
    folder: Path,
    dataset: Dataset,
    chosen: dict[str, Frames],
    talk: Conversation,
    network: Any | None,
    dtype: torch.dtype,
) -> dict[str, CachedTour]:
    """Fill the cache, with the tower's output if a ``network`` is given.

    A file's name is a hash of all that decides it, so runs can share a folder.
    """
    tower = gather_object([_fingerprint(network, talk, dtype)])[0] if network else "frames"
    cached = []
    for tour in processes.share_tours([dataset.tour(tour_id) for tour_id in chosen], "Caching tours"):
        shown, shape = chosen[tour.id]
        video = hashlib.sha256(tour.video.read_bytes()).hexdigest()
        path = folder / f"{digest(tower, video, shape, *(p.frame for p in shown))[:32]}.pt"
        if not path.exists():
            frames = load_frames(tour.video, shown, talk.prompt.frame_width)
            content = _encode(network, talk.show(frames, shown), dtype) if network else torch.tensor(frames)
            write_bytes(path, _serialised(content))
        cached.append((tour.id, CachedTour(chosen[tour.id], path, network is not None)))
    return dict(gather_object(cached))


def _encode(network: Any, tokens: TourTokens, dtype: torch.dtype) -> Features:
    with torch.autocast(network.device.type, dtype, enabled=dtype != torch.float32):
        features = tokens.encode(network)
    return send_to_device(recursively_apply(lambda tensor: tensor.to(dtype), features), "cpu")


def _fingerprint(network: Any, talk: Conversation, dtype: torch.dtype) -> str:
    """The tower's output for a fixed picture, which changes with its weights, precision or processor."""
    frames = stream("tower").integers(256, size=(2, 64, 64, 3), dtype=np.uint8)
    shown = [TourPose(frame=frame, time=frame, x=0, y=0, z=0, yaw=0) for frame in range(2)]
    features = _encode(network, talk.show(frames, shown), dtype)
    return digest(recursively_apply(torch.Tensor.tolist, features))


def _serialised(content: object) -> bytes:
    buffer = io.BytesIO()
    torch.save(content, buffer)
    return buffer.getvalue()


def _load(path: Path) -> Any:
    return torch.load(path, weights_only=True)
