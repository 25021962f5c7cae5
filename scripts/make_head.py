"""Remake the perception head that ships with NavMind: build its training houses, and train on them.

Usage: python scripts/make_head.py HOUSES ASSETS FURNITURE --out DIR

HOUSES is the folder of ProcTHOR houses that the head's card names, ASSETS ProcTHOR's asset-database.json, and
FURNITURE the folder of Debian's sweethome3d-furniture. A rerun resumes. The head is in DIR/head.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.cli.main import main as navmind
from navmind.core.files import read_text, write_text
from navmind.core.seeds import stream

# The other libraries, and the other houses, are kept for tuning and testing.
LIBRARIES = ("BlendSwap-CC-0.sh3f", "Scopia.sh3f")
PROCTHOR_HOUSES, COPIES = (0, 1, 2, 3, 18, 19), 9
_OTHER_KIND, _OTHER_MODEL = 1.8, 1.25  # how far a side may differ from that of the asset that is replaced
_BUILT_IN = re.compile("Door|Window|Blinds|Shower|Holder|Hanger|Switch|Painting|Faucet|Sink|Toilet$")
_LOOSE_M, _SMALL_M = 1.3, 0.5  # the longest side of what may change its kind, and of what may be added
_TRIES_A_M2, _MOST_TRIES, _APART_M = 8, 14, 0.3


class Stock:
    """ProcTHOR's assets, from which a house is given other objects."""

    def __init__(self, assets: Path) -> None:
        every = [one for kind in json.loads(read_text(assets)).values() for one in kind]
        self._kinds = {one["assetId"]: one["objectType"] for one in every}
        self._sizes = {
            one["assetId"]: np.maximum([one["boundingBox"][axis] for axis in "xyz"], 0.04) for one in every
        }
        movable = [id for id, kind in self._kinds.items() if not _BUILT_IN.search(kind)]
        self._loose = [id for id in movable if self._sizes[id].max() <= _LOOSE_M]
        self._small = [id for id in movable if self._sizes[id].max() <= _SMALL_M]

    def swap(self, item: dict, rng: np.random.Generator) -> None:
        """Make it another model of its kind or, half the time if it is loose, anything of about its size."""
        old = item["assetId"]
        if old in self._loose and not item.get("children") and rng.random() < 0.5:
            choices, most = self._loose, _OTHER_KIND
        else:
            choices, most = [id for id, kind in self._kinds.items() if kind == self._kinds[old]], _OTHER_MODEL
        alike = [
            id for id in choices if abs(np.log(self._sizes[id] / self._sizes[old])).max() <= np.log(most)
        ]
        item["assetId"] = new = self._draw(alike, rng)
        item["position"]["y"] += (self._sizes[new][1] - self._sizes[old][1]) / 2
        for child in item.get("children") or []:
            self.swap(child, rng)

    def clutter(self, host: dict, rng: np.random.Generator) -> None:
        """Put more small objects on furniture that carries some. They are the hardest to name."""
        width, height, depth = self._sizes[host["assetId"]]
        x, y, z = (host["position"][axis] for axis in "xyz")
        turn = Rotation.from_euler("y", host["rotation"]["y"], degrees=True)
        for _ in range(min(round(_TRIES_A_M2 * width * depth), _MOST_TRIES) if host.get("children") else 0):
            id, (dx, _, dz) = (
                self._draw(self._small, rng),
                turn.apply(rng.uniform(-0.4, 0.4, 3) * (width, 0, depth)),
            )
            place = {"x": x + dx, "y": y + (height + self._sizes[id][1]) / 2, "z": z + dz}
            others = (child["position"] for child in host["children"])
            if all(math.hypot(one["x"] - place["x"], one["z"] - place["z"]) > _APART_M for one in others):
                rotation = {"x": 0, "y": 90 * int(rng.integers(4)), "z": 0}
                host["children"].append({"assetId": id, "position": place, "rotation": rotation})

    def _draw(self, ids: Sequence[str], rng: np.random.Generator) -> str:
        """Each kind is as likely as any other, however many models it has."""
        kind = rng.choice(sorted({self._kinds[id] for id in ids}))
        return str(rng.choice([id for id in ids if self._kinds[id] == kind]))


def restock(houses: Path, assets: Path, seed: int, out: Path) -> Path:
    """Write the houses, and copies with other objects, since six houses hold few of each of 109 kinds."""
    stock, lines = Stock(assets), []
    for number, copy in product(PROCTHOR_HOUSES, range(COPIES)):
        house, rng = json.loads(read_text(houses / f"house_{number}.json")), stream(seed, number, copy)
        for item in house["objects"] if copy else []:
            stock.swap(item, rng)
            stock.clutter(item, rng)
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
    restocked = restock(settings.houses, settings.assets, 103, out / "restocked.jsonl")
    datasets = {
        "procedural": ["--seed", 101, "--houses", 48, "--rooms", 4, 8],
        "furniture": ["--seed", 102, "--houses", 36, "--rooms", 4, 5, "--furniture", *libraries],
        "procthor": ["--seed", 103, "--scenes", restocked, "--procthor-assets", settings.assets],
    }
    shared = ["--episodes", 1, "--save-depth", "--unseen-share", 0, "--simulator", "embedded"]
    commands = [["generate", "--out", out / name, *shared, *flags] for name, flags in datasets.items()]
    data = [out / name for name in datasets]
    commands.append(["train-perception", "--data", *data, "--epochs", 5, "--out", out / "head"])
    return next((status for words in commands if (status := navmind(list(map(str, words))))), 0)


if __name__ == "__main__":
    sys.exit(main())
