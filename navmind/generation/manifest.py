"""A dataset's identity, and the refusal to mix two datasets in one folder."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.core.seeds import digest
from navmind.formats.dataset import FORMAT_VERSION, LATER_SETTINGS, Dataset, Manifest
from navmind.generation.config import HOW_SETTINGS, PRESETS, GenerateConfig
from navmind.generation.sources import Source
from navmind.scenes.layout import SceneFiles
from navmind.sim.backends import default_simulator, simulator_version

log = logging.getLogger(__name__)

_NOT_SETTINGS = {*HOW_SETTINGS, "max_scenes"}
_OUTPUTS = ("tours", "episodes", "records", "scenes", "logs", "stats.json", "README.md", "card.png")


def make_manifest(config: GenerateConfig, seen: Sequence[Source], unseen: Sequence[Source]) -> Manifest:
    """Describe a dataset. Scenes and files go by name, so that its id does not depend on their paths."""
    simulator = config.simulator or (default_simulator() if config.video else "embedded")
    as_before = {name for name, value in LATER_SETTINGS.items() if getattr(config, name) == value}
    settings = config.model_dump(mode="json", exclude=_NOT_SETTINGS | as_before) | {
        "simulator": simulator,
        "houses": config.house_count,
        "episodes": None if config.has_totals else config.episodes_per_tour,
        "scenes": [source.id for source in seen],
        "unseen_scenes": [source.id for source in unseen],
        "procthor_assets": config.procthor_assets and config.procthor_assets.name,
        "furniture": [path.name for path in config.furniture],
    }
    # Depth images change no episode, so one predictions file suits a dataset with them and one without.
    identity = {name: value for name, value in settings.items() if name != "save_depth"}
    # The same settings gave other episodes of scans in earlier releases, so their ids must not recur.
    if has_scans := any(isinstance(source, SceneFiles) for source in (*seen, *unseen)):
        identity["screens_scans"] = True
    return Manifest(
        format_version=FORMAT_VERSION,
        dataset_id=digest(json.dumps(identity, sort_keys=True))[:6],
        settings=settings,
        seed=config.seed,
        agent=Agent(),
        simulator=simulator,
        simulator_version=simulator_version(simulator),
        screens_scans=has_scans,
        **PRESETS[config.preset]._asdict() | ({} if config.video else {"model_frames": 0}),
    )


def claim(dataset: Dataset, manifest: Manifest) -> None:
    """Start a new dataset, or make sure that the one in the folder is this one."""
    # Looked for before the manifest, which another shard may be writing at this moment.
    clash = next((name for name in _OUTPUTS if (dataset.root / name).exists()), None)
    path = dataset.root / "manifest.json"
    if not path.exists():
        if clash:
            raise InputError(
                f"{dataset.root} is not a dataset, but already holds '{clash}'. Choose another --out."
            )
        write_json(path, manifest)
    stored = {"save_depth": False} | LATER_SETTINGS | dataset.manifest.settings
    changed = [key for key, value in (LATER_SETTINGS | manifest.settings).items() if stored.get(key) != value]
    if changed:
        raise InputError(
            f"{dataset.root} was made with other settings ({', '.join(changed)}). Choose another --out."
        )
    if manifest.screens_scans and not dataset.manifest.screens_scans:
        log.warning(
            "%s was begun by an earlier release, so it goes on as it began: any label of a scan can be a "
            "goal, even 'door knob'. To keep to what a person would name, choose another --out.",
            dataset.root,
        )
