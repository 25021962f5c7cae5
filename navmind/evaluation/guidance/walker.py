"""An episode, walked action by action, by one of the agents. It sees what habitat-lab's sensors show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.geometry import Point, path_length
from navmind.core.records import Episode, Pose, Record
from navmind.evaluation.guidance.perception import Perceiver
from navmind.navigation.execution import execute
from navmind.navigation.metrics import spl
from navmind.navigation.navigator import Navigator
from navmind.sim.base import Simulator
from navmind.vln.agent import GuidedAgent
from navmind.vln.exploring.agent import ExploringAgent
from navmind.vln.locating import LocatingAgent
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
from navmind.vln.views import VIEW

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
    perceiver: Callable[[], Perceiver] | None = None
    """Makes one for each walk. Without it, the depth is the simulator's and nothing is named."""

    def walk(self, episode: Episode, act: Callable[[Observations], Any], gives_pose: bool = True) -> Attempt:
        """Walk an episode. ``act`` gets the query and the sensors' readings, and never the goal."""
        start, perceiver = episode.start_pose, self.perceiver and self.perceiver()
        x, z = self.navigator.snap(start.point) or start.point
        pose = start = start.model_copy(update={"x": x, "z": z})
        path, action, actions = [pose.point], None, 0
        while action != STOP and actions < self.max_actions:
            given = {"instruction": {"text": episode.query}, **({"pose": pose} if gives_pose else {})}
            answer = act(self._sense(pose, perceiver) | odometry(start, pose) | given)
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

    def _sense(self, pose: Pose, perceiver: Perceiver | None) -> dict[str, Any]:
        seen = self.simulator.observe(pose)
        metres, view = perceiver.perceive(seen, pose) if perceiver else (seen.depth, None)
        depth = np.interp(metres, DEPTH_RANGE_M, (0, 1)).astype(np.float32)[:, :, None]
        return {"rgb": seen.rgb, "depth": depth, **({VIEW: view} if view else {})}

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


def walk_exploring(world: World, episode: Episode, agent: ExploringAgent) -> Attempt:
    """Walk with the explorer, which is told only the query."""
    agent.reset()
    return world.walk(episode, lambda seen: agent.act(seen, {}, episode.episode_id), gives_pose=False)


def walk_guided(
    world: World, episode: Episode, agent: GuidedAgent, locating: LocatingAgent | None = None
) -> Attempt:
    """Walk with the guided agent. It is told the query, and its pose unless ``locating`` is to find that."""
    leader = locating or agent
    leader.reset()
    attempt = world.walk(episode, lambda seen: leader.act(seen, {}, episode.episode_id), not locating)
    if agent.failure:  # that stop was not the policy's, wherever it fell
        return attempt.model_copy(update={"failure": f"no route: {agent.failure}", "spl": 0.0})
    return attempt
