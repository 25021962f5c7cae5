"""A command's typed settings, from a YAML file and from flags. Flags win."""

from __future__ import annotations

import argparse
import typing
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NoReturn

import yaml
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from navmind.core.config import MAX_CONFIG_BYTES, C, Config, flag
from navmind.core.errors import InputError, explain, suggest
from navmind.core.files import read_text

_UNSET = ("", "~", "null", "Null", "NULL")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


class _Loader(yaml.BaseLoader):
    """Leaves every value as text for the field's own type to read, as with a flag: ``010`` stays ten."""

    def construct_scalar(self, node: yaml.ScalarNode) -> str:
        text = super().construct_scalar(node)
        return f"{Path.home()}{text[1:]}" if text.startswith("~/") else text  # as a shell does for a flag

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = []
        for key, _ in node.value:
            key.value = str(key.value).replace("-", "_")
            if key.value in names:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
            names.append(key.value)
        return super().construct_mapping(node, deep)


def _types(field: FieldInfo) -> list[Any]:
    """The field's type, or the members of its union."""
    members = typing.get_args(field.annotation)
    return list(members) if type(None) in members else [field.annotation]


def _is_list(field: FieldInfo) -> bool:
    return any(typing.get_origin(kind) in (list, tuple) for kind in _types(field))


def _flag_options(field: FieldInfo) -> dict[str, Any]:
    text = field.description or ""
    if field.is_required():
        text += " Required."
    elif field.default not in (None, False, []):
        text += f" Default: {field.default}."
    options: dict[str, Any] = {"help": text.replace("%", "%%")}
    kind = _types(field)[0]
    if kind is bool:
        options["action"] = argparse.BooleanOptionalAction
    elif _is_list(field):
        options.update(nargs="+", action="extend")
    elif typing.get_origin(kind) is Literal:
        options["metavar"] = "|".join(map(str, typing.get_args(kind)))
    return options


def _add_settings(
    parser: argparse.ArgumentParser, config: type[Config], positional: str | None, heading: str = ""
) -> None:
    """Add an argument for each setting. In the help, a section's heading is its field's title or name."""
    group = parser.add_argument_group(heading) if heading else parser
    sections = config.sections()
    for name, field in config.model_fields.items():
        if name in sections:
            _add_settings(parser, sections[name], positional, field.title or f"{name} options")
        elif name == positional and not _is_list(field):
            group.add_argument(name, metavar=name.upper(), help=field.description)
        else:
            group.add_argument(flag(field.alias or name), **_flag_options(field))


def _read_yaml(path: Path, fields: dict[str, FieldInfo]) -> dict[str, Any]:
    text = read_text(path, MAX_CONFIG_BYTES)
    try:
        values = yaml.load(text, _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of the form 'setting: value'")
    settings = {}
    for name, value in values.items():
        if name not in fields:
            raise InputError(f"{path}: there is no setting '{name}'.{suggest(name, fields)}")
        if value not in _UNSET:
            settings[name] = [value] if isinstance(value, str) and _is_list(fields[name]) else value
    return settings


def parse_settings(
    config: type[C], command: str, summary: str, arguments: Sequence[str], positional: str | None = None
) -> C:
    """Parse a command's arguments. ``positional`` takes no flag; if it is a list, its flag is optional."""
    # Abbreviations stay off: a later flag could make one that a script relies on ambiguous.
    parser = _Parser(
        f"navmind {command}", description=summary, allow_abbrev=False, argument_default=argparse.SUPPRESS
    )
    parser.add_argument("--config", type=Path, metavar="YAML", help="A file of these settings. Flags win.")
    _add_settings(parser, config, positional)
    fields = config.flat_fields()
    if positional and _is_list(fields[positional]) and arguments and not arguments[0].startswith("-"):
        arguments = [flag(positional), *arguments]
    parsed, unknown = parser.parse_known_args(arguments)
    if unknown:
        word = unknown[0].partition("=")[0]
        if positional and word == flag(positional):
            raise InputError(f"give it with no {word}: navmind {command} {positional.upper()}")
        raise InputError(f"there is no option {word}.{suggest(word, map(flag, ['config', *fields]))}")

    flags = vars(parsed)
    path = flags.pop("config", None)
    values = (_read_yaml(path, fields) if path else {}) | flags
    missing = [flag(name) for name, field in fields.items() if field.is_required() and name not in values]
    if missing:
        raise InputError(f"missing {', '.join(missing)}. See 'navmind {command} --help'.")
    try:
        settings = config.model_validate(values)
    except ValidationError as error:
        name, message = str(next(iter(error.errors()[0]["loc"]), "")), explain(error)
        if name in flags:
            message = flag(name) + message.removeprefix(name)
        raise InputError(f"{path}: {message}" if name in values and name not in flags else message) from None
    return settings
