"""``navmind ask``: one question through the loop."""

from __future__ import annotations

from contextlib import closing
from functools import partial

from navmind.core.files import write_bytes, write_json, written_together
from navmind.models.chat import chat_settings, open_chat
from navmind.world2mind.reasoning.config import AskConfig
from navmind.world2mind.reasoning.lazy_scene import LazyScene, annotated
from navmind.world2mind.reasoning.loop import reason
from navmind.world2mind.reasoning.reconstructions import ReconstructionCache
from navmind.world2mind.reasoning.trace import Trace
from navmind.world2mind.reasoning.viewing import viewer
from navmind.world2mind.tree.annotated import annotated_scene

TRACE_FILE = "trace.json"


def ask(config: AskConfig) -> Trace:
    loop = config.loop
    model = chat_settings(loop)["model"]
    recording = config.tour.recording() if config.tour.path else None
    if config.objects:
        scene = LazyScene(annotated(annotated_scene(config.objects, config.floor_height)))
    else:
        assert recording
        cache = ReconstructionCache(config.perception, loop.frames)
        cache.check(recording)
        scene = LazyScene(partial(cache.of, recording))
    views = viewer(loop.frames, loop.frame_width)(recording) if recording and not loop.blind else []
    config.out.mkdir(parents=True, exist_ok=True)  # before any answer is paid for
    with closing(open_chat(loop)) as chat:
        reasoning = reason(chat, config.question, views, scene, loop.max_rounds, loop.token_limit)
    trace = reasoning.trace.model_copy(update={"model": model})
    with written_together(config.out / TRACE_FILE, "trace-map-[0-9].png") as out:
        write_json(out / TRACE_FILE, trace)
        for number, picture in enumerate(reasoning.maps, start=1):
            write_bytes(out / f"trace-map-{number}.png", picture)
    return trace
