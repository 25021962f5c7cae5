"""Which of a catalogue's models may stand for which of our labels."""

from __future__ import annotations

from pathlib import PurePosixPath

from navmind.scenes.sweethome.catalogue import Entry

_NAMES = {
    "bed": ("bed", "iron bed", "child bed", "bunk bed"),
    "sofa": ("sofa", "couch", "clear sofa", "burlap sofa", "sofa 2 seats", "sofa 3 seats", "winchester sofa"),
    "armchair": ("armchair", "modern armchair", "winchester armchair", "rattan armchair"),
    "chair": ("chair", "oak chair", "chair with cushion", "cafe chair"),
    "stool": ("stool", "bar stool", "bar chair"),
    "piano stool": ("piano bench",),
    "bench": ("bench",),
    "ottoman": ("puff",),
    "dining table": ("table", "oak table", "wooden table", "black table"),
    "coffee table": ("coffee table", "table", "rattan table"),
    "side table": ("bedside table", "round table", "table", "cafe table"),
    "nightstand": ("bedside table",),
    "desk": ("desk", "desk table", "wooden desk"),
    "sideboard": ("dresser with drawers", "chest"),
    "dresser": ("dresser with drawers", "chest"),
    "wardrobe": ("wardrobe", "cupboard"),
    "bookshelf": ("bookcase", "full bookcase"),
    "shelf": ("shelves", "vertical shelves"),
    "tv stand": ("tv stand", "television cabinet"),
    "tv": ("tv", "tv 16:9", "wall flat tv"),
    "filing cabinet": ("filing cabinet",),
    "piano": ("upright piano",),
    "fireplace": ("fireplace",),
    "refrigerator": ("refrigerator", "fridge", "large fridge"),
    "stove": ("stove", "large stove"),
    "range hood": ("range hood", "hood"),
    "microwave": ("microwave",),
    "toaster": ("toaster",),
    "coffee machine": ("coffee machine", "coffee maker", "coffee brewer"),
    "toilet": ("toilets unit",),
    "bathtub": ("bath", "island bath"),
    "shower": ("shower stall",),
    "sink": ("washbasin", "vanity"),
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
# Models in Debian's libraries whose names mislead, by their files' names, with what they really are.
_REALLY: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(
        ("katorlegaz/office-chair", "scopia/office_chair", "scopia/kids_desk_chair"), ("office chair",)
    ),
    **dict.fromkeys(("blendswap-cc-by/leaf_chair", "scopia/ext_chair"), ("armchair",)),
    "blendswap-cc-0/armchair": ("chair",),
    "blendswap-cc-0/bookcase": ("wardrobe",),
    "scopia/wooden_office_pear_table": ("desk",),
    "scopia/office_furniture1": ("sideboard",),
    # A chandelier, a corner sofa, desks with hutches, wall units, and basins that hang or come with a mirror.
    **dict.fromkeys(
        (
            *(
                "blendswap-cc-0/lamp2",
                "blendswap-cc-0/couch2",
                "blendswap-cc-0/desk",
                "katorlegaz/custom-desk",
            ),
            *("scopia/dining_room", "blendswap-cc-0/televisionCabinet", "blendswap-cc-0/rangeHood"),
            *("scopia/bathroom1", "scopia/bathroom3", "scopia/bathroom4", "scopia/bathroom_vanity"),
        ),
        (),
    ),
}


def labels_of(entry: Entry) -> tuple[str, ...]:
    path = PurePosixPath(entry.member)
    named = tuple(label for label, names in _NAMES.items() if entry.name.lower() in names)
    return _REALLY.get(f"{path.parts[0]}/{path.stem}", named)
