"""A `Detector` for any words: SAM 3, through transformers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, Sam3Model, Sam3Processor

from navmind.core.errors import InputError
from navmind.models.hub import loading_errors
from navmind.recordings.frames import DepthFrame
from navmind.world2mind.perception.base import Detection
from navmind.world2mind.perception.masks import COMMON, distinct
from navmind.world2mind.perception.networks import load

_KEPT_TEXTS = 1024


class Sam3:
    """SAM 3, with each frame and each category encoded once. Only the decoder runs for each pair."""

    def __init__(self, model: str, threshold: float) -> None:
        self._threshold = threshold
        with loading_errors(model):
            kind = AutoConfig.from_pretrained(model).model_type
        if kind not in ("sam3", "sam3_video"):  # the published weights hold the video tracker too
            raise InputError(f"{model} is a '{kind}' model, and not SAM 3")
        self._network, self._processor = load(Sam3Model, Sam3Processor, model)
        self._prompt = lru_cache(_KEPT_TEXTS)(self._encode)

    def categories(self, wanted: Sequence[str]) -> list[str]:
        return distinct(wanted or COMMON)

    def _encode(self, category: str) -> dict[str, Any]:
        tokens = self._processor(text=category, return_tensors="pt").to(self._network.device)
        if tokens.input_ids.shape[1] > self._network.config.text_config.max_position_embeddings:
            raise InputError(
                f"the category {category[:60]!r} is too long for SAM 3. Give a short noun phrase."
            )
        # forward() wants the whole output, and not its pooler_output as transformers' own example has it.
        features = self._network.get_text_features(tokens.input_ids, attention_mask=tokens.attention_mask)
        return {"text_embeds": features, "attention_mask": tokens.attention_mask}

    @torch.inference_mode()
    def detect(self, rgb: np.ndarray, frame: DepthFrame, categories: Sequence[str]) -> list[Detection]:
        pixels = self._processor(
            images=rgb, input_data_format="channels_last", return_tensors="pt"
        ).pixel_values
        vision = self._network.get_vision_features(pixels.to(self._network.device))
        detections = []
        for category in categories:
            (found,) = self._processor.post_process_instance_segmentation(
                self._network(vision_embeds=vision, **self._prompt(category)),
                threshold=self._threshold,
                target_sizes=[frame.depth.shape],
            )
            masks = found["masks"].bool().cpu().numpy()
            detections += [Detection(category, *pair) for pair in zip(found["scores"].tolist(), masks)]
        return detections
