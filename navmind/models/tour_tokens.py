"""A tour as a network takes it: tokens, with either pixels or the vision tower's output."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from accelerate.utils import send_to_device
from transformers.utils import ModelOutput

Features = dict[str, Any]
"""What the language model reads of the vision tower's output: tensors, in lists."""

_READ_OF_THE_TOWER = ("pooler_output", "deepstack_features")


def backbone(network: Any) -> Any:
    """The vision tower and the language model, without the head or an adapter's wrapper."""
    return (network.get_base_model() if hasattr(network, "peft_config") else network).base_model


def takes_features(network: Any) -> bool:
    return "mm_encoder_outputs" in inspect.signature(backbone(network).forward).parameters


@dataclass(frozen=True)
class TourTokens:
    """The tokens and images of turn 1, up to the map's first token."""

    ids: list[int]
    token_types: dict[str, torch.Tensor]
    """The processor's (1, tokens) marks of which tokens are pictures, under the model's names for them."""
    media: dict[str, torch.Tensor]
    """The rest of the processor's output: pixels and their layout."""
    features: Features | None = None

    @property
    def _modality(self) -> str:
        return "video" if "video_grid_thw" in self.media else "image"

    def positions(self, network: Any) -> torch.Tensor:
        """(1, tokens) positions or, for Qwen's kind, (3, 1, tokens): time, row and column."""
        ids = torch.tensor([self.ids])
        if not hasattr(backbone(network), "get_rope_index"):
            return torch.arange(len(self.ids))[None]
        return backbone(network).get_rope_index(ids, **self.token_types, **self.media)[0]

    def vision_inputs(self, device: torch.device) -> dict[str, Any]:
        inputs = send_to_device(self.media, device)
        if self.features is not None:
            output = ModelOutput(**send_to_device(self.features, device))
            inputs["mm_encoder_outputs"] = {self._modality: output}
        return inputs

    def followed_by(self, text: Sequence[int], device: torch.device) -> dict[str, Any]:
        """The inputs of one plain sequence, whose positions and mask the network works out for itself."""
        types = {
            name: torch.nn.functional.pad(marks, (0, len(text))).to(device)
            for name, marks in self.token_types.items()
        }
        ids = torch.tensor([[*self.ids, *text]], device=device)
        return {"input_ids": ids, **types, **self.vision_inputs(device)}

    @torch.no_grad()
    def encode(self, network: Any) -> Features:
        encoder = getattr(backbone(network), f"get_{self._modality}_features")
        wanted = inspect.signature(encoder).parameters
        inputs = {name: tensor.to(network.device) for name, tensor in self.media.items() if name in wanted}
        output = encoder(**inputs, return_dict=True)
        return {name: output[name] for name in _READ_OF_THE_TOWER if name in output}

    def with_features(self, features: Features) -> TourTokens:
        layout = {name: tensor for name, tensor in self.media.items() if not name.startswith("pixel_")}
        return replace(self, media=layout, features=features)

    def encoded(self, network: Any) -> TourTokens:
        """A copy with the vision tower's output, for a tour that is read several times."""
        if self.features is not None or not (self.media and takes_features(network)):
            return self
        return self.with_features(self.encode(network))
