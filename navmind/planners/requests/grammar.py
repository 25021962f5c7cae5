"""What a request asks: where to end, what to pass on the way, and what to keep away from.

Each noun phrase gets its part from the small words before it, so a thing that is only mentioned is never
taken for the goal.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from navmind.core.labels import head_word
from navmind.core.records import DOORWAY
from navmind.planners.requests import cues
from navmind.planners.requests.looks import is_look
from navmind.planners.requests.phrases import ONE, SIZE_OF, Phrase, Relation, chunks, is_content
from navmind.planners.requests.words import Token

_AT = ("next to", "opposite", "on")
Part = Literal["goal", "via", "avoid", "except", "start", "errand", "purpose", "mention"]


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


@dataclass
class _Said:
    phrase: Phrase
    part: Part
    clause: str
    is_last: bool = False
    """The words say that it comes last, wherever it stands."""
    is_put: bool = False


def parse(tokens: Sequence[Token]) -> Request:
    said: list[_Said] = []
    request = Request()
    for clause in _clauses(tokens):
        text, known = " ".join(map(str, clause)), len(said)
        if (storey := cues.OTHER_STOREY.search(text)) and not _forbids(text):
            request.other_storey = storey[0]
        _read_clause(clause, text, said)
        if len(said) == known and said and said[-1].part == "mention" and cues.THERE.search(text):
            said[-1] = _Said(_whereabouts(said[-1].phrase), "goal", text)
    for one in said:
        if one.part in ("avoid", "except"):
            (request.avoid if one.part == "avoid" else request.excepted).append(one.phrase)
    _choose_goal(said, request)
    if not request.goals and not said:
        request.goals = [_purpose(" ".join(map(str, tokens)))]
    return request


def _clauses(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for token in tokens:
        is_mark = isinstance(token, str) and not token[0].isalnum()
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


def _read_clause(clause: Sequence[Token], text: str, said: list[_Said]) -> None:
    links, phrases = chunks(clause)
    for place, (link, phrase, after) in enumerate(zip(links, phrases, links[1:])):
        if said and _attach(said[-1], link, phrase, opens_clause=place == 0):
            continue
        if (purpose := _purpose_before(link, phrase)) is not None:
            said.append(_Said(purpose, "purpose", text))
            continue
        part = _part(link, after, said[-1].part if said else None, opens_clause=place == 0)
        if not phrase.is_known and part in ("goal", "via") and not cues.NAMING.search(link):
            part = "errand"  # "my back hurts"
        if (
            cues.CARRYING.search(link)
            and after.startswith(("to", "into", "back", "over"))
            and not phrase.is_room
        ):
            part = "errand"
        phrase = _with_words_around(phrase, link, after)
        is_last = part == "goal" and bool(cues.LAST.search(link))
        said.append(_Said(phrase, part, text, is_last, part == "errand" and bool(cues.PUTTING.search(link))))

    rest = links[-1]
    if said and cues.WHICHEVER.search(rest):
        said[-1].phrase.is_any = True
    if phrases and cues.BARRED.search(rest):
        said[-1].part = "avoid"
    elif phrases and said[-1].part == "goal" and not said[-1].is_last:
        if cues.EARLIER.search(links[0]) or cues.EARLIER.search(rest):
            said[-1].part = "via"
    elif not phrases and _forbids(rest):
        if said and said[-1].part in ("mention", "errand", "purpose") and said[-1].phrase.relations:
            said[-1] = _Said(said[-1].phrase.relations[-1].anchors[0], "avoid", text)
        elif said and said[-1].part in ("mention", "errand"):
            said[-1].part = "avoid"
    elif not phrases and any(map(is_content, rest.split())):
        said.append(_Said(_purpose(text), "purpose", text))
    if phrases and cues.BEFORE_A_VERB.search(" ".join(_up_to_content(rest))) and _has_content(rest):
        said.append(_Said(_purpose(rest), "purpose", text))


def _with_words_around(phrase: Phrase, link: str, after: str) -> Phrase:
    """A phrase with what is said of it just outside: "the smaller of the beds", "the sofa that is green"."""
    if sizes := [word for word in link.split()[-5:] if word in SIZE_OF and f"{word} of" in link]:
        phrase.modifiers, phrase.is_any = phrase.modifiers + sizes, False
    if cues.DESCRIBING.match(after):
        phrase.modifiers += filter(is_look, after.split()[:5])
    return (
        Phrase(DOORWAY, relations=[Relation("of", [phrase])])
        if phrase.is_room and link.endswith("outside")
        else phrase
    )


def _attach(host: _Said, link: str, phrase: Phrase, opens_clause: bool) -> bool:
    """Add a phrase to the one before, if the words between say that it belongs there."""
    last = _innermost(host.phrase)
    if phrase.noun == ONE and host.part != "mention" and not _forbids(link):
        host.phrase.modifiers += phrase.modifiers
        host.phrase.is_any |= phrase.is_any
        return True
    if phrase.noun == ONE:  # "not the red one"
        phrase.noun, phrase.is_known = host.phrase.noun, host.phrase.is_known
    if link == "or" and host.part != "avoid":
        host.phrase.alternatives.append(phrase)
        return True
    between = [one for one in host.phrase.relations if one.name == "between" and len(one.anchors) == 1]
    if between and link == "and":
        between[0].anchors.append(phrase)
        return True
    name = _relation(link)
    if cues.LEADING_TO.search(link) and not opens_clause:
        last = host.phrase if last.is_room and _is_a_door(host.phrase) else last  # "from the hall into"
        is_a_door = _is_a_door(last)
        if (
            phrase.is_room
            and is_a_door
            and (host.part != "via" or link.startswith(("that", "which", "lead")))
        ):
            name, last.noun = "of", DOORWAY if last.noun == "entrance" else last.noun
        elif link == "to" and last.is_any and host.part == "goal" and not last.is_room:
            name, last.is_any = "nearest", False
    if name is None or cues.MOVING.search(link) or cues.AVOIDING.search(link) or cues.LAST.search(link):
        return False
    if opens_clause and not _is_glued(link, name):
        return False
    if cues.PASSING.search(link) and (name in ("of", "in") or "way" in link.split()):
        return False
    if name == "of" and link != "of" and not phrase.is_room and not cues.LEADING_TO.search(link):
        return False  # "to the bed from the sofa"
    owner = host.phrase if last.is_room and name != "with" and last is not host.phrase else last
    owner.relations.append(Relation(name, [phrase], bool(cues.NEGATION.search(link))))
    return True


def _is_a_door(phrase: Phrase) -> bool:
    return head_word(phrase.noun) in ("door", DOORWAY) or phrase.noun == "entrance"


def _relation(link: str) -> str | None:
    return next((name for name, cue in cues.RELATIONS.items() if cue.search(link)), None)


def _is_glued(link: str, relation: str) -> bool:
    """Whether a new clause only goes on describing: "the sink, the one in the bathroom"."""
    others = set(cues.RELATIONS[relation].sub("", link).split()) - {"to", "from", "of", "on", "top", "not"}
    return (others <= cues.GLUE and relation not in ("of", "with")) or link.endswith("one with")


def _innermost(phrase: Phrase) -> Phrase:
    """The phrase that was said last."""
    if phrase.alternatives:
        return _innermost(phrase.alternatives[-1])
    later = [one for one in phrase.relations if one.name != "of" or one.anchors[0].is_room]
    return _innermost(later[-1].anchors[-1]) if later else phrase


def _purpose_before(link: str, anchor: Phrase) -> Phrase | None:
    """The phrase for "somewhere to sit near" its anchor, or for unknown words before a relation."""
    name, words = _relation(link), link.split()
    if name is None or not _has_content(link) or _forbids(link):
        return None
    end = max(place for place, word in enumerate(words) if is_content(word)) + 1
    wish, rest = " ".join(words[:end]), " ".join(words[end:])
    if cues.PASSING.search(link) and not cues.SOMEWHERE.search(wish):
        return None
    if (
        _relation(rest) is None
        or rest.startswith(("me ", "us "))
        or cues.ARRIVING.search(cues.RELATIONS[name].sub("", rest))
    ):
        return None
    is_a_thing = not (anchor.is_room or cues.SOMEWHERE.search(wish))
    if is_a_thing and (_up_to_content(link) or words[0] in ("sit", "lie", "rest", "relax", "settle")):
        return None  # "I want to relax on the sofa"
    relations = [Relation(_relation(rest) or name, [anchor])]
    return _purpose(wish, relations)


def _part(link: str, after: str, previous: Part | None, opens_clause: bool) -> Part:
    is_listed = re.fullmatch("(?:and|or|nor|and also|as well as)?", link) is not None
    if previous == "avoid" and (link.startswith(("or", "nor")) or (is_listed and link)):
        return "avoid"
    if cues.EXCEPTING.search(link) or (link == "but" and previous == "goal" and not after):
        return "except"
    if _forbids(link):
        return "avoid"
    found = [
        (match.end(), -order, part)
        for order, (part, cue) in enumerate(_PARTS)
        for match in cue.finditer(link)
        # "Next to" and "across from" say how near, and not what to do.
        if not _is_within_a_relation(match, link)
    ]
    if cues.FETCHING.search(link) or (
        previous == "errand" and not opens_clause and link in ("from", "out of")
    ):
        return "goal"
    if found and not _has_content(link[max(found)[0] :]):
        return max(found)[2]
    if (_has_content(link) and _relation(" ".join(link.split()[-3:])) is None) or cues.PUTTING.search(link):
        return "errand"
    if is_listed and previous == "via" and not after and (link or not opens_clause):
        return "via"
    is_subject = cues.IS.search(" ".join(after.split()[:2])) and link in ("", *cues.CONJUNCTIONS)
    is_stated = is_subject and not (
        cues.WHICHEVER.search(after) or {"where", "that", "which"} & {*after.split()}
    )
    if previous == "goal" and not opens_clause and not cues.MOVING.search(link):
        return "mention"
    return "mention" if is_stated or re.search(r"\bthere (?:is|are)$", link) else "goal"


_PARTS: tuple[tuple[Part, re.Pattern[str]], ...] = (
    ("start", cues.LEAVING),
    ("via", cues.PASSING),
    ("goal", cues.ARRIVING),
)


def _is_within_a_relation(cue: re.Match[str], link: str) -> bool:
    is_small = cue[0] in ("to", "from", "across", "end")
    relations = (
        match for name in cues.RELATIONS if name != "of" for match in cues.RELATIONS[name].finditer(link)
    )
    return is_small and any(one.start() <= cue.start() and cue.end() <= one.end() for one in relations)


def _forbids(link: str) -> bool:
    is_denied = cues.NEGATION.search(link) and not cues.UNKNOWING.search(link)
    return bool(cues.AVOIDING.search(link) or (is_denied and not cues.LAST.search(link)))


def _has_content(words: str) -> bool:
    return any(is_content(word) and not (word.endswith("ly") or is_look(word)) for word in words.split())


def _up_to_content(link: str) -> list[str]:
    words = link.split()
    return words[: next((place for place, word in enumerate(words) if is_content(word)), len(words))]


def _whereabouts(phrase: Phrase) -> Phrase:
    """For something that no map has, such as "my keys on the desk", where it is said to be."""
    is_carried = (phrase.is_owned or not phrase.is_known) and phrase.relations
    return phrase.relations[-1].anchors[0] if is_carried else phrase


def _choose_goal(said: Sequence[_Said], request: Request) -> None:
    """The last goal is the goal, and those before it are on the way. Failing one, a purpose gives it."""
    goals = [one for one in said if one.part == "goal"]
    wishes = [one for one in said if one.part in ("errand", "purpose")]
    wishes.sort(key=lambda one: not cues.WISH.search(one.clause))
    # "My hands are dirty".
    wishes += [
        one for one in said if one.part == "mention" and not (one.phrase.is_known or one.phrase.relations)
    ]
    passed = [one for one in said if one.part in ("goal", "via")]
    goal = max(reversed(goals), key=lambda one: one.is_last) if goals else None
    if goal is None and not wishes:  # "any bedroom is fine"
        goal = next((one for one in said if one.part == "mention" and one.phrase.is_any), None)
    if goal is None and not wishes and passed:  # "walk past the sofa"
        goal = passed[-1]
    request.via = [one.phrase for one in passed if one is not goal]
    if goal is None:
        request.goals = [reading for wish in wishes for reading in _readings(wish)]
        return
    request.goals = [goal.phrase]
    if goal.phrase.is_owned and cues.BEFORE_A_VERB.search(goal.clause.partition(" to ")[0] + " to"):
        request.goals.append(_purpose(goal.clause))  # "I need to take my shoes off"
    if goal.phrase.is_room:  # "go to the kitchen and open the fridge", "wait in the hall by the mirror"
        spots = [one for one in goal.phrase.relations if one.name in _AT and not one.anchors[0].is_room]
        room = replace(goal.phrase, relations=[one for one in goal.phrase.relations if one not in spots])
        inside = [Relation("in", [room])]
        things = [one.phrase for one in wishes if one.phrase.is_known and not one.phrase.is_owned]
        things += [one.anchors[0] for one in spots]
        request.goals[:0] = [replace(thing, relations=thing.relations + inside) for thing in things]


def _readings(wish: _Said) -> list[Phrase]:
    """What a wish may be for: the thing that it names, a thing with that use, or the place that it names."""
    phrase = wish.phrase
    rooms = [one for one in phrase.relations if one.anchors[0].is_room]
    if wish.part == "purpose":
        return [phrase, *(one.anchors[0] for one in rooms)]
    if phrase.relations and (wish.is_put or (phrase.is_owned and not phrase.is_known)) and not rooms:
        return [phrase.relations[-1].anchors[0]]
    if phrase.is_known and not (phrase.is_owned or wish.is_put):
        uses = [_purpose(wish.clause)] if phrase.is_any and not phrase.relations else []
        return [*uses, phrase] if any(map(_has_content, phrase.modifiers)) else [phrase, *uses]
    is_bare = len(wish.clause.split()) <= len(str(phrase).split())
    uses = [] if is_bare or len(rooms) < len(phrase.relations) else [_purpose(wish.clause, rooms)]
    if wish.is_put or phrase.is_owned:
        return [*uses, phrase, *(one.anchors[0] for one in rooms)]
    return [*uses, phrase]


def _purpose(words: str, relations: Sequence[Relation] = ()) -> Phrase:
    return Phrase(words, is_known=False, is_purpose=True, is_any=True, relations=list(relations))
