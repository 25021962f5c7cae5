"""A step-by-step policy, led along a planner's route one landmark at a time (paper §5.3)."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping
from typing import Any

from navmind.api.route import Guide, Route, RouteStep
from navmind.api.user_frame import on_floor, pose_from, pose_to
from navmind.core.axes import Up
from navmind.core.errors import InputError, NoRoute
from navmind.core.geometry import Point
from navmind.core.records import Pose
from navmind.mapping.queries import split_query
from navmind.vln.observations import (
    POINT_GOAL,
    STOP,
    Observations,
    action_id,
    given_pose,
    habitat_pose,
    odometry,
    odometry_pose,
    point_goal,
)
from navmind.vln.policies.base import Policy, ask

log = logging.getLogger(__name__)

_PROGRESS_M = 0.1


class GuidedAgent:
    """Leads a policy along a guide's route, with NaVid's interface and habitat-lab's. See docs/api.md.

    The pose is ``observations["pose"]``, in the guide's frame, or else is read from habitat-lab's ``env``.
    A leg ends at the policy's stop or within ``arrival_m`` of its waypoint; the last only at the stop.
    After ``patience`` actions that bring the waypoint no nearer, the route is planned afresh from where
    the agent stands, at most ``max_replans`` times. What it was told to go by, and has, is not gone by again.
    """

    def __init__(
        self,
        policy: Policy,
        guide: Guide | None = None,
        *,
        env: Any = None,
        arrival_m: float = 0.5,
        patience: int = 30,
        max_replans: int = 3,
    ) -> None:
        self.policy, self.guide = policy, guide
        self._env, self._arrival_m, self._patience, self._max_replans = env, arrival_m, patience, max_replans
        self.reset()

    def reset(self, goal: str | None = None, *, guide: Guide | None = None) -> None:
        """Start an episode. ``goal`` defaults to the instruction's; ``guide`` replaces the last."""
        self.guide = guide or self.guide
        self.route: Route | None = None
        self.leg = self.replans = 0
        self.failure: str | None = None
        """Why the agent stopped at once: the planner had no route."""
        self._goal = goal
        self._start: Pose | None = None
        self._passed: list[RouteStep] = []
        self._nearest_m, self._idle = math.inf, 0
        self._policy_has_acted = False
        self.policy.reset()

    def act(self, observations: Observations, info: Any = None, episode_id: Any = None) -> Any:
        """The policy's action, as it gave it, or ``{"action": 0}`` if there is no route."""
        pose = self._pose(observations)
        self._start = self._start or pose
        if self.route is None and self.failure is None:
            self._goal = goal_in(self._goal or observations.get("instruction"))
            self.failure = self._plan(pose)
        elif self._idle >= self._patience:
            self._get_unstuck(pose)
        if self.route is None:
            return {"action": STOP}

        # The true goal's sensors are withheld: the policy is to head for the waypoint.
        shown = odometry(self._upright(self._start), self._upright(pose))
        shown |= {name: value for name, value in observations.items() if name != "pointgoal"}
        while True:
            step, last = self.route.steps[self.leg], self.leg == len(self.route.steps) - 1
            waypoint = on_floor(self._up, step.waypoint)
            distance_m = math.dist(pose.point, waypoint)
            if last or distance_m > self._arrival_m:
                task = {
                    "instruction": {"text": step.instruction},
                    POINT_GOAL: point_goal(self._upright(pose), self._from_above(waypoint)),
                }
                action = ask(self.policy, shown | task, info, episode_id)
                self._policy_has_acted = True
                if last or action_id(action) != STOP:
                    self._note_progress(distance_m)
                    return action
            self._passed.append(step)
            self._begin_leg(self.leg + 1)

    def _note_progress(self, distance_m: float) -> None:
        self._idle += 1
        if distance_m < self._nearest_m - _PROGRESS_M:
            self._nearest_m, self._idle = distance_m, 0

    def _get_unstuck(self, pose: Pose) -> None:
        """Plan again, or failing that skip the waypoint, which may be unreachable."""
        self._idle = 0
        if self.replans < self._max_replans:
            self.replans += 1
            if self._plan(pose) is None:
                return
        if self.route and self.leg < len(self.route.steps) - 1:
            self._begin_leg(self.leg + 1)

    def _plan(self, pose: Pose) -> str | None:
        """Take up a route from ``pose``, or say why there is none."""
        if self.guide is None:
            raise InputError("the guided agent has no guide: pass one to GuidedAgent() or to reset()")
        try:
            self.route = self.guide.route(pose_to(self._up, pose), str(self._goal))
        except NoRoute as reason:
            log.warning("No route to %r: %s", self._goal, reason)
            return str(reason)
        self._begin_leg(self._legs_done(self.route))
        return None

    def _legs_done(self, route: Route) -> int:
        """How many legs of a new route only lead back to what the request names and the agent has passed."""
        passed, request = {step.bbox for step in self._passed}, f"{self._goal} {route.reading}"
        done = 0
        for number, step in enumerate(route.steps[:-1], 1):
            is_named = bool(step.sem) and step.sem in request
            if is_named and step.bbox not in passed:
                break
            if is_named or (0 < done == number - 1 and step.bbox in passed):
                done = number
        return done

    def _begin_leg(self, leg: int) -> None:
        self.leg, self._nearest_m, self._idle = leg, math.inf, 0
        if self._policy_has_acted:
            # NaVid would play out the last leg's queued actions, and judge this one by the last one's video.
            getattr(self.policy, "next_instruction", self.policy.reset)()
            self._policy_has_acted = False

    @property
    def _up(self) -> Up:
        return "z" if getattr(self.guide, "up", None) == "z" else "y"

    def _from_above(self, point: Point) -> Point:
        """Mirror a point if the world is upside down, so that left and right are the agent's own."""
        return (-point[0], point[1]) if getattr(self.guide, "upside_down", None) is True else point

    def _upright(self, pose: Pose) -> Pose:
        """As `_from_above`."""
        if getattr(self.guide, "upside_down", None) is not True:
            return pose
        return Pose(x=-pose.x, y=-pose.y, z=pose.z, yaw=-pose.yaw % 360)

    def _pose(self, observations: Observations) -> Pose:
        """The agent's pose in NavMind's frame."""
        if "pose" in observations:
            return pose_from(self._up, given_pose(observations["pose"]))
        if self._up != "y":
            raise InputError(
                'the place has Z up, and Habitat has not: set observations["pose"] to (x, y, z, yaw)'
            )
        if self._env is None:
            raise InputError(
                "the guided agent needs its pose in the tour's frame: pass env= a habitat-lab environment, "
                'or set observations["pose"] to (x, y, z, yaw)'
            )
        if "gps" in observations and "compass" in observations:
            episode = self._env.current_episode
            start = habitat_pose(episode.start_position, episode.start_rotation)
            return odometry_pose(start, observations, "The guided agent")
        state = self._env.sim.get_agent_state()
        return habitat_pose(state.position, state.rotation)


def goal_in(instruction: Any) -> str:
    """The route starts where the agent stands, so a start that the words name is left out."""
    text = instruction.get("text") if isinstance(instruction, Mapping) else instruction
    if not (isinstance(text, str) and text):
        raise InputError('the guided agent has no goal: pass one to reset(), or as the "instruction" text')
    ends = split_query(text) or split_query(f"I am at the start. {text}")  # as for "Go to the sofa."
    return ends[1] if ends else text
