"""World2Mind behind the API. It remembers the scene that it surveyed."""

from __future__ import annotations

from navmind.core.errors import InputError
from navmind.core.recording import Recording
from navmind.models.chat import Chat, open_chat
from navmind.planners.world2mind import RouteFinder
from navmind.vln.config import PlannerConfig
from navmind.vln.ground import SeenGround
from navmind.vln.memory import FORMAT_VERSION, Memory
from navmind.vln.mind import Knowledge, thinned
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.scene import Scene
from navmind.world2mind.survey import survey

# Planning takes memory by the square of these.
_MAX_THINGS = _MAX_CORNERS = 5000
_MAX_SIDE_M = 500


class SurveyMind:
    identity = "World2Mind"

    def __init__(self, config: PlannerConfig) -> None:
        self._max_landmarks = config.max_landmarks
        self._perception, self._chat = Perception(config), _open_chat(config)
        self.label = f"World2Mind ({self._perception.label})" + f", helped by {config.model}" * bool(
            config.model
        )

    def learn(self, recording: Recording) -> Knowledge:
        scene = survey(*self._perception.open(recording))
        track = thinned([pose.point for pose in scene.track])
        return self.recall(
            Memory(
                format_version=FORMAT_VERSION,
                planner=self.identity,
                up=recording.up,
                track=track,
                scene=scene,
            )
        )

    def recall(self, memory: Memory) -> Knowledge:
        if (scene := memory.scene) is None:
            raise InputError("it holds no scene")
        _check_scene(scene)
        finder = RouteFinder(scene, self._max_landmarks, self._chat)
        return Knowledge(memory, finder.map, finder.plan, SeenGround(finder.paths, finder.walls))


def _check_scene(scene: Scene) -> None:
    """A memory is a file, which anyone may have edited."""
    if len(scene.instances) > _MAX_THINGS:
        raise InputError(f"the place has more than the limit of {_MAX_THINGS:,} objects")
    if floor := scene.floor:
        sizes = [len(ring) for ring in (floor.outline, *floor.holes)]
        if sum(sizes) > _MAX_CORNERS:
            raise InputError(f"the floor has more than the limit of {_MAX_CORNERS:,} corners")
        if min(sizes) < 3 or not floor.polygon.is_valid:
            raise InputError("the floor is not a polygon")
        xmin, zmin, xmax, zmax = floor.polygon.bounds
        if max(xmax - xmin, zmax - zmin) > _MAX_SIDE_M:
            raise InputError(f"the floor is longer than the limit of {_MAX_SIDE_M} m")


def _open_chat(config: PlannerConfig) -> Chat | None:
    if not config.model:
        return None
    if not config.base_url:
        return open_chat(config)
    from navmind.vln.one_off_chat import OneOffChat

    return OneOffChat(config, config.served_name or config.model)
