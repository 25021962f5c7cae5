"""Score the rooms that World2Mind finds in turned houses.

Usage: python scripts/benchmark_rooms.py DATA OUT [--pixels]

A true room is matched with the found room that overlaps it by more than half of their union. It is rightly
named if that one has its kind; a room with no match is wrongly named. A landmark is in the right room if its
region on the place's map is the match of the true room at its centre.
"""

from __future__ import annotations

import argparse
import sys

import numpy as np
import shapely
from turned_houses import House, add_arguments, houses

from navmind.core.floor import box_shape
from navmind.core.records import DOORWAY
from navmind.reporting.intervals import Interval, bootstrap

LEAST = {"landmarks in the right room": 95, "rooms rightly named": 90}


def score(house: House) -> tuple[list[bool], list[bool]]:
    place, rooms = house.place, house.plan.rooms
    true = np.array([box_shape(room.box) for room in rooms])
    found = [shapely.Polygon(map(house.to_house, room.outline)) for room in place.rooms]
    shared = shapely.area(shapely.intersection(true[:, None], found))
    ious = shared / (shapely.area(true)[:, None] + shapely.area(found) - shared)
    matches = [place.rooms[row.argmax()] if row.max() > 0.5 else None for row in ious]
    for room, match in zip(rooms, matches):
        if not match or match.label != room.kind:
            print(f"{house.tour.id}: the {room.kind} is {match.label if match else 'not found'}", flush=True)

    region_of = {id: region.id for region in place.map.regions for id in region.landmarks}
    placed = []
    for landmark in place.map.landmarks:
        if landmark.label != DOORWAY:
            match = matches[
                shapely.distance(true, shapely.Point(house.to_house(landmark.bbox.centre))).argmin()
            ]
            placed.append(match is not None and match.id == region_of[landmark.id])
    return placed, [match is not None and match.label == room.kind for room, match in zip(rooms, matches)]


def main() -> int:
    add_arguments(parser := argparse.ArgumentParser(description=__doc__))
    options = parser.parse_args()
    scores, is_met = list(map(score, houses(options))), True
    for (name, least), by_house in zip(LEAST.items(), zip(*scores)):
        values = 100.0 * np.concatenate(by_house)
        pairs = [(str(house), 100.0 * value) for house, own in enumerate(by_house) for value in own]
        low, high = bootstrap(pairs, Interval(0, 100)) or (0, 100)
        print(
            f"{name}: {values.mean():.1f} [{low:.1f}, {high:.1f}] of {len(values)}, in {len(scores)} houses"
        )
        is_met &= options.pixels or values.mean() >= least
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
