import numpy as np

from navmind.models.messages import image_part, text_part
from navmind.models.truncation import PromptCounts

FRAME = image_part(np.zeros((480, 640, 3), np.uint8))
TOUR = {"role": "user", "content": [text_part("pose 1 2 3"), FRAME] * 64}  # 64 × (4 + 64) tokens at least
LATER = [{"role": "assistant", "content": "the map"}, {"role": "user", "content": "Go to the bed."}]


def test_a_prompt_has_a_token_for_each_word_and_64_for_each_frame():
    assert PromptCounts().shortfall([TOUR], 2048) == 4352
    assert PromptCounts().shortfall([TOUR, *LATER], 20) == 4359
    assert PromptCounts().shortfall([TOUR], 4352) is None


def test_a_conversation_is_no_shorter_than_its_first_message_was():
    counts = PromptCounts()
    assert counts.shortfall([TOUR], 20_000) is None and counts.shortfall([TOUR, *LATER], 20_010) is None
    assert counts.shortfall([TOUR, *LATER], 9000) == 20_000


def test_a_count_that_no_truncation_explains_says_nothing():
    assert all(PromptCounts().shortfall([TOUR], counted) is None for counted in (None, 0, 1))
