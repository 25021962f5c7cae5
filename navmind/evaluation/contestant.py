"""Who answers, and how they are asked: all that the settings decide before any model is loaded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from navmind.core.errors import InputError
from navmind.core.seeds import digest
from navmind.evaluation.predict_config import PredictConfig
from navmind.formats.dataset import Manifest
from navmind.formats.predictions import Provenance
from navmind.planners.baselines import baseline_label
from navmind.planners.model_setup import ModelSetup, choose_model
from navmind.world2mind.perception.config import PerceptionConfig


@dataclass(frozen=True)
class Contestant:
    label: str
    provenance: Provenance
    model: ModelSetup | None = None
    """``None`` for all but the vlm planner."""


def choose_contestant(config: PredictConfig, manifest: Manifest) -> Contestant:
    task: dict[str, Any] = {
        "dataset_id": manifest.dataset_id,
        "split": config.split,
        "planner": config.planner,
    }
    if config.planner == "world2mind":
        return _world2mind(config, manifest, task)
    if config.planner != "vlm":
        seed: dict[str, Any] = {"seed": config.seed} if config.planner == "random" else {}
        return Contestant(baseline_label(config.planner, config.seed), Provenance(**task, settings=seed))

    model = choose_model(config, manifest.model_frames, manifest.max_landmarks)
    run, prompt = model.run, model.prompt
    if run and run.gt_map and not config.gt_map:
        raise InputError(f"{config.model} was trained on given maps, and never to write one. Pass --gt-map.")
    settings = model.limits.model_dump()
    if config.base_url:
        # The address is left out: a server that comes back on another node is the same contestant.
        settings |= config.sampling | config.model_dump(include={"response_format"})
        settings |= config.model_dump(include={"served_name"}, exclude_none=True)
    provenance = Provenance(
        **task,
        model=run.origin if run else model.name,
        run_id=run.id if run else None,
        backend="endpoint" if config.base_url else "transformers",
        prompt=f"{'trained' if run else 'zero-shot'} {digest(prompt.model_dump_json())[:8]}",
        text_form=prompt.text_form,
        frames=prompt.frames,
        frame_width=prompt.frame_width,
        settings=settings,
    )
    return Contestant(model.label, provenance, model)


def _world2mind(config: PredictConfig, manifest: Manifest, task: dict[str, Any]) -> Contestant:
    from navmind.world2mind.perception.sources import Perception

    if "recorded" in (config.depth_from, config.masks_from) and not manifest.has_depth:
        raise InputError(
            f"{config.data} has no depth or category images. Generate it with --save-depth, which keeps its "
            "episodes as they are, or choose --depth-from and --masks-from."
        )
    label = f"world2mind, {config.in_a_dataset} ({Perception(config).label})"
    settings = config.model_dump(mode="json", include=PerceptionConfig.model_fields.keys() & config.changed)
    label += f", helped by {config.model}" if config.model else ""
    return Contestant(label, Provenance(**task, model=config.model, settings=settings))
