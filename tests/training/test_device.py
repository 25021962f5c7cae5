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


@pytest.mark.parametrize(("rank", "chosen"), [(None, "cuda"), (1, "cuda:1"), (3, "cuda:1")])
def test_under_torchrun_each_process_takes_and_logs_its_own_gpu(monkeypatch, caplog, rank, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda name="cuda": f"the GPU at {name}")
    if rank is not None:
        for name, value in {"LOCAL_RANK": rank, "RANK": rank, "WORLD_SIZE": 4}.items():
            monkeypatch.setenv(name, str(value))
    with caplog.at_level(logging.INFO, "navmind"):
        assert device.choose_device.__wrapped__(is_small=False) == chosen
    assert caplog.messages == [f"Device: the GPU at {chosen}"]
