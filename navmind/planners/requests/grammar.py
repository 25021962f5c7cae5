"""What a request asks: where to end, what to pass on the way, and what to keep away from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from navmind.planners.requests import cues
from navmind.planners.requests.attachment import attach, described, relation_in
from navmind.planners.requests.parts import Part, forbids, part_of
from navmind.planners.requests.phrases import Chunk, Phrase, Relation, chunks, has_content
from navmind.planners.requests.words import Token

_AT = ("next to", "opposite", "on")


@dataclass
class Request:
    goals: list[Phrase] = field(default_factory=list)
    """Readings of the goal. The first that fits something is meant."""
    via: list[Phrase] = field(default_factory=list)
    avoid: list[Phrase] = field(default_factory=list)
    excepted: list[Phrase] = field(default_factory=list)
    """What is not the goal."""
    other_storey: str = ""
    """Words that name one."""


@dataclass(eq=False)
class _Said:
    phrase: Phrase
    part: Part
    link: str
    """The words before it."""
    clause: str


def parse(tokens: Sequence[Token]) -> Request:
    said: list[_Said] = []
    wishes: list[str] = []  # the clauses that name no goal, and so may say what it is for
    request, clauses = Request(), list(_clauses(tokens))
    whole = ", ".join(" ".join(map(str, clause)) for clause in clauses)
    for clause in clauses:
        text, known = " ".join(map(str, clause)), len(said)
        if (storey := cues.OTHER_STOREY.search(text)) and not forbids(text):
            request.other_storey = storey[0]
        _read_clause(text, chunks(clause), said)
        is_free = all(one.part in ("object", "subject") for one in said[known:])
        if (
            is_free
            and (has_content(text) or (cues.WISH.search(text) and not cues.THERE.search(text)))
            and not forbids(text)
        ):
            wishes.append(text)
    request.avoid = [one.phrase for one in said if one.part == "avoid"]
    request.excepted = [one.phrase for one in said if one.part == "except"]

    passed = [one for one in said if one.part in ("goal", "via")]
    goals = [one for one in reversed(said) if one.part == "goal"]
    if goal := max(goals, key=lambda one: bool(cues.LAST.search(one.link)), default=None):
        request.goals = _stated(goal, said)
        # An errand before it is run on the way: "pick up the mail at the door, and bring it to the office".
        for one in said[: said.index(goal)]:
            place = _whereabouts(one.phrase)
            if (
                one.part == "object"
                and place.is_known
                and not (place.is_owned or cues.CARRYING.search(one.link))
            ):
                one.phrase, one.part = place, "via"
        passed = [one for one in said if one.part in ("goal", "via")]
    else:
        request.goals = _implied(said, wishes if said else [whole])
        goal = passed[-1] if passed and not wishes else None  # "walk past the sofa"
        request.goals = [goal.phrase] if goal else request.goals
    request.via = [one.phrase for one in passed if one is not goal]
    for phrase in request.goals:
        phrase.is_any |= (
            bool(cues.WHICHEVER.search(whole))
            and all(one.name != "nearest" for one in phrase.relations)
            and not any(one.phrase.is_any for one in said if one.phrase is not phrase)
        )
    return request


def _clauses(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for token in tokens:
        is_mark = isinstance(token, str) and not token[0].isalnum() and token[0] != "#"
        goes_on = all(word in cues.CONJUNCTIONS for word in clause) or (
            token == "and" and "between" in clause and "and" not in clause[clause.index("between") :]
        )
        if clause and (is_mark or (token in cues.CONJUNCTIONS and not goes_on)):
            yield clause
            clause = []
        if not is_mark:
            clause.append(token)
    if clause:
        yield clause


def _read_clause(text: str, found: Sequence[Chunk], said: list[_Said]) -> None:
    known = len(said)
    for chunk in found:
        host = said[-1] if said else None
        if host and chunk.before == "or" and host.part != "avoid":
            host.phrase.alternatives.append(chunk.phrase)
        elif host and attach(host.phrase, chunk, host.part == "via"):
            continue
        elif wanted := _wanted_near(chunk):
            said.append(_Said(wanted, "goal" if cues.SOMEWHERE.search(wanted.noun) else "object", "", text))
        else:
            said.append(
                _Said(described(chunk), part_of(chunk, host.part if host else None), chunk.before, text)
            )

    if len(said) > known:
        around = f"{said[known].link} , {found[-1].after}"
        for one in said[known:]:
            comes_earlier = cues.EARLIER.search(around) or (
                one is not said[-1] and cues.LAST.search(said[-1].link)
            )
            if comes_earlier and one.phrase.is_known and not cues.LAST.search(one.link):
                one.part = one.part if one.part in ("avoid", "except") else "via"
    elif not found and said and said[-1].part == "subject" and cues.AT_IT.search(text) and not forbids(text):
        said[-1].phrase, said[-1].part = _whereabouts(said[-1].phrase), "goal"
    elif not found and forbids(text):  # "the baby is in the bedroom, so do not go in there"
        goals = [one for one in said if one.part == "goal"]
        others = [one for one in said if one.part in ("subject", "object")] or goals[:-1]
        if others and (cues.THERE.search(text) or cues.AVOIDING.search(text)):
            others[-1].phrase, others[-1].part = _whereabouts(others[-1].phrase), "avoid"


def _wanted_near(chunk: Chunk) -> Phrase | None:
    """The phrase for "somewhere to sit near" the chunk's, or for other unknown words before a relation."""
    link, words = chunk.before, chunk.before.split()
    content = [place for place, word in enumerate(words) if has_content(word)]
    if not content or forbids(link):
        return None
    wish, rest = " ".join(words[: content[-1] + 1]), " ".join(words[content[-1] + 1 :])
    name = relation_in(rest)
    if name is None or cues.MOVING.search(rest) or cues.ARRIVING.search(cues.RELATIONS[name].sub("", rest)):
        return None
    # "Unicorn by the sofa", and not "relax on the sofa" or "point me at the sofa".
    is_a_noun = content[0] == 0 and cues.RELATIONS[name].match(rest) and not cues.SETTLING.match(link)
    is_wanted = cues.SOMEWHERE.search(wish) or (
        not cues.PASSING.search(link) and (is_a_noun or chunk.phrase.is_room)
    )
    is_wanted = is_wanted and chunk.phrase.is_known
    return _purpose([wish], [Relation(name, [chunk.phrase])]) if is_wanted else None


def _stated(stated: _Said, said: Sequence[_Said]) -> list[Phrase]:
    """The readings of a goal that is named as one."""
    goal = stated.phrase
    is_an_errand = goal.is_owned or (
        goal.is_any and (has_content(stated.link) or cues.WISH.search(stated.link))
    )
    if is_an_errand and not (goal.is_room or goal.relations):  # "I need to take my shoes off"
        return [goal, _purpose([stated.clause])]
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


def _implied(said: Sequence[_Said], wishes: Sequence[str]) -> list[Phrase]:
    """The readings where no goal is named.

    It is the thing acted on, or where a thing is said to be, or what serves the purpose, or is talked of.
    """
    talk = [one for one in said if one.part in ("object", "subject", "start")]
    rooms = [one for other in talk for one in other.phrase.relations if one.anchors[0].is_room]
    purposes = [_purpose(wishes, rooms[-1:])] if wishes else []
    for one in reversed(talk):
        phrase, is_put = one.phrase, cues.PUTTING.search(one.link)
        is_a_thing = _is_a_thing(one)
        if one.part == "object" and is_a_thing:
            is_plain = phrase.relations or not any(map(has_content, phrase.modifiers))
            return (
                [phrase, *(purposes if phrase.is_any and not phrase.relations else ())]
                if is_plain
                else [*purposes, phrase]
            )
        if phrase.is_purpose:
            return [phrase, *(relation.anchors[0] for relation in rooms[-1:])]
        if phrase.relations and not is_a_thing:
            is_sought = (
                one.part == "object" and not (phrase.is_owned or is_put) and cues.SEEKING.search(one.link)
            )
            place = _whereabouts(phrase, True)
            return (
                [phrase]
                if is_sought
                else [*(purposes if place.is_room and one.part == "object" else ()), place]
            )
    things = [one.phrase for one in talk if _is_a_thing(one)]
    # "The sofa is wet, and I want to print this" is no request for the sofa.
    wants_another = any(cues.WISH.search(wish) for wish in wishes[1:])
    if things and not wants_another and not all(one.part == "start" and one.phrase.is_room for one in talk):
        return things[-1:]
    names = [one.phrase for one in talk if not _is_a_thing(one)][-1:]
    is_bare = names and len(" ".join(wishes).split()) <= len(str(names[0]).split())
    return names if is_bare else [*purposes, *names]


def _is_a_thing(said: _Said) -> bool:
    """Whether it is something to go to, and not something that is carried."""
    return said.phrase.is_known and not (said.phrase.is_owned or cues.PUTTING.search(said.link))


def _whereabouts(phrase: Phrase, is_carried: bool = False) -> Phrase:
    """For something that no map has, such as "my keys on the desk", where it is said to be."""
    is_carried = is_carried or phrase.is_owned or not phrase.is_known
    places = [one for one in phrase.relations if not (phrase.is_known and one.name == "of")]
    return places[-1].anchors[0] if is_carried and places else phrase


def _purpose(clauses: Sequence[str], relations: Sequence[Relation] = ()) -> Phrase:
    return Phrase(", ".join(clauses), is_known=False, is_purpose=True, is_any=True, relations=list(relations))
