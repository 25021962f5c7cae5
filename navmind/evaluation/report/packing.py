"""Data in the page. As base64 it holds no character that HTML reads, whatever a model wrote."""

from __future__ import annotations

import base64
import gzip
import io
import json
from pathlib import Path

from navmind.reporting.backdrop import read_backdrop

# A floor plan is only a backdrop, and most of a report's bytes.
_MAX_PICTURE_PX = 800


def pack(record: object) -> str:
    """For ``unpack`` in dom.js. The JSON is ASCII, so that even a lone surrogate survives."""
    text = json.dumps(record, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def picture_url(path: Path) -> str:
    webp = io.BytesIO()
    read_backdrop(path, _MAX_PICTURE_PX).save(webp, "WEBP", quality=65, method=2)
    return "data:image/webp;base64," + base64.b64encode(webp.getvalue()).decode()
