"""Telling the number that answers a question from its working, and from the same number in other units."""

from __future__ import annotations

import math
import re

from navmind.benchmarks.number_words import in_digits
from navmind.formats.parsing.statements import sentences

# A digit that follows a letter or a caret belongs to a name or a unit, as in m2 and m^2.
_DIGITS = r"(?<![\w^.])[-−]?(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+|(?=\.[0-9]))(?:\.[0-9]+)?"
_METRE, _FOOT = r"m(?:et(?:er|re)s?)?", "f(?:ee|oo)?t"
_AREAS = {
    "m2": rf"(?:square|sq\.?) ?{_METRE}|m(?:²|\^?2)|平方米",
    "ft2": rf"(?:square|sq\.?) ?{_FOOT}|ft(?:²|\^?2)",
}
_UNITS = _AREAS | {
    "cm": f"c(?:enti)?{_METRE}|厘米",
    "mm": f"m(?:illi)?{_METRE}|毫米",
    "m": f"{_METRE}|米",
    "ft": _FOOT,
    "inch": r"inch(?:es)?|in(?! \w)",
}
_NAMED_UNITS = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _UNITS.items())
_QUANTITY = re.compile(rf"(?P<number>{_DIGITS})(?: *(?:{_NAMED_UNITS})(?![a-z0-9]))?")
_ANY = rf"{_DIGITS}(?: *(?:{'|'.join(_UNITS.values())})(?![a-z0-9]))?"

_ABOUT = r"(?:about|approx(?:imately|\.)?|around|roughly|大?约|[~≈])"
_RESTATES = re.compile(rf"(?:[ ,(=/]|{_ABOUT}|or|i\.e\.|(?:that|which) is|equivalent to|或|即)+")
_BARE = re.compile(rf"\W*(?:{_ABOUT} *)?{_ANY}(?: ?[^\W\d]{{1,20}}){{0,2}}\W*")
_CONCLUDES = (
    r"(?:\b(?:so|thus|therefore|hence|(?<!in )total|gives|giving|makes|making)\b|所以|因此|共"
    r"|(?<![\w.,])(?=[0-9]+(?: \w+)? (?:in total|altogether)))"
)
_LIST_NUMBER = re.compile(r"^ *[0-9]+[.)] (?=\S.*\n)|(?<=\n) *[0-9]+[.)] ", re.MULTILINE)
# Numbers that count or measure nothing, and the terms of a sum or a product.
_NO_RESULT = re.compile(
    r"\b(?:frame|image|view|step)s? #?[0-9]+(?:(?:,|,? and| to|-) ?[0-9]+)*"
    rf"|{_DIGITS}(?: ?%| (?:frames|images|views|in each)\b)"
    rf"|{_ANY}(?: [a-z]+)?(?: (?:[x×+/÷]|by|times|plus|minus|[-−](?=[^=]{{1,30}}=)) {_ANY})+"
)
_OPERATOR = re.compile(r"(?<=[0-9m]) ?([x×+÷]) ?(?=[0-9])")
# Working that follows a result, up to the next conclusion.
_WORKING = re.compile(
    r"\([^()]*\)|(?:\b(?:because|since|as|based on|given|assuming|judging|considering|using|including|with"
    rf"|(?:al)?though|[0-9]+ of (?:which|them|these))\b|因为|其中|根据).*?(?={_CONCLUDES}|$)"
)
_EXPLAINS = re.compile(
    r"\W*(?:explanation|reason|note|this (?:\w+ ){0,2}(?:because|based|assumes)"
    r"|i \w+ (?:this|that|it) (?:from|by|using)\b)"
)
# A remark on some of what was counted, as in "One is red".
_OF_A_PART = re.compile(
    rf"\W*([0-9]+) (?:of (?:them|these)|is|are|has|have)\b(?! (?:the|my|correct|right\W*$)|.*{_CONCLUDES})"
)
_NAMES_RESULT = re.compile(r"\W*(?:the )?(?:distance|area)(?: between \D+)?(?: is\b|:)")
_DECIMAL_COMMA = re.compile(r"(?<![0-9,.])([0-9]+),(?=[0-9]{1,2} ?(?:[cm]?m|met(?:er|re)s?)(?![a-z]))")
_CLAUSE_END = re.compile(rf",(?![0-9]{{3}}(?![0-9]))|[;:=≈]|\b(?:and|but)\b|{_CONCLUDES}")


def result_in(text: str, is_stated: bool, unit: str = "") -> float | None:
    """The number that a text gives as its result. One that ``is_stated`` as the answer begins with it.

    Where a result is given in several units, ``unit`` chooses: m, cm or m2. None is converted.
    """
    text = _OPERATOR.sub(r" \1 ", _LIST_NUMBER.sub("", _DECIMAL_COMMA.sub(r"\1.", text.lower())))
    for version in text, in_digits(text):
        results = [_results(sentence, unit) for sentence in sentences(version)]
        if results := [sentence for sentence in results if _QUANTITY.search(sentence)]:
            return _choose(results, is_stated, unit)
    return next(map(_value, reversed(list(_QUANTITY.finditer(text)))), None)


def _results(sentence: str, unit: str) -> str:
    """A sentence without the numbers that are only working."""
    sentence = _NO_RESULT.sub(" ", _in_one_unit(sentence, unit))
    first = _QUANTITY.search(sentence)
    return sentence[: first.end()] + _WORKING.sub(" ", sentence[first.end() :]) if first else ""


def _in_one_unit(sentence: str, unit: str) -> str:
    """Of a quantity and the same in another unit, keep the one in ``unit``, or else the first."""
    found = list(_QUANTITY.finditer(sentence))
    for first, second in zip(found, found[1:]):
        units = {first.lastgroup, second.lastgroup}
        differ = len(units - {"number"}) == 2 and len(units & _AREAS.keys()) != 1
        if differ and _RESTATES.fullmatch(sentence, first.end(), second.start()):
            start, end = (
                (first.start(), second.start()) if second.lastgroup == unit else (first.end(), second.end())
            )
            sentence = sentence[:start] + " " * (end - start) + sentence[end:]
    return sentence


def _choose(results: list[str], is_stated: bool, unit: str) -> float:
    """The number that is named as the result, or the first if it stands alone or the rest add up to it.

    Failing those, it is the last clause's first.
    """
    results = [one for one in results if not _EXPLAINS.match(one)] or results
    while len(results) > 1 and _is_of_a_part(results[-1], results[:-1]):
        results = results[:-1]
    naming = [one for one in results if _NAMES_RESULT.match(one)]
    terms = sum(len(_QUANTITY.findall(one)) for one in results if one not in naming)
    if len(naming) == 1 and terms > 1 and not re.search(f"=|{_CONCLUDES}", results[-1]):
        results = naming  # the rest is its working. A single later number may be a correction.
    first, *rest = map(_value, _QUANTITY.finditer("\n".join(results)))
    is_explained = len(rest) > 1 and any(math.isclose(first, whole) for whole in (sum(rest), math.prod(rest)))
    is_alone = _BARE.fullmatch(results[0]) and not any(map(_BARE.fullmatch, results[1:]))  # more are a list
    if (is_explained or is_alone) and not re.search(_CONCLUDES, results[-1]):
        return first
    clauses = [found for one in _CLAUSE_END.split(results[-1]) if (found := list(_QUANTITY.finditer(one)))]
    if not is_stated or "=" in results[-1]:
        clauses.reverse()
    likeliest = [quantity for clause in clauses for quantity in clause]
    return _value(next((one for one in likeliest if one.lastgroup == unit), likeliest[0]))


def _is_of_a_part(sentence: str, earlier: list[str]) -> bool:
    part = _OF_A_PART.match(sentence)
    counts = map(_value, _QUANTITY.finditer("\n".join(earlier)))
    return part is not None and any(float(part[1]) <= count for count in counts)


def _value(quantity: re.Match[str]) -> float:
    return float(quantity["number"].replace(",", "").replace("−", "-"))
