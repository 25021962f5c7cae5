"""``navmind export``: one split, in one format."""

from __future__ import annotations

from pathlib import Path

from navmind.evaluation.selection import split_episodes
from navmind.formats.dataset import Dataset
from navmind.generation.export.config import ExportConfig
from navmind.generation.export.conversations import read_registry, register, write_conversations
from navmind.generation.export.pointnav import write_pointnav
from navmind.models.prompts import FULL_FRAME_WIDTH, training_prompt


def export(config: ExportConfig) -> Path:
    """Export a split, and return the file that holds its episodes."""
    dataset = Dataset(config.data)
    dataset.require_video("an export")
    episodes = split_episodes(dataset, config.split)
    if config.format == "pointnav":
        path = config.out / f"{config.split}.json.gz"
        write_pointnav(dataset, episodes, config.scenes, path)
        return path
    if config.format == "objectnav":
        from navmind.generation.export.objectnav import write_objectnav

        # As in Meta's datasets, and clear of a PointNav export in the same folder.
        path = config.out / config.split / f"{config.split}.json.gz"
        write_objectnav(dataset, episodes, config, path)
        return path

    prompt = training_prompt(
        config.text_form or "compact",
        config.frames or dataset.manifest.model_frames,
        config.frame_width or FULL_FRAME_WIDTH,
    ).model_copy(update={"frame_choice": config.frame_choice or "coverage"})
    # The prefix keeps the name clear of a dataset's own SPLIT.jsonl, and of LLaMA-Factory's datasets.
    path = config.out / f"navmind_{config.split}.jsonl"
    if config.format == "ms-swift":
        # ms-swift looks for a relative path under the working directory; LLaMA-Factory, beside the file.
        write_conversations(dataset, episodes, prompt, path, absolute_paths=True)
    else:
        read_registry(config.out)  # refuses a broken one before any work is done
        write_conversations(dataset, episodes, prompt, path, absolute_paths=False)
        register(path)
    return path
