"""``navmind ask``: one question through the loop."""

from __future__ import annotations

from contextlib import closing
from functools import partial

from navmind.core.files import write_bytes, write_json
from navmind.models.chat import chat_settings, open_chat
from navmind.world2mind.reasoning.config import AskConfig
from navmind.world2mind.reasoning.loop import MAX_MAPS, reason
from navmind.world2mind.reasoning.place import Place, annotated
from navmind.world2mind.reasoning.surveying import Surveys
from navmind.world2mind.reasoning.trace import Trace
from navmind.world2mind.reasoning.viewing import viewer
from navmind.world2mind.tree.annotated import annotated_scene

TRACE_FILE = "trace.json"


def ask(config: AskConfig) -> Trace:
    loop = config.loop
    model = chat_settings(loop)["model"]
    recording = config.tour.recording() if config.tour.path else None
    if config.objects:
        place = Place(annotated(annotated_scene(config.objects, config.floor_height)))
    else:
        assert recording
        surveys = Surveys(config.perception, loop.frames)
        surveys.check(recording)
        place = Place(partial(surveys.of, recording))
    views = viewer(loop.frames, loop.frame_width)(recording) if recording and not loop.blind else []
    config.out.mkdir(parents=True, exist_ok=True)  # before any answer is paid for
    with closing(open_chat(loop)) as chat:
        reasoning = reason(chat, config.question, views, place, loop.max_rounds, loop.token_limit)
    trace = reasoning.trace.model_copy(update={"model": model})
    write_json(config.out / TRACE_FILE, trace)
    for number in range(1, MAX_MAPS + 1):
        picture = config.out / f"trace-map-{number}.png"
        if number <= len(reasoning.maps):
            write_bytes(picture, reasoning.maps[number - 1])
        else:
            picture.unlink(missing_ok=True)  # an earlier question's
    return trace
