"""The shell of every HTML report: one offline file, one style sheet, and a strict content policy."""

from __future__ import annotations

import base64
import hashlib
import re
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from navmind.core.files import write_bytes


def write_page(path: Path, package: str, template: str, script: str = "", **context: Any) -> None:
    """Render a template of ``package``, which sets ``title`` and includes head.html.jinja."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package, "."), PackageLoader(__package__, ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = read_asset(__package__, "page.css")
    # The browser itself then refuses any request, and any code or style but ours.
    policy = f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    page = templates.get_template(template).render(style=style, script=script, policy=policy, **context)
    write_bytes(path, page.encode(errors="replace"))


def shared_scripts() -> str:
    """The modules that the server's page loads too, as one script for a page that can import nothing."""
    modules = "".join(read_asset(__package__, f"scripts/{name}.js") for name in ("elements", "labels"))
    return re.sub(r"(?m)^import .*", "", modules)


def read_asset(package: str, name: str) -> str:
    return (resources.files(package) / name).read_text(encoding="utf-8")


def image_url(image: bytes, format: str = "png") -> str:
    return f"data:image/{format};base64,{base64.b64encode(image).decode()}"


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
