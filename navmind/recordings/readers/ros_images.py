"""The pixels of sensor_msgs/Image and CompressedImage messages."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.images import read_picture
from navmind.recordings.layers import read_layer
from navmind.recordings.limits import check_frame_size

_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
# Each encoding's channels, and OpenCV's conversion to RGB. OpenCV names a Bayer pattern by its second row.
_COLOURS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8UC1": (1, cv2.COLOR_GRAY2RGB),
}
_DEPTH_HEADER = struct.Struct("<iff")  # compressedDepth's: a format, and two numbers that quantise floats


def encoding(message: Any) -> str:
    """A message's encoding. For a compressed image, the one that it had before, or else its file type."""
    return str(message.encoding if hasattr(message, "encoding") else message.format.partition(";")[0].strip())


def is_depth(topic: str, message: Any) -> bool:
    """Whether a message is depth. Infrared images are 16-bit too, so the topic's name counts."""
    return encoding(message) in _DEPTH_TYPES and "depth" in topic.lower() and "conf" not in topic.lower()


def is_colour(message: Any) -> bool:
    return encoding(message) in (*_COLOURS, "jpeg", "jpg", "png")


def is_grey(message: Any) -> bool:
    return encoding(message) in ("mono8", "8UC1")


def read_colour(message: Any, name: Path) -> np.ndarray:
    """Decode a message as (height, width, 3) RGB."""
    if not is_colour(message):
        raise InputError(f"{name}: the encoding {encoding(message)!r} is not one of colour")
    channels, conversion = _COLOURS.get(encoding(message), (3, None))
    if hasattr(message, "format"):
        pixels = read_picture(name, message.data.tobytes())
        if not encoding(message).startswith("bayer"):
            return pixels
        pixels = pixels[..., 0]
    else:
        pixels = _raw(message, np.dtype("u1"), channels, name)
    return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)


def read_depth(message: Any, name: Path) -> np.ndarray:
    """Decode a message as (height, width): millimetres as uint16, or metres as float32."""
    if encoding(message) not in _DEPTH_TYPES:
        raise InputError(f"{name}: the encoding {encoding(message)!r} is not one of depth")
    dtype = np.dtype(_DEPTH_TYPES[encoding(message)])
    if not hasattr(message, "format"):
        stored = dtype.newbyteorder(">" if message.is_bigendian else "<")
        return _raw(message, stored, 1, name)[..., 0].astype(dtype)
    data = message.data.tobytes()
    if "rvl" in message.format:
        raise InputError(f"{name}: depth compressed as RVL cannot be read. Record it raw, or as PNG.")
    if "compressedDepth" not in message.format:
        return read_layer(name, data)
    image = read_layer(name, data[_DEPTH_HEADER.size :])
    if dtype.kind != "f":
        return image
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(divide="ignore"):
        return np.where(image > 0, scale / (image.astype(np.float32) - offset), np.float32(0))


def _raw(message: Any, dtype: np.dtype, channels: int, name: Path) -> np.ndarray:
    """Read uncompressed pixels as (height, width, channels). Rows may be padded."""
    height, width, row_bytes = message.height, message.width, message.width * channels * dtype.itemsize
    check_frame_size(name, width, height)
    if not 0 < row_bytes <= message.step or not 0 < height * message.step <= len(message.data):
        raise InputError(
            f"{name}: {len(message.data):,} bytes do not make a {width}×{height} {message.encoding} image"
        )
    rows = message.data[: height * message.step].reshape(height, message.step)[:, :row_bytes]
    return np.ascontiguousarray(rows).view(dtype).reshape(height, width, channels)
