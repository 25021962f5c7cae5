"""A `Detector` that runs on a CPU: DETR's boxes, cut by depth.

COCO has no wardrobe, dresser, counter, desk or cabinet. DETR takes a bathtub for a sink, and a picture on a
wall for a tv.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from navmind.core.errors import InputError
from navmind.core.labels import noun_phrase
from navmind.recordings.frames import DepthFrame
from navmind.world2mind.perception.base import Detection
from navmind.world2mind.perception.masks import COMMON, distinct
from navmind.world2mind.perception.networks import load
from navmind.world2mind.perception.surfaces import cut_box, smooth_surfaces

log = logging.getLogger(__name__)

# Names for a COCO class beside its own and its synonyms.
_ALSO = {
    "oven": ("stove",),
    "dining table": ("table",),
    "tv": ("monitor",),
    "remote": ("remote control",),
    "sports ball": ("ball",),
    "cup": ("mug",),
}
# COCO numbers these but has no images of them, so its 91-class detectors never find one.
_COCO_CLASSES = 91
_UNLEARNT = {
    "n/a",
    "street sign",
    "hat",
    "shoe",
    "eye glasses",
    "plate",
    "mirror",
    "window",
    "desk",
    "door",
    "blender",
}
_MOST_MAGNIFIED, _SHORT_SIDE_PX = 2, 800


class Detr:
    def __init__(self, model: str, threshold: float) -> None:
        self._model, self._threshold = model, threshold
        self._network, self._processor = load(AutoModelForObjectDetection, AutoImageProcessor, model)
        classes = self._network.config.id2label
        self._names = {
            number: [noun_phrase(one) for one in (name, *_ALSO.get(name, ()))]
            for number, name in classes.items()
            if not (len(classes) == _COCO_CLASSES and name.lower() in _UNLEARNT)
        }

    def categories(self, wanted: Sequence[str]) -> list[str]:
        known = {name for names in self._names.values() for name in names}
        asked = distinct(wanted or COMMON)
        unknown = [name for name in asked if noun_phrase(name) not in known]
        if unknown == asked:
            raise InputError(
                f"{self._model} knows none of {', '.join(asked)}. It knows {', '.join(sorted(known))}."
            )
        if wanted and unknown:
            log.warning("%s has no class for %s", self._model, ", ".join(unknown))
        return [name for name in asked if name not in unknown]

    @torch.inference_mode()
    def detect(self, rgb: np.ndarray, frame: DepthFrame, categories: Sequence[str]) -> list[Detection]:
        # Magnifying a small frame further adds no detail, and the cost follows the area.
        side = min(_SHORT_SIDE_PX, _MOST_MAGNIFIED * min(rgb.shape[:2]))
        inputs = self._processor(
            images=rgb,
            size={"shortest_edge": side, "longest_edge": 2 * side},
            input_data_format="channels_last",
            return_tensors="pt",
        )
        (found,) = self._processor.post_process_object_detection(
            self._network(**inputs.to(self._network.device)), self._threshold, [frame.depth.shape]
        )
        asked = {noun_phrase(name): name for name in categories}
        surfaces = smooth_surfaces(frame.depth, frame.intrinsics)
        detections = []
        for number, score, box in zip(*(found[key].tolist() for key in ("labels", "scores", "boxes"))):
            if names := [name for name in self._names.get(number, ()) if name in asked]:
                mask = cut_box(np.array(box), frame.depth, frame.intrinsics, surfaces)
                detections.append(Detection(asked[names[0]], score, mask))
        return detections
