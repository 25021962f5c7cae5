"""The two networks: DINOv2 says which patches belong together, and SigLIP what a region shows."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import cached_assets_path
from transformers import AutoModel, AutoTokenizer

from navmind.core.errors import InputError
from navmind.core.files import write_bytes
from navmind.core.seeds import digest
from navmind.runtime.progress import progress
from navmind.world2mind.perception.backbone import IMAGENET_MEAN, IMAGENET_SPREAD
from navmind.world2mind.perception.base import Describe
from navmind.world2mind.perception.networks import load
from navmind.world2mind.perception.regions import find_regions
from navmind.world2mind.perception.table import DINO

_DINO_SIDE_PX = 252
_ATTENTION = 0.5  # 0 averages a region's patches, and 1 weighs them as the head was trained to
_TEXTS_AT_ONCE = 16


def _pixels(
    image: np.ndarray, side: int, mean: Sequence[float], spread: Sequence[float], device: torch.device
) -> torch.Tensor:
    interpolation = cv2.INTER_AREA if min(image.shape[:2]) > side else cv2.INTER_CUBIC
    values = (cv2.resize(image, (side, side), interpolation=interpolation) / 255 - mean) / spread
    return torch.from_numpy(values).permute(2, 0, 1)[None].to(device, torch.float32)


class Dino:
    def __init__(self) -> None:
        self._network, _ = load(AutoModel, None, DINO)

    @torch.inference_mode()
    def patches(self, image: np.ndarray) -> np.ndarray:
        """The (rows, columns, features) patch features of an RGB image."""
        pixels = _pixels(image, _DINO_SIDE_PX, IMAGENET_MEAN, IMAGENET_SPREAD, self._network.device)
        side = _DINO_SIDE_PX // self._network.config.patch_size
        return self._network(pixels).last_hidden_state[0, 1:].view(side, side, -1).cpu().numpy()


class Siglip:
    """A `RegionEncoder` from any SigLIP or SigLIP 2 of a fixed resolution. Embeddings have unit length."""

    def __init__(self, model: str) -> None:
        self.model, self._tokenizing = model, threading.Lock()
        self._network, self._tokenizer = load(AutoModel, AutoTokenizer, model)
        if self._network.config.model_type != "siglip":
            raise InputError(f"{model}: it is a {self._network.config.model_type}, not a SigLIP model")
        self._vision = self._network.vision_model
        self.head = self._vision.head

    @cached_property
    def describe(self) -> Describe:
        """The function that finds and embeds regions. It loads DINOv2, which `texts` does not need."""
        return partial(describe, Dino(), self)

    @torch.inference_mode()
    def tokens(self, image: np.ndarray) -> torch.Tensor:
        """The (patches, features) tokens of an RGB image."""
        pixels = _pixels(image, self._vision.config.image_size, [0.5] * 3, [0.5] * 3, self._network.device)
        return self._vision(pixels).last_hidden_state[0]

    @torch.inference_mode()
    def regions(self, image: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An embedding for each of (n, height, width) masks, from one pass over the image.

        The pooling head attends to a mask's patches alone, each by the share of it that the mask covers.
        """
        tokens, head = self.tokens(image), self.head
        side, attention = round(len(tokens) ** 0.5), head.attention
        shares = np.stack(
            [cv2.resize(m.astype(np.float32), (side, side), None, 0, 0, cv2.INTER_AREA) for m in masks]
        )
        query, keys, values = (
            torch.nn.functional.linear(inputs, weight, bias).view(len(inputs), attention.num_heads, -1)
            for inputs, weight, bias in zip(
                (head.probe[0], tokens, tokens),
                attention.in_proj_weight.chunk(3),
                attention.in_proj_bias.chunk(3),
            )
        )
        logits = (query * keys).sum(dim=2) * _ATTENTION / attention.head_dim**0.5
        inside = torch.from_numpy(shares).to(tokens).flatten(1).clamp(1e-12).log()
        weights = (logits + inside[:, :, None]).softmax(dim=1)
        pooled = attention.out_proj(torch.einsum("rph,phd->rhd", weights, values).flatten(1))
        return torch.nn.functional.normalize(pooled + head.mlp(head.layernorm(pooled))).cpu().numpy()

    def texts(self, captions: Sequence[str]) -> np.ndarray:
        """Embed captions as (n, features).

        A long list is kept beside the weights, since it costs as much as 30 images.
        """
        if len(captions) <= _TEXTS_AT_ONCE:
            return self._encode(captions)
        path, fingerprint = None, self._network.text_model.head.bias.tolist()
        with suppress(OSError, ValueError):
            path = Path(cached_assets_path("navmind"), digest(self.model, fingerprint, *captions))
            return np.frombuffer(path.read_bytes(), np.float32).reshape(len(captions), -1)
        embeddings = self._encode(captions)
        if path:
            with suppress(OSError):  # a cluster's cache may be read-only
                write_bytes(path, embeddings.tobytes())
        return embeddings

    @torch.inference_mode()
    def _encode(self, captions: Sequence[str]) -> np.ndarray:
        length = self._network.config.text_config.max_position_embeddings
        with self._tokenizing:  # it was trained on padded text, and reads the last place
            ids = self._tokenizer(
                list(captions), padding="max_length", max_length=length, truncation=True, return_tensors="pt"
            )["input_ids"].to(self._network.device)
        batches = progress(ids.split(_TEXTS_AT_ONCE), "Reading the vocabulary", "batch", brief=True)
        pooled = torch.cat([self._network.text_model(input_ids=batch).pooler_output for batch in batches])
        return torch.nn.functional.normalize(pooled).cpu().numpy()


def describe(
    dino: Dino, siglip: Siglip, image: np.ndarray, points: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """An image of region numbers for an RGB image, and an embedding for each region."""
    regions = find_regions(image, dino.patches(image), points)
    return regions, siglip.regions(image, regions == np.arange(regions.max() + 1)[:, None, None])
