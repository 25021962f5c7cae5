"""The pipeline from perception's output to a scene."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from navmind.core.records import Pose
from navmind.mapping.walls import Walls
from navmind.recordings.frames import DepthSource, SparseDepth, Watcher
from navmind.recordings.levelling import level
from navmind.runtime.progress import progress
from navmind.world2mind.perception.base import MaskSource, RegionSource, ScoredMaskSource
from navmind.world2mind.recognition.recogniser import Recogniser
from navmind.world2mind.reconstruction.alignment import Alignment, align
from navmind.world2mind.reconstruction.evidence import Witness
from navmind.world2mind.reconstruction.free_space import (
    find_floor,
    find_walls,
    floor_area_m2,
    floor_height,
    from_storey,
)
from navmind.world2mind.reconstruction.instances import find_instances
from navmind.world2mind.reconstruction.scene import Scene
from navmind.world2mind.reconstruction.voted_instances import voted_instances
from navmind.world2mind.rooms.scene_rooms import with_rooms

_ESTIMATED_ERROR_M = 0.3


def reconstruct(
    depth: DepthSource, masks: MaskSource | RegionSource, square: bool = True, watch: Watcher | None = None
) -> Scene:
    """Map the frames into a scene, in the walls' frame.

    Without ``square``, the scene is levelled but keeps the heading of the given poses.
    ``watch`` is shown each frame, in the scene's frame, as it is mapped.
    """
    levelled, rotation = level(depth, square)
    frames = progress(levelled, "Mapping", "frame", len(depth), brief=True)
    watchers, walk = [watch] if watch else [], None
    if isinstance(depth, SparseDepth):
        walk = depth.walk if rotation is None else depth.walk @ rotation.T
    if isinstance(masks, RegionSource):
        recogniser = Recogniser(masks)
        alignment = align(frames, None, [*watchers, recogniser.watch], walk)
        height, encoder = floor_height(alignment, ()), masks.encoder
        instances, alignment = recogniser.recognise(alignment, height)
        walls = find_walls(alignment, masks.vocabulary.words, height)
    else:
        witness = Witness(masks) if isinstance(masks, ScoredMaskSource) else None
        alignment = align(frames, masks, [*watchers, witness.watch] if witness else watchers, walk)
        alignment = witness.carved(alignment) if witness else alignment
        height, encoder = floor_height(alignment, masks.categories), ""
        walls = find_walls(alignment, masks.categories, height)
        if witness:
            instances = voted_instances(witness, alignment, Walls(walls), height)
        else:
            instances = find_instances(alignment, masks.categories, Walls(walls))
    alignment = from_storey(alignment, height)
    scene = Scene(
        instances=instances,
        floor=find_floor(alignment, height, walls),
        walls=walls.round(3).tolist(),
        track=_track(alignment, height),
        floor_area_m2=floor_area_m2(alignment),
        perception=f"{depth.label}, {masks.label}",
        encoder=encoder,
        error_m=0 if walk is None else _ESTIMATED_ERROR_M,
        rotation=None if rotation is None else rotation.tolist(),
    )
    return with_rooms(scene, masks.vocabulary.rooms if isinstance(masks, RegionSource) else None)


def _track(alignment: Alignment, height: float) -> list[Pose]:
    """Between frames that are far apart it follows the walk, with the bearing of the nearest frame."""
    cameras = alignment.cameras
    if alignment.walk is not None:
        nearest = cKDTree(cameras[:, :3]).query(alignment.walk)[1]
        cameras = np.column_stack([alignment.walk, cameras[nearest, 3]])
    return [Pose(x=x, y=height, z=z, yaw=yaw) for x, _, z, yaw in cameras.round(2).tolist()]
