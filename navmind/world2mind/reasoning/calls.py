"""The tools in the chat completions API: their schemas, and the answer to a call, however it is written."""

from __future__ import annotations

import json
from typing import Any

from pydantic import ValidationError

from navmind.core.errors import explain, suggest
from navmind.models.replies import ToolCall
from navmind.world2mind.reasoning.lazy_scene import LazyScene, ToolError
from navmind.world2mind.reasoning.tools import TOOLS, Result


def schemas(pictures: bool) -> list[dict[str, Any]]:
    """The tools' JSON schemas. Without ``pictures``, no tool offers to draw."""
    functions = []
    for name, tool in TOOLS.items():
        schema = tool.model_json_schema()
        properties = {
            key: {word: value for word, value in field.items() if word != "title"}
            for key, field in schema["properties"].items()
            if pictures or key != "picture"
        }
        parameters = {"type": "object", "properties": properties, "required": schema.get("required", [])}
        description = " ".join(schema["description"].split())
        functions.append({"name": name, "description": description, "parameters": parameters})
    return [{"type": "function", "function": function} for function in functions]


def read_arguments(call: ToolCall) -> dict[str, Any] | None:
    """Parse a call's arguments: a JSON object, or else ``None``. Some servers send no text for none."""
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()  # it has to be sent back
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def run_call(call: ToolCall, scene: LazyScene, pictures: bool) -> Result:
    if call.name not in TOOLS:
        raise ToolError(f"there is no such tool.{suggest(call.name, TOOLS)} There are: {', '.join(TOOLS)}.")
    arguments = read_arguments(call)
    if arguments is None:
        raise ToolError("the arguments are not a JSON object.")
    given = {key: value for key, value in arguments.items() if value is not None}
    if not pictures:
        given.pop("picture", None)
    try:
        tool = TOOLS[call.name].model_validate(given)
    except ValidationError as error:
        raise ToolError(f"{explain(error)}.") from None
    return tool.run(scene)
