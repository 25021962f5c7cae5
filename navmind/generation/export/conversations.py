"""Episodes as two-turn conversations with images, which ms-swift and LLaMA-Factory both read."""

from __future__ import annotations

import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
from pydantic import RootModel

from navmind.core.files import read_json, write_bytes, write_json
from navmind.core.records import Episode, TourPose
from navmind.formats.dataset import Dataset, Tour, by_tour
from navmind.formats.text_forms import map_text, plan_text
from navmind.models.images import load_frames
from navmind.models.prompts import Prompt
from navmind.recordings.rgbd import image_path
from navmind.runtime.progress import progress

_ROLES = ("user", "assistant", "user", "assistant")
# Neither trainer has an escape, and their tags (<image>, <bbox>, <img>PATH</img>, <|im_end|>) vary by model.
_NO_TAGS = str.maketrans("<>", "‹›")
# LLaMA-Factory finds a folder's datasets, by name, through this file.
_REGISTRY = "dataset_info.json"
_Registry = RootModel[dict[str, Any]]
_REGISTRY_ENTRY = {
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "images": "images"},
    "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
}


def write_conversations(
    dataset: Dataset, episodes: Sequence[Episode], prompt: Prompt, path: Path, absolute_paths: bool
) -> None:
    """Write a line of ``path`` for each episode. The frames go beside it, and are there before it is."""
    root = path.parent.resolve()
    width = min(prompt.frame_width, dataset.manifest.camera.width)
    lines = io.BytesIO()
    for tour_id, questions in progress(by_tour(episodes).items(), "Exporting", "tour"):
        tour = dataset.tour(tour_id)
        true_map = tour.map()
        shown = prompt.shown(tour.poses())
        files = _write_frames(tour, shown, width, root / "frames")
        images = [(file if absolute_paths else file.relative_to(root)).as_posix() for file in files]
        walk = "".join(f"{prompt.pose_line(pose)}\n<image>" for pose in shown)
        first_turn = [
            prompt.before_frames + walk + prompt.after_frames,
            map_text(true_map, prompt.text_form).translate(_NO_TAGS),
        ]
        for episode in questions:
            plan = plan_text(episode.plan, prompt.text_form, true_map.landmarks)
            second_turn = [prompt.question(episode.query), plan]
            texts = first_turn + [text.translate(_NO_TAGS) for text in second_turn]
            messages = [{"role": role, "content": text} for role, text in zip(_ROLES, texts)]
            row = {"episode_id": episode.episode_id, "messages": messages, "images": images}
            lines.write(json.dumps(row).encode() + b"\n")
    write_bytes(path, lines.getvalue())


def _write_frames(tour: Tour, poses: Sequence[TourPose], width: int, root: Path) -> list[Path]:
    """Write frames as PNG, so that a trainer sees the very pixels that ours does."""
    # The name holds all that decides a frame's pixels, so exports can share a folder and reuse its frames.
    # The dataset's id would not do: it knows scenes by name alone, and outlasts a change to their files.
    folder = root / f"{tour.id}-{hashlib.sha256(tour.video.read_bytes()).hexdigest()[:8]}-w{width}"
    files = [image_path(folder, pose.frame) for pose in poses]
    missing = {file: pose for file, pose in zip(files, poses) if not file.exists()}
    if missing:
        for file, frame in zip(missing, load_frames(tour.video, list(missing.values()), width)):
            _, png = cv2.imencode(".png", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
            write_bytes(file, png.tobytes())
    return files


def read_registry(folder: Path) -> dict[str, Any]:
    path = folder / _REGISTRY
    return read_json(path, _Registry).root if path.exists() else {}


def register(conversations: Path) -> None:
    """List the file in LLaMA-Factory's registry under its stem, and keep the folder's other datasets."""
    folder = conversations.parent
    entry = {conversations.stem: {"file_name": conversations.name, **_REGISTRY_ENTRY}}
    write_json(folder / _REGISTRY, _Registry(read_registry(folder) | entry))
