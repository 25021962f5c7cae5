"""An episode's two walks: the policy alone, and the same policy guided."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from navmind.api.place import Place
from navmind.api.route import Guide, Route
from navmind.core.errors import NoRoute
from navmind.core.records import Episode, Pose
from navmind.evaluation.guidance.results import Setting, Trial
from navmind.evaluation.guidance.walker import Attempt, World
from navmind.planners.base import TourPlanner
from navmind.recordings.recording import Recording
from navmind.vln.agent import GuidedAgent
from navmind.vln.observations import POINT_GOAL, point_goal
from navmind.vln.policies.base import Policy, ask


class _Unmapped:
    """A guide for a tour that the planner failed to map. Its episodes fail, and the run goes on."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def route(self, start: str | Pose, goal: str) -> Route:
        raise NoRoute(self._reason)


def walk_tour(
    world: World,
    episodes: Sequence[Episode],
    policy: Policy,
    planner: TourPlanner,
    tour: Recording,
    setting: Setting,
) -> Iterator[Trial]:
    try:
        guide: Guide = Place(planner.map_tour(tour))
    except NoRoute as reason:
        guide = _Unmapped(str(reason))
    agent = GuidedAgent(policy, guide)
    for episode in episodes:
        alone, guided = walk_alone(world, episode, policy), walk_guided(world, episode, agent)
        waypoints = agent.route.waypoints if agent.route else []
        yield Trial(
            **dict(episode),
            alone=alone,
            guided=guided,
            waypoints=waypoints,
            replans=agent.replans,
            setting=setting,
        )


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
