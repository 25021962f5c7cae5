"""What the page knows of each episode. The scripts read these keys; lengths are in metres."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import shapely

from navmind.core.geometry import Point, path_length, waypoint
from navmind.core.labels import noun_phrase
from navmind.core.records import DOORWAY, CognitiveMap, Endpoint, Episode, PredictedPlan
from navmind.formats.dataset import Tour
from navmind.formats.parsing import UnusableAnswer, parse_map, parse_predicted_plan
from navmind.formats.predictions import Prediction
from navmind.navigation.map_metrics import MATCH_M
from navmind.navigation.metrics import DISTANCES, RATES, EpisodeResult
from navmind.reporting.floor_plan import extent, read_backdrop
from navmind.reporting.map_drawing import placed_objects
from navmind.reporting.page import image_url
from navmind.reporting.text import clipped

Json = dict[str, Any]

# A model that reasons aloud answers last, so the end of a long text is kept as well as its start.
_END_CHARS = 20_000
_MAX_REASON_CHARS = 500
_MAX_IMAGE_PX = 800  # a floor plan is only a backdrop, and most of a report's bytes


def list_row(episode: Episode, result: EpisodeResult, tour_number: int) -> Json:
    """The fields that filtering needs, which are all that the page unpacks as it loads."""
    return {
        "id": episode.episode_id,
        "tour": tour_number,
        "query": episode.query,
        "stratum": episode.difficulty,
        "length_m": episode.geodesic_distance,
        "outcome": result.outcome,
        "cause": result.cause,
        "ne": None if result.ne is None else round(result.ne, 2),
    }


def tour_content(
    tour: Tour,
    episodes: Sequence[Episode],
    predictions: Mapping[str, Prediction],
    results: Mapping[str, EpisodeResult],
) -> Json:
    """A tour's floor plan, maps and episodes. Each distinct predicted map is stored once."""
    floor, truth = tour.floor(), tour.map()
    map_numbers: dict[tuple[str, str | None], int] = {}
    details = {}
    for episode in episodes:
        line = predictions.get(episode.episode_id)
        plan_text, map_text = (line.plan_text, line.map_text) if line else (None, None)
        result = results[episode.episode_id]
        details[episode.episode_id] = _episode(episode, result, plan_text)
        if map_text is not None:
            answer = map_text, result.map_failure
            details[episode.episode_id]["answer"] = map_numbers.setdefault(answer, len(map_numbers))
    webp = io.BytesIO()
    read_backdrop(tour.floorplan, _MAX_IMAGE_PX).save(webp, "WEBP", quality=65, method=2)
    rings = shapely.get_rings(floor.polygon.simplify(0.02))
    return {
        "picture": image_url(webp.getvalue(), "webp"),
        "extent": extent(floor.view),
        "walkable": [_path(shapely.get_coordinates(ring).tolist()) for ring in rings],
        "map": _map(truth),
        "answers": [_map_answer(text, failure, truth) for text, failure in map_numbers],
        "episodes": details,
    }


def _episode(episode: Episode, result: EpisodeResult, text: str | None) -> Json:
    plan = None
    if text is not None and result.waypoints:
        plan = _plan(parse_predicted_plan(text))
        for index, step in enumerate(plan["steps"]):
            step.update(leg=[], at_fault=index == result.faulty_step)
        for step, leg, points in zip(plan["steps"], result.legs, result.leg_paths):
            step.update(straight=_metres(leg.straight_m), on_foot=_metres(leg.on_foot_m), leg=_path(points))
    return {
        "start": {"point": _point(episode.start_pose.point), "yaw": round(episode.start_pose.yaw)},
        "shortest_path": _path((x, z) for x, _, z in episode.shortest_path),
        "reference": _plan(episode.plan),
        "plan": plan,
        "walked_m": round(path_length(result.walked_path), 2) if plan else None,
        "scores": {key: value and round(value, 2) for key, value in result if key in DISTANCES + RATES},
        "reason": result.failure and clipped(result.failure, _MAX_REASON_CHARS),
        "text": None if text is None else _raw_answer(text, parse_predicted_plan, result.failure),
    }


def _plan(plan: PredictedPlan) -> Json:
    steps = [
        {
            "lm": step.lm,
            "sem": clipped(step.sem),
            "rel": step.rel,
            "bbox": step.bbox.rounded(2),
            "waypoint": _point(waypoint(step.bbox, step.rel)),
        }
        for step in plan.steps
    ]
    return {"start": plan.start and _endpoint(plan.start), "steps": steps, "goal": _endpoint(plan.goal)}


def _endpoint(endpoint: Endpoint) -> Json:
    return {"label": clipped(endpoint.label), "bbox": endpoint.bbox.rounded(2)}


def _map_answer(text: str, failure: str | None, truth: CognitiveMap) -> Json:
    try:
        predicted = parse_map(text)
    except UnusableAnswer as reason:
        failure = failure or str(reason)  # a map that was not scored has no failure yet
    if failure:
        fault = clipped(failure.removeprefix("unusable map: "), _MAX_REASON_CHARS)
        return {"text": _raw_answer(text, parse_map, failure), "fault": fault}
    return {
        "text": _raw_answer(text, parse_map, None),
        "map": _map(predicted) | {"unmatched": _unmatched(predicted, truth)},
        "missed": _unmatched(truth, predicted),
    }


def _unmatched(side: CognitiveMap, other: CognitiveMap) -> list[int]:
    """The indices of the landmarks, doorways aside, that have none of their label nearby in ``other``.

    Unlike landmark_f1, this matching is not one-to-one.
    """
    centres: dict[str, list[Point]] = {}
    for landmark in other.landmarks:
        centres.setdefault(noun_phrase(landmark.label), []).append(landmark.bbox.centre)
    return [
        index
        for index, landmark in enumerate(side.landmarks)
        if (label := noun_phrase(landmark.label)) != DOORWAY
        and all(math.dist(landmark.bbox.centre, centre) > MATCH_M for centre in centres.get(label, []))
    ]


def _map(cognitive_map: CognitiveMap) -> Json:
    return {
        "regions": [{"label": clipped(r.label), "landmarks": r.landmarks} for r in cognitive_map.regions],
        "landmarks": [
            {
                "id": landmark.id,
                "label": clipped(landmark.label),
                "bbox": landmark.bbox.rounded(2),
                "doorway": noun_phrase(landmark.label) == DOORWAY,
            }
            for landmark in cognitive_map.landmarks
        ],
        "objects": [
            {"label": clipped(one.label), "landmark": one.landmark, "point": _point(point)}
            for one, _, point in placed_objects(cognitive_map)
        ],
    }


def _raw_answer(text: str, parse: Callable[[str], object], failure: str | None) -> Json:
    """A text in parts. If the parser gave the failure, they are what precedes the fault, it and the rest."""
    whole = {"parts": [_excerpt(text)]}
    if failure is None:
        return whole
    try:
        parse(text)
    except UnusableAnswer as fault:
        if fault.span and str(fault) in failure:
            start, end = fault.span
            parts = text[:start], text[start:end], text[end:]
            return {"parts": [_excerpt(part) for part in parts], "line": fault.line}
    return whole


def _excerpt(text: str) -> Json:
    omitted = max(len(text) - 2 * _END_CHARS, 0)
    return {"head": text[:_END_CHARS], "omitted": omitted, "tail": text[_END_CHARS + omitted :]}


def _metres(length_m: float | None) -> str | None:
    """A leg's length as its reason gives it. A script would round some lengths the other way."""
    return None if length_m is None else f"{length_m:.1f} m"


def _point(point: Point) -> Point:
    return round(point[0], 2), round(point[1], 2)


def _path(points: Iterable[Point]) -> list[Point]:
    return [_point(point) for point in points]
