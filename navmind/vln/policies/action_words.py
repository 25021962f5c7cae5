"""Reading the action that a model's reply chooses."""

from __future__ import annotations

import re

from navmind.formats.parsing.statements import answer_candidates, sentences

_SPELLINGS = {
    "forward": (
        r"forwards?|^straight(?=\W*$)|(?:go|move|walk|continue|going|moving) ?(?:straight|ahead)"
        "|前进|直行|向前"
    ),
    "left": "left|左转|向左",
    "right": "right|右转|向右",
    "stop": "stop|停止",
}
_VERB = "(?:turn|rotate|move|go|step|walk)"
# The verb may be joined on, as in TurnRight.
_ACTION = re.compile(
    "(?<![a-z]){}?(?:{})(?![a-z])".format(_VERB, "|".join(f"(?P<{k}>{v})" for k, v in _SPELLINGS.items()))
)
_ALONE = re.compile(rf"\W*(?:{_VERB} )?{_ACTION.pattern}\W*")
_ANY = "(?:forward|left|right|stop)"
_TURN_TO = re.compile(r"\b(?:turn|rotate)(?:ing)?(?: [\w°]+){0,2}? to (?:the|my|your) (?=left|right)")
# Where an action's word chooses nothing.
_NOT_CHOSEN = re.compile(
    "|".join(
        [
            rf"\bno(?! longer)(?: \w+){{1,3}}?(?<! to)(?= {_VERB} )",  # a remark that runs on into an order
            r"(?:\b(?:not|cannot|no|never|instead of|rather than|avoid|without)|n['’]t|不[要能应])"
            rf"(?: (?!the\b)[\w'’]+){{0,3}}? ?(?:{_ACTION.pattern})",  # it is denied
            rf"{_ANY} (?:is|would be|looks|seems) (?:blocked|not|impossible|wrong|an? (?:wall|dead end))",
            r"\b(?:the|my|your|its|our) (?:far |front[ -])?(?:left|right)\b",  # it is a side
            r"\b(?:(?:left|right) (?:of|side)|right (?:now|here|there|ahead|in front|next|behind|by))\b",
            r"\b(?:seems|sounds|feels|(?:that|which)(?:['’]s| is| looks)) right\b",  # it is correct
            r"\b(?:have|has|already|just) (?:\w+ed )?(?:left|right|forward)\b",  # it is past
            r"\b(?:there (?:is|are)|only) [\d.]+ ?\w+ left\b",  # it remains
            rf"{_ANY}(?:(?:,|,? or| ?/) ?{_ANY}){{2,}}|{_ANY} or (?:\w+ )?{_ANY}",  # it is one of several
        ]
    )
)
_LATER = re.compile(
    rf"\b(?:because|since|until|before|so that|in order to|then|as|and(?= {_VERB}| stop))\b|\(|因为|然后"
)
_CONCLUSION = re.compile(r"\b(?:so|therefore|thus|but)\b(?! that)")


def parse_action(reply: str) -> str | None:
    """The action that is marked as the answer or stands alone, or else the last that is chosen."""
    for is_stated, part in answer_candidates(reply, "action"):
        said = [one for one in sentences(_TURN_TO.sub("turn ", part.lower())) if one.strip()]
        ends = [match for one in (*said[-1:], *said[:1]) if (match := _ALONE.fullmatch(one))]
        chosen = [match for one in said for clause in _CONCLUSION.split(one) for match in _chosen(clause)]
        if found := ends or (chosen if is_stated else chosen[::-1]):
            return found[0].lastgroup
    return None


def _chosen(clause: str) -> list[re.Match[str]]:
    """The actions in a clause, without the reasons and the later actions that follow the first."""
    clause = _NOT_CHOSEN.sub(" ", clause)
    first = _ACTION.search(clause)
    later = first and _LATER.search(clause, first.end())
    return list(_ACTION.finditer(clause, 0, later.start() if later else len(clause)))
