"""A transformers model that takes the messages which an endpoint takes, and answers greedily."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import torch
from PIL import Image
from transformers import BatchFeature

from navmind.core.errors import InputError
from navmind.formats.thinking import opened_thinking, strip_thinking
from navmind.models.conversation import decode_answer, without_tiling
from navmind.models.decoding import greedy
from navmind.models.loading import context_tokens, load_for_inference, load_text_only
from navmind.models.messages import open_image, parts_of
from navmind.models.replies import Reply, ToolCall
from navmind.models.run import finished_run

# As Qwen and most other open models write one.
_TOOL_CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)


class LocalChat:
    """A request runs on the thread that submits it, where Ctrl-C applies, and one at a time."""

    def __init__(self, model: str, whole_images: bool = False) -> None:
        self._model, self._lock = model, threading.Lock()
        run = finished_run(model)
        text_only = None if run else load_text_only(model)
        self._network, self._processor = text_only or load_for_inference(model, run)
        self._tokenizer = self._processor if text_only else self._processor.tokenizer
        self._image_options = without_tiling(self._processor) if whole_images and not text_only else {}

    def submit(self, messages: Sequence[Mapping[str, Any]], max_tokens: int, **fields: Any) -> Future[Reply]:
        """Answer a request. Of the API's ``fields`` it takes ``tools``, and ``tool_choice`` auto or none."""
        tools, choice = fields.pop("tools", None), fields.pop("tool_choice", "auto")
        if fields or choice not in ("auto", "none"):
            raise InputError(f"a local model takes no {min(fields, default='forced tool_choice')}")
        future: Future[Reply] = Future()
        with self._lock:
            future.set_result(self._answer(messages, max_tokens, tools if choice == "auto" else None))
        return future

    def close(self) -> None:
        """There is never a request in flight to drop."""

    @torch.inference_mode()
    def _answer(self, messages: Sequence[Mapping[str, Any]], max_tokens: int, tools: Any) -> Reply:
        network, processor, tokenizer = self._network, self._processor, self._tokenizer
        images: list[Image.Image] = []
        turns = [_turn(message, images) for message in messages]
        if processor is tokenizer:
            if images:
                raise InputError(f"{self._model} is a text-only model, which cannot chat about images")
            turns = [turn | {"content": "".join(part["text"] for part in turn["content"])} for turn in turns]
        prompt = processor.apply_chat_template(turns, tools=tools, add_generation_prompt=True, tokenize=False)
        if tools and tools[0]["function"]["name"] not in prompt:
            raise InputError(f"{self._model} cannot call tools: its chat template leaves them out")
        media = {"images": [images], **self._image_options} if images else {}
        inputs = processor(text=[prompt], **media, add_special_tokens=False, return_tensors="pt")
        read, context = inputs["input_ids"].shape[1], context_tokens(network.config)
        if read >= context:
            return Reply(
                cut_off=True, overflow=f"The prompt takes {read:,} of the model's {context:,} tokens."
            )

        own = network.generation_config.eos_token_id
        stop = {*(own if isinstance(own, list) else [own]), tokenizer.eos_token_id} - {None}
        settings = greedy(stop, min(max_tokens, context - read), pad_token_id=tokenizer.pad_token_id)
        inputs = BatchFeature(dict(inputs)).to(network.device, network.dtype)
        whole = network.generate(**inputs, generation_config=settings)
        tokens = whole[0, read:].tolist()
        # With the prompt's opening mark, or thinking that is cut off would pass for the answer.
        text = opened_thinking(prompt) + decode_answer(tokenizer, tokens).strip()
        text, calls = _take_calls(text, f"call_{len(messages)}") if tools else (text, ())
        return Reply(text, tokens[-1] not in stop, read, len(tokens), tool_calls=calls)


def _turn(message: Mapping[str, Any], images: list[Image.Image]) -> dict[str, Any]:
    """The message as chat templates read it. Its pictures are added to ``images``."""
    parts = parts_of(message)
    for index, part in enumerate(parts):
        if part["type"] == "image_url":
            images.append(open_image(part).convert("RGB"))
            parts[index] = {"type": "image"}
    return {**message, "content": parts}


def _take_calls(text: str, name: str) -> tuple[str, tuple[ToolCall, ...]]:
    """The text without its tool calls, and the calls. One that is not well formed stays in the text."""
    calls: list[ToolCall] = []
    for match in _TOOL_CALL.finditer(strip_thinking(text)):
        with suppress(ValueError, KeyError, TypeError):
            call = json.loads(match[1])
            tool, arguments = str(call["name"]), json.dumps(call.get("arguments", {}))
            calls.append(ToolCall(f"{name}_{len(calls)}", tool, arguments))
            text = text.replace(match[0], "", 1)
    return text.strip(), tuple(calls)
