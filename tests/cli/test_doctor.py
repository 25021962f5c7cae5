import os
import shutil
import sys

import pytest

from navmind.cli.doctor import checks
from navmind.cli.doctor.trials import run_trial
from navmind.cli.main import main
from navmind.core import extras
from navmind.core.errors import InputError
from navmind.core.extras import Extra, require_extra
from navmind.runtime.gpus import gpu_count
from tests.conftest import needs_habitat


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Puts a broken library first on the path, for the doctor and for its trials."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    def plant(name, code):
        monkeypatch.delitem(sys.modules, name, raising=False)
        (tmp_path / f"{name}.py").write_text(code)

    plant("torch", "__version__ = '9.9'\nclass cuda:\n    device_count = lambda: 0")
    plant("torchvision", "")
    return plant


def doctor(capsys, *flags):
    try:
        code = main(["doctor", *map(str, flags)])
    except SystemExit as ending:
        code = ending.code
    return code, capsys.readouterr().out


def test_it_outlives_a_habitat_that_kills_its_process(library, capsys):
    library("habitat_sim", "import os\nos.write(2, b'no EGL \\xff device\\n')\nos.abort()")
    code, shown = doctor(capsys)
    assert code == "navmind: 1 problem(s)"
    assert "PROBLEM  Habitat: it does not import: no EGL \ufffd device (Abort" in shown
    assert "conda install habitat-sim" in shown and "ok       PyTorch: 9.9, with 0 GPU(s)" in shown


def test_a_hang_is_cut_short(library):
    library("torch", "import time\ntime.sleep(600)")
    assert run_trial("torch", timeout_s=1).failure == "(no end after 1 s)"


def test_a_torch_that_cannot_use_the_gpus_is_a_problem(library, capsys, monkeypatch):
    library("habitat_sim", "raise ImportError('numpy.core.multiarray failed to import')")
    monkeypatch.setattr(checks, "gpu_count", lambda: 2)
    _, shown = doctor(capsys)
    assert "NVIDIA GPUs: 2" in shown and "PROBLEM  PyTorch: 9.9 can use none of the GPUs" in shown
    assert "numpy.core.multiarray failed to import" in shown and "numpy below 2" in shown


def test_each_fault_of_a_scene_folder_is_named(dataset, tmp_path):
    root = shutil.copytree(dataset.houses, tmp_path / "scenes")
    first, second, _ = sorted(root.glob("*/*.semantic.txt"))

    def findings():
        return "\n".join(map(str, checks._scenes(root, None, 60)))

    assert findings() == f"ok       {root}: 3 of 3 annotated scene(s) are sound"
    first.write_text("HM3D Semantic Annotations\n1,FFFFFF,sofa\n")
    second.write_text('HM3D Semantic Annotations\n1,FFFFFF,"wall",0\n')
    assert all(words in findings() for words in (f"{first}, line 2", "names no furniture", "1 of 3"))
    for config in root.rglob("*.scene_dataset_config.json"):
        config.unlink()
    assert "Habitat needs a *.scene_dataset_config.json" in findings() and "sound" not in findings()
    for annotations in root.rglob("*.semantic.txt"):
        annotations.unlink()
    assert "no annotated scene (3 without annotations)" in findings()


def test_a_missing_extra_is_named_with_its_command(library, capsys, monkeypatch):
    library("habitat_sim", "raise ImportError")
    monkeypatch.setitem(extras.EXTRAS, "ray", Extra("clusters", ("no_such_module",)))
    with pytest.raises(InputError, match=r"needs the 'ray' extra.*-m pip install 'navmind\[ray\]'"):
        require_extra("ray", "--ray")
    _, shown = doctor(capsys)
    assert "absent   ray extra: clusters\n         Install it:" in shown


@needs_habitat
def test_real_habitat_renders_and_opens_a_scene(dataset, capsys):
    code, shown = doctor(capsys, "--scenes", dataset.houses)
    assert code == 0 and "colour, depth and ids" in shown and "house-0000 in Habitat" in shown


@needs_habitat
def test_real_habitat_dies_on_a_gpu_that_is_not_there(capsys):
    code, shown = doctor(capsys, "--gpu", gpu_count())
    assert code == "navmind: 1 problem(s)" and "PROBLEM  Habitat's renderer, on GPU" in shown
