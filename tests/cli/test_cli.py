import importlib.util
import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

from navmind.cli.main import main
from navmind.cli.settings import parse_settings
from navmind.cli.table import COMMANDS, Command
from navmind.generation.config import GenerateConfig
from navmind.training.config import RlConfig, TrainConfig
from tests.support.paths import ROOT

CONFIGS = ROOT / "configs"
EVERY_COMMAND = COMMANDS | {
    f"{group} {name}": action
    for group in ("probe", "objectnav")
    for name, action in COMMANDS[group].actions.items()
}


def settings(tmp_path, text, *flags):
    (tmp_path / "c.yaml").write_bytes(text.encode())
    return parse_settings(GenerateConfig, "generate", "", ["--config", str(tmp_path / "c.yaml"), *flags])


def test_flags_win_over_the_file(tmp_path):
    config = settings(
        tmp_path, "out: a\nhouses: 3\nseed: 5\nscenes: [x]", "--seed", "7", "--scenes", "y", "z"
    )
    assert (config.out, config.houses, config.seed, config.scenes) == (
        Path("a"),
        3,
        7,
        [Path("y"), Path("z")],
    )


def test_yaml_as_people_type_it(tmp_path):
    text = "\ufeff# mine\r\nout: 2024\r\nseed: 010\r\nval-share: 5e-2\r\nscenes: one folder\r\nhouses:\r\n"
    assert settings(tmp_path, text) == GenerateConfig(
        out="2024", seed=10, val_share=0.05, scenes=["one folder"]
    )


def test_a_path_in_yaml_may_begin_at_home(tmp_path):
    config = settings(tmp_path, "out: ~/data\nscenes: [~/hm3d, ~old]\nhouses: ~\nray: NULL")
    assert config == GenerateConfig(out=Path.home() / "data", scenes=[Path.home() / "hm3d", "~old"])


def test_a_flag_for_a_positional_setting_is_not_suggested_in_its_own_place(capsys):
    assert main(["validate", "--data", "x"]) == 2
    assert "give it with no --data: navmind validate DATA" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("hoses: 3", [], "c.yaml: there is no setting 'hoses'. Did you mean houses?"),
        ("", ["--episode", "3"], "there is no option --episode. Did you mean --episodes?"),
        ("houses: many", [], "c.yaml: houses: Input should be a valid integer"),
        ("", ["--val-share", "nan"], "--val-share: Input should be"),
        ("", ["--preset", "big"], "--preset: Input should be 'small' or 'paper', not 'big'"),
        ("seed: 1\nseed: 2", [], "c.yaml, line 2: seed is set twice"),
        ("seed: 1\n\thouses: 2", [], "c.yaml, line 2"),
        ("- seed", [], "c.yaml: expected lines"),
        ("val_share: 0.6\ntest_share: 0.6", [], "add up to more than 1"),
        ("scenes: nowhere", [], "nowhere"),
    ],
)
def test_bad_settings_exit_with_2_and_name_the_cause(tmp_path, capsys, text, flags, message):
    (tmp_path / "c.yaml").write_text(text)
    assert (
        main(["generate", "--out", str(tmp_path / "out"), "--config", str(tmp_path / "c.yaml"), *flags]) == 2
    )
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_misspelt_command_and_a_missing_flag(capsys):
    assert main(["evalute"]) == main(["predict", "--data", "x"]) == 2
    errors = capsys.readouterr().err
    assert "Did you mean evaluate?" in errors and "missing --split, --out" in errors


@pytest.mark.skipif(importlib.util.find_spec("habitat_sim") is not None, reason="habitat_sim is installed")
def test_a_missing_habitat_is_an_error_and_not_a_fallback(tmp_path, capsys):
    assert main(["generate", "--out", str(tmp_path / "out"), "--simulator", "habitat"]) == 2
    assert "Habitat does not import" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_list_of_commands_loads_no_library():
    script = "import sys; from navmind.cli.main import main; main([]);"
    script += "print({'pydantic', 'numpy'} & set(sys.modules))"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(name in shown for name in COMMANDS) and shown.endswith("set()\n")


@pytest.mark.parametrize("command", EVERY_COMMAND)
def test_help_loads_no_heavy_library(command):
    script = (
        "import atexit, sys; from navmind.cli.main import main;"
        "atexit.register(lambda: print({'torch', 'numba', 'sklearn', 'scipy', 'av'} & set(sys.modules)));"
        "main(sys.argv[1:])"
    )
    shown = subprocess.run(
        [sys.executable, "-c", script, *command.split(), "--help"], capture_output=True, text=True, check=True
    )
    assert "--config" in shown.stdout and shown.stdout.endswith("set()\n")


def test_each_function_takes_the_config_that_the_table_names():
    for command in EVERY_COMMAND.values():
        if isinstance(command, Command):
            assert command.config.endswith(f":{command.run.__annotations__['config']}") and command.summary


def test_help_shows_the_flags_of_each_section_under_a_heading(capsys):
    with pytest.raises(SystemExit):
        main(["probe", "vsibench", "--help"])
    own, model, perception = re.split(r"\n(?:model|perception) options:", capsys.readouterr().out)
    assert "\n  --objects " in own and "\n  --base-url " in model and "\n  --masks-from " in perception


def test_a_misspelt_or_unknown_action(capsys):
    assert main(["probe", "repot"]) == main(["probe", "x"]) == 2
    errors = capsys.readouterr().err
    assert "Did you mean report?" in errors and "There are generate, run, report," in errors


@pytest.mark.parametrize("path", [CONFIGS / "video2mental.yaml", *sorted(CONFIGS.glob("*/*.yaml"))])
def test_the_shipped_configs_are_valid(path):
    config, flags = (
        (GenerateConfig, []) if path.name.startswith("video2mental") else (TrainConfig, ["--data", "d"])
    )
    if path.stem == "rl":
        config, flags = RlConfig, [*flags, "--model", "run"]
    parsed = parse_settings(config, "", "", ["--config", str(path), "--out", "o", *flags])
    assert len(parsed.model_fields_set) > 2


def test_what_the_locale_cannot_spell_is_printed_as_escapes(monkeypatch):
    monkeypatch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii"))
    with pytest.raises(SystemExit, match="0"):
        main(["generate", "--help"])
    stdout.flush()
    assert rb"320\xd7240" in stdout.buffer.getvalue()
