"""The things in a home that a person would name, by how they serve in directions.

A label goes by the longest name here that it ends in: "folding chair" is a chair, and "door knob",
"decoration" and "lmap" are nothing. Names are canonical and singular.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

from navmind.core.labels import canonical, head_phrase, head_word, singular

Kind = Literal["furniture", "fixture", "belonging", "fitting"]

_NAMES: dict[Kind, str] = {
    # Stands on the floor, and stays there.
    "furniture": """
        sofa, armchair, chair, recliner, chaise, chaise longue, stool, footstool, ottoman, bean bag, bench,
        pew, highchair, bed, crib, cot, daybed, futon, table, desk, workbench, nightstand, dresser, sideboard,
        credenza, buffet, hutch, vanity, wardrobe, closet, locker, tv stand, plant stand, wall unit, island,
        refrigerator, freezer, stove, dishwasher, washing machine, dryer, water cooler, vending machine,
        toilet, bidet, bathtub, hot tub, jacuzzi, shower, fireplace, piano, drum set, treadmill, bicycle,
        exercise machine, rowing machine, weight machine, elliptical, car, motorcycle, grill, cart, stroller,
        playpen, ironing board, ladder, easel, coat rack, shoe rack, drying rack, clothes rack, furnace
    """,
    # Stays where it is, which may be on a wall or on furniture.
    "fixture": """
        cabinet, shelf, bookshelf, showcase, display case, wine rack, chest, safe, counter, sink, urinal,
        oven, microwave, range hood, coffee machine, espresso machine, tv, monitor, computer, printer, copier,
        projector screen, whiteboard, blackboard, bulletin board, dartboard, picture, poster, tapestry,
        mirror, clock, lamp, radiator, heater, boiler, air conditioner, fan, plant, tree, statue,
        sculpture, aquarium, fish tank, fountain, trash can, laundry basket, fire extinguisher
    """,
    # Small or movable: worth fetching, but no guide to where anything else is.
    "belonging": """
        laptop, keyboard, telephone, speaker, radio, projector, record player, guitar, drum, telescope, globe,
        toaster, kettle, teapot, blender, pot, pan, bowl, mug, bottle, vase, flowerpot, flower, candle, book,
        pillow, cushion, blanket, towel, toilet paper, soap dispenser, box, basket, bucket, bag, handbag,
        backpack, briefcase, suitcase, umbrella, toy, teddy bear, dollhouse, rocking horse, ball, iron,
        vacuum cleaner, sewing machine, toolbox, plate, urn, phone, purse, stuffed animal, detergent
    """,
    # Out of the way: nobody is sent to one.
    "fitting": """
        chandelier, ceiling lamp, pendant lamp, wall lamp, ceiling fan, exhaust fan, electric box,
        electrical box, fuse box
    """,
}
_KIND_OF = {name.strip(): kind for kind, names in _NAMES.items() for name in names.split(",")}

# Annotators' words for what they could not make out, for heaps, and for odd bits of the building.
_NO_NAMES = """
    decoration ornament knickknack trinket accessory accessories utensil cosmetics thing something
    item stuff appliance device equipment furniture fixture area part structure support surface glass rod
    hose cable sheet parapet soffit backsplash chimney threshold doorstep niche terrace platform
"""
_NO_NAME = set(map(singular, _NO_NAMES.split()))
_DOUBT = re.compile(r"\b(?:unknown|reflection)\b")
_BUILDING = ("door", "window", "curtain", "stair", "stairs", "ceiling")


def kind_of(label: str) -> Kind | None:
    """How the thing serves in directions, or None if the label names no known thing."""
    return None if _DOUBT.search(label.lower()) else _kind_of_phrase(head_phrase(label))


@lru_cache(maxsize=4096)
def _kind_of_phrase(phrase: str) -> Kind | None:
    words = phrase.split()
    endings = (" ".join(words[start:]) for start in range(max(len(words) - 3, 0), len(words)))
    return next(filter(None, (_KIND_OF.get(canonical(ending)) for ending in endings)), None)


def owner_of(label: str) -> str | None:
    """What it is a part of, if a thing's name is followed by a word that names none: "shower hose"."""
    owner = canonical(head_phrase(label).rpartition(" ")[0])
    has_parts = owner in _BUILDING or _kind_of_phrase(owner) in ("furniture", "fixture")
    return owner if has_parts and not kind_of(label) else None


def is_nameless(label: str) -> bool:
    """Whether the label is known to name no whole thing. One that is merely not listed may name one."""
    is_vague = head_word(label) in _NO_NAME or _DOUBT.search(label.lower())
    return not kind_of(label) and bool(is_vague or owner_of(label))
