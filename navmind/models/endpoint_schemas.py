"""The map and the plan as ``response_format`` schemas."""

from __future__ import annotations

from typing import Any

from navmind.core.geometry import BEARINGS
from navmind.core.records import Record

_BOX = {"type": "array", "items": {"type": "number"}, "minItems": 4, "maxItems": 4}
_BEARING = {"type": "integer", "enum": list(BEARINGS)}
# Strict mode has no tuples, and the records check a bearing in code.
_FIELDS: dict[str, Any] = {"bbox": _BOX, "rel": _BEARING, "dir": _BEARING}


def response_format(record: type[Record]) -> dict[str, Any]:
    """The record's schema, in the subset that OpenAI's strict mode takes and other servers accept too."""
    schema = record.model_json_schema()
    strict = _strict(schema, schema["$defs"])
    return {"type": "json_schema", "json_schema": {"name": record.__name__, "strict": True, "schema": strict}}


def _strict(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _strict(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "properties" in schema:
        fields = {
            name: _FIELDS.get(name) or _strict(field, definitions)
            for name, field in schema["properties"].items()
        }
        return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
    if "items" in schema:  # without maxItems, which some servers unroll into a huge grammar
        least = {"minItems": schema["minItems"]} if "minItems" in schema else {}
        return {"type": "array", "items": _strict(schema["items"], definitions), **least}
    return {key: schema[key] for key in ("type", "enum", "anyOf") if key in schema}
