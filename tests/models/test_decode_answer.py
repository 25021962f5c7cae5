import pytest

from navmind.formats.thinking import strip_thinking

pytest.importorskip("transformers")


def test_thinking_between_special_tokens_does_not_run_into_a_local_models_answer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    from navmind.models.conversation import decode_answer

    words = Tokenizer(models.WordLevel({"left": 0, "right": 1}, unk_token="left"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.add_special_tokens(["<|channel>", "<channel|>", "<turn|>", "<mask>"])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words)

    def decoded(text):
        return decode_answer(tokenizer, tokenizer.encode(text))

    assert strip_thinking(decoded("<|channel>left<channel|>right<turn|>")) == "right"
    assert strip_thinking(decoded("<|channel>left")) == ""
    assert decoded("right<mask><turn|>") == "right"
