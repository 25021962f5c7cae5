from contextlib import closing

import numpy as np
import pytest

from navmind.vln.observations import FORWARD, RIGHT
from navmind.vln.policies.action_words import parse_action
from navmind.vln.policies.vlm import VlmPolicy
from tests.support.scripted_model import serving

REPLIES = {
    "right": [
        "TURN_RIGHT",
        "TurnRight",
        "turn-right",
        "**Right.** The left is blocked, and forward is a wall.",
        "Action: right\nLater I will go forward.",
        '{"action": "turn_right", "reason": "I should stop soon"}',
        "<answer>RIGHT</answer> and then forward",
        "I will turn slightly to the right.",
        "Turn right, then move forward.",
        "Turn right to face the doorway and move forward.",
        "Turn right because going forward hits the wall.",
        "The sofa is not left, so: right",
        "I could go forward, but I will turn right instead of turning left.",
        "[THINK]left?[/THINK]right",
        "右转",
        "The best move is right.",
        "To avoid the wall turn right",
    ],
    "forward": [
        "MOVE_FORWARD",
        "ACTION_MOVE_FORWARD()",
        "MoveAhead",
        "I'll move forward, which seems right.",
        "Moving forward is the best. That's right.",
        "Go straight.",
        "No obstacles ahead move forward",
        "no wall go straight",
        "Straight",
        "Forward, there are 3 m left.",
        "Move forward and stop at the bed.",
        "Move forward, the door is on the left.",
        "Move forward until I can turn left.",
        "I should go forward; I cannot stop yet.",
        "The sofa is right ahead. I move forward right now.",
        "Of forward, left, right or stop, I choose forward.",
    ],
    "stop": ["STOP", "I have left the hall and arrived, so I stop.", "Stop: the bed is to my right."],
    None: [
        "",
        "left or right",
        "The sofa is on the left.",
        "Do not stop.",
        "There is no room to move forward",
        "I can no longer go forward",
        "<think>stop",
        "A bright bus stopper",
    ],
}


@pytest.mark.parametrize(("action", "reply"), [(key, one) for key, some in REPLIES.items() for one in some])
def test_the_chosen_action_is_read(action, reply):
    assert parse_action(reply) == action


def test_the_policy_takes_habitats_names_for_its_actions(monkeypatch):
    replies = iter(["TURN_RIGHT", "MOVE_FORWARD"])
    seen = {"rgb": np.zeros((8, 8, 3), np.uint8), "instruction": {"text": "Walk to the sofa."}}
    with (
        serving(monkeypatch) as server,
        closing(VlmPolicy("m", base_url=server.flags[1], retries=0)) as policy,
    ):
        server.script = lambda request: next(replies)
        assert [policy.act(seen)["action"] for _ in range(2)] == [RIGHT, FORWARD] and not policy.unread
