"""Which of a network's weights learn: the language model's or a LoRA adapter's, and the tower's if asked."""

from __future__ import annotations

import re
from typing import Any

import torch
from peft import LoraConfig, get_peft_model

from navmind.models.loading import load
from navmind.models.run import Run
from navmind.training.recipe import Recipe


def load_trainable(source: str, parent: Run | None, run: Run, recipe: Recipe, bfloat16: bool) -> Any:
    # In bfloat16 small updates round to nothing, so trained weights are float32. ZeRO keeps its own copy.
    compact = bfloat16 and (run.lora_rank or recipe.engine != "ddp")
    network, _ = load(source, parent, torch.bfloat16 if compact else torch.float32, trainable=True)
    if parent and parent.lora_rank:
        return network
    head = network.get_output_embeddings()
    language = {*network.get_decoder().modules(), head}
    if run.lora_rank:
        layers = {
            re.sub(r"\\\.\d+(?=\\\.|$)", r"\\.\\d+", re.escape(name))
            for name, module in network.named_modules()
            if isinstance(module, torch.nn.Linear)
            and module is not head
            and (recipe.train_vision or module in language)
        }
        torch.manual_seed(recipe.seed)
        adapter = LoraConfig(
            r=run.lora_rank, lora_alpha=2 * run.lora_rank, target_modules="|".join(sorted(layers))
        )
        return get_peft_model(network, adapter)
    network.requires_grad_(recipe.train_vision)
    for module in language:
        module.requires_grad_(True)
    return network
