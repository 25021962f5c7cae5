"""Giving a map's regions and landmarks other numbers."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from navmind.core.records import DOORWAY, CognitiveMap, Plan, Region


def renumbered(
    cognitive_map: CognitiveMap, rng: np.random.Generator | None = None
) -> tuple[CognitiveMap, dict[int, int]]:
    """The map with its landmarks listed room by room and its doorways last, and their new ids.

    Regions, and otherwise the landmarks, keep their order unless ``rng`` shuffles them.
    """
    regions, landmarks = list(cognitive_map.regions), list(cognitive_map.landmarks)
    if rng:
        rng.shuffle(regions)
        rng.shuffle(landmarks)
    region_ids = {region.id: new for new, region in enumerate(regions)}
    listed_in = {id: region_ids[region.id] for region in regions for id in region.landmarks}
    rooms = {one.id: sorted(map(region_ids.__getitem__, one.rooms)) for one in landmarks}
    homes = {id: its_rooms or [listed_in[id]] for id, its_rooms in rooms.items()}
    landmarks.sort(key=lambda one: (one.label == DOORWAY, rooms[one.id]))
    ids = {one.id: new for new, one in enumerate(landmarks)}
    members = [[ids[one.id] for one in landmarks if homes[one.id][0] == new] for new in range(len(regions))]
    objects = [one.model_copy(update={"landmark": ids[one.landmark]}) for one in cognitive_map.objects]
    return CognitiveMap(
        regions=[Region(id=new, label=one.label, landmarks=members[new]) for new, one in enumerate(regions)],
        landmarks=[one.model_copy(update={"id": ids[one.id], "rooms": rooms[one.id]}) for one in landmarks],
        objects=sorted(objects, key=lambda one: one.landmark),
    ), ids


def with_ids(plan: Plan, ids: Mapping[int, int]) -> Plan:
    """A plan on the map that `renumbered` gave these ids."""
    steps = [step if step.lm is None else step.model_copy(update={"lm": ids[step.lm]}) for step in plan.steps]
    return plan.model_copy(update={"steps": steps})
