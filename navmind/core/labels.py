"""What annotation labels mean: synonyms, background classes and plausible sizes."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

_SYNONYMS = {
    "sofa": ("couch", "settee", "loveseat", "sectional", "l shaped sofa", "sofa set"),
    "bed": ("bed frame", "bedframe"),
    "armchair": ("arm chair", "sofa chair", "lounge chair"),
    "office chair": ("desk chair", "computer chair", "swivel chair"),
    "chair": ("dining chair", "kitchen chair"),
    "stool": ("bar stool", "barstool"),
    "dining table": ("dinner table", "kitchen table"),
    "side table": ("end table",),
    "nightstand": ("night stand", "bedside table", "bedside cabinet", "night table"),
    "desk": ("computer desk", "office table"),
    "dresser": ("chest of drawers", "drawers"),
    "wardrobe": ("armoire",),
    "bookshelf": ("bookcase", "book shelf", "book rack"),
    "shelf": ("shelving", "shelves", "shelving unit"),
    "cabinet": ("cupboard",),
    "kitchen cabinet": ("kitchen cabinet lower", "kitchen lower cabinet", "lower cabinet", "base cabinet"),
    "wall cabinet": ("kitchen cabinet upper", "kitchen upper cabinet", "upper cabinet"),
    "counter": ("countertop", "counter top", "kitchen counter", "kitchen countertop", "worktop"),
    "refrigerator": ("fridge",),
    "stove": ("cooker", "stovetop", "oven and stove", "range"),
    "sink": ("washbasin", "wash basin", "basin", "bathroom sink", "kitchen sink"),
    "bathtub": ("bath", "tub", "bath tub"),
    "toilet": ("wc", "lavatory"),
    "shower": ("shower cabin", "shower stall"),
    "washing machine": ("washer",),
    "dryer": ("clothes dryer", "tumble dryer"),
    "laundry basket": ("laundry hamper", "hamper", "clothes basket"),
    "basketball": ("basket ball",),
    "tv": ("television", "tv monitor", "led tv"),
    "tv stand": ("media console", "tv cabinet", "tv table"),
    "plant": ("potted plant", "house plant", "houseplant", "pot plant"),
    "picture": ("painting", "picture frame", "wall art"),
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
_REMARK = re.compile(r"[/\\(]| (?:with|w|behind|in|on|under|above|below|outside|other ?room|another room)\b")

# The longest side, in metres, that a box of the class can have, allowing for a diagonal placement.
_LONGEST_SIDE_M = {
    1.6: ("chair", "stool", "toilet", "nightstand", "lamp", "pillow", "cushion", "book", "vase", "towel"),
    2.2: ("armchair", "refrigerator", "stove", "oven", "plant", "tv", "machine", "dryer", "door"),
    3.5: ("sink", "bed", "bathtub", "shower", "piano", "dresser"),
    8.0: ("counter", "cabinet", "shelf", "bookshelf", "wardrobe"),
}
_DEFAULT_LONGEST_SIDE_M = 5.5


@lru_cache(maxsize=4096)
def canonical(label: str) -> str:
    """The label in lower case, with plain spaces and no remark, after the synonym table."""
    plain = unicodedata.normalize("NFKC", label).lower()  # an accent has two spellings, which look alike
    plain = " ".join(re.sub(r"[_#-]", " ", plain).split())
    plain = plain.lstrip("=+@ ")  # a spreadsheet would take it for a formula
    plain = _REMARK.split(plain.replace("built in ", "").replace("walk in ", ""))[0].strip()
    return CANONICAL.get(plain, plain)


@lru_cache(maxsize=4096)
def noun_phrase(label: str) -> str:
    """The canonical label in the singular: "coffee table" for "coffee tables", "book" for "book, open"."""
    name = canonical(label).partition(",")[0].rstrip(" 0123456789")
    return canonical(singular(name))


def singular(words: str) -> str:
    """The words without a regular plural ending."""
    return re.sub(r"(?<=[cs]h)es$|(?<=x)es$|(?<![su])s$", "", words)


def head_word(label: str) -> str:
    """The noun of a label: "table" in "coffee tables"."""
    return canonical(noun_phrase(label).rpartition(" ")[2])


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
