"""A route as an agent takes it, and the protocol of whatever plans one."""

from __future__ import annotations

from typing import Protocol

from pydantic import Field

from navmind.core.geometry import Point
from navmind.core.records import Endpoint, Pose, Record, Step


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
