"""Loading a perception network, on the GPU where there is one."""

from __future__ import annotations

from typing import Any

import torch
from transformers.utils import logging

from navmind.models.device import choose_device
from navmind.models.hub import check_whole, loading_errors


def ready(network: Any) -> Any:
    return network.to(choose_device(is_small=True)).eval()


def load(network_class: Any, processor_class: Any, model: str) -> tuple[Any, Any]:
    """A transformers network, and its processor if a class is given for one."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # DETR's sound weights get a table of warnings
    try:
        with loading_errors(model):
            network, report = network_class.from_pretrained(
                model, dtype=torch.float32, output_loading_info=True
            )
            processor = processor_class and processor_class.from_pretrained(model)
    finally:
        logging.set_verbosity(verbosity)
    check_whole(model, report)
    return ready(network), processor
