"""Data in the page. As base64 it holds no character that HTML reads, whatever a model wrote."""

from __future__ import annotations

import base64
import gzip
import json


def pack(record: object) -> str:
    """Encode a record for ``unpack`` in dom.js. The JSON is ASCII, so even a lone surrogate survives."""
    text = json.dumps(record, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
