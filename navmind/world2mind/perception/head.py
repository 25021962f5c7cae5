"""The small trained network that turns a backbone's features into depth, its uncertainty and categories."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveInt
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional

from navmind.core.errors import InputError
from navmind.core.files import read_versioned, write_bytes, write_json
from navmind.core.records import Record
from navmind.models.hub import loading_errors
from navmind.world2mind.perception.backbone import Grid, scaled

FORMAT_VERSION = 1
RECORD_FILE, WEIGHTS_FILE = "head.json", "head.safetensors"
OUTPUTS_A_PATCH = 4
"""Along each side."""
_PIXELS_AN_OUTPUT = 3
_COARSE, _MIDDLE, _FINE, _NAMING = 160, 64, 32, 192  # channels
_RAYS = 6
_LEAST_SLOPE = 0.08
_USUAL_LOG_DEPTH, _USUAL_LOG_ERROR = 0.7, -2.5


class HeadRecord(Record):
    """All that is needed to rebuild a head around its weights."""

    format_version: int = FORMAT_VERSION
    backbone: str
    features: PositiveInt = Field(le=100_000)
    categories: list[str] = Field(min_length=1, max_length=2047)


class Output(NamedTuple):
    log_depth: Tensor
    """(images, height, width)."""
    log_error: Tensor
    """The log of the expected error in `log_depth`, once the whole image's scale is right."""
    maps: tuple[Tensor, ...]
    """What `Head.logits` reads."""


def head_inputs(
    images: Sequence[np.ndarray], intrinsics: Sequence[np.ndarray], ups: Sequence[np.ndarray], grid: Grid
) -> tuple[Tensor, Tensor]:
    """The images at the head's size, and for each camera the (3, 3) matrix that `_rays` reads.

    ``ups`` are the world's up in each camera's axes.
    """
    side = OUTPUTS_A_PATCH * _PIXELS_AN_OUTPUT
    colours = np.stack([scaled(image, grid[0] * side, grid[1] * side) for image in images])
    cameras = []
    for image, lens, up in zip(images, intrinsics, ups):
        height, width = image.shape[:2]
        rays = np.linalg.inv(lens) @ [[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]]
        cameras.append([rays[0], rays[1], up @ rays])
    return torch.from_numpy(colours), torch.tensor(np.array(cameras), dtype=torch.float32)


def _rays(cameras: Tensor, like: Tensor) -> Tensor:
    """What each cell of a map knows of the camera: its ray, how the ray climbs, and the cell's angular size.

    The log depth of a floor or a ceiling is a constant less the log of that climb, so those logs are given.
    """
    rows, columns = like.shape[-2:]
    v, u = ((torch.arange(count, device=like.device) + 0.5) / count for count in (rows, columns))
    across, down, rise = (
        cameras[..., 0, None, None] * u
        + cameras[..., 1, None, None] * v[:, None]
        + cameras[..., 2, None, None]
    ).unbind(1)
    size = (cameras[:, 0, 0] * cameras[:, 1, 1]).log()[:, None, None].expand_as(rise)
    slopes = [slope.clamp(_LEAST_SLOPE).log() + 1.5 for slope in (rise, -rise)]
    return torch.stack([across, down, rise, size, *slopes], dim=-1).permute(0, 3, 1, 2).to(like.dtype)


class _Convolution(nn.Module):
    """A convolution with batch normalisation. Its weight is kept as a matrix, which is what Muon takes."""

    def __init__(self, inputs: int, outputs: int, side: int = 3, dilation: int = 1) -> None:
        super().__init__()
        self.weight = nn.Linear(side * side * inputs, outputs).weight
        self.norm = nn.BatchNorm2d(outputs)
        self._shape, self._dilation = (outputs, side, side, inputs), dilation

    def forward(self, *maps: Tensor) -> Tensor:
        kernel, padding = self.weight.view(self._shape).permute(0, 3, 1, 2), self._shape[1] // 2
        joined = torch.cat(maps, dim=1) if len(maps) > 1 else maps[0]
        return self.norm(functional.conv2d(joined, kernel, None, 1, padding * self._dilation, self._dilation))


class _Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.first, self.second = _Convolution(width, width, dilation=dilation), _Convolution(width, width)
        nn.init.constant_(self.second.norm.weight, 0.3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features.relu()).relu())


def _doubled(features: Tensor) -> Tensor:
    """Trade channels for twice the resolution, as pixel_shuffle does, with channels last throughout."""
    count, channels, rows, columns = features.shape
    cells = features.permute(0, 2, 3, 1).reshape(count, rows, columns, 2, channels // 2).transpose(2, 3)
    return cells.reshape(count, 2 * rows, 2 * columns, -1).permute(0, 3, 1, 2)


def _packed(features: Tensor, side: int) -> Tensor:
    """Trade resolution for channels."""
    count, _, rows, columns = features.shape
    cells = (
        features.permute(0, 2, 3, 1).reshape(count, rows // side, side, columns // side, -1).transpose(2, 3)
    )
    return cells.flatten(3).permute(0, 3, 1, 2)


class Head(nn.Module):
    """A U-Net whose bottom is fed by the backbone, and whose skip connections come from the image itself."""

    def __init__(self, record: HeadRecord) -> None:
        super().__init__()
        self.record = record
        self.fine_in = _Convolution(3 * _PIXELS_AN_OUTPUT**2, _FINE)
        self.middle_in = _Convolution(4 * _FINE, _MIDDLE, 1)
        self.coarse_in = _Convolution(4 * _MIDDLE + _RAYS, _COARSE, 1)
        self.features_in = _Convolution(record.features, _COARSE, 1)
        self.coarse = nn.Sequential(*(_Residual(_COARSE, dilation) for dilation in (1, 4, 2)))
        self.to_middle, self.middle = _Convolution(_COARSE, 4 * _MIDDLE, 1), _Residual(_MIDDLE)
        self.to_fine, self.fine = _Convolution(_MIDDLE, 4 * _FINE, 1), _Residual(_FINE)
        self.coarse_depth, self.fine_depth = nn.Linear(_COARSE, 1), nn.Linear(_FINE + _RAYS, 2)
        self.naming = nn.Linear(_COARSE + _MIDDLE + _FINE, _NAMING)
        self.names = nn.Linear(_NAMING, len(record.categories))
        for layer in self.coarse_depth, self.fine_depth:
            nn.init.zeros_(layer.weight)

    def forward(self, features: Tensor, colours: Tensor, cameras: Tensor) -> Output:
        """Takes `Backbone.features` and `head_inputs`."""
        image = _packed(colours.permute(0, 3, 1, 2), _PIXELS_AN_OUTPUT).to(features.dtype) / 64 - 2
        fine = self.fine_in(image)
        middle = self.middle_in(_packed(fine.relu(), 2))
        coarse = self.features_in(features.permute(0, 3, 1, 2))
        coarse = self.coarse(coarse + self.coarse_in(_packed(middle.relu(), 2), _rays(cameras, coarse)))
        middle = self.middle(middle + _doubled(self.to_middle(coarse.relu())))
        fine = self.fine(fine + _doubled(self.to_fine(middle.relu())))
        with torch.autocast(fine.device.type, enabled=False):  # bfloat16 would round depth to 0.4%
            broad = self.coarse_depth(coarse.permute(0, 2, 3, 1).float()).permute(0, 3, 1, 2)
            broad = functional.interpolate(broad, fine.shape[-2:], mode="bilinear")[:, 0]
            cells = torch.cat([fine.float(), _rays(cameras, fine.float())], dim=1).permute(0, 2, 3, 1)
            detail, error = self.fine_depth(cells).unbind(-1)
        return Output(broad + detail + _USUAL_LOG_DEPTH, error + _USUAL_LOG_ERROR, (coarse, middle, fine))

    def logits(self, output: Output, pixels: Tensor | None = None) -> Tensor:
        """The (images, pixels, categories) logits of all pixels, or of those with these flat indices."""
        count, height, width = output.log_depth.shape
        if pixels is None:
            pixels = torch.arange(height * width, device=output.log_depth.device).expand(count, -1)
        images = torch.arange(count, device=pixels.device)[:, None]
        parts = []
        for level in output.maps:
            step, cells = height // level.shape[2], level.permute(0, 2, 3, 1)
            rows = (images * level.shape[2] + pixels // width // step) * level.shape[
                3
            ] + pixels % width // step
            parts.append(cells.flatten(0, 2).index_select(0, rows.flatten()).view(*rows.shape, -1))
        return self.names(self.naming(torch.cat(parts, dim=-1)).relu())


def save_head(head: Head, folder: Path) -> None:
    """Write the weights, in half precision, and then the record that marks the head as whole."""
    weights = {
        name: (value.half() if value.dim() > 1 else value).cpu() for name, value in head.state_dict().items()
    }
    write_bytes(folder / WEIGHTS_FILE, save(weights), fsync=True)
    write_json(folder / RECORD_FILE, head.record)


def load_head(folder: Path) -> Head:
    if not (folder / RECORD_FILE).is_file():
        raise InputError(f"{folder}: it has no {RECORD_FILE}. Give the --out of a finished train-perception.")
    head = Head(read_versioned(folder / RECORD_FILE, HeadRecord, FORMAT_VERSION))
    with loading_errors(str(folder)):
        weights = load_file(folder / WEIGHTS_FILE)
    try:
        head.load_state_dict(weights)
    except RuntimeError:
        raise InputError(f"{folder}: {WEIGHTS_FILE} does not fit {RECORD_FILE}") from None
    return head.eval()
