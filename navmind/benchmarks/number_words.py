"""Numbers under a hundred that are written as English or Chinese words."""

from __future__ import annotations

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
_COMPOUND = rf"({'|'.join(_TENS.split())})[- ]({'|'.join(_SMALL.split()[1:10])})"
_SPELT = re.compile(rf"\b(?:{_COMPOUND}|({'|'.join(_WORDS)}))\b", re.IGNORECASE)

_ZH_DIGITS = ["", *"一二三四五六七八九"]
_ZH_TENS = ["", "十", *(f"{digit}十" for digit in _ZH_DIGITS[2:])]
_ZH_WORDS = {"零": 0, "两": 2} | {_ZH_TENS[n // 10] + _ZH_DIGITS[n % 10]: n for n in range(1, 100)}
# Only at an end or before a measure word, since the same characters make up other words, such as 一共.
_ZH_SPELT = re.compile(r"[零一二两三四五六七八九十百千点]{1,20}(?=[个把张台盏扇件只米厘平]|\W|$)")


def in_digits(text: str) -> str:
    """Lower-case text, with digits for its number words. Other Chinese numbers are dropped whole."""
    text = _SPELT.sub(lambda words: str(sum(_WORDS[word] for word in words.groups() if word)), text)
    return _ZH_SPELT.sub(lambda word: f" {_ZH_WORDS.get(word[0], '')} ", text)
