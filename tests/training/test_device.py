import logging

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch

from navmind.core.errors import InputError
from navmind.models import device
from navmind.models.loading import load_for_inference
from navmind.training.job import train
from tests.support.runs import config


@pytest.fixture
def unusable_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(device, "gpu_count", lambda: 1)
    device.choose_device.cache_clear()
    yield
    device.choose_device.cache_clear()


def test_a_pretrained_model_is_refused_before_it_is_loaded(unusable_gpu, few, tmp_path):
    with pytest.raises(InputError, match=r"NVIDIA GPU that PyTorch .* cannot use.*CUDA_VISIBLE_DEVICES=-1"):
        load_for_inference("Qwen/Qwen3-VL-8B-Instruct", None)
    with pytest.raises(InputError, match="cannot use"):
        train(config(few, tmp_path / "run", model="Qwen/Qwen3-VL-8B-Instruct"))
    assert not (tmp_path / "run").exists()


def test_a_small_network_runs_with_a_warning_and_the_device_is_logged(unusable_gpu, caplog):
    with caplog.at_level(logging.INFO, "navmind"):
        assert device.choose_device(is_small=True) == "cpu"
    assert "cannot use" in caplog.text and "Device: CPU" in caplog.text
