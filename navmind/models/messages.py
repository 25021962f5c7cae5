"""Messages and their parts, as the chat completions API spells them."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

Message = Mapping[str, Any]
Part = dict[str, Any]

_JPEG_QUALITY = 90


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


def image_part(rgb: np.ndarray) -> Part:
    jpeg = io.BytesIO()
    Image.fromarray(rgb).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return encoded_image_part(jpeg.getvalue(), "image/jpeg")


def encoded_image_part(data: bytes, media_type: str) -> Part:
    url = f"data:{media_type};base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def parts_of(message: Message) -> list[Part]:
    content = message.get("content") or ""
    return [text_part(content)] if isinstance(content, str) else list(content)


def open_image(part: Part) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(";base64,")[2])))
