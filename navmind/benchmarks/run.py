"""``navmind probe run``: have a model or a baseline answer a probe's items."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from navmind.benchmarks.asking import Response, ask_all, open_answers, to_response
from navmind.benchmarks.baselines import BASELINES
from navmind.benchmarks.config import BaselineName, RunProbeConfig
from navmind.benchmarks.folder import ItemSet, read_items
from navmind.benchmarks.items import IMAGE, Item
from navmind.core.errors import InputError
from navmind.models.chat import Chat
from navmind.models.messages import encoded_image_part, text_part
from navmind.runtime.runner import Worker, run_missing

_ANSWER_TOKENS, _REASONING_TOKENS = 2048, 32_768


def run_probe(config: RunProbeConfig) -> list[Response]:
    found = read_items(config.items)
    items = found.items[: config.limit]
    if config.baseline:
        return _run_baseline(config.baseline, found, items, config.out)
    for item in items:  # before anything is paid for
        for image in item.images:
            if not (found.root / image).is_file():
                raise InputError(
                    f"{found.root / image} is missing. Repeat 'navmind probe generate' to draw it."
                )
    limit = config.max_tokens or (_REASONING_TOKENS if config.chat.reasoning else _ANSWER_TOKENS)
    jobs = {item.id: partial(_ask, found.root, item, limit) for item in items}
    return ask_all(config.out, jobs, config.chat, {"items": found.id, "max_tokens": limit})


def _ask(root: Path, item: Item, limit: int, chat: Chat) -> Response:
    first, *rest = item.prompt.split(IMAGE)
    content = [text_part(first)]
    for image, words in zip(item.images, rest):
        content += [encoded_image_part((root / image).read_bytes(), "image/png"), text_part(words)]
    shown = [part for part in content if part != text_part("")]  # some endpoints refuse an empty part
    return to_response(item.id, [chat.submit([{"role": "user", "content": shown}], limit).result()])


def _run_baseline(name: BaselineName, found: ItemSet, items: list[Item], out: Path) -> list[Response]:
    rules = BASELINES[found.manifest.probe]
    if name not in rules:
        raise InputError(f"the baselines of {found.manifest.probe} are {', '.join(rules)}; not {name}")
    settings = {"model": name, "backend": "baseline", "items": found.id}
    lines = {item.id: Response(id=item.id, text=rules[name](item), settings=settings) for item in items}
    worker = Worker(lambda ids: map(lines.__getitem__, ids))
    run_missing(open_answers(out, settings), [list(lines)], lambda: worker, "items")
    return list(lines.values())
