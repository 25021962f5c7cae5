"""A request for a route, the route as an agent takes it, and the protocol of whatever plans one."""

from __future__ import annotations

from typing import Annotated, Any, Protocol, Union

from pydantic import AfterValidator, ConfigDict, Discriminator, Field, StringConstraints, Tag

from navmind.core.files import validated
from navmind.core.geometry import Point
from navmind.core.records import MAX_COORDINATE_M, Endpoint, Pose, Record, Step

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


class RouteStep(Step):
    """One leg, which ends beside the landmark ``sem``."""

    waypoint: Point
    """Where the leg ends, on the floor."""
    via: list[Point] = []
    """Where the way there bends, if the planner knows the floor."""
    instruction: str
    """The leg in plain words. Left and right are those of someone who has just walked the leg before."""


class Route(Record):
    start: Endpoint
    goal: Endpoint
    origin: Point
    """Where the first leg begins."""
    steps: list[RouteStep] = Field(min_length=1)
    reading: str = ""
    """How the request was understood, if the planner can tell."""

    @property
    def waypoints(self) -> list[Point]:
        return [step.waypoint for step in self.steps]

    @property
    def instructions(self) -> list[str]:
        return [step.instruction for step in self.steps]


class Guide(Protocol):
    """A place that a planner remembers, in this process or on a server.

    One whose frame has Z up says so, with an attribute ``up`` of ``"z"``; and one in which that axis points
    down, with ``upside_down`` set to ``True``.
    """

    def route(self, start: str | Pose, goal: str) -> Route:
        """Plan a route from a description or from the present pose. Raises `NoRoute` if there is none."""
