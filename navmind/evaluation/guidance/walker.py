"""An episode, walked action by action, alone or guided. The agent sees what habitat-lab's sensors show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.geometry import Point, path_length
from navmind.core.records import Episode, Pose, Record
from navmind.navigation.execution import execute
from navmind.navigation.metrics import spl
from navmind.navigation.navigator import Navigator
from navmind.sim.base import Simulator
from navmind.vln.agent import GuidedAgent
from navmind.vln.observations import (
    DEPTH_RANGE_M,
    FORWARD,
    LEFT,
    POINT_GOAL,
    STOP,
    Observations,
    action_id,
    odometry,
    point_goal,
)
from navmind.vln.policies.base import Policy, ask

BODY = Agent(step_m=0.25, turn_deg=30)


class Attempt(Record):
    failure: str | None
    actions: int
    """Steps, turns and the stop."""
    spl: float
    path: list[Point]

    @property
    def success(self) -> float:
        """0 or 100, as all rates run."""
        return 0 if self.failure else 100


@dataclass(frozen=True)
class World:
    simulator: Simulator
    navigator: Navigator
    max_actions: int

    def walk(self, episode: Episode, act: Callable[[Observations], Any]) -> Attempt:
        """Walk an episode. ``act`` gets the query and the sensors' readings, and never the goal."""
        start = episode.start_pose
        x, z = self.navigator.snap(start.point) or start.point
        pose = start = start.model_copy(update={"x": x, "z": z})
        path, action, actions = [pose.point], None, 0
        while action != STOP and actions < self.max_actions:
            answer = act(self._sense(start, pose) | {"instruction": {"text": episode.query}})
            action, actions = action_id(answer), actions + 1
            if action is None:
                raise InputError(f"the policy answered {answer!r}, and the actions are 0, 1, 2 and 3")
            if action == FORWARD:
                path.append(self.navigator.step(pose.point, pose.yaw, BODY.step_m))
                pose = pose.model_copy(update=dict(zip("xz", path[-1])))
            elif action != STOP:
                turn_deg = BODY.turn_deg if action == LEFT else -BODY.turn_deg
                pose = pose.model_copy(update={"yaw": (pose.yaw + turn_deg) % 360})
        failure = self._judge(episode, pose) if action == STOP else "ran out of actions"
        score = spl(not failure, episode.geodesic_distance, path_length(path))
        return Attempt(failure=failure, actions=actions, spl=round(score, 4), path=np.round(path, 2).tolist())

    def _sense(self, start: Pose, pose: Pose) -> dict[str, Any]:
        seen = self.simulator.observe(pose)
        depth = np.interp(seen.depth, DEPTH_RANGE_M, (0, 1)).astype(np.float32)[:, :, None]
        return {"rgb": seen.rgb, "depth": depth, "pose": pose, **odometry(start, pose)}

    def _judge(self, episode: Episode, stop: Pose) -> str | None:
        """Why the stop fails the strict rule, if it does. It is judged as a plan of no steps from there."""
        stay = episode.plan.model_copy(update={"steps": []})
        return execute(stay, episode.model_copy(update={"start_pose": stop}), self.navigator).strict_failure


def walk_alone(world: World, episode: Episode, policy: Policy) -> Attempt:
    """Walk with the policy alone. It is told the query and the true goal: the end of the shortest path."""
    x, _, z = episode.shortest_path[-1]
    policy.reset()
    return world.walk(
        episode,
        lambda seen: ask(
            policy, {**seen, POINT_GOAL: point_goal(seen["pose"], (x, z))}, {}, episode.episode_id
        ),
    )


def walk_guided(world: World, episode: Episode, agent: GuidedAgent) -> Attempt:
    """Walk with the guided agent, which is told only the query."""
    agent.reset()
    attempt = world.walk(episode, lambda seen: agent.act(seen, {}, episode.episode_id))
    if agent.failure:  # that stop was not the policy's, wherever it fell
        return attempt.model_copy(update={"failure": f"no route: {agent.failure}", "spl": 0.0})
    return attempt
