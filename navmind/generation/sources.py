"""Where a dataset's scenes come from: scans, ProcTHOR houses, or our own procedural houses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from navmind.core.errors import InputError
from navmind.generation.config import GenerateConfig
from navmind.generation.splits import choose_unseen
from navmind.generation.turning import Turn, turn_house
from navmind.scenes.house import build_house, room_count
from navmind.scenes.layout import SceneFiles, find_scenes
from navmind.scenes.library import FurnitureLibrary
from navmind.scenes.mesh import Credit, SceneMesh
from navmind.scenes.procthor.build import build_procthor
from navmind.scenes.procthor.sources import ProcthorHouse, split_procthor
from navmind.scenes.reading import read_scene
from navmind.scenes.writing import write_hm3d


@dataclass(frozen=True)
class ProceduralHouse:
    index: int

    @property
    def id(self) -> str:
        return f"house-{self.index:04d}"


Source = Union[SceneFiles, ProcthorHouse, ProceduralHouse]


def _find(paths: Sequence[Path], limit: int | None) -> list[Source]:
    houses, others = split_procthor(paths)
    sources: list[Source] = [*houses, *(find_scenes(others) if others else [])]
    return sources[:limit]


def find_sources(config: GenerateConfig) -> tuple[list[Source], list[Source]]:
    """The scenes for the three seen splits, and those for test_unseen."""
    reserved = _find(config.unseen_scenes, config.max_scenes)
    sources = [
        *map(ProceduralHouse, range(config.house_count)),
        *_find(config.scenes, config.max_scenes),
        *reserved,
    ]
    ids: set[str] = set()
    for source in sources:
        if source.id in ids:
            raise InputError(f"the scene {source.id} is given twice, or has the id of a procedural house")
        ids.add(source.id)

    if any(isinstance(source, ProcthorHouse) for source in sources):
        if config.procthor_assets is None:
            raise InputError(
                "ProcTHOR houses hold no sizes. Pass --procthor-assets with its asset-database.json."
            )
        if not config.procthor_assets.is_file():
            raise InputError(f"{config.procthor_assets}: no such file")
    if all(isinstance(source, SceneFiles) for source in sources):
        if config.furniture:
            raise InputError("--furniture furnishes procedural and ProcTHOR houses, and there are none")
        if config.turn:
            raise InputError("--turn turns procedural and ProcTHOR houses, and there are none")
    if config.furniture:
        FurnitureLibrary(config.furniture)  # refuses a bad file before any work is done

    unseen = {source.id for source in reserved}
    unseen = unseen or choose_unseen([source.id for source in sources], config.unseen_share, config.seed)
    return [s for s in sources if s.id not in unseen], [s for s in sources if s.id in unseen]


def likely_cost(source: Source, config: GenerateConfig) -> int:
    """Ranks scenes by how long they take, before any is opened: a scan's bytes, or a house's rooms."""
    if isinstance(source, SceneFiles):
        return source.stage.stat().st_size
    # A ProcTHOR house would have to be found again in its archive.
    return room_count(config.seed, source.index, config.rooms) if isinstance(source, ProceduralHouse) else 0


def scene_files(
    source: Source, config: GenerateConfig, folder: Path
) -> tuple[SceneFiles, Sequence[Credit], Turn | None]:
    """A scan's own files, or a house built and saved in ``folder``, with its models' credits and its turn."""
    if isinstance(source, SceneFiles):
        return source, (), None
    mesh, turn = scene_mesh(source, config)
    return write_hm3d(mesh, folder, source.id), mesh.credits, turn


def scene_mesh(source: Source, config: GenerateConfig) -> tuple[SceneMesh, Turn | None]:
    if isinstance(source, SceneFiles):
        return read_scene(source), None
    mesh = _build(source, config)
    turn = turn_house(mesh, config.seed, source.id) if config.turn else None
    return turn.mesh if turn else mesh, turn


def _build(source: ProceduralHouse | ProcthorHouse, config: GenerateConfig) -> SceneMesh:
    library = FurnitureLibrary(config.furniture) if config.furniture else None
    if isinstance(source, ProceduralHouse):
        return build_house(config.seed, source.index, config.rooms, library)
    assert config.procthor_assets
    return build_procthor(source, config.procthor_assets, config.seed, library)
