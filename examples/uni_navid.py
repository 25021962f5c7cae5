"""Uni-NaVid as the policy of a guided agent, as in the paper's §5.3.

This was written against the source of github.com/jzhzhang/Uni-NaVid at 64444eb. Its weights need a CUDA GPU,
and have not been run with it. From the root of that checkout, in its environment, with NavMind installed:

    PYTHONPATH=.:NAVMIND/examples navmind guidance --data DATA --split test_unseen --out OUT \\
        --policy uni_navid:load --image-size 640 480

In a loop of your own, it is ``GuidedAgent(uni_navid.load(), place, env=env)``.
"""

from __future__ import annotations

from collections import deque

WEIGHTS = "model_zoo/uninavid-7b-full-224-video-fps-1-grid-2"
ACTIONS = {"stop": 0, "forward": 1, "left": 2, "right": 3}


class UniNaVid:
    """NaVid's interface on Uni-NaVid's own agent, which takes a frame and names the next four actions."""

    def __init__(self, model, actions_per_answer: int = 2) -> None:
        """Of each answer, the first ``actions_per_answer`` are taken before the model is asked again."""
        self._model, self._actions_per_answer = model, actions_per_answer
        self._queue: deque[int] = deque()

    def reset(self) -> None:
        """Called at each leg too, so that no action or frame of the last one is left over."""
        self._queue.clear()
        self._model.reset()  # which also empties the features that the network keeps of earlier frames

    def act(self, observations, info=None, episode_id=None) -> dict[str, int]:
        frame = observations["rgb"]
        if self._queue:
            # The video must have no gaps. Frames in this list are encoded with the next question.
            self._model.rgb_list.append(frame)
        else:
            answer = self._model.act(
                {"observations": frame, "instruction": observations["instruction"]["text"]}
            )
            known = [ACTIONS[word] for word in answer["actions"] if word in ACTIONS]
            self._queue.extend(known[: self._actions_per_answer] or [ACTIONS["left"]])
        return {"action": self._queue.popleft()}


def load(weights: str = WEIGHTS) -> UniNaVid:
    from offline_eval_uninavid import UniNaVid_Agent

    return UniNaVid(UniNaVid_Agent(weights))
