"""Sampling a tour's episodes: a query, its shortest path, and a chain that is known to work."""

from __future__ import annotations

import itertools
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from navmind.core.floor import Paths, geodesic_m
from navmind.core.geometry import Point, path_length
from navmind.core.records import (
    STRATA,
    Difficulty,
    Endpoint,
    Episode,
    Plan,
    Pose,
    Record,
    SceneObject,
    Split,
    Step,
    difficulty,
)
from navmind.formats.dataset import Queries
from navmind.formats.parsing import parse_plan
from navmind.formats.text_forms import plan_text
from navmind.generation.splits import Quota, deal
from navmind.mapping.chains import ChainFinder
from navmind.mapping.cleaning import foreground
from navmind.mapping.cognitive_map import Entity
from navmind.mapping.descriptions import describe, phrase_query
from navmind.mapping.map_search import MapSearch
from navmind.mapping.naming import stays_put
from navmind.mapping.stops import MAX_OBJECT_DISTANCE_M, MapStops, Stop, roomiest
from navmind.navigation.execution import execute, surely_succeeds
from navmind.navigation.navigator import Navigator

# Any nearer, and an agent could succeed with hardly a step.
_MIN_GOAL_DISTANCE_M = 1.5
_MIN_ROUTE_M = 2.0

KEPT = "kept"


@dataclass(frozen=True)
class Site:
    """An object that can be a start or a goal."""

    object: SceneObject
    landmark: int
    descriptions: list[str]
    stops: list[Stop]
    start: Point
    """Its standing place with most clearance."""
    is_in_scan: bool = False

    @property
    def places(self) -> list[Point]:
        return [stop.point for stop in self.stops]

    def wordings(self, other_end: Site) -> list[str]:
        """Its descriptions for a route. Nobody asks the way from the bed to "the lamp nearest the bed"."""
        mention = f" the {other_end.object.label}"
        return [words for words in self.descriptions if not (self.is_in_scan and words.endswith(mention))]

    def leads_to(self, goal: Site) -> bool:
        """Whether a person would ask for this route. One is sent for a towel, but never from it."""
        return not self.is_in_scan or bool(
            stays_put(self.object) and self.wordings(goal) and goal.wordings(self)
        )


def find_sites(
    entities: Sequence[Entity],
    seen: Sequence[SceneObject],
    map_stops: MapStops,
    paths: Paths,
    queries: Queries = "all",
    is_scan: bool = False,
) -> tuple[list[Site], Counter[str]]:
    """The objects of a map that can be a start or a goal, and a count of the others by cause."""
    sites = []
    unusable: Counter[str] = Counter()
    entities = [entity for entity in entities if entity.is_landmark or queries == "all"]
    descriptions = describe([entity.thing for entity in entities], foreground(seen), is_scan=is_scan)
    for entity in entities:
        obj, stops = entity.thing, map_stops.thing.get(entity.thing.id)
        if entity.dist_m > MAX_OBJECT_DISTANCE_M:
            unusable["too far from its landmark"] += 1
        elif not stops:
            unusable["no standing place"] += 1
        elif not descriptions[obj.id] or (queries != "all" and descriptions[obj.id] != [f"the {obj.label}"]):
            unusable["no unambiguous description"] += 1
        else:
            start = roomiest(stops, paths)
            sites.append(Site(obj, entity.landmark, descriptions[obj.id], stops, start, is_scan))
    return sites, unusable


class TourEpisodes(Record):
    episodes: dict[Split, list[Episode]]
    outcomes: dict[Difficulty, dict[str, int]]
    """How many sampled routes were kept, and how many were dropped for each cause."""


@dataclass(frozen=True)
class _Route:
    start: Site
    goal: Site
    path: list[Point]
    stratum: Difficulty


def _pair(a: Site, b: Site) -> tuple[int, int]:
    return min(a.landmark, b.landmark), max(a.landmark, b.landmark)


@dataclass(frozen=True)
class EpisodeSampler:
    sites: list[Site]
    chains: ChainFinder
    navigator: Navigator
    scene_id: str
    tour_id: str
    dataset_id: str
    search: MapSearch | None = None
    """Its chains are tried first. They follow from the map alone, which makes them easier to learn."""
    walks: bool = True
    """Whether a chain is walked step by step, or only measured along shortest paths, which is far quicker."""

    def sample(
        self,
        quota: Quota,
        rng: np.random.Generator,
        taken: Mapping[tuple[int, int], Split | None] | None = None,
    ) -> TourEpisodes:
        """Sample episodes up to each split's quota. A start and a goal are never asked about twice.

        ``taken`` gives the landmark pairs that other tours of the storey have asked about, each with its
        split, or ``None`` if no split may have it.
        """
        owner = {**deal(self._landmark_pairs(rng), quota), **(taken or {})}
        outcomes: dict[Difficulty, Counter[str]] = {name: Counter() for name in STRATA}
        episodes: dict[Split, list[Episode]] = {}
        for split, wanted in quota.items():
            ends = [
                ends for ends in itertools.permutations(self.sites, 2) if owner.get(_pair(*ends)) == split
            ]
            routes = self._routes([ends[index] for index in rng.permutation(len(ends))])
            waiting: dict[Difficulty, deque[_Route]] = {name: deque() for name in STRATA}
            # Strata take turns. One that the floor cannot fill drops out, and the others take its share.
            turns = deque(list(STRATA)[index] for index in rng.permutation(len(STRATA)))
            kept = episodes[split] = []
            while turns and len(kept) < wanted:
                stratum = turns[0]
                while not waiting[stratum] and (route := next(routes, None)):
                    waiting[route.stratum].append(route)
                if not waiting[stratum]:
                    turns.popleft()
                    continue
                episode_id = f"{self.tour_id}-{split}-{len(kept):04d}-{self.dataset_id}"
                episode = self._episode(waiting[stratum].popleft(), episode_id, rng)
                outcomes[stratum][episode if isinstance(episode, str) else KEPT] += 1
                if isinstance(episode, Episode):
                    kept.append(episode)
                    turns.rotate(-1)
        return TourEpisodes(episodes=episodes, outcomes={name: dict(n) for name, n in outcomes.items()})

    def _landmark_pairs(self, rng: np.random.Generator) -> list[tuple[int, int]]:
        """All pairs of landmarks, roughly longest first, so that each split is dealt every stratum."""
        places = {site.landmark: site.start for site in reversed(self.sites)}
        pairs = list(itertools.combinations(sorted(places), 2))
        lengths = [geodesic_m(self.navigator, places[a], [places[b]]) for a, b in pairs]
        return [pairs[index] for index in np.argsort(rng.uniform(0, 2, len(pairs)) - lengths, kind="stable")]

    def _routes(self, ends: Sequence[tuple[Site, ...]]) -> Iterator[_Route]:
        for start, goal in ends:
            if start.leads_to(goal) and goal.object.box.distance(start.start) >= _MIN_GOAL_DISTANCE_M:
                path = self.navigator.shortest_path(start.start, goal.places)
                stratum = difficulty(round(path_length(path), 3)) if path else None
                if path and stratum and path_length(path) >= _MIN_ROUTE_M:
                    yield _Route(start, goal, path, stratum)

    def _episode(self, route: _Route, episode_id: str, rng: np.random.Generator) -> Episode | str:
        """The route's episode, or the cause for which it is dropped."""
        start, goal = route.start, route.goal
        chains = self._chains(route)
        steps = next(chains, None)
        if steps is None:
            return "no chain"
        height = self.navigator.floor.height
        words = [some[rng.integers(len(some))] for some in (start.wordings(goal), goal.wordings(start))]
        episode = Episode(
            episode_id=episode_id,
            scene_id=self.scene_id,
            tour_id=self.tour_id,
            query=phrase_query(words[0], words[1], rng),
            difficulty=route.stratum,
            geodesic_distance=round(path_length(route.path), 3),
            start_pose=Pose(x=start.start[0], y=height, z=start.start[1], yaw=10 * rng.integers(36)),
            shortest_path=[
                (round(x, 3), round(self.navigator.elevation((x, z)), 3), round(z, 3)) for x, z in route.path
            ],
            plan=Plan(
                start=Endpoint(label=start.object.label, bbox=start.object.box),
                steps=steps,
                goal=Endpoint(label=goal.object.label, bbox=goal.object.box),
            ),
            goal_places=[(round(x, 3), round(z, 3)) for x, z in goal.places],
            start_description=words[0],
            goal_description=words[1],
            start_object=start.object.id,
            goal_object=goal.object.id,
            landmark_pair=(start.landmark, goal.landmark),
        )
        for chain in itertools.chain([steps], chains):
            plan = episode.plan.model_copy(update={"steps": chain})
            # A fine-tuned model learns the chain in decimetres, so that must work too.
            if self._works(plan, episode) and self._works(parse_plan(plan_text(plan, "compact")), episode):
                return episode.model_copy(update={"plan": plan})
        return "chain failed when walked"

    def _works(self, plan: Plan, episode: Episode) -> bool:
        if self.walks:
            return execute(plan, episode, self.navigator).strict_success
        return surely_succeeds(plan, episode, self.navigator)

    def _chains(self, route: _Route) -> Iterator[list[Step]]:
        if self.search:
            start, goal = route.start.stops[0].step, route.goal.stops[0].step
            yield self.search.steps(start, goal)
            # A map does not show on which sides of an object there is floor.
            yield self.search.steps(start, goal, [stop.step.rel for stop in route.goal.stops])
        if steps := self.chains.find(route.path, route.goal.stops):
            yield steps
