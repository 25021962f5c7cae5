"""Whether a noun phrase narrows down the one before it: "the lamp" "next to" "the bed"."""

from __future__ import annotations

from navmind.core.labels import head_word
from navmind.core.records import DOORWAY
from navmind.planners.requests import cues
from navmind.planners.requests.looks import is_look
from navmind.planners.requests.phrases import NON, ONE, SIZE_OF, Chunk, Phrase, Relation, has_content


def relation_in(words: str) -> str | None:
    return next((name for name, cue in cues.RELATIONS.items() if cue.search(words)), None)


def attach(host: Phrase, chunk: Chunk, host_is_passed: bool) -> bool:
    """Add the chunk's phrase to the host, if the words before it say that it belongs there."""
    link, phrase, last = chunk.before, chunk.phrase, _innermost(host)
    if phrase.noun == ONE:
        if cues.NEGATION.search(link) or cues.AVOIDING.search(link):  # "not the red one"
            phrase.noun, phrase.is_known = host.noun, host.is_known
            return False
        host.modifiers += phrase.modifiers
        host.relations += phrase.relations
        host.is_any |= phrase.is_any
        return True
    if link == "and" and (pair := next(filter(_lacks_an_anchor, _last_relations(host)), None)):
        pair.anchors.append(phrase)
        return True
    sizes = [word for word in last.modifiers if SIZE_OF.get(word) == "farthest"]
    if (
        link == "from"
        and (sizes or (last.is_any and last.is_known))
        and not (chunk.is_first or phrase.is_room or last.is_room)
    ):
        last.modifiers, last.is_any = [word for word in last.modifiers if word not in sizes], False
        last.relations.append(Relation("farthest from" if sizes else "nearest", [phrase]))
        return True
    if cues.LEADING_TO.search(link) and not chunk.is_first:
        door = host if last.is_room else last  # "the door from the hall into the kitchen"
        if phrase.is_room and _is_a_door(door) and not (host_is_passed and link in ("to", "into")):
            door.noun = DOORWAY if door.noun == "entrance" else door.noun
            door.relations.append(Relation("of", [phrase]))
            return True
        if link == "to" and last.is_any and not (host_is_passed or last.is_room):  # "the nearest chair to"
            last.is_any = False
            last.relations.append(Relation("nearest", [phrase]))
            return True
    if (name := _relation(chunk, last)) is None:
        return False
    owner = host if (last.is_room and name != "with") or cues.THE_ONE.search(link) else last
    owner.relations.append(Relation(name, [phrase], bool(cues.NEGATION.search(link))))
    return True


def described(chunk: Chunk) -> Phrase:
    """A phrase with what is said of it just outside: "the smaller of the beds", "the sofa that is green"."""
    phrase, link = chunk.phrase, chunk.before
    if sizes := [word for word in link.split()[-5:] if word in SIZE_OF and f"{word} of" in link]:
        phrase.modifiers, phrase.is_any = phrase.modifiers + sizes, False
    if cues.DESCRIBING.match(chunk.after):
        looks = list(filter(is_look, chunk.after.split()[:5]))
        phrase.modifiers += [NON, *looks] if looks and cues.NEGATION.search(chunk.after) else looks
    if phrase.is_room and link.endswith("outside"):
        return Phrase(DOORWAY, relations=[Relation("of", [phrase])])
    return phrase


def _last_relations(host: Phrase) -> list[Relation]:
    """The last relation at each depth of a phrase."""
    return [host.relations[-1], *_last_relations(host.relations[-1].anchors[-1])] if host.relations else []


def _lacks_an_anchor(relation: Relation) -> bool:
    return relation.name == "between" and len(relation.anchors) == 1


def _relation(chunk: Chunk, last: Phrase) -> str | None:
    link = chunk.before
    if the_one := cues.THE_ONE.search(link):
        return relation_in(link[the_one.end() :])
    if (
        not chunk.is_first
        and link in ("", "that", "which", "where")
        and (cues.IS.match(chunk.after) or chunk.after.split()[-1:] in (["in"], ["on"]))
    ):
        return "with"  # "the room the sofa is in"
    if _is_a_door(last) and cues.JOINING.search(link):
        return "of"
    name = relation_in(link)
    if name is None or any(cue.search(link) for cue in (cues.MOVING, cues.AVOIDING, cues.LAST)):
        return None
    if not chunk.phrase.is_known and has_content(link):
        return None
    # A new clause may only go on describing: "find the sink, it is in the bathroom".
    others = set(cues.RELATIONS[name].sub("", link).split())
    if chunk.is_first and not (others <= cues.GLUE and name not in ("of", "with")):
        return None
    if cues.PASSING.search(link) and (name in ("of", "in") or {"way", "route"} & {*link.split()}):
        return None
    return None if link.endswith(("from", "out of")) and name == "of" and not chunk.phrase.is_room else name


def _is_a_door(phrase: Phrase) -> bool:
    return head_word(phrase.noun) in ("door", DOORWAY) or phrase.noun == "entrance"


def _innermost(phrase: Phrase) -> Phrase:
    """The phrase that was said last."""
    if phrase.alternatives:
        return _innermost(phrase.alternatives[-1])
    later = [one for one in phrase.relations if one.name != "of" or one.anchors[0].is_room]
    return _innermost(later[-1].anchors[-1]) if later else phrase
