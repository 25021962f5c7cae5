"""The stable surface, a line for each part. `python -m tests.support.interface` adds what is new."""

import inspect
import io
import re
from contextlib import redirect_stdout, suppress

from pydantic import BaseModel

import navmind
from navmind.cli.main import main
from navmind.planners.table import open_planner
from navmind.serving.config import ServeConfig
from navmind.serving.server import create_app
from tests.support.paths import FIXTURES

RELEASED = FIXTURES / "interface.txt"


def _commands(*words):
    with redirect_stdout(io.StringIO()) as shown, suppress(SystemExit):
        main([*words, "--help"])
    listing = re.split(r"^(?:commands|actions):$", shown.getvalue(), flags=re.MULTILINE)
    for name in re.findall(r"^  (\w[\w-]*)\s", listing[1], re.MULTILINE) if len(listing) > 1 else ():
        yield from _commands(*words, name)
    for flag in re.findall(r"^  (--[\w-]+)", shown.getvalue(), re.MULTILINE):
        yield " ".join(["navmind", *words, flag])


def _python(name, thing):
    yield name
    if inspect.isclass(thing) and issubclass(thing, BaseModel):
        yield from (f"{name}.{field}" for field in thing.model_fields)
    elif inspect.isfunction(thing) or thing is navmind.GuidedAgent:
        for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
            by_place = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            yield f"{name}({parameter.name})" + f" at {place}" * by_place
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        if not member.startswith(("_", "model_")):
            yield from _python(f"{name}.{member}", value)


def surface():
    config = ServeConfig(planner="world2mind")
    routes = create_app(open_planner(config.planning), config, "").openapi()["paths"]
    return {
        *_commands(),
        *(line for name in navmind.__all__ for line in _python(f"navmind.{name}", getattr(navmind, name))),
        *(f"{method.upper()} {path}" for path, methods in routes.items() for method in methods),
    }


if __name__ == "__main__":
    lines = surface() | set(RELEASED.read_text().splitlines())
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(lines)))
