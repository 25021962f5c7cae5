"""What annotation labels mean: synonyms, background classes and plausible sizes."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

log = logging.getLogger(__name__)

_SYNONYMS = {
    "sofa": ("couch", "settee", "loveseat", "sectional", "l shaped sofa", "sofa set"),
    "bed": ("bed frame", "bedframe"),
    "armchair": ("arm chair", "sofa chair", "lounge chair", "easy chair"),
    "office chair": ("desk chair", "computer chair", "swivel chair"),
    "chair": ("dining chair", "kitchen chair"),
    "stool": ("bar stool", "barstool", "bar chair"),
    "ottoman": ("pouffe", "pouf", "footrest"),
    "dining table": ("dinner table", "kitchen table"),
    "side table": ("end table", "sidetable", "lamp table"),
    "nightstand": ("night stand", "bedside table", "bedside cabinet", "night table", "bed table"),
    "desk": ("computer desk", "office table"),
    "dresser": ("chest of drawers", "drawers"),
    "wardrobe": ("armoire",),
    "bookshelf": ("bookcase", "book shelf", "book rack"),
    "shelf": ("shelving", "shelves", "shelving unit"),
    "cabinet": ("cupboard",),
    "kitchen cabinet": ("kitchen cabinet lower", "kitchen lower cabinet", "lower cabinet", "base cabinet"),
    "bathroom cabinet": ("bath cabinet", "washbasin cabinet"),
    "filing cabinet": ("file cabinet",),
    "wall cabinet": ("kitchen cabinet upper", "kitchen upper cabinet", "upper cabinet"),
    "counter": ("countertop", "counter top", "kitchen counter", "kitchen countertop", "worktop"),
    "refrigerator": ("fridge",),
    "stove": ("cooker", "stovetop", "oven and stove", "range"),
    "sink": ("washbasin", "wash basin", "basin", "bathroom sink", "bath sink", "kitchen sink"),
    "range hood": ("oven hood", "stove hood", "kitchen hood", "kitchen extractor"),
    "coffee machine": ("coffee maker",),
    "bathtub": ("bath", "tub", "bath tub"),
    "toilet": ("wc", "lavatory", "toilet bowl"),
    "shower": ("shower cabin", "shower stall", "shower cubicle", "shower enclosure"),
    "washing machine": ("washer",),
    "dryer": ("clothes dryer", "tumble dryer"),
    "laundry basket": ("laundry hamper", "hamper", "clothes basket"),
    "ironing board": ("iron board",),
    "bicycle": ("bike",),
    "table lamp": ("bedside lamp",),
    "ceiling lamp": ("ceiling light",),
    "wall lamp": ("sconce", "wall sconce"),
    "basketball": ("basket ball",),
    "tv": ("television", "tv monitor", "led tv", "tv led", "wall tv"),
    "tv stand": ("media console", "tv cabinet", "tv table"),
    "plant": (
        "potted plant",
        "house plant",
        "houseplant",
        "pot plant",
        "decorative plant",
        "ornamental plant",
    ),
    "picture": ("painting", "picture frame", "wall art", "art frame", "photo", "photo mount", "portrait"),
    "trash can": ("trashcan", "garbage can", "garbage bin", "trash bin", "waste bin", "bin"),
    "rug": ("carpet", "area rug"),
    "curtain": ("curtains", "drapes", "window curtain"),
    "stairs": ("staircase", "stair"),
    "doorway": ("archway", "door way"),
    "door frame": ("doorframe",),
    "window frame": ("windowframe",),
    "window sill": ("windowsill",),
}
CANONICAL = {other: name for name, others in _SYNONYMS.items() for other in others}

# These classes go by a label's last word, so that "shower wall" is a wall and "wall cabinet" is not.
_WALL_LIKE = {"wall", "door", "frame", "window", "partition", "column", "pillar", "panel", "paneling", "arch"}
_WALL_COVERS = {"picture", "mirror", "curtain", "blind", "wainscotting", "wainscoting"}
_BACKGROUND = _WALL_LIKE | {
    *(
        "floor",
        "ceiling",
        "roof",
        "rug",
        "mat",
        "doormat",
        "beam",
        "rafter",
        "baseboard",
        "molding",
        "moulding",
    ),
    *(
        "stairs",
        "step",
        "stairwell",
        "stairway",
        "landing",
        "rail",
        "railing",
        "banister",
        "balustrade",
        "handrail",
    ),
    *("duct", "pipe", "post", "lintel"),
    *("sill", "ledge", "doorway", "curtain", "blind", "vent", "wainscotting", "wainscoting", "trim", "tile"),
    *(
        "lawn",
        "grass",
        "ground",
        "deck",
        "patio",
        "balcony",
        "fence",
        "skylight",
        "room",
        "outside",
        "outdoor",
    ),
    *("unknown", "unlabeled", "void", "misc", "object", "remove", "delete", "clutter", ""),
}
# Annotators' remarks follow the name: "wall / other room", "shelf /w clutter", "door behind".
_REMARK = re.compile(
    r" \(|[ /](?:with|w|behind|in|on|under|above|below|outside|probably|of some\w*|(?:an)?other ?room)\b"
)
# Editors number their copies: "Wall.056", "sofa_27", "Chair3". "PS5" is a name.
_COPY_NUMBER = re.compile(r"(?:(?<=[^\d .:])[ .:]|(?<=[^\W\d]{3}))\d[\d .:]*$")
# These give the amount of what follows "of". Any other word before it is the noun: "bowl of fruit".
_AMOUNTS = {"stack", "pile", "pair", "set", "row", "bunch", "group", "piece"}

# The longest side, in metres, that a box of the class can have, allowing for a diagonal placement.
_LONGEST_SIDE_M = {
    1.6: ("chair", "stool", "toilet", "nightstand", "lamp", "pillow", "cushion", "book", "vase", "towel"),
    2.2: ("armchair", "refrigerator", "stove", "oven", "plant", "tv", "machine", "dryer", "door"),
    3.5: ("sink", "bed", "bathtub", "shower", "piano", "dresser"),
    8.0: ("counter", "cabinet", "shelf", "bookshelf", "wardrobe"),
}
_DEFAULT_LONGEST_SIDE_M = 5.5


def _spelling(label: str) -> str:
    """The label in lower case, with plain spaces."""
    plain = unicodedata.normalize("NFKC", label).lower()  # an accent has two spellings, which look alike
    return re.sub(r" ?[/\\][ /\\]*", "/", " ".join(re.sub(r"[_#-]", " ", plain).split()))


def _without_remark(spelling: str) -> str:
    name = spelling.lstrip("=+@ ")  # a spreadsheet would take it for a formula
    return _REMARK.split(re.sub(r"\b(?:built|walk) in ", "", name))[0].strip("/ ")


@lru_cache(maxsize=4096)
def canonical(label: str) -> str:
    """The label in lower case, with plain spaces and no remark, after the synonym table."""
    name = _without_remark(_spelling(label))
    return CANONICAL.get(name, name)


@lru_cache(maxsize=4096)
def class_name(label: str) -> str:
    """The canonical label of an annotated object, without its number: "sofa" for "Couch.027"."""
    return canonical(_COPY_NUMBER.sub("", canonical(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", label))))


def warn_of_cuts(labels: Iterable[str], source: object) -> None:
    """Say which labels lose more than their spelling and their number."""
    spellings = {label: _spelling(label) for label in labels}
    if cut := [label for label, whole in spellings.items() if _without_remark(whole) != whole]:
        shown = ", ".join(f"{one[:60]!r} to {canonical(one)[:60]!r}" for one in cut[:8])
        log.warning("%s: shortened %d labels: %s%s", source, len(cut), shown, ", ..." if cut[8:] else "")


@lru_cache(maxsize=4096)
def noun_phrase(label: str) -> str:
    """The first name in a label, in the singular: "table" for "tables", "book" for "book, open"."""
    name = re.split(r"[,/(]", canonical(label))[0].rstrip(" .:0123456789")
    return canonical(singular(canonical(name)))


@lru_cache(maxsize=4096)
def head_phrase(label: str) -> str:
    """The part of the noun phrase that ends in its noun: "bowl" in "bowls of fruit"."""
    before, _, after = noun_phrase(label).partition(" of ")
    if not after:
        return before
    return noun_phrase(after if singular(before) in _AMOUNTS else before)


def singular(words: str) -> str:
    """The words without a regular plural ending."""
    return re.sub(r"(?<=[cs]h)es$|(?<=x)es$|(?<![su])s$", "", words)


def head_word(label: str) -> str:
    """The noun of a label: "table" in "coffee tables"."""
    return canonical(head_phrase(label).rpartition(" ")[2])


def is_background(label: str) -> bool:
    return head_word(label) in _BACKGROUND


def is_structure(label: str) -> bool:
    """Whether it is a surface of the building, which has no instances to count."""
    return head_word(label) in ("wall", "floor", "ceiling", "roof", "unknown", "unlabeled", "void", "")


def is_wall(label: str) -> bool:
    """Whether a surface with this label is a wall, or lies flat on one."""
    return head_word(label) in _WALL_LIKE | _WALL_COVERS


def longest_plausible_side_m(label: str) -> float:
    noun = head_word(label)
    return next((side for side, nouns in _LONGEST_SIDE_M.items() if noun in nouns), _DEFAULT_LONGEST_SIDE_M)
