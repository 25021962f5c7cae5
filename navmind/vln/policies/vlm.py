"""Any vision-language model as a step-by-step policy."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np

from navmind.core.config import from_keywords
from navmind.core.errors import InputError
from navmind.formats.parsing.statements import scored_words
from navmind.models.chat import ChatConfig, open_chat
from navmind.models.messages import image_part, text_part
from navmind.vln.observations import FORWARD, LEFT, RIGHT, STOP, Observations, sensor
from navmind.vln.policies.action_words import parse_action

log = logging.getLogger(__name__)

_NAME = "The VLM policy"
_WORDS = {"forward": FORWARD, "left": LEFT, "right": RIGHT, "stop": STOP}
_RECALLED_ACTIONS = 20
_OPENING = "You steer a robot through a home. These are its camera's views, oldest first; the last is now."
_QUESTION = """Instruction: {instruction}
Your last actions for it: {actions}.
"forward" moves {step_m:g} m. "left" and "right" turn {turn_deg:g} degrees. "stop" says that you have arrived.
What is your next action? Answer with one word: forward, left, right or stop."""


class VlmPolicy:
    """Reads ``rgb`` and the instruction's text, as NaVid does, and asks the model for each action."""

    def __init__(
        self,
        model: str,
        *,
        frames: int = 4,
        max_tokens: int = 32,
        step_m: float = 0.25,
        turn_deg: float = 30.0,
        **settings: Any,
    ) -> None:
        """The model sees up to ``frames`` views, spread over the instruction so far.

        ``settings`` are ``whole_images`` for a local model, or ``base_url`` and the others of an endpoint.
        """
        if frames < 1:
            raise InputError(f"VlmPolicy: frames is at least 1, not {frames}")
        self._chat = open_chat(from_keywords(ChatConfig, "VlmPolicy", model=model, **settings))
        self._frames, self._max_tokens = frames, max_tokens
        self._moves = {"step_m": step_m, "turn_deg": turn_deg}
        self.unread = 0
        """How many answers have named no action."""
        self.reset()

    def reset(self) -> None:
        self._views: list[dict[str, Any]] = []
        self._actions: list[str] = []

    def close(self) -> None:
        self._chat.close()

    def act(self, observations: Observations, info: Any = None, episode_id: Any = None) -> dict[str, int]:
        self._views.append(image_part(np.ascontiguousarray(sensor(observations, "rgb", _NAME)[:, :, :3])))
        # Counted back from the present view, which is always shown.
        shown = np.unique(np.linspace(len(self._views) - 1, 0, self._frames).round().astype(int))
        question = _QUESTION.format(
            instruction=sensor(observations, "instruction", _NAME)["text"],
            actions=", ".join(self._actions[-_RECALLED_ACTIONS:]) or "none",
            **self._moves,
        )
        content = [text_part(_OPENING), *(self._views[index] for index in shown), text_part(question)]
        reply = self._chat.submit([{"role": "user", "content": content}], self._max_tokens).result()
        if reply.error or reply.overflow:
            raise InputError(f"{_NAME} got no answer: {reply.error or reply.overflow}")
        self._actions.append(self._read(scored_words(reply.text, reply.cut_off)))
        return {"action": _WORDS[self._actions[-1]]}

    def _read(self, answer: str) -> str:
        """The action that the answer chooses. With none, a turn: it is safe, and shows more."""
        if action := parse_action(answer):
            return action
        if not self.unread:
            log.warning("The model named no action in %r. At each such answer the agent turns left.", answer)
        self.unread += 1
        return "left"
