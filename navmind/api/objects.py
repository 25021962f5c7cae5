"""Listing, renaming and deleting the objects of a place that World2Mind mapped."""

from __future__ import annotations

import logging
import re

from navmind.api.user_frame import UserFrame, refusal_to
from navmind.core.errors import InputError, NoRoute
from navmind.core.geometry import Box
from navmind.core.labels import CANONICAL, canonical, is_background, is_structure
from navmind.core.records import Bounds, Record
from navmind.mapping.queries import plain
from navmind.planners.base import MappedTour
from navmind.planners.world2mind import World2MindTour
from navmind.world2mind.reconstruction.scene import Instance

log = logging.getLogger(__name__)

NO_OBJECTS = (
    "this planner's places hold no objects to list, edit or export. Map the tour with --planner world2mind."
)
_MAX_LABEL_CHARS = 60
_LISTED = 12
_ARTICLE = re.compile(r"(?i)^\s*(?:the|an?|any|my|our)\s+")


class PlaceObject(Record):
    id: int
    """``"#7"`` names the object with id 7. No edit changes it."""
    label: str
    bbox: Bounds
    score: float
    """From 0 to 1: how well the views bear out that it is there, and has this label."""


def with_objects(tour: MappedTour) -> World2MindTour:
    if not isinstance(tour, World2MindTour):
        raise InputError(NO_OBJECTS)
    return tour


def list_objects(tour: MappedTour) -> list[PlaceObject]:
    """The objects on the map, in the user's frame."""
    return [
        PlaceObject(id=thing.id, label=thing.label, bbox=user_box(tour, thing), score=round(thing.belief, 2))
        for thing in with_objects(tour).scene.instances
        if thing.is_on_the_map
    ]


def user_box(tour: MappedTour, thing: Instance) -> Box:
    """An object's box in the user's frame."""
    return UserFrame(tour.state().up).box(tour.frame.box(thing.box))


def rename_object(tour: MappedTour, words: str | int, label: str) -> MappedTour:
    if not (isinstance(label, str) and label.isprintable() and len(label) <= _MAX_LABEL_CHARS):
        raise InputError(f"a label is one line of text, of at most {_MAX_LABEL_CHARS} characters")
    # Spelled as descriptions are read, or they would not find it.
    said = _ARTICLE.sub("", plain(label))
    name = canonical(said)
    if is_structure(name):
        raise InputError(f"{label!r} is not a label for an object. To take it off the map, delete it.")
    thing = _named(tour, words)
    changed = _replaced(tour, thing, thing.renamed(name))
    is_cut = said.startswith(f"{name} ") and said not in CANONICAL
    if is_cut or not (is_background(name) or _is_found(changed, thing.id, said)):
        raise InputError(
            f"a route to {label!r} would not find #{thing.id}. Use a plain name such as 'corner table', "
            "with no room or neighbour in it."
        )
    log.info("Renaming #%d from %r to %r", thing.id, thing.label, name)
    return changed


def delete_object(tour: MappedTour, words: str | int) -> MappedTour:
    thing = _named(tour, words)
    log.info("Deleting #%d, %r", thing.id, thing.label)
    return _replaced(tour, thing, None)


def _is_found(tour: MappedTour, id: int, noun: str) -> bool:
    try:
        return any(thing.id == id for thing in with_objects(tour).choices(f"any {noun}"))
    except InputError:
        return False


def _named(tour: MappedTour, words: str | int) -> Instance:
    """The one object that the words fit. A route may take the nearest of several, but an edit may not."""
    tour = with_objects(tour)
    scene = tour.scene
    words = f"#{words}" if type(words) is int else words
    if not (isinstance(words, str) and words.strip()):
        raise InputError("name the object in words, such as 'the sofa', or by its number, such as '#7'")
    by_id = {thing.id: thing for thing in scene.instances}
    if number := re.fullmatch(r"#?(\d{1,9})", words.strip()):  # even one that routes pass over, such as a rug
        if int(number[1]) not in by_id:
            raise InputError(f"the place has no object #{number[1]}")
        return by_id[int(number[1])]
    try:
        things = tour.choices(words)
        # Where objects were named from pixels, "the chair" is the likeliest of several.
        if len(things) == 1 and any(thing.label_scores for thing in scene.instances):
            things = tour.choices(f"any {_ARTICLE.sub('', words)}")
    except NoRoute as reason:
        raise InputError(str(refusal_to(tour.state().up, reason))) from None
    if things[0].id < 0:
        raise InputError(f"{words!r} is a room or a doorway. Only objects can be edited.")
    if len(things) != 1:
        listed = ", ".join(f"#{thing.id} {thing.label}" for thing in things[:_LISTED])
        raise InputError(f"{words!r} fits {len(things)} things. Say which by its #number: {listed}")
    thing = by_id[things[0].id]
    if things[0].label != thing.label:
        raise InputError(f"{words!r} may be #{thing.id}, the {thing.label}. If so, name it by that #number.")
    return thing


def _replaced(tour: MappedTour, old: Instance, new: Instance | None) -> MappedTour:
    tour = with_objects(tour)
    things = [kept for thing in tour.scene.instances if (kept := new if thing is old else thing)]
    return tour.with_scene(tour.scene.model_copy(update={"instances": things}))
