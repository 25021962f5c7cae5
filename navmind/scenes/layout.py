"""Where a scene's files lie in the HM3D and MP3D layouts, and how to find scenes in a download."""

from __future__ import annotations

import filecmp
import json
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from navmind.core.errors import InputError
from navmind.formats.dataset import Dataset

log = logging.getLogger(__name__)

CONFIG_SUFFIX = ".scene_dataset_config.json"
ANNOTATIONS_HEADER = "HM3D Semantic Annotations"


@dataclass(frozen=True)
class SceneFiles:
    id: str
    """Unique among the scenes found together, and safe as a folder's name."""
    kind: Literal["hm3d", "mp3d"]
    stage: Path
    config: Path | None
    """The dataset config that lists this stage and names its semantics."""

    @property
    def semantic_mesh(self) -> Path:
        return _beside(self.stage, ".semantic.glb" if self.kind == "hm3d" else "_semantic.ply")

    @property
    def annotations(self) -> Path:
        return _beside(self.stage, ".semantic.txt" if self.kind == "hm3d" else ".house")

    def require_config(self) -> Path:
        """The config, without which Habitat finds no objects in HM3D, and renders every id as 0 in MP3D."""
        if self.config is None:
            raise InputError(
                f"{self.stage}: Habitat needs a *{CONFIG_SUFFIX}, in this folder or above, that lists this "
                "scene and names its annotations. For HM3D and MP3D it is a separate download."
            )
        return self.config


def find_scenes(paths: Sequence[Path]) -> list[SceneFiles]:
    """The annotated scenes under dataset roots, split folders, scene folders or stage files, by id."""
    scenes: dict[str, SceneFiles] = {}
    unannotated = set()
    for path in paths:
        for stage in _stages(Path(os.path.normpath(Path(path).absolute()))):
            scene = _annotated(stage)
            if scene is None:
                unannotated.add(stage.resolve())
            elif not _same(scenes.setdefault(scene.id, scene), scene):
                raise InputError(
                    f"{scenes[scene.id].stage} and {stage} are different scenes with one id, {scene.id}. "
                    "Rename one, or leave it out."
                )
    if not scenes:
        found = f" ({len(unannotated)} without annotations)" if unannotated else ""
        raise InputError(
            f"{', '.join(map(str, paths))}: no annotated scene{found}. HM3D needs X.basis.glb, "
            "X.semantic.glb and X.semantic.txt (a separate download); "
            "MP3D needs X.glb, X_semantic.ply and X.house."
        )
    if unannotated:
        log.warning("Skipped %d scene(s) without semantic annotations.", len(unannotated))
    return [scenes[name] for name in sorted(scenes)]


def locate_scenes(dataset: Dataset, ids: set[str], scans: Sequence[Path]) -> dict[str, SceneFiles]:
    """The files of a dataset's scenes, by id."""
    houses = [dataset.houses / name for name in sorted(ids) if any((dataset.houses / name).glob("*.glb"))]
    # The dataset's own houses come last, and so win over a namesake among the scans.
    scenes = {scene.id: scene for paths in (scans, houses) if paths for scene in find_scenes(paths)}
    missing = sorted(ids - scenes.keys())
    if missing:
        raise InputError(
            f"{len(missing)} of the split's scenes, such as {missing[0]}, are not in "
            f"{' or '.join(map(str, [dataset.houses, *scans]))}. "
            "Pass --scenes with the scans from which the dataset was made."
        )
    return scenes


def _stem(stage: Path) -> str:
    return stage.name.removesuffix(".glb").removesuffix(".basis")


def _beside(stage: Path, suffix: str) -> Path:
    return stage.with_name(_stem(stage) + suffix)


def _is_stage(path: Path) -> bool:
    return path.suffix == ".glb" and not path.name.endswith(".semantic.glb")


def _stages(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if path.is_file():
        if not _is_stage(path):
            raise InputError(
                f"{path}: not a stage or a ProcTHOR house. Give X.basis.glb, X.glb, X.json or a folder."
            )
        yield path
        return
    for stage in filter(_is_stage, walk_files(path)):
        compressed = _beside(stage, ".basis.glb")
        if stage == compressed or not compressed.exists():
            yield stage


def walk_files(root: Path) -> Iterator[Path]:
    """The files under a folder, by name. Links are followed, once, as Habitat's downloader makes them."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if Path(folder).resolve() in visited:
            subfolders.clear()
            continue
        visited.add(Path(folder).resolve())
        subfolders.sort()
        yield from (Path(folder, name) for name in sorted(names))


def _annotated(stage: Path) -> SceneFiles | None:
    for scene in (
        SceneFiles(stage.parent.name, "hm3d", stage, None),
        SceneFiles(_stem(stage), "mp3d", stage, None),
    ):
        if scene.annotations.is_file() and scene.semantic_mesh.is_file():
            name = re.sub(r"^\.|[^\w.-]", "_", scene.id)
            return SceneFiles(name, scene.kind, stage, _config(stage))
    return None


def _same(first: SceneFiles, second: SceneFiles) -> bool:
    """Whether two scenes are copies of each other, as HM3D's minival has of scenes in val."""
    pairs = ((first.annotations, second.annotations), (first.stage, second.stage))
    return all(one.samefile(other) or filecmp.cmp(one, other, shallow=False) for one, other in pairs)


def _config(stage: Path) -> Path | None:
    for spelling in (stage, stage.resolve()):
        for folder in spelling.parents:
            for config in sorted(folder.glob(f"*{CONFIG_SUFFIX}")):
                if _covers(config, spelling):
                    return config
    return None


def _covers(config: Path, stage: Path) -> bool:
    try:
        stages = json.loads(config.read_text(encoding="utf-8"))["stages"]
        if not stages["default_attributes"]["semantic_descriptor_filename"]:
            return False
        patterns = [Path(os.path.normpath(pattern)).parts for pattern in stages["paths"][".glb"]]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    # A pattern names stages, or the folders that hold them.
    targets = [path.parts for path in (stage, stage.parent, stage.relative_to(config.parent))]
    targets.append(stage.parent.relative_to(config.parent).parts)
    return any(
        len(pattern) == len(target) and all(map(fnmatchcase, target, pattern))
        for pattern in patterns
        for target in targets
    )
