"""A point navigator, led from frontier to frontier until the goal is recognised, and then to it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from navmind.core.embodiment import Agent, Camera
from navmind.core.geometry import Point, left_turn_deg
from navmind.core.records import Pose
from navmind.vln.agent import goal_in
from navmind.vln.exploring.doubt import Doubt
from navmind.vln.exploring.frontiers import FrontierMap, Look, Reach, Ways, Worth
from navmind.vln.exploring.recognition import Finding, GoalRecogniser
from navmind.vln.observations import (
    FORWARD,
    LEFT,
    ORIGIN,
    POINT_GOAL,
    RIGHT,
    STOP,
    Observations,
    action_id,
    odometry_pose,
    point_goal,
    sensor,
)
from navmind.vln.policies.base import Policy, ask, show
from navmind.vln.views import VIEW, View

_NAME = "The exploring agent"
_LENGTHS_AWAY, _FAR_M = 8, (3.0, 5.5)  # how far off a thing is made out, by its length and in metres
_SECOND_LOOK = Reach(1.2, 3.0)  # a level camera misses low things that are near
_LEAST_GAIN_M2 = 0.8
_STILL_WORTH = 0.4  # the share of its gain that a look must keep
_RETHINK_EVERY, _RECOGNISE_EVERY = 8, 4  # actions
_AHEAD_M, _THERE_M, _PROGRESS_M = 1.5, 0.3, 0.1
_PATIENCE, _PLANS_AN_ACTION = 25, 3
_SPARE_SHARE, _SPARE_ACTIONS = 1.15, 15
_FOR_A_GUESS = 50  # the most actions that are kept back for a goal that does not fit the words
_BARRED_M = 0.4


class ExploringAgent:
    """Finds a described goal with no map, by its camera and odometry. See docs/api.md.

    It goes to whichever look shows most unseen floor for its actions, counting only floor where something
    could change what the words mean. When none is left, or its actions are running out, it goes to the best
    fit. If nothing fits, it looks at everything again from nearer.
    """

    def __init__(self, policy: Policy, camera: Camera, body: Agent, max_actions: int) -> None:
        self.policy, self._camera, self._body, self._max_actions = policy, camera, body, max_actions
        self.reset()

    def reset(self) -> None:
        self.policy.reset()
        self._recogniser: GoalRecogniser | None = None
        self._finding = Finding(Doubt())
        self._look: Look | None = None
        """Where it is going, unless that is to the goal."""
        self._path = np.empty((0, 2))
        self._stepped_from: Pose | None = None
        self._barred: list[Point] = []
        self._actions = self._planned_at = self._recognised_at = self._progress_at = 0
        self._nearest_m, self._is_late = math.inf, False

    def act(self, observations: Observations, info: Any = None, episode_id: Any = None) -> dict[str, int]:
        pose = odometry_pose(ORIGIN, observations, _NAME)
        self._perceive(observations, pose)
        self._actions += 1
        if self._actions >= self._max_actions and self._is_late:
            return {"action": STOP}  # it may be near enough
        if self._is_plan_stale():
            self._plan(pose)
        action = self._follow(observations, pose, info, episode_id)
        self._stepped_from = pose if action == FORWARD else None
        return {"action": action}

    def _perceive(self, observations: Observations, pose: Pose) -> None:
        if self._recogniser is None:
            self._recogniser = GoalRecogniser(goal_in(observations.get("instruction")), self._camera)
            far_m = np.clip(np.multiply(_LENGTHS_AWAY, self._recogniser.lengths_m), *_FAR_M).tolist()
            self._for_anchor, self._for_goal = (Reach(0, metres) for metres in far_m)
            self._map = FrontierMap(
                self._camera, self._body, [self._for_anchor, self._for_goal, _SECOND_LOOK]
            )
        self._map.add_move(self._stepped_from, pose.point, self._body.step_m)
        self._add_view(sensor(observations, VIEW, _NAME)(), pose)

    def _add_view(self, view: View | None, pose: Pose) -> None:
        self._has_looked = view is not None
        if view and self._recogniser:
            self._map.add_view(view.steering_depth, pose)
            self._recogniser.add_view(view, pose)

    def _is_plan_stale(self) -> bool:
        is_due = self._actions - self._recognised_at >= _RECOGNISE_EVERY
        if (is_due and self._recognise()) or not len(self._path):
            return True
        if self._actions - self._planned_at >= _RETHINK_EVERY:
            return True
        return bool(self._look and self._map.gain_m2(self._look) < _STILL_WORTH * self._look.gain_m2)

    def _recognise(self) -> bool:
        """Read the words against any new views, and say whether that changes what is to be done."""
        if not (self._recogniser and self._recogniser.has_news):
            return False
        before, after = self._finding, self._recogniser.find()
        self._finding, self._recognised_at = after, self._actions
        if before.goal and after.goal:
            moved = math.dist(before.goal.box.centre, after.goal.box.centre) > _THERE_M
        else:
            moved = before.goal is not after.goal
        old, new = before.doubt, after.doubt
        return moved or old.fits != new.fits or old.elsewhere != new.elsewhere

    def _plan(self, pose: Pose) -> None:
        ways = self._map.ways(pose.point)
        stop, actions = self._way_to_goal(ways)
        left = self._max_actions - self._actions
        is_worth_it = stop is not None and (self._finding.doubt.fits or actions < _FOR_A_GUESS)
        self._is_late |= is_worth_it and left < _SPARE_SHARE * actions + _SPARE_ACTIONS
        self._look = None if stop and self._is_late else self._next_look(pose, ways, stop is not None)
        end = self._look.point if self._look else stop or pose.point
        if not len(self._path) or math.dist(end, self._path[-1]) > 2 * _THERE_M:
            self._nearest_m, self._progress_at = math.inf, self._actions
            getattr(self.policy, "next_instruction", self.policy.reset)()
        self._path, self._planned_at = ways.to(end), self._actions

    def _way_to_goal(self, ways: Ways) -> tuple[Point | None, float]:
        """Where to stop at the best fit so far, and about how many actions away that is."""
        points, metres = ways.places(2)
        for barred in self._barred:
            kept = np.linalg.norm(points - barred, axis=1) > _BARRED_M
            points, metres = points[kept], metres[kept]
        if (row := self._finding.standing_place(points, metres)) is None:
            return None, 0
        return tuple(points[row]), float(self._map.actions_for(metres[row]))

    def _next_look(self, pose: Pose, ways: Ways, can_stop: bool) -> Look | None:
        def best(worth: Worth, reach: Reach) -> Look | None:
            return self._map.best_look(pose, ways, worth, reach, _LEAST_GAIN_M2)

        doubt, worth, anywhere = self._finding.doubt, self._finding.worth, Doubt().worth
        look = best(worth, self._for_goal if doubt.centres else self._for_anchor)
        if look or (can_stop and doubt.fits):
            return look
        look = best(worth, _SECOND_LOOK) or best(anywhere, _SECOND_LOOK)
        if look or can_stop:
            return look
        self._map.forget_views(_SECOND_LOOK)
        return best(anywhere, _SECOND_LOOK)

    def _follow(self, observations: Observations, pose: Pose, info: Any, episode_id: Any) -> int:
        """The next action along the path. At its end it turns to look, or stops at the goal."""
        for _ in range(_PLANS_AN_ACTION):
            look, end = self._look, tuple(self._path[-1])
            if self._actions - self._progress_at > _PATIENCE:
                self._barred.append(end)
            elif not (look and math.dist(pose.point, end) < _THERE_M):
                goal = point_goal(pose, self._waypoint(pose))
                action = action_id(ask(self.policy, {**observations, POINT_GOAL: goal}, info, episode_id))
                if action:
                    return action
                if math.dist(pose.point, end) > _AHEAD_M:  # the policy finds no way on
                    self._barred.append(end)
                elif not look and not self._recognise():
                    return STOP
            if look and math.dist(pose.point, end) < _AHEAD_M:
                turn_deg = left_turn_deg(pose.yaw, look.yaw)
                if abs(turn_deg) > self._body.turn_deg / 2:
                    self._path = np.array([pose.point])
                    show(self.policy, observations, info, episode_id)
                    return LEFT if turn_deg > 0 else RIGHT
            if look and not self._has_looked:
                self._add_view(observations[VIEW](insist=True), pose)
            elif look:
                self._map.give_up(look)
            self._path = np.empty((0, 2))
            self._plan(pose)
        return LEFT

    def _waypoint(self, pose: Pose) -> Point:
        """A point some way along the path. It notes whether the end has come any nearer."""
        path = self._path = self._path[np.linalg.norm(self._path - pose.point, axis=1).argmin() :]
        along_m = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
        if along_m[-1] < self._nearest_m - _PROGRESS_M:
            self._nearest_m, self._progress_at = along_m[-1], self._actions
        return tuple(path[np.searchsorted(along_m, _AHEAD_M, "right") - 1])
