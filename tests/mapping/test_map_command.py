import json
import re

import pytest

from navmind.cli.main import main

CSV = """id,label,xmin,xmax,ymin,ymax,zmin,zmax,room
1,Couch,0.5,2.5,0,0.8,-1.9,-1,lounge
2,desk,6,7.5,0,0.75,0.5,1.25,study
3,"mug, blue",6.1,6.2,0.75,0.85,0.6,0.7,study
4,door,4,4.1,0,2.1,0,0.9,
"""


def mapped(tmp_path, text, *flags):
    (tmp_path / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    code = main(["map", "--objects", str(tmp_path / "in.csv"), "--out", str(tmp_path / "map.json"), *flags])
    return json.loads((tmp_path / "map.json").read_text()) if code == 0 else code


def with_semicolons(text):
    return re.sub(r",(?! blue)", ";", text).replace(".", ",").replace('"', "")


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        with_semicolons(CSV),
        "sep=;\n" + with_semicolons(CSV).replace("\n", ";;\n;;;;\n"),
        with_semicolons(CSV).replace(";", "\t"),
        "My flat\n\n" + CSV.replace("id,label,xmin", "ID, Label ,X_Min"),
    ],
)
def test_a_csv_as_it_is_saved(tmp_path, saved):
    cognitive_map = mapped(tmp_path, saved)
    assert cognitive_map["landmarks"] == [
        {"id": 0, "label": "sofa", "bbox": [0.5, 2.5, -1.9, -1]},
        {"id": 1, "label": "desk", "bbox": [6, 7.5, 0.5, 1.25]},
        {"id": 2, "label": "doorway", "bbox": [4, 4.1, 0, 0.9]},
    ]
    assert cognitive_map["objects"] == [
        {"label": "mug, blue", "landmark": 1, "dir": 270, "h": "on", "dist": 0.64}
    ]
    assert [region["label"] for region in cognitive_map["regions"]] == ["living room", "office"]
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "the header lacks id, label"),
        (CSV.replace("zmax", "top"), "line 1: the header lacks zmax"),
        (CSV.replace("room", "xmin"), "xmin appears twice"),
        (CSV.replace('"', ""), "line 4: more cells"),
        (CSV.replace("7.5", "wide"), "line 3: xmax: Input should be a valid number"),
        (CSV.replace("7.5", "nan"), "line 3: xmax"),
        (CSV.replace("7.5", ""), "line 3: xmax: Field required"),
        (CSV.replace("2,desk", "1,desk"), "the id 1 is repeated on several rows"),
        (CSV.replace("desk", "café").encode("cp1252"), "Save the file as UTF-8"),
        (CSV.partition("\n")[0] + "\n1,sofa,50,250,0,80,0,90", "in metres"),
        (CSV.replace("6,7.5", "450006,450007.5"), "the desk at x = 450006, z = 0.5 is over 10000 m"),
        (CSV + "9,cup,0,1,0,1,0,1\n" * 20_000, "more than 20000 rows"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_bad_csv_names_the_cause(tmp_path, capsys, saved, message):
    assert mapped(tmp_path, saved) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "map.json").exists()


def test_labels_that_look_alike_are_one_label(tmp_path):
    text = CSV.replace("Couch", "Ｃｏｕｃｈ").replace("desk", "secre\u0301taire")
    assert [lm["label"] for lm in mapped(tmp_path, text)["landmarks"][:2]] == ["sofa", "secr\u00e9taire"]


def labels_of(cognitive_map, part="landmarks"):
    return [one["label"] for one in cognitive_map[part]]


def test_each_storey_is_written_and_the_fullest_is_the_main_one(tmp_path, capsys):
    text = CSV + (
        "5,washer,0,0.6,-2.7,-1.8,0,0.6,cellar\n6,bed,0,2,3,3.5,0,2,attic\n"
        "7,chandelier,3,4.2,2.6,3.05,3,4.2,lounge\n8,ceiling fan,0,1.3,5.2,5.7,0,1.3,attic\n"
        "9,cabinet,3,5,5.1,5.7,0,0.5,attic\n"
    )
    main_map = mapped(tmp_path, text)
    storeys = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("map-*.json"))]
    assert list(map(labels_of, storeys)) == [["washing machine"], ["sofa", "desk", "doorway"], ["bed"]]
    assert main_map == storeys[1] and (tmp_path / "map-f2.png").exists()
    assert "Z-up" not in capsys.readouterr().err


def test_one_storey_may_be_chosen(tmp_path, capsys):
    assert labels_of(mapped(tmp_path, CSV + "5,bed,0,2,3,3.5,0,2,attic\n", "--floor-height", "3")) == ["bed"]
    assert "Dropped 4 not on the storey at y = 3" in capsys.readouterr().err
    assert not list(tmp_path.glob("map-*"))


def test_too_many_storeys_are_refused(tmp_path, capsys):
    beds = "".join(f"{9 + n},bed,0,2,{3 * n},{3 * n + 0.5},0,2,\n" for n in range(51))
    assert mapped(tmp_path, CSV + beds) == 2 and "more than 50 storeys" in capsys.readouterr().err


def test_numbered_labels(tmp_path, capsys):
    text = CSV.replace("Couch", "sofa_27").replace("desk", "CoffeeTable.001").replace("door", "Door2")
    cognitive_map = mapped(tmp_path, text + "5,Wall.056,0,4,0,2.5,2,2.2,\n")
    assert labels_of(cognitive_map) == ["sofa", "coffee table", "doorway"]
    assert not capsys.readouterr().err


def test_labels_are_kept_whole_or_the_cut_is_told(tmp_path, capsys):
    text = CSV.replace("Couch", "沙发").replace("desk", "Washer / Dryer").replace("mug, blue", "=cmd()")
    cognitive_map = mapped(tmp_path, text + "5,shelf /w clutter,9,10,0,2,0,0.4,\n")
    assert labels_of(cognitive_map) == ["沙发", "washer/dryer", "shelf", "doorway"]
    assert labels_of(cognitive_map, "objects") == ["cmd()"]
    assert "shortened 2 labels: '=cmd()' to 'cmd()', 'shelf /w clutter' to 'shelf'" in capsys.readouterr().err


def test_parts_are_no_landmarks_or_doorways_but_make_a_whole(tmp_path):
    text = CSV + (
        "5,shower wall,9,10,0,2,0,0.1,bath\n6,shower door,9,10,0,2,0.9,1,bath\n"
        "7,shower floor,9,10,0,0.05,0,1,bath\n8,shower hose,9,9.6,0.1,1.8,0.1,0.7,bath\n"
        "9,decoration,2,3,0,1,3,4,lounge\n10,harpsichord,0,2,0,1,5,6,lounge\n"
    )
    cognitive_map = mapped(tmp_path, text)
    assert labels_of(cognitive_map) == ["sofa", "desk", "shower", "harpsichord", "doorway"]
    assert cognitive_map["landmarks"][2]["bbox"] == [9, 10, 0, 1]


@pytest.mark.parametrize("labels", [("sofa", "desk", "bed"), ("沙发", "书桌", "床")])
def test_z_up_boxes_are_noticed(tmp_path, capsys, labels):
    rows = "1,{},0,2,0,0.9,0,0.8\n2,{},4,5.5,1,1.8,0,0.75\n3,{},0,2,4,5.6,0.02,0.5\n".format(*labels)
    mapped(tmp_path, "id,label,xmin,xmax,ymin,ymax,zmin,zmax\n" + rows)
    assert "looks Z-up" in capsys.readouterr().err
    mapped(tmp_path, "id,label,xmin,xmax,zmin,zmax,ymin,ymax\n" + rows)
    assert not capsys.readouterr().err


def test_dirty_annotations(tmp_path, shared_data, capsys):
    cognitive_map = mapped(tmp_path, (shared_data / "inputs" / "dirty-objects.csv").read_bytes())
    landmarks = {lm["label"]: lm for lm in cognitive_map["landmarks"]}
    assert [lm["label"] for lm in cognitive_map["landmarks"]] == [
        "sofa",
        "coffee table",
        "bed",
        "refrigerator",
        "doorway",
    ]
    assert (landmarks["bed"]["bbox"], landmarks["doorway"]["bbox"]) == (
        [9.7, 11.9, 0.2, 2.2],
        [3.95, 4.05, 2, 3],
    )
    assert [(o["label"], o["landmark"], o["h"]) for o in cognitive_map["objects"]] == [
        ("book, open", landmarks["coffee table"]["id"], "on"),
        ("pillow", landmarks["bed"]["id"], "on"),
    ]
    assert "Dropped 3 with an empty or implausible box: sink 2, chair 11, door 14" in capsys.readouterr().err
