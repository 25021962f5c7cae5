"""From a planner's path to a route in plain words. Left and right follow from the heading, not ``rel``."""

from __future__ import annotations

from collections.abc import Sequence

import shapely

from navmind.api.moves import Move, moves_along, rounded_turn
from navmind.api.route import Route, RouteStep
from navmind.core.floor import box_shape
from navmind.core.geometry import Box, Point, bearing_deg, left_turn_deg, path_length
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, PASSAGE, CognitiveMap, Step
from navmind.planners.paths import PlannedPath, in_millimetres

_SHORTEST_LEG_M = 0.25  # an agent's stride: anything less has no direction worth turning to
_AHEAD_DEG, _BEHIND_DEG = 40, 140
_FACING_UNIT_DEG = 10
_FACE_THE_WAYPOINT = "Face the first waypoint. "


def to_route(path: PlannedPath) -> Route:
    """Write the route along a path. If the path has no heading, the route opens by giving one."""
    plan, origin = path.plan, path.legs[0][0]
    steps, legs = _without_empty_legs(plan.steps, path.legs)
    opening, yaw_deg = ("", path.yaw_deg) if path.yaw_deg is not None else _first_heading(path, legs[0])
    if path_length(legs[0]) < _SHORTEST_LEG_M:
        ways, words = [legs[0][-1:]], [_already_there(steps[0], origin, yaw_deg)]
    else:
        moves = moves_along(legs, yaw_deg, path.floor)
        ways = [[in_millimetres(move.end) for move in leg] for leg in moves]
        # Only a floor shows that another point is as good as a planned stop, and none is as good as the goal.
        for way, leg in list(zip(ways, legs))[-1 if path.floor else 0 :]:
            way[-1] = leg[-1]
        if opening == _FACE_THE_WAYPOINT:  # which may have moved
            left_deg = rounded_turn(bearing_deg(origin, ways[0][-1]), moves[0][0].yaw_deg, 1)
            moves[0][0] = moves[0][0]._replace(left_deg=left_deg)
        words = _walk(path.map, steps, moves)
    words[0] = opening + words[0]
    words[-1] += " Stop there."
    told = [
        RouteStep(**dict(step), waypoint=way[-1], via=way[:-1], instruction=instruction)
        for step, way, instruction in zip(steps, ways, words)
    ]
    return Route(start=plan.start, goal=plan.goal, origin=origin, steps=told, reading=path.reading)


def _without_empty_legs(
    steps: Sequence[Step], legs: Sequence[Sequence[Point]]
) -> tuple[list[Step], list[list[Point]]]:
    """Join each leg that is too short to the next. The goal's is joined to the one before."""
    kept_steps, kept_legs, leg = [], [], [legs[0][0]]
    for step, corners in zip(steps, legs):
        leg += corners[1:]
        if path_length(leg) >= _SHORTEST_LEG_M:
            kept_steps.append(step)
            kept_legs.append(leg)
            leg = leg[-1:]
    if not kept_legs:
        return [steps[-1]], [leg]
    return [*kept_steps[:-1], steps[-1]], [*kept_legs[:-1], kept_legs[-1] + leg[1:]]


def _first_heading(path: PlannedPath, leg: Sequence[Point]) -> tuple[str, float]:
    """The words that set the heading at a described start, and that heading."""
    start = path.plan.start
    if not any(start.bbox.size):  # plain waypoints begin at a point, with nothing to turn from
        return _FACE_THE_WAYPOINT, bearing_deg(leg[0], leg[-1])
    return f"Stand with your back to the {start.label or 'start'}. ", _facing(start.bbox, leg[0]) + 180


def _is_room(step: Step, stop: Point) -> bool:
    """Whether a step leads into a room: a named box that holds its stop, and belongs to no landmark."""
    is_named = _has_name(step) and canonical(step.sem) != DOORWAY
    return is_named and step.lm is None and step.bbox.distance(stop) <= _SHORTEST_LEG_M


def _already_there(goal: Step, point: Point, yaw_deg: float) -> str:
    if not _has_name(goal):
        return "You are already there. Keep facing the same way."
    where, what = ("in", "its middle") if _is_room(goal, point) else ("at", "it")
    left_deg = rounded_turn(yaw_deg, _facing(goal.bbox, point), _FACING_UNIT_DEG)
    facing = f". {_turn(left_deg)} to face" if left_deg else ", and facing"
    return f"You are already {where} the {goal.sem}{facing} {what}."


def _walk(cognitive_map: CognitiveMap, steps: Sequence[Step], legs: Sequence[Sequence[Move]]) -> list[str]:
    """An instruction for each step, with a sentence for each of its moves."""
    doorways = [one.bbox for one in cognitive_map.landmarks if canonical(one.label) == DOORWAY]
    instructions = []
    for index, (step, moves) in enumerate(zip(steps, legs)):
        passed = [_doorways_passed(move, doorways) for move in moves]
        sentences = [_sentence(move, len(its_doorways)) for move, its_doorways in zip(moves, passed)]
        is_goal = index == len(steps) - 1
        if _is_room(step, moves[-1].end):
            sentences[-1] += f" into the {step.sem}"
        elif _has_name(step) and not any(step.bbox in boxes for boxes in passed):
            sentences[-1] += _arrival(step, moves[-1], is_goal, after_doorway=bool(passed[-1]))
        instructions.append(". ".join(sentences) + ".")
    return instructions


def _doorways_passed(move: Move, doorways: Sequence[Box]) -> list[Box]:
    """Those that a move comes out of, so that one in which it ends is told once, with the next."""
    line = shapely.LineString([move.start, move.end])
    near = (box for box in doorways if 0 < box.distance(move.end) <= move.distance_m)
    return [box for box in near if line.intersects(box_shape(box))]


def _sentence(move: Move, doorways: int) -> str:
    walk = f"{_turn(move.left_deg)} and walk" if move.left_deg else "Go straight on"
    through = {0: "", 1: " through the doorway"}.get(doorways, f" through {doorways} doorways")
    return f"{walk} {move.distance_m:.1f} m{through}"


def _turn(left_deg: int) -> str:
    return "Turn around" if abs(left_deg) == 180 else f"Turn {_side(left_deg)} {abs(left_deg)}°"


def _side(left_deg: float) -> str:
    return "left" if left_deg > 0 else "right"


def _arrival(step: Step, move: Move, is_goal: bool, after_doorway: bool) -> str:
    """What a leg's last move leads to, and where that is then."""
    left_deg = left_turn_deg(move.yaw_deg, _facing(step.bbox, move.end))
    is_doorway, is_behind = canonical(step.sem) == DOORWAY, abs(left_deg) >= _BEHIND_DEG
    name = f"the next {step.sem}" if is_doorway and after_doorway else f"the {step.sem}"
    if step.bbox.distance(move.end) == 0 or (is_doorway and abs(left_deg) < 90):
        return f" to {name}"
    if not is_goal and (is_doorway or is_behind):
        is_passed = abs(left_turn_deg(move.yaw_deg, _facing(step.bbox, move.start))) < 90
        return f" past the {step.sem}" if is_passed and not is_doorway else ""
    where = "ahead of you" if abs(left_deg) < _AHEAD_DEG else f"on your {_side(left_deg)}"
    return f" to {name}, {'behind you' if is_behind else where}"


def _facing(box: Box, point: Point) -> float:
    """The bearing from a point to a box, or from inside it to its middle."""
    return bearing_deg(point, box.nearest(point) if box.distance(point) else box.centre)


def _has_name(step: Step) -> bool:
    return canonical(step.sem) not in (PASSAGE, "")
