"""What is asked of a place, checked in the same way here and on a server."""

from __future__ import annotations

from typing import Annotated, Any, Union

from pydantic import AfterValidator, ConfigDict, Discriminator, StringConstraints, Tag

from navmind.core.files import validated
from navmind.core.records import MAX_COORDINATE_M, Pose, Record

MAX_DESCRIPTION_CHARS = 500


def _near_the_origin(pose: Pose) -> Pose:
    if max(abs(pose.x), abs(pose.y), abs(pose.z)) > MAX_COORDINATE_M:
        raise ValueError(f"a pose is within {MAX_COORDINATE_M} m of the origin")
    return pose


Description = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_DESCRIPTION_CHARS)
]
# Told apart before they are read, so that a fault in a pose is not reported as "not a string".
Start = Annotated[
    Union[
        Annotated[Description, Tag("description")],
        Annotated[Pose, AfterValidator(_near_the_origin), Tag("pose")],
    ],
    Discriminator(lambda start: "description" if isinstance(start, str) else "pose"),
]


class RouteRequest(Record):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"start": "the bed", "goal": "the sofa"}]}
    )

    start: Start
    goal: Description


def route_request(start: str | Pose, goal: str) -> RouteRequest:
    fields: dict[str, Any] = {"start": start, "goal": goal}
    return validated(RouteRequest, fields, "route")
