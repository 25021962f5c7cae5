"""A vision-language model behind the API. It remembers the frames that it saw and the map that it wrote."""

from __future__ import annotations

import logging
import math
from functools import partial

from navmind.api.directions import to_route
from navmind.api.ground import OpenGround
from navmind.api.mind import Knowledge, thinned
from navmind.api.route import Route
from navmind.api.whereabouts import whereabouts
from navmind.core.errors import InputError, NoRoute
from navmind.core.extras import require_extra
from navmind.core.geometry import BEARINGS, Point, waypoint
from navmind.core.records import CognitiveMap, Plan, Pose, Step
from navmind.formats.parsing import UnusableAnswer, parse_map, parse_plan
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import FORMAT_VERSION, Memory, restore_views, store_views
from navmind.planners.model_setup import ModelSetup, choose_model
from navmind.planners.views import TourModel, Views, choose_views
from navmind.recordings.agreement import check_agreement
from navmind.recordings.pose_checks import UPRIGHT
from navmind.recordings.recording import Recording

log = logging.getLogger(__name__)

_FRAMES = 64  # as in the paper
_BESIDE_M = 1.0


class ModelMind:
    def __init__(self, config: PlannerConfig) -> None:
        self._setup = setup = choose_model(config, _FRAMES, config.max_landmarks)
        if setup.run and setup.run.gt_map:
            raise InputError(f"{setup.name} was trained on given maps, so it cannot map a tour")
        if not config.model:
            log.warning(
                "No --model was given, so the planner is %s, whose weights are a download of many "
                "gigabytes. --planner world2mind needs no model, if the tour has depth and labels.",
                setup.name,
            )
        self.identity, self.label = setup.identity, setup.label
        self._model = _open(setup, config)

    def learn(self, recording: Recording) -> Knowledge:
        check_agreement(recording)
        frame_source, track = recording.frame_source(), recording.track()
        if -track.camera_to_world[:, 1, 1].mean() < UPRIGHT:
            log.warning(
                "%s: +%s does not seem to point up in these poses, and a model takes them as they are. "
                "--planner world2mind finds up from the depth.",
                recording.poses,
                recording.up.upper(),
            )
        poses = track.tour_poses()
        coloured = [pose for pose in poses if frame_source.has_colour(pose.frame)]
        views = choose_views(frame_source, coloured, self._setup.prompt)
        log.info("The model is writing its map from %d frames.", len(views.poses))
        answer = self._model.write_map(views)
        if answer.map_cut_off:
            log.warning("The map ran into the token limit; see --map-tokens.")
        memory = Memory(
            format_version=FORMAT_VERSION,
            planner=self.identity,
            up=recording.up,
            track=thinned([pose.point for pose in poses]),
            views=store_views(views),
            map_text=answer.map_text or "",
        )
        return self._knowledge(memory, views)

    def recall(self, memory: Memory) -> Knowledge:
        return self._knowledge(memory, restore_views(memory.views))

    def _knowledge(self, memory: Memory, views: Views) -> Knowledge:
        try:
            cognitive_map = parse_map(memory.map_text)
        except UnusableAnswer as reason:  # the model may still plan, as it is allowed to when scored
            log.warning("The model's map cannot be read (%s), so no route can start from a pose.", reason)
            cognitive_map = CognitiveMap(landmarks=[])
        route = partial(self._route, views, memory.map_text, cognitive_map)
        return Knowledge(memory, self.label, cognitive_map, route, views.frames.nbytes)

    def _route(self, views: Views, text: str, own_map: CognitiveMap, start: str | Pose, goal: str) -> Route:
        if isinstance(start, str):
            return to_route(self._ask(views, text, start, goal), None, own_map, OpenGround())
        return to_route(self._from(views, text, own_map, start.point, goal), start, own_map, OpenGround())

    def _from(self, views: Views, text: str, own_map: CognitiveMap, start: Point, goal: str) -> Plan:
        landmark, words = whereabouts(own_map, start)
        plan = self._ask(views, text, words, goal)
        # The plan holds from the landmark on. Someone on its far side from the first stop walks to it first.
        first = waypoint(plan.steps[0].bbox, plan.steps[0].rel)
        side = min(BEARINGS, key=lambda rel: math.dist(waypoint(landmark.bbox, rel), first))
        if math.dist(start, first) <= math.dist(waypoint(landmark.bbox, side), first) + _BESIDE_M:
            return plan
        approach = Step(lm=landmark.id, sem=landmark.label, rel=side, bbox=landmark.bbox)
        return plan.model_copy(update={"steps": [approach, *plan.steps]})

    def _ask(self, views: Views, own_map: str, start: str, goal: str) -> Plan:
        answer = self._model.write_plan(views, own_map, f"Go from {start} to {goal}.")
        try:
            return parse_plan(answer.plan_text)
        except UnusableAnswer as reason:
            advice = " See --plan-tokens." * answer.cut_off
            raise NoRoute(f"the model's answer is not a plan: {reason}.{advice}") from None


def _open(setup: ModelSetup, config: PlannerConfig) -> TourModel:
    if config.base_url:
        from navmind.api.one_off_chat import OneOffChat
        from navmind.planners.endpoint import EndpointPlanner

        chat = OneOffChat(config, config.served_name or setup.name)
        return EndpointPlanner(chat, setup.prompt, setup.limits, config.response_format)
    require_extra("train", "A local model")
    from navmind.planners.resident import ResidentModel

    return ResidentModel(setup, config.cached_tours)
