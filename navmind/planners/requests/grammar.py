"""What a request asks: where to end, what to pass on the way, and what to keep away from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from navmind.planners.requests import cues
from navmind.planners.requests.attachment import attach, described, relation_in
from navmind.planners.requests.goals import Said, choose_goal, purpose, whereabouts
from navmind.planners.requests.parts import forbids, part_of
from navmind.planners.requests.phrases import Chunk, Phrase, Relation, chunks, has_content
from navmind.planners.requests.words import Token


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


def parse(tokens: Sequence[Token]) -> Request:
    said: list[Said] = []
    wishes: list[str] = []
    request, texts = Request(), []
    for clause in _clauses(tokens):
        texts.append(text := " ".join(map(str, clause)))
        if (storey := cues.OTHER_STOREY.search(text)) and not forbids(text[: storey.start()]):
            request.other_storey = storey[0]
        known = len(said)
        _read_clause(text, chunks(clause), said)
        says_more = has_content(text) or (cues.WISH.search(text) and not cues.THERE.search(text))
        if says_more and all(one.part in ("object", "subject") for one in said[known:]) and not forbids(text):
            wishes.append(text)
    if len(said) > 1 and not (said[-1].link or wishes or any(one.part == "goal" for one in said)):
        said[-1].part = "goal"  # "avoiding the sofa, the fridge" is no list
    request.avoid = [one.phrase for one in said if one.part == "avoid"]
    request.excepted = [one.phrase for one in said if one.part == "except"]
    request.goals, request.via = choose_goal(said, wishes if said else texts)
    for phrase in request.goals if cues.WHICHEVER.search(", ".join(texts)) else ():
        is_of_another = any(one.phrase.is_any for one in said if one.phrase is not phrase)
        phrase.is_any |= not is_of_another and all(one.name != "nearest" for one in phrase.relations)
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


def _read_clause(text: str, found: Sequence[Chunk], said: list[Said]) -> None:
    known = len(said)
    for chunk in found:
        host = said[-1] if said else None
        if host and chunk.before == "or" and host.part != "avoid":
            host.phrase.alternatives.append(chunk.phrase)
        elif host and attach(host.phrase, chunk, host.part == "via"):
            continue
        elif wanted := _wanted_near(chunk):
            said.append(Said(wanted, "goal" if cues.SOMEWHERE.search(wanted.noun) else "object", "", text))
        else:
            said.append(
                Said(
                    described(chunk),
                    part_of(chunk, host.part if host else None),
                    chunk.before,
                    text,
                    chunk.after,
                )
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
        said[-1].phrase, said[-1].part = whereabouts(said[-1].phrase), "goal"
    elif not found and forbids(text):  # "the baby is in the bedroom, so do not go in there"
        goals = [one for one in said if one.part == "goal"]
        others = [one for one in said if one.part in ("subject", "object")] or goals[:-1]
        if others and (cues.THERE.search(text) or cues.AVOIDING.search(text)):
            others[-1].phrase, others[-1].part = whereabouts(others[-1].phrase), "avoid"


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
    return purpose([wish], [Relation(name, [chunk.phrase])]) if is_wanted else None
