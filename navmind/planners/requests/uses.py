"""Which kinds of thing serve a purpose, or go by a word that no table has, by a sentence encoder."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from navmind.core.labels import is_structure
from navmind.models.sentences import is_at_hand, sentence_encoder
from navmind.planners.requests.words import common_names

# What each kind of thing is for. A request goes to the nearest of these in meaning, whatever its words.
# The last entry is for what no map has, and draws requests that would otherwise go to something alike.
_USES = {
    "sofa, armchair, chair, stool, bench, office chair, piano stool": "sit; sit down and rest; a seat; "
    "tired of standing",
    "sofa, armchair": "relax and put my feet up; curl up somewhere comfortable",
    "bed": "sleep; lie down for a nap; tired and sleepy; bedtime, turn in for the night",
    "sink": "wash my hands; fill a glass with water; thirsty; my hands are dirty; rinse something",
    "sink in the kitchen": "wash up the dirty dishes; rinse fruit or vegetables",
    "dishwasher": "load the dirty plates and cups",
    "sink in the bathroom": "brush my teeth; wash my face; shave; freshen up, have a wash",
    "toilet": "pee; need a wee; use the toilet; relieve myself, nature calls",
    "shower, bathtub": "take a shower; wash my hair and body, get clean; sweaty and need a wash",
    "bathtub": "soak in a hot bath",
    "towel": "dry my hands; dry myself off; dry my wet hair",
    "refrigerator": "a cold drink; hungry, get a snack; a beer or juice; get the milk, cheese or butter; "
    "keep something cool or cold; put groceries away; ice cream and frozen food",
    "stove, oven": "cook a meal; make dinner; boil pasta or fry eggs; bake a cake",
    "microwave": "heat up leftovers; warm up my food; make popcorn; defrost",
    "kettle, coffee machine, stove": "make a cup of tea or coffee; boil water",
    "toaster": "make toast",
    "counter, kitchen island": "chop vegetables and prepare food; make a sandwich",
    "dining table": "eat; eat dinner; have lunch or breakfast; serve a meal; "
    "dinner is ready, sit down to eat",
    "trash can": "throw something away; get rid of rubbish or trash; a used wrapper, tissue or peel; "
    "recycling",
    "washing machine": "wash dirty clothes; do the laundry; a stained shirt; wash sheets or towels",
    "dryer": "dry wet clothes",
    "laundry basket": "drop off dirty clothes and socks",
    "wardrobe, dresser": "get dressed, change my clothes; pick an outfit to wear; put clean clothes away; "
    "get some clean clothes; hang up shirts or a dress",
    "coat rack": "hang up my coat or jacket; leave my hat, scarf or umbrella",
    "shoe cabinet, shoe rack": "put away my shoes",
    "doormat": "wipe my feet; wipe muddy boots",
    "mirror": "see my reflection; check how I look; fix my hair, tie or make-up; see myself",
    "desk": "get some work done; write a letter; study or do homework; do paperwork",
    "filing cabinet": "file papers and documents",
    "monitor, laptop": "check my email on the computer; go online",
    "printer": "print a document; scan or copy a page",
    "tv": "watch a film or a series; catch the news or the game",
    "bookshelf": "something to read; pick a novel; put a book back",
    "piano": "play music, practise my scales",
    "toy chest, toy, teddy bear": "play with toys; tidy the toys away",
    "clock": "what time is it; check the time",
    "lamp": "turn on a light; too dark",
    "plant": "water the plants",
    "vase": "put flowers in water",
    "fireplace": "warm myself by the fire; feeling cold",
    "window": "look outside at the view; let in some fresh air; see if it is raining",
    "front door": "leave the house and go outside; the way out, the exit; answer the doorbell; "
    "let a guest in",
    "": "garage; garden; basement; attic; balcony; gym; swimming pool; hair dryer; hot tub; bean bag; "
    "hammock; high chair; go for a swim; exercise; play a sport; draw or paint; park the car; mow the lawn; "
    "feed the pet; charge my phone; iron a shirt; vacuum or mop the floor; sing, dance or tell a joke; "
    "call a friend; take medicine; how are you; good morning",
}
# These words are in requests of all kinds, and would make them seem alike.
_FRAME = re.compile(
    r"\b(?:(?:i|we) (?:really |just )?(?:need|want|have|would like|like|am|got)(?: to)?|"
    r"(?:somewhere|someplace|anywhere|a place|a spot|where)(?: (?:i|we) can| (?:can|could|do) \w+| to)?|"
    r"(?:take|bring|show|find|get) me(?: to)?|can (?:i|you)|let us|please)\b"
)
_CLAUSES = 3
_LEAST_FOR_A_NAME, _LEAST_FOR_A_NOUN, _LEAST_FOR_A_PURPOSE, _AS_CLOSE = 0.8, 0.7, 0.45, 0.06


@cache
def _entries() -> tuple[list[list[str]], np.ndarray, list[str], np.ndarray]:
    """For each text, its kinds, whether it is a purpose and not a name, itself, and its embedding."""
    rows = [([name], False, said) for said, name in common_names().items() if not is_structure(name)]
    for kinds, uses in _USES.items():
        rows += [(kinds.split(", ") if kinds else [], True, use) for use in uses.split("; ")]
    labels, is_purpose, texts = zip(*rows)
    return list(labels), np.array(is_purpose), list(texts), sentence_encoder().embed(texts)


@lru_cache(maxsize=1024)
def _embedding(words: str) -> np.ndarray:
    return sentence_encoder().embed([words])[0]


def prepare() -> None:
    """Load the encoder now if it is on this machine, so that no request waits for it."""
    if is_at_hand():
        _entries()


def kinds_for(words: str, is_purpose: bool, is_here: Callable[[str], bool]) -> list[str]:
    """The kinds that the words most likely mean. If the place has none of them, a close second will do."""
    kinds, purposes, texts, vectors = _entries()
    # A purpose may lie in one clause, or in all of them together.
    said = (
        {_FRAME.sub("", one).strip() for one in (words, *words.split(", ")[-_CLAUSES:])}
        if is_purpose
        else {words}
    )
    likeness = np.max([vectors @ _embedding(one) for one in said], axis=0)
    # A toilet brush is no toilet.
    likeness[[row for row, text in enumerate(texts) if words.startswith(f"{text} ") and not is_purpose]] = 0
    least = np.where(purposes, _LEAST_FOR_A_PURPOSE if is_purpose else _LEAST_FOR_A_NOUN, _LEAST_FOR_A_NAME)
    # A name that shares words with them needs less: a writing desk is a desk, and a teddy a teddy bear.
    least[
        [
            row
            for row, text in enumerate(texts)
            if (words.endswith(f" {text}") or text.startswith(f"{words} ")) and not is_purpose
        ]
    ] = _LEAST_FOR_A_NOUN
    rows = [row for row in np.argsort(-likeness, kind="stable") if likeness[row] >= least[row]]
    for row in rows:
        if not kinds[row] or likeness[row] < likeness[rows[0]] - _AS_CLOSE:
            break
        if here := list(filter(is_here, kinds[row])):
            return here
    return []
