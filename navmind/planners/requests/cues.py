"""The small words of English by which a request's parts are told apart. Each pattern fits whole words."""

from __future__ import annotations

import re

_WORDS: set[str] = set()


def _cue(pattern: str, more: str = "") -> re.Pattern[str]:
    """The words of ``pattern`` become function words. Those of ``more`` have other uses too."""
    _WORDS.update(re.findall(r"(?<![\\a-z!])[a-z]+", pattern))
    return re.compile(rf"\b(?:{pattern}{more})\b")


def _words(words: str) -> frozenset[str]:
    _WORDS.update(words.split())
    return frozenset(words.split())


# A phrase.
ANY = _words("a an any some another either whichever whatever nearest closest nearby")
OWNED = _words("my our your his her their this these those")
DETERMINERS = _words("the that both all each one") | OWNED | ANY - {"nearest", "closest", "nearby"}
SIZES = {
    name: _words(words)
    for name, words in {
        "largest": "large larger largest big bigger biggest huge master double",
        "smallest": "small smaller smallest little tiny single",
        "tallest": "tall taller tallest highest",
        "lowest": "low lower lowest short shorter shortest",
        "longest": "long longer longest",
        "farthest": "farthest furthest",
    }.items()
}
FILLERS = _words("main nice good old new own usual real proper same very next actual free spare other")
"""Before a noun, these do not change its kind."""

# A clause.
CONJUNCTIONS = _words("and then but so because since while before after until till once when without if")
LAST = _cue(
    r"before|(?:on \w+ way|en route) (?:over |back )?to|finally|lastly|ultimately|"
    "(?:as|while) (?:you|we|going)"
)
EARLIER = _cue(
    r"first|beforehand|(?:(?:on|along) \w+ way|en route)(?! (?:over |back )?to)|^after(?! that)|"
    "(?:start|begin) with"
)
OTHER_STOREY = _cue(
    "upstairs|downstairs|(?:first|second|third|top|upper|lower) (?:floor|storey|story|level)",
    r"|\d+(?:st|nd|rd|th) floor|(?:climb|descend|up|down|take) the (?:stairs|staircase)",
)
IS = _cue("is|are|was|were|has|looks|seems")
THERE = _cue("there|it|them")
AT_IT = _cue(r"(?:stop|wait|stand|go|walk|head|take me|get me)(?: \w+){0,3} (?:it|them|there)")
THERE_IS = _cue("there (?:is|are)")
THE_ONE = _cue("(?:the|that) ones?")
LISTING = _cue("and|or|nor|and also|as well as")
DESCRIBING_ONESELF = re.compile(r"\b(?:i am|is|are) (?:\w+ )?\w+(?<!ing)(?<!ed)(?<!next)(?<!close) $")
SEEKING = re.compile(r"^$|\b(?:see|want|need|like|get|bring me|take me)$")
SETTLING = re.compile(r"(?:sit|lie|rest|relax|settle|knock|pull|\w+ (?:me|us|yourself))\b")
WISH = _cue("need|needs|want|wanna|like|where|somewhere|someplace|anywhere|place|spot|time|let|should|can")
SOMEWHERE = _cue("somewhere|someplace|anywhere|something|anything|place|spot|where")
BEFORE_A_VERB = _cue(
    "(?:(?:need|needs|want|like|love|have|has|got|somewhere|someplace|anywhere|something|anything|place|"
    "spot|else|where|time|ready|about|trying) to|i|we|you|me|us|can|could|will|should|must|wanna|gotta|"
    "please|just|and|then)$"
)
PUTTING = re.compile(
    r"\b(?:put|place|set|leave|(?:i|we|you) left|drop|throw|toss|hang|store|load|dump|stick|lay|"
    r"where (?:do|does|should)$)\b"
)
FETCHING = _cue("(?:something|anything|look|looking) (?:out of|from)$")
DESCRIBING = _cue("(?:that|which) (?:is|are|has)|with|in|made")
CARRYING = _cue("(?:take|bring|carry|move)$")
WHICHEVER = _cue(
    "nearest|closest|closer|nearer|quickest|shortest (?:walk|way|distance)|least|whichever|either|"
    "(?:care|matter|mind) which|will do|any (?:one|of them|will)"
)
NAMING = _cue(
    "(?:to|into|toward|towards|past|via|through|at|by|near|beside|on|of|find|locate|reach|enter|where is|"
    "(?:look|looking|head|search) for|pass|passing|avoid|avoiding|from)$"
)

# What is to be done about a thing.
MOVING = _cue(
    "go|goes|going|walk|walks|walking|head|heading|move|moving|come|coming|get|getting|take|taking|bring|"
    "lead|guide|drive|roll|run|navigate|proceed|continue|continuing|carry|travel|make|making|step|stepping|"
    "turn|turning|veer|bear|swing|swinging|cut|cutting|keep|keeping|follow|following|escort|direct|hurry|pop|"
    "return|stop|stopping|wait|waiting|halt|stand|stay|staying|park|finish|finishing|ending|pause|meet|"
    "remain|arrive|reach|enter|entering|approach|find|show|locate|visit|visiting|pass|passing|use|using"
)
NEGATION = _cue("not|never|no|without|nowhere|nor|neither")
UNKNOWING = _cue("know|find|remember|forget|forgot|see|sure|mind|matter|care|idea|why|until|till")
AVOIDING = _cue(
    "(?:except|but not) (?:through|via|past)|(?:room|space) (?:around|between)|"
    "avoid|avoids|avoiding|bypass|bypassing|skip|skipping|dodge|dodging|skirt|skirting|clear of|"
    r"(?:stay|stays|staying|keep|keeps|keeping|steer|steering)(?: \w+(?<!ing)){0,5} "
    "(?:away|out|off|clear|far|distance|from)"
)
BARRED = _cue("off limits|out of bounds|blocked|berth|at a distance|no go|forbidden|avoided")
EXCEPTING = _cue("(?:^(?:but |and |just )?not|except|except for|other than|rather than|instead of|besides)$")
LEAVING = _cue(
    "from|(?:move|walk|turn|step|head|go) away from|out of|exit|exiting|leave|leaving|your back to|"
    r"(?:start|starting|begin|beginning)(?: \w+){0,2}|"
    "^(?:i am|you are|we are)(?: now| currently| standing)? (?:at|in|by)$"
)
PASSING = _cue(
    "past|pass|passes|passing|passed|via|way of|through|thru|across|cross|crossing|along|alongside|around|"
    "round|down|follow|following|detour|(?:with|making) a(?: \\w+)? stop|^with|keeping|keep|"
    "(?:turn|turning|veer|bear)(?: \\w+)? at|"
    "(?:go|going|walk|walking|swing|swinging|come|drive|head) (?:by|between)",
    "|(?:drop|dropping|call|calling) (?:by|in|at)",
)
ARRIVING = _cue(
    "to|too|into|toward|towards|inside|until|till|where|which way|find|locate|show|reach|enter|entering|"
    "approach|visit|visiting|(?:looking|look|search|head|make) for|is there|do you have|do we have|stop|"
    "stopping|wait|waiting|halt|stand|park|finish|finishing|end|ending|pause|meet|arrive|destination|goal",
    "|to rest|pull up",
)

# How one thing lies to another. The first that fits is meant.
RELATIONS = {
    "farthest from": _cue("farthest|furthest|farther|further from|far(?: away)? from|away from"),
    "nearest": _cue("nearest|closest|nearer|closer"),
    "between": _cue("between"),
    "left of": _cue("left(?: hand)?(?: side)? of"),
    "right of": _cue("right(?: hand)?(?: side)? of"),
    "opposite": _cue("opposite|across(?: the room)? from|facing|faces|front of"),
    "outside": _cue("outside"),
    "behind": _cue("behind|back of"),
    "under": _cue("under|underneath|below|beneath"),
    "over": _cue("over|above"),
    "next to": _cue(
        "next to|beside|by|near|close to|adjacent|alongside|against|around|round|off|adjoining|"
        "attached|connected|(?:foot|head|end|side|edge) of|at"
    ),
    "on": _cue("on|onto|upon|atop"),
    "in": _cue("in|inside|within"),
    "with": _cue("with|has|containing|holding|where"),
    "of": _cue("of|from"),
}
JOINING = _cue("connecting|connects|joining|joins|linking|links|separating|(?:goes|leads) from")
LEADING_TO = _cue("^(?:(?:that |which )?(?:leads|leading|goes|opens) )?(?:to|into|onto)$")
GLUE = _words(
    "it is are that which the one ones they to from of on top not located sits stands hangs lies right just "
    "directly"
)

_words(
    "i me we us you am be been being do does did have had would could shall may might please kindly "
    "thanks thank hey hi hello ok okay robot now here up back straight ahead forward forwards onward left "
    "right slightly bit few couple two three four five steps metres meters feet degrees middle centre "
    "center corner corners top bottom wall walls floor house home yourself myself as or for about again "
    "also how what help tell mean directions direction path wide safe quick quickly slowly sharp "
    "immediately afterwards still well really maybe else way ways than at all course hand kind sort will "
    "side pls plz thx moment minute minutes sec chance favor favour fine see metre meter least "
    "better eventually comes him open shut gone kept hung tonight today"
)
FUNCTION_WORDS = frozenset(_WORDS) - {"room"}
"""No noun phrase runs through one of these, unless it is part of a known name."""
