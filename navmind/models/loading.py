"""Loading a vision-language model by name, from a folder, or from one of our runs."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, Literal

import torch
from peft import PeftModel
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)
from transformers.utils.logging import disable_progress_bar

from navmind.core.errors import InputError
from navmind.models import shared_prefix_attention
from navmind.models.device import choose_device
from navmind.models.hub import check_whole, loading_errors
from navmind.models.run import FROM_SCRATCH, RUN_FILE, Run, base_weights


def compact_dtype() -> torch.dtype:
    """The type for weights that are not trained. bfloat16 is far slower than float32 on most CPUs."""
    fast = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if fast else torch.float32


def load(
    model: str, run: Run | None, dtype: torch.dtype | Literal["auto"], trainable: bool = False
) -> tuple[Any, Any]:
    """The network, on the CPU and with a LoRA run's adapter on it, and its processor."""
    # cuDNN's attention builds a plan for each new shape, and every pack and decoded token brings one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    config = load_config(model, run)
    if run and run.base:
        network = _load_weights(base_weights(Path(model), run.base), config, dtype)
        if not (Path(model) / "adapter_model.safetensors").is_file():
            raise InputError(f"{model}: adapter_model.safetensors is missing")
        with loading_errors(model):
            network = PeftModel.from_pretrained(network, model, is_trainable=trainable, torch_device="cpu")
    else:
        network = _load_weights(model, config, dtype)
    return network, load_processor(model)


def load_processor(model: str) -> Any:
    with loading_errors(model):
        processor = AutoProcessor.from_pretrained(model)
    if not processor.chat_template:
        raise InputError(f"{model} has no chat template")
    return processor


def load_config(model: str, run: Run | None = None) -> Any:
    """The network's shape, for which no weights are read."""
    if run and run.base:
        try:
            return load_config(base_weights(Path(model), run.base))
        except InputError as error:
            raise InputError(f"{Path(model) / RUN_FILE}: the adapter's base model is lost. {error}") from None
    folder = Path(model)
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder} is not a model or a run: it has no config.json")
    elif model in FROM_SCRATCH:
        raise InputError(
            f"'{model}' has no weights yet. Run 'navmind train --model {model}' and give its --out."
        )
    elif folder.exists() or folder.is_absolute() or model.startswith("."):
        raise InputError(f"{model}: no such model folder")
    with loading_errors(model):
        config = AutoConfig.from_pretrained(model)
    if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or config.is_encoder_decoder:
        raise InputError(f"{model} is a '{config.model_type}' model, which cannot chat about images")
    return config


def can_branch(config: Any) -> bool:
    return shared_prefix_attention.can_branch(MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING[type(config)], config)


def context_tokens(config: Any) -> int:
    """The longest sequence that the model was built for."""
    return getattr(config.get_text_config(decoder=True), "max_position_embeddings", None) or sys.maxsize


def load_for_inference(model: str, run: Run | None) -> tuple[Any, Any]:
    """Load the network, on the current GPU if there is one, and its processor."""
    # An adapter stays unmerged: merging into bfloat16 weights would round away part of what it learnt.
    device = choose_device(is_small=bool(run and run.is_tiny))
    network, processor = load(model, run, compact_dtype())
    return network.to(device).eval(), processor


def load_text_only(model: str) -> tuple[Any, Any] | None:
    """The network and the tokenizer of a language model that takes no images, or ``None`` for any other."""
    try:
        config = AutoConfig.from_pretrained(model)
    except (OSError, ValueError, ImportError):  # `load` says why
        return None
    if (
        type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        or type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING
    ):
        return None
    device = choose_device(is_small=False)
    with loading_errors(model):
        tokenizer = AutoTokenizer.from_pretrained(model)
        if not tokenizer.chat_template:
            raise InputError(f"{model} has no chat template")
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            model, dtype=compact_dtype(), output_loading_info=True
        )
    check_whole(model, loaded[1])
    return loaded[0].to(device).eval(), tokenizer


def _load_weights(model: str, config: Any, dtype: torch.dtype | Literal["auto"]) -> Any:
    if Path(model).is_dir():
        disable_progress_bar()  # a download is worth a bar; reading a folder is not
    attention = {"text_config": shared_prefix_attention.ATTENTION} if can_branch(config) else None
    with loading_errors(model):
        loaded: Any = AutoModelForImageTextToText.from_pretrained(
            model, dtype=dtype, attn_implementation=attention, output_loading_info=True
        )
    network, report = loaded
    check_whole(model, report)
    return network
