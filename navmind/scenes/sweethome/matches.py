"""Which of a catalogue's models may stand for which of our labels."""

from __future__ import annotations

from pathlib import PurePosixPath

from navmind.scenes.sweethome.catalogue import Entry

_NAMES = {
    "bed": ("bed", "iron bed", "child bed", "bunk bed", "day bed"),
    "sofa": ("sofa", "couch", "clear sofa", "burlap sofa", "sofa 2 seats", "sofa 3 seats", "winchester sofa"),
    "armchair": ("armchair", "modern armchair", "winchester armchair", "rattan armchair"),
    "chair": ("chair", "oak chair", "chair with cushion", "cafe chair"),
    "stool": ("stool", "bar stool", "bar chair"),
    "piano stool": ("piano bench",),
    "bench": ("bench", "piano bench"),
    "ottoman": ("armchair ottoman", "puff"),
    "dining table": ("table", "oak table", "wooden table", "black table"),
    "coffee table": ("coffee table", "table", "rattan table"),
    "side table": ("bedside table", "round table", "table", "cafe table"),
    "nightstand": ("bedside table",),
    "desk": ("desk", "desk table", "wooden desk"),
    "dresser": ("dresser with drawers", "chest", "cupboard"),
    "wardrobe": ("wardrobe",),
    "bookshelf": ("bookcase", "full bookcase"),
    "shelf": ("shelves", "vertical shelves"),
    "tv stand": ("tv stand", "television cabinet"),
    "tv": ("tv", "tv 16:9", "wall flat tv"),
    "filing cabinet": ("filing cabinet",),
    "piano": ("upright piano",),
    "fireplace": ("fireplace",),
    "refrigerator": ("refrigerator", "fridge", "large fridge"),
    "stove": ("stove", "cooker", "large stove"),
    "range hood": ("range hood", "hood"),
    "microwave": ("microwave",),
    "toaster": ("toaster",),
    "kettle": ("teapot",),
    "coffee machine": ("coffee machine", "coffee maker", "coffee brewer"),
    "toilet": ("toilets unit",),
    "bathtub": ("bath", "island bath"),
    "shower": ("shower stall",),
    "sink": ("washbasin", "vanity", "small lavatory"),
    "washing machine": ("washing machine", "clothes washing machine"),
    "dryer": ("dryer machine",),
    "laundry basket": ("clothes basket",),
    "trash can": ("dustbin", "bullet trash can"),
    "plant": ("plant", "little plant", "decorative plant", "indoor plant", "ficus", "yucca", "spathiphyllum"),
    "vase": ("vase", "flowers", "tulips"),
    "floor lamp": ("lamp",),
    "table lamp": ("little lamp", "lamp", "pedestal vase lamp"),
    "desk lamp": ("desk lamp", "little lamp"),
    "laptop": ("laptop", "apple ibook"),
    "printer": ("inkjet printer and scanner",),
    "teddy bear": ("teddy bear",),
    "bowl": ("bowl", "bowl with fruits"),
    "box": ("cardboard box", "open cardboard box"),
    "basketball": ("basketball",),
    "wine bottle": ("wine bottle",),
    "spray bottle": ("spray bottle",),
    "mug": ("coffee mug",),
    "safe": ("safe",),
}
_UNFIT: set[str] = set()


def labels_of(entry: Entry) -> list[str]:
    if str(PurePosixPath(entry.member).parent) in _UNFIT:
        return []
    return [label for label, names in _NAMES.items() if entry.name.lower() in names]
