"""Which of all that a request says is its goal, whether it is named as one or only implied."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from navmind.planners.requests import cues
from navmind.planners.requests.parts import Part
from navmind.planners.requests.phrases import Phrase, Relation, has_content

_AT = ("next to", "opposite", "on")


@dataclass(eq=False)
class Said:
    phrase: Phrase
    part: Part
    link: str
    """The words before it."""
    clause: str
    after: str = ""


def choose_goal(said: Sequence[Said], wishes: Sequence[str]) -> tuple[list[Phrase], list[Phrase]]:
    """The readings of the goal, and what is on the way. ``wishes`` are the clauses that name no goal."""
    goals = [one for one in reversed(said) if one.part == "goal"]
    if goal := max(goals, key=lambda one: bool(cues.LAST.search(one.link)), default=None):
        errands = [one for one in said[: said.index(goal)] if _is_an_errand(one)]
        via = [one for one in said if one in errands or (one.part in ("goal", "via") and one is not goal)]
        return _stated(goal, said), [whereabouts(one.phrase) if one in errands else one.phrase for one in via]
    passed = [one for one in said if one.part == "via"]
    # "Walk past the sofa", and not "walk past the sofa to 42".
    if passed and not wishes and all(word in cues.FUNCTION_WORDS for word in passed[-1].after.split()):
        return [passed[-1].phrase], [one.phrase for one in passed[:-1]]
    return _implied(said, wishes), [one.phrase for one in passed]


def _is_an_errand(said: Said) -> bool:
    """Such as "pick up the mail at the door", before "and bring it to the office"."""
    place = whereabouts(said.phrase)
    return (
        said.part == "object" and place.is_known and not (place.is_owned or cues.CARRYING.search(said.link))
    )


def _stated(stated: Said, said: Sequence[Said]) -> list[Phrase]:
    """The readings of a goal that is named as one."""
    goal = stated.phrase
    is_an_errand = goal.is_owned or (
        goal.is_any and (has_content(stated.link) or cues.WISH.search(stated.link))
    )
    if is_an_errand and not (goal.is_room or goal.relations):  # "I need to take my shoes off"
        return [goal, purpose([stated.clause])]
    if not goal.is_room:
        return [goal]
    # "Go to the kitchen and open the fridge", "wait in the hall by the mirror".
    spots = [one for one in goal.relations if one.name in _AT and not one.anchors[0].is_room]
    inside = Relation("in", [replace(goal, relations=[one for one in goal.relations if one not in spots])])
    things = [
        one.phrase for one in said if one.part == "object" and one.phrase.is_known and not one.phrase.is_owned
    ]
    things += [one.anchors[0] for one in spots]
    return [*(replace(thing, relations=[*thing.relations, inside]) for thing in things), goal]


def _implied(said: Sequence[Said], wishes: Sequence[str]) -> list[Phrase]:
    """The readings where no goal is named.

    It is the thing acted on, or where a thing is said to be, or what serves the purpose, or is talked of.
    """
    # "Leave the parcel at the door" has a place, and "leave the kitchen" has none.
    talk = [
        one
        for one in said
        if one.part in ("object", "subject") or (one.part == "start" and not one.phrase.is_known)
    ]
    rooms = [one for other in talk for one in other.phrase.relations if one.anchors[0].is_room][-1:]
    uses = [purpose(wishes, rooms)] if wishes else []
    for one in reversed(talk):
        phrase, is_acted_on = one.phrase, one.part == "object"
        if phrase.is_purpose:
            return [phrase, *(room.anchors[0] for room in rooms)]
        if is_acted_on and _is_a_thing(one):
            if phrase.relations or not phrase.is_any:
                return [phrase]
            return [*uses, phrase] if any(map(has_content, phrase.modifiers)) else [phrase, *uses]
        if phrase.relations and not _is_a_thing(one):
            if is_acted_on and not phrase.is_owned and cues.SEEKING.search(one.link):
                return [phrase]  # "the unicorn by the sofa"
            place = whereabouts(phrase, is_carried=True)
            return [*uses, place] if place.is_room and is_acted_on else [place]
    things = [one.phrase for one in talk if _is_a_thing(one)]
    # "The sofa is wet, and I want to print this" is no request for the sofa.
    if things and not any(cues.WISH.search(wish) for wish in wishes[1:]):
        return things[-1:]
    names = [one.phrase for one in talk if not _is_a_thing(one)][-1:]
    is_bare = names and len(" ".join(wishes).split()) <= len(str(names[0]).split())
    return names if is_bare else [*uses, *names]


def _is_a_thing(said: Said) -> bool:
    """Whether it is something to go to, and not something that is carried."""
    return said.phrase.is_known and not (said.phrase.is_owned or cues.PUTTING.search(said.link))


def whereabouts(phrase: Phrase, is_carried: bool = False) -> Phrase:
    """For something that no map has, such as "my keys on the desk", where it is said to be."""
    is_carried = is_carried or phrase.is_owned or not phrase.is_known
    places = [one for one in phrase.relations if not (phrase.is_known and one.name == "of")]
    return places[-1].anchors[0] if is_carried and places else phrase


def purpose(clauses: Sequence[str], relations: Sequence[Relation] = ()) -> Phrase:
    """The phrase for whatever serves what the clauses wish for."""
    return Phrase(", ".join(clauses), is_known=False, is_purpose=True, is_any=True, relations=list(relations))
