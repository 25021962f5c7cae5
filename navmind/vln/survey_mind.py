"""World2Mind behind the API. It remembers the scene that it surveyed."""

from __future__ import annotations

from navmind.core.errors import InputError
from navmind.core.recording import Recording
from navmind.models.chat import Chat, ChatConfig, open_chat
from navmind.planners.world2mind import RouteFinder
from navmind.vln.config import PlannerConfig
from navmind.vln.ground import SeenGround
from navmind.vln.memory import FORMAT_VERSION, Memory
from navmind.vln.mind import Knowledge, thinned
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.survey import survey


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
        finder = RouteFinder(scene, self._max_landmarks, self._chat)
        assert scene.floor  # the finder refuses a scene without one
        return Knowledge(memory, finder.map, finder.plan, SeenGround(scene.floor, scene.walls))


def _open_chat(config: PlannerConfig) -> Chat | None:
    if not config.model:
        return None
    if not config.base_url:
        return open_chat(ChatConfig(model=config.model))
    from navmind.vln.one_off_chat import OneOffChat

    return OneOffChat(config, config.served_name or config.model)
