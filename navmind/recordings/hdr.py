"""Tone mapping from HDR video (HLG or PQ, in BT.2020 colours) to the SDR that models were trained on.

The curves are those of ITU-R BT.2100, and the level of white is that of BT.2408.
"""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

PQ, HLG = 16, 18
"""Their numbers among a video's transfer characteristics."""

_WHITE_NITS, _HLG_PEAK_NITS, _PQ_PEAK_NITS = 203, 1000, 10_000
_HLG_SYSTEM_GAMMA, _SDR_GAMMA = 1.2, 2.4
_KNEE = 0.75  # of white. Brighter light is compressed, so that lamps and windows keep some detail.
_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
_TO_RGB = np.array([[1, 0, 1.4746], [1, -0.16455, -0.57135], [1, 1.8814, 0]])
_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def to_sdr(ycbcr: np.ndarray, transfer: int, full_range: bool) -> np.ndarray:
    """Convert (height, width, 3) uint16 YCbCr in that transfer, to uint8 RGB."""
    black, spans = (0, (256, 256, 256)) if full_range else (16, (219, 224, 224))  # in 8-bit steps
    matrix = _TO_RGB * 256 / spans
    codes = cv2.transform(ycbcr, np.column_stack([matrix, -matrix @ (black, 128, 128) * 256]))
    light = _light_table(transfer).take(np.asarray(codes, np.uint16))
    if transfer == HLG:  # which encodes the scene's light, and leaves the contrast to the display
        gain = cv2.pow(cv2.transform(light, _LUMINANCE), _HLG_SYSTEM_GAMMA - 1)
        light *= (gain * (_HLG_PEAK_NITS / _WHITE_NITS))[..., None]
    light = np.maximum(cv2.transform(light, _TO_BT709), 0)
    # One factor for all three channels keeps the hue.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    compressed = 1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)
    light *= (compressed / peak)[..., None]
    return cv2.convertScaleAbs(cv2.pow(light, 1 / _SDR_GAMMA), alpha=255)


@cache
def _light_table(transfer: int) -> np.ndarray:
    """For each 16-bit code: in PQ the light in units of white, and in HLG the scene's light from 0 to 1."""
    code = np.linspace(0, 1, 2**16)
    if transfer == HLG:
        bright = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(code <= 0.5, code**2 / 3, bright).astype(np.float32)
    root = code ** (1 / 78.84375)
    nits = _PQ_PEAK_NITS * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return (nits / _WHITE_NITS).astype(np.float32)
