"""A trained head with its backbone: depth, its uncertainty and categories from one image."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import torch

from navmind.core.errors import InputError
from navmind.world2mind.perception.backbone import Backbone, patch_grid
from navmind.world2mind.perception.base import FrameEstimate, Naming
from navmind.world2mind.perception.head import head_inputs, load_head
from navmind.world2mind.perception.networks import ready
from navmind.world2mind.perception.table import SHIPPED_HEAD

SHIPPED_FOLDER = Path(__file__).with_name("shipped_head")
_NAMES_A_PIXEL = 5


class TrainedHead:
    """``name`` is the folder that ``navmind train-perception`` wrote, or `SHIPPED_HEAD`."""

    def __init__(self, name: str, dtype: torch.dtype | None = None) -> None:
        self._head = ready(load_head(SHIPPED_FOLDER if name == SHIPPED_HEAD else Path(name)))
        record = self._head.record
        self.categories: list[str] = record.categories
        self._backbone = Backbone(record.backbone, dtype)
        if self._backbone.width != record.features:
            raise InputError(f"{name}: it was trained on another model than today's {record.backbone}")

    @torch.inference_mode()
    def estimate_frame(self, rgb: np.ndarray, intrinsics: np.ndarray, up: np.ndarray) -> FrameEstimate:
        """``up`` is the world's, in the camera's axes. A camera on its side has its image turned upright."""
        turns = round(math.atan2(up[0], -up[1]) / (math.pi / 2)) % 4 if abs(up[2]) < 0.95 else 0
        columns, rows = patch_grid(rgb.shape[1], rgb.shape[0])
        for _ in range(turns):
            (fx, _, cx), (_, fy, cy) = intrinsics[:2]
            intrinsics = np.array([[fy, 0, cy], [0, fx, rgb.shape[1] - 1 - cx], [0, 0, 1]])
            rgb, up, columns, rows = np.rot90(rgb).copy(), up[[1, 0, 2]] * (1, -1, 1), rows, columns
        features = self._backbone.features([rgb], (columns, rows))
        inputs = (one.to(features.device) for one in head_inputs([rgb], [intrinsics], [up], (columns, rows)))
        with torch.autocast(features.device.type, torch.bfloat16, enabled=features.dtype == torch.bfloat16):
            output = self._head(features, *inputs)
            logits = self._head.logits(output)[0]
        chances, places = logits.float().softmax(dim=1).topk(min(_NAMES_A_PIXEL, len(self.categories)))
        depth, error, places, chances = (
            np.rot90(one.reshape(*output.log_depth.shape[1:], -1).cpu().numpy(), -turns).copy()
            for one in (output.log_depth.exp(), output.log_error.exp(), places.short(), chances.half())
        )
        return FrameEstimate(depth[..., 0], error[..., 0], Naming(places, chances))
