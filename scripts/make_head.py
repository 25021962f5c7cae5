"""Remake the perception head that ships with NavMind: build its training houses, and train on them.

Usage: python scripts/make_head.py HOUSES ASSETS FURNITURE --out DIR

HOUSES is a folder with ProcTHOR's house_0.json to house_3.json, ASSETS its asset-database.json, and FURNITURE
the folder of Debian's sweethome3d-furniture. A rerun resumes. The head is DIR/head/head.{json,safetensors}.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from navmind.cli.main import main as navmind
from navmind.core.files import read_text, write_text
from navmind.core.seeds import stream

# The other libraries, and the other houses, are kept for testing.
LIBRARIES = ("BlendSwap-CC-0.sh3f", "Scopia.sh3f")
PROCTHOR_HOUSES = 4
_OTHER_KIND, _OTHER_MODEL = 1.8, 1.25  # how far a side may differ from that of the asset that is replaced


def restock(houses: Path, assets: Path, copies: int, seed: int, out: Path) -> Path:
    """Write copies of the houses with other assets, since four houses hold few of ProcTHOR's 109 kinds.

    Furniture becomes another model of its kind, and a small object any small object of about its size.
    """
    database = {one["assetId"]: one for kind in json.loads(read_text(assets)).values() for one in kind}
    sizes = {id: np.maximum([one["boundingBox"][a] for a in "xyz"], 0.04) for id, one in database.items()}
    small = {id for id, one in database.items() if one.get("primaryProperty") == "CanPickup"}

    def swap(item: dict, rng: np.random.Generator) -> None:
        old, kinds = item["assetId"], {}
        for id, asset in database.items():
            ratio = np.exp(abs(np.log(sizes[id] / sizes[old])).max())
            is_same_kind = asset["objectType"] == database[old]["objectType"]
            if (is_same_kind and ratio <= _OTHER_MODEL) or ({id, old} <= small and ratio <= _OTHER_KIND):
                kinds.setdefault(asset["objectType"], []).append(id)
        item["assetId"] = str(rng.choice(kinds[rng.choice(sorted(kinds))]))
        item["position"]["y"] += (sizes[item["assetId"]][1] - sizes[old][1]) / 2
        for child in item.get("children") or []:
            swap(child, rng)

    lines = []
    for number in range(PROCTHOR_HOUSES):
        for copy in range(copies):
            house, rng = json.loads(read_text(houses / f"house_{number}.json")), stream(seed, number, copy)
            for item in house["objects"] if copy else []:
                swap(item, rng)
            lines.append(json.dumps(house) + "\n")
    write_text(out, "".join(lines))
    return out


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "houses", "assets", "furniture":
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, required=True)
    settings = parser.parse_args()
    out, libraries = settings.out, [settings.furniture / name for name in LIBRARIES]
    restocked = restock(settings.houses, settings.assets, 7, 103, out / "restocked.jsonl")
    datasets = {
        "procedural": ["--seed", 101, "--houses", 48, "--rooms", 4, 8],
        "furniture": ["--seed", 102, "--houses", 36, "--rooms", 4, 5, "--furniture", *libraries],
        "procthor": ["--seed", 103, "--scenes", restocked, "--procthor-assets", settings.assets],
    }
    shared = ["--episodes", 1, "--save-depth", "--unseen-share", 0, "--simulator", "embedded"]
    commands = [["generate", "--out", out / name, *shared, *flags] for name, flags in datasets.items()]
    commands.append(["train-perception", "--data", *(out / name for name in datasets), "--out", out / "head"])
    return next((status for words in commands if (status := navmind(list(map(str, words))))), 0)


if __name__ == "__main__":
    sys.exit(main())
