"""A vision-language model as the planner: it writes one map for each tour, then a plan for each query."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from navmind.core.errors import InputError, NoRoute
from navmind.core.extras import require_extra
from navmind.core.geometry import BEARINGS, Point, waypoint
from navmind.core.records import CognitiveMap, Landmark, Plan, Pose, Step, TourPose
from navmind.formats.dataset import Tour
from navmind.formats.parsing import UnusableAnswer, landmark_lines, parse_map, parse_plan
from navmind.formats.text_forms import TextForm, filled_in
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

if TYPE_CHECKING:
    from navmind.planners.local_model import LocalModel, PrefixCache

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
        if not (config.map_from or (job and job.gt_map)):
            advice = "Pass --gt-map or --map-from world2mind." if job else "Pass --map-from world2mind."
            if setup.run and setup.run.gt_map:
                raise InputError(f"{setup.name} was trained on given maps, so it cannot map a tour. {advice}")
            if job:
                job.dataset.require_video("a model that is not given the map (--gt-map)")
        if job and setup.prompt.frames:
            job.dataset.require_video("a model that is shown frames")
        self.identity, self.label, self.map_kind = setup.identity, setup.label, setup.prompt.map_kind
        if setup.run and job and job.gt_map:
            setup.run.check_reads(job.dataset)
        if job and not setup.prompt.map_objects and job.dataset.manifest.queries == "all":
            log.warning("%s is shown no map's objects, and %s asks about them.", setup.name, job.dataset.root)
        self._local: LocalModel | None = None
        self._expected: list[Recording] = []
        self._written: dict[Path, PrefixCache] = {}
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

            if setup.run and setup.prompt.frames and setup.prompt.frame_layout == "clips":
                log.warning(
                    "An endpoint gets single images, and a Qwen3-VL run was trained on two-frame clips. "
                    "Train with --frame-layout images to serve one."
                )
            self._endpoint = open_chat(config, proven, long_lived=self._job is None)
            self._open_tour = partial(EndpointTourChat, self._endpoint, setup, config.response_format)
        else:
            require_extra("train", "A local model")
            from navmind.planners.local_model import LocalModel, LocalTourChat

            self._local = model = LocalModel.load(setup, self._config.cached_tours)
            self._open_tour = lambda frames, text, must_fit: LocalTourChat(model, frames, text)

    def expect(self, recordings: Sequence[Recording]) -> None:
        self._expected = list(recordings) if self._local else []

    def close(self) -> None:
        if self._endpoint:
            self._endpoint.close()

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        prompt = self.setup.prompt
        text = written_map if given_map is None else prompt.map_text(given_map)
        if self._job:  # a dataset's poses are taken to the digit, as in training
            tour = Tour(recording.video.parent)
            poses = tour.poses() if prompt.frames else []
            if text is None and recording in self._expected:
                chat = self._mapped_with_others(recording)
            else:
                chat = self._open_tour(ShownFrames.of_tour(tour, prompt), text, given_map is not None)
        else:
            poses, frames = [], ShownFrames.none()
            if prompt.frames:
                poses, source = _checked_poses(recording), recording.frame_source()
                frames = ShownFrames.choose(source, [p for p in poses if source.has_colour(p.frame)], prompt)
            if text is None:
                log.info("The model is writing its map from %d frames.", len(frames.poses))
            chat = self._open_tour(frames, text, True)
        if chat.map_cut_off and not self._job:
            log.warning("The map ran into the token limit; see --map-tokens.")

        @cache
        def state() -> Memory:
            track = [pose.point for pose in poses]
            return Memory.of(
                self.identity, recording.up, track, views=store_frames(chat.frames), map_text=chat.map_text
            )

        return VlmTour(self.label, chat, prompt.text_form, state, warn=not self._job)

    def _mapped_with_others(self, recording: Recording) -> TourChat:
        """Write the maps of this tour and of the next ones together, unless that has been done."""
        from navmind.planners.local_model import LocalTourChat, write_maps

        assert self._local and self._job
        self._expected.remove(recording)
        if recording.video not in self._written:
            videos = [one.video for one in (recording, *self._expected) if one.video not in self._written]
            tours = (Tour(video.parent) for video in videos[: self._job.maps_at_once])
            shown = (ShownFrames.of_tour(tour, self.setup.prompt) for tour in tours)
            self._written.update(zip(videos, write_maps(self._local, shown)))
        cache = self._written.pop(recording.video)
        return LocalTourChat(self._local, cache.frames, None, cache)

    def restore(self, state: Memory) -> MappedTour:
        prompt = self.setup.prompt
        frames = restore_frames(state.views) if prompt.frames else ShownFrames.none()
        chat = self._open_tour(frames, state.map_text, True)
        return VlmTour(self.label, chat, prompt.text_form, lambda: state, warn=True)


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
    def __init__(
        self,
        label: str,
        chat: TourChat,
        form: TextForm,
        state: Callable[[], Memory] | None = None,
        warn: bool = False,
    ) -> None:
        self.label, self._chat, self._state, self._form = label, chat, state, form
        self.map_text, self.map_cut_off = chat.map_text, chat.map_cut_off
        self.working_bytes = chat.frames.images.nbytes
        try:
            self.map = parse_map(chat.map_text)
        except UnusableAnswer as reason:  # the model may still plan, as it is allowed to when scored
            if warn:
                log.warning("The model's map cannot be read (%s), so no route can start from a pose.", reason)

    def state(self) -> Memory:
        assert self._state
        return self._state()

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        yield from self._answers([query for query in queries if not query.ends])
        yield from (self._with_path(query) for query in queries if query.ends)

    def _answers(self, queries: Sequence[Query]) -> Iterator[Answer]:
        answers = self._chat.answers(queries)
        if self._form != "short":
            return answers
        landmarks = landmark_lines(self._chat.map_text)
        return (replace(answer, text=filled_in(answer.text, landmarks)) for answer in answers)

    def _with_path(self, query: Query) -> Answer:
        """A model is asked in words, so a pose is described by a landmark near it."""
        pose = query.start if isinstance(query.start, Pose) else None
        landmark, words = whereabouts(self.map, pose.point) if pose else (None, query.start)
        *_, answer = self._answers([Query.between(words, query.goal)])
        if answer.cut_off:  # a whole plan within it may be only a draft in the model's thinking
            raise NoRoute("the model's answer is not a plan: cut off at the token limit. See --plan-tokens.")
        try:
            plan = parse_plan(answer.text)
        except UnusableAnswer as reason:
            raise NoRoute(f"the model's answer is not a plan: {reason}.") from None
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
