"""A vision-language model as the planner: it writes one map for each tour, then a plan for each query."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Protocol

from navmind.core.errors import InputError, NoRoute
from navmind.core.extras import require_extra
from navmind.core.geometry import BEARINGS, Point, waypoint
from navmind.core.records import CognitiveMap, Landmark, Plan, Pose, Step, TourPose
from navmind.formats.dataset import Tour
from navmind.formats.parsing import UnusableAnswer, parse_map, parse_plan
from navmind.formats.text_forms import map_text
from navmind.models.chat import Chat, open_chat
from navmind.models.images import ShownFrames
from navmind.models.run import prompt_id
from navmind.planners.base import Answer, MappedTour, PredictionJob, Query, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory, restore_frames, store_frames
from navmind.planners.model_setup import choose_model
from navmind.planners.paths import planned_path
from navmind.planners.whereabouts import whereabouts
from navmind.recordings.agreement import check_agreement
from navmind.recordings.pose_checks import UPRIGHT
from navmind.recordings.recording import Recording

log = logging.getLogger(__name__)

_FRAMES = 64  # as in the paper
_BESIDE_M = 1.0


class TourChat(Protocol):
    """A conversation about one tour. Made with no map, it has the model write one. Threads may share it."""

    frames: ShownFrames
    map_text: str
    map_cut_off: bool

    def answers(self, queries: Sequence[Query]) -> Iterator[Answer]: ...


class VlmPlanner(TourPlanner):
    def __init__(self, config: PlannerConfig, job: PredictionJob | None = None) -> None:
        self._config, self._job = config, job
        frames = job.dataset.manifest.model_frames if job else _FRAMES
        self.setup = setup = choose_model(config.vlm, frames, config.max_landmarks)
        if setup.run and setup.run.gt_map and not (job and job.gt_map):
            advice = "and never to write one. Pass --gt-map." if job else "so it cannot map a tour"
            raise InputError(f"{setup.name} was trained on given maps, {advice}")
        self.identity, self.label = setup.identity, setup.label
        self.tours_at_once = config.vlm.concurrency if setup.by_endpoint else 1
        self._endpoint: Chat | None = None
        self._open_tour: Callable[[ShownFrames, str | None, bool], TourChat]

    def provenance(self) -> dict[str, Any]:
        config, run, prompt = self._config.vlm, self.setup.run, self.setup.prompt
        settings = self.setup.limits.model_dump()
        if config.base_url:  # the address is left out: a server that comes back on another node is the same
            settings |= config.sampling | config.model_dump(include={"response_format"})
            settings |= config.model_dump(include={"served_name"}, exclude_none=True)
        return {
            "model": run.origin if run else self.setup.name,
            "run_id": run.id if run else None,
            "backend": "endpoint" if config.base_url else "transformers",
            "prompt": f"{'trained' if run else 'zero-shot'} {prompt_id(prompt)}",
            **prompt.model_dump(include={"text_form", "frames", "frame_width"}),
            "settings": settings,
        }

    def start(self, proven: bool = False) -> None:
        config, setup = self._config.vlm, self.setup
        if not (config.model or self._job):
            log.warning(
                "No --model was given, so the planner is %s, whose weights are a download of many "
                "gigabytes. --planner world2mind needs no model, if the tour has depth and labels.",
                setup.name,
            )
        if setup.by_endpoint:
            from navmind.planners.endpoint import EndpointTourChat

            if setup.run:
                log.warning(
                    "An endpoint gets single images, and a Qwen3-VL run was trained on two-frame clips."
                )
            self._endpoint = open_chat(config, proven, long_lived=self._job is None)
            self._open_tour = partial(EndpointTourChat, self._endpoint, setup, config.response_format)
        else:
            require_extra("train", "A local model")
            from navmind.planners.local_model import LocalModel, LocalTourChat

            model = LocalModel.load(setup, self._config.cached_tours)
            self._open_tour = lambda frames, text, must_fit: LocalTourChat(model, frames, text)

    def close(self) -> None:
        if self._endpoint:
            self._endpoint.close()

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        prompt = self.setup.prompt
        if self._job:  # a dataset's poses are taken to the digit, as in training
            poses = Tour(recording.video.parent).poses()
            frames = ShownFrames.choose(recording.video, poses, prompt)
        else:
            poses, source = _checked_poses(recording), recording.frame_source()
            frames = ShownFrames.choose(source, [p for p in poses if source.has_colour(p.frame)], prompt)
            log.info("The model is writing its map from %d frames.", len(frames.poses))
        text = written_map if given_map is None else map_text(given_map, prompt.text_form)
        chat = self._open_tour(frames, text, given_map is not None or not self._job)
        if chat.map_cut_off and not self._job:
            log.warning("The map ran into the token limit; see --map-tokens.")

        @cache
        def state() -> Memory:
            track = [pose.point for pose in poses]
            return Memory.of(
                self.identity, recording.up, track, views=store_frames(frames), map_text=chat.map_text
            )

        return VlmTour(self.label, chat, state, warn=not self._job)

    def restore(self, state: Memory) -> MappedTour:
        chat = self._open_tour(restore_frames(state.views), state.map_text, True)
        return VlmTour(self.label, chat, lambda: state, warn=True)


def _checked_poses(recording: Recording) -> list[TourPose]:
    check_agreement(recording)
    track = recording.track()
    if -track.camera_to_world[:, 1, 1].mean() < UPRIGHT:
        log.warning(
            "%s: +%s does not seem to point up in these poses, and a model takes them as they are. "
            "--planner world2mind finds up from the depth.",
            recording.poses,
            recording.up.upper(),
        )
    return track.tour_poses()


class VlmTour(MappedTour):
    def __init__(self, label: str, chat: TourChat, state: Callable[[], Memory], warn: bool) -> None:
        self.label, self._chat, self._state = label, chat, state
        self.map_text, self.map_cut_off = chat.map_text, chat.map_cut_off
        self.working_bytes = chat.frames.images.nbytes
        try:
            self.map = parse_map(chat.map_text)
        except UnusableAnswer as reason:  # the model may still plan, as it is allowed to when scored
            if warn:
                log.warning("The model's map cannot be read (%s), so no route can start from a pose.", reason)

    def state(self) -> Memory:
        return self._state()

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        yield from self._chat.answers([query for query in queries if not query.ends])
        yield from (self._with_path(query) for query in queries if query.ends)

    def _with_path(self, query: Query) -> Answer:
        """A model is asked in words, so a pose is described by a landmark near it."""
        pose = query.start if isinstance(query.start, Pose) else None
        landmark, words = whereabouts(self.map, pose.point) if pose else (None, query.start)
        *_, answer = self._chat.answers([Query.between(words, query.goal)])
        try:
            plan = parse_plan(answer.text)
        except UnusableAnswer as reason:
            advice = " See --plan-tokens." if answer.cut_off else ""
            raise NoRoute(f"the model's answer is not a plan: {reason}.{advice}") from None
        if pose and landmark:
            plan = _by_way_of(landmark, pose.point, plan)
        return replace(answer, query=query, path=planned_path(plan, self.map, pose))


def _by_way_of(landmark: Landmark, start: Point, plan: Plan) -> Plan:
    """Add a first step to the landmark from which the plan holds, if the start is on its far side."""
    first = waypoint(plan.steps[0].bbox, plan.steps[0].rel)
    side = min(BEARINGS, key=lambda rel: math.dist(waypoint(landmark.bbox, rel), first))
    if math.dist(start, first) <= math.dist(waypoint(landmark.bbox, side), first) + _BESIDE_M:
        return plan
    approach = Step(lm=landmark.id, sem=landmark.label, rel=side, bbox=landmark.bbox)
    return plan.model_copy(update={"steps": [approach, *plan.steps]})
