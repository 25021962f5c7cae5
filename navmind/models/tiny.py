"""A small Qwen3-VL with random weights, saved like any checkpoint so that it takes the real model's path."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import (
    PreTrainedTokenizerFast,
    Qwen2VLImageProcessor,
    Qwen3VLConfig,
    Qwen3VLForConditionalGeneration,
    Qwen3VLProcessor,
    Qwen3VLVideoProcessor,
)
from transformers.utils.logging import disable_progress_bar

WIDTH = 128
HEAD_WIDTH = 32
_MLP_WIDTH = 256
_INIT_STD = 0.05  # larger than a large model's, which speeds up learning
_FOCUS = 1.4
_MAX_VOCABULARY = 4096

_PAD, _END_OF_TURN = "<|endoftext|>", "<|im_end|>"
_VISION_TOKENS = {
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
}
_CONTROL_TOKENS = [_PAD, "<|im_start|>", _END_OF_TURN, *_VISION_TOKENS.values()]

# A whole number is one token, with the space or line break before it. Qwen spends one on each digit.
NUMBER = r"[ \n]?-?\d+"
_PIECES = rf"{NUMBER}| ?\p{{L}}+| ?[^\s\p{{L}}\d]+|\s"

_CONTENT = """\
  {%- if message.content is string -%}
    {{- message.content -}}
  {%- else -%}
    {%- for part in message.content -%}
      {%- if part.type == 'text' -%}
        {{- part.text -}}
      {%- else -%}
        {{- '<|vision_start|><|' + part.type + '_pad|><|vision_end|>' -}}
      {%- endif -%}
    {%- endfor -%}
  {%- endif -%}
"""
_WITH_ROLES = (
    "{%- for message in messages -%}{{- '<|im_start|>' + message.role + '\\n' -}}"
    + _CONTENT
    + "{{- '<|im_end|>\\n' -}}{%- endfor -%}"
    "{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\\n' -}}{%- endif -%}"
)
WITHOUT_ROLES = "{%- for message in messages -%}" + _CONTENT + "{{- '<|im_end|>' -}}{%- endfor -%}"


class Design(NamedTuple):
    layers: int
    heads: int
    rope_theta: float
    ties_embeddings: bool
    pieces: str
    """The pattern that cuts text before it is tokenised."""
    chat_template: str
    extra_text: str
    """For the tokenizer, beside the corpus."""
    initialise: Callable[[Any, Any], None]
    """Sets the network's first weights, given its tokenizer."""


def build_tiny(folder: Path, corpus: Iterable[str], seed: int, design: Design | None = None) -> None:
    """Save an untrained model, with a tokenizer fitted to ``corpus`` that can still encode any text."""
    design = design or _MEMORISER
    tokenizer = _fit_tokenizer(chain(corpus, [design.extra_text]), design.pieces)
    torch.manual_seed(seed)
    disable_progress_bar()
    network = Qwen3VLForConditionalGeneration(_config(tokenizer, design))
    design.initialise(network, tokenizer)
    network.save_pretrained(folder)
    Qwen3VLProcessor(
        image_processor=Qwen2VLImageProcessor(patch_size=16),
        video_processor=Qwen3VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=design.chat_template,
    ).save_pretrained(folder)


@torch.no_grad()
def _favour_recent_tokens(network: Any, _: Any) -> None:
    """Make attention start out local, by giving every query and key a part in common.

    Rotary positions turn the two apart with distance. Even attention would lose a question's 25 tokens among
    the 800 before it, and the model would take several times as many steps to notice the question.
    """
    for layer in network.model.language_model.layers:
        attention = layer.self_attn
        for projection, norm in ((attention.q_proj, attention.q_norm), (attention.k_proj, attention.k_norm)):
            projection.bias.fill_(1)
            norm.weight.fill_(_FOCUS)


# Attention is half of a step's cost, so it is narrower than the model. Fast rotations suit learning by heart.
_MEMORISER = Design(
    layers=3,
    heads=2,
    rope_theta=1000.0,
    ties_embeddings=False,
    pieces=_PIECES,
    chat_template=_WITH_ROLES,
    extra_text="",
    initialise=_favour_recent_tokens,
)


def _fit_tokenizer(corpus: Iterable[str], pieces: str) -> PreTrainedTokenizerFast:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pieces), behavior="isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=_MAX_VOCABULARY,
        special_tokens=_CONTROL_TOKENS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(chain(["user", "assistant", "<0.0 seconds>"], corpus), trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token=_PAD, eos_token=_END_OF_TURN)


def _config(tokenizer: PreTrainedTokenizerFast, design: Design) -> Qwen3VLConfig:
    text = {
        "vocab_size": len(tokenizer),
        "hidden_size": WIDTH,
        "intermediate_size": _MLP_WIDTH,
        "num_hidden_layers": design.layers,
        "num_attention_heads": design.heads,
        "num_key_value_heads": design.heads,
        "head_dim": HEAD_WIDTH,
        "attention_bias": True,
        "initializer_range": _INIT_STD,
        "rope_parameters": {
            "rope_type": "default",
            "rope_theta": design.rope_theta,
            "mrope_section": [6, 5, 5],
        },
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    vision = {
        "depth": 1,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_heads": 2,
        "out_hidden_size": WIDTH,
        "num_position_embeddings": 64,
        "deepstack_visual_indexes": [0],
    }
    token_ids: dict[str, Any] = {
        name: tokenizer.convert_tokens_to_ids(token) for name, token in _VISION_TOKENS.items()
    }
    return Qwen3VLConfig(
        text_config=text, vision_config=vision, tie_word_embeddings=design.ties_embeddings, **token_ids
    )
