"""The frozen vision transformer whose patch features the trained head reads."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from transformers import AutoModel

from navmind.core.errors import InputError
from navmind.world2mind.perception.networks import load

PATCHES = 391
"""In one image: 23 by 17 for a 4:3 frame."""
LAYERS = 3
"""How many of its layers are read, evenly spaced up to the last."""
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Grid = tuple[int, int]
"""Columns and rows of patches."""


def patch_grid(width: int, height: int) -> Grid:
    """The grid of about `PATCHES` patches that has an image's shape."""
    columns = min(max(round(math.sqrt(PATCHES * width / height)), 4), PATCHES // 4)
    return columns, round(PATCHES / columns)


def scaled(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize a colour image, by averaging if it shrinks."""
    interpolation = cv2.INTER_AREA if image.shape[1] > 1.2 * width else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=interpolation)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where it is faster than float32. On an Intel processor that takes AMX: AVX-512 is slower."""
    if device.type == "cuda":
        is_faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has: dict = getattr(torch.cpu, "get_capabilities", dict)()  # an older PyTorch cannot say
        is_faster = has.get("amx_bf16") or (has.get("avx512_bf16") and "AMD" in has["cpu_name"])
    return torch.bfloat16 if is_faster else torch.float32


class Backbone:
    """A transformers model of the ViT family, such as any size of DINOv2."""

    def __init__(self, model: str, dtype: torch.dtype | None = None) -> None:
        network, _ = load(AutoModel, None, model)
        config = network.config
        if not isinstance(getattr(config, "patch_size", None), int) or hasattr(config, "depths"):
            raise InputError(f"{model}: it is a {config.model_type}, not a vision transformer such as DINOv2")
        self.device: torch.device = network.device
        self.width: int = LAYERS * config.hidden_size
        self._network = network.to(dtype or fast_dtype(self.device))
        self._layers = [math.ceil(config.num_hidden_layers * (n + 1) / LAYERS) for n in range(LAYERS)]

    @torch.no_grad()
    def features(self, images: Sequence[np.ndarray], grid: Grid) -> torch.Tensor:
        """The (images, rows, columns, `width`) features of RGB images. Each layer's have unit variance."""
        (columns, rows), patch = grid, self._network.config.patch_size
        pixels = torch.from_numpy(np.stack([scaled(one, columns * patch, rows * patch) for one in images]))
        pixels = (pixels / 255 - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_SPREAD)
        states = self._network(
            pixels.permute(0, 3, 1, 2).to(self.device, self._network.dtype),
            output_hidden_states=True,
            interpolate_pos_encoding=True,
        ).hidden_states
        tokens = torch.stack([states[layer][:, -rows * columns :] for layer in self._layers], dim=2)
        return torch.nn.functional.layer_norm(tokens, tokens.shape[-1:]).view(len(images), rows, columns, -1)
