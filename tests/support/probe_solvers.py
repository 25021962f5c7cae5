"""Solvers that share no geometry with the generators. They read the prompt's words and the pictures.

``python -m tests.support.probe_solvers DIR`` solves all that ``navmind probe generate`` wrote there.
"""

import cmath
import math
import re
import sys
from functools import cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial.transform import Rotation

from navmind.benchmarks.folder import read_items
from navmind.benchmarks.transformeval.scenes import Vehicle, draw_scene
from navmind.reporting.fonts import font

WAYS = {"left": -1, "right": 1, "up": -1j, "away": -1j, "down": 1j, "towards": 1j}


def picture(root, path):
    return np.asarray(Image.open(root / path))


def centroid(mask):
    rows, columns = np.nonzero(mask)
    return complex(columns.mean(), rows.mean())


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


def fits(root, item):
    """For each letter, whether its option agrees with the rest of the prompt."""
    start, *shown = (picture(root, path) for path in item.images)
    words = re.findall(r"Rotate \d+°.*", item.prompt)
    leads_to = {"shapes": shape_fits, "cubes": cubes_fit, "scenes": scene_fits}[item.family](item, start)
    return dict(zip("ABCD", [test(end) for test, end in product(map(leads_to, words), shown)]))


def slide(words):
    """As complex numbers with y down, where a positive angle is clockwise."""
    degrees, counter = re.search(r"(\d+)° (counter)?clockwise", words).groups()
    move = re.search(r"move (\d) cells? (\w+)", words)
    return cmath.rect(1, math.radians(int(degrees)) * (-1 if counter else 1)), int(move[1]) * WAYS[
        move[2]
    ] if move else 0


def shape_fits(item, start):
    def blue(rgb):
        return rgb[..., 2].astype(int) - rgb[..., 0] > 60

    lines = np.flatnonzero(start[20, :, 0] < 255)
    cell, dot = (lines[-1] - lines[0]) / 10, centroid(start.max(axis=2) < 40)

    def leads_to(words):
        turn, shift = slide(words)
        offset = dot + cell * shift - turn * dot
        warp = np.array([[turn.real, -turn.imag, offset.real], [turn.imag, turn.real, offset.imag]])
        expected = blue(cv2.warpAffine(start, warp, start.shape[:2]))
        return lambda end: overlap(expected, blue(end)) > 0.9

    return leads_to


def cubes_fit(item, start):
    """The camera is read off the drawn axes, and the outline of the turned cubes is compared."""

    def solid(rgb):
        parts = ndimage.label(cv2.inRange(rgb, (0, 0, 0), (255, 255, 160)))[0]
        return parts == 1 + np.bincount(parts.ravel())[1:].argmax()

    def outline(cubes, scale):
        mask = np.zeros(start.shape[:2], np.uint8)
        for corners in (
            (cubes[:, None] + list(product((-0.5, 0.5), repeat=3))) @ axes * scale + len(mask) / 2 - 0.5
        ):
            cv2.fillConvexPoly(mask, cv2.convexHull(corners.round().astype(np.int32)), 1)
        return mask > 0

    shown, shafts = solid(start), []
    for channel in range(3):  # X, Y and Z are red, green and blue
        others = np.maximum(start[..., channel - 1], start[..., channel - 2])
        parts = ndimage.label((cv2.subtract(start[..., channel], others) > 80) & ~shown)[0]
        pieces = [np.argwhere(parts == part)[:, ::-1] for part in range(1, parts.max() + 1)]
        shafts.append(max(pieces, key=lambda piece: np.ptp(piece, axis=0).sum()))  # the other is its letter
    origin = shafts[1][:, 0].mean(), shafts[0][:, 1].min() + 1
    tips = [max(shaft - origin, key=np.linalg.norm) for shaft in shafts]
    left, _, right = np.linalg.svd(tips, full_matrices=False)
    axes, cubes = left @ right, np.array(item.start["cubes"])
    scale = 40 * math.sqrt(shown.sum() / outline(cubes, 40).sum())
    assert overlap(outline(cubes, scale), shown) > 0.9

    def leads_to(words):
        turns = re.findall(r"(\d+)° about (\w)", words)
        fixed_axes, angles = "".join(axis for _, axis in turns).lower(), [int(angle) for angle, _ in turns]
        expected = outline(Rotation.from_euler(fixed_axes, angles, degrees=True).apply(cubes), scale)
        return lambda end: overlap(expected, solid(end)) > 0.9

    return leads_to


def scene_fits(item, start):
    """The one solver that draws with the product. Which way is clockwise there has a test of its own."""
    vehicles = [Vehicle(**fields) for fields in (item.start["target"], *item.start["others"])]
    (target,) = (one for one in vehicles if f"the {one.paint} {one.kind} " in item.prompt)

    def leads_to(words):
        turn, shift = slide(words)
        front = turn * complex(math.sin(math.radians(target.yaw_deg)), math.cos(math.radians(target.yaw_deg)))
        yaw_deg = round(math.degrees(math.atan2(front.real, front.imag)))
        moved = target._replace(x=target.x + shift.real, z=target.z + shift.imag, yaw_deg=yaw_deg)
        expected = draw_scene([moved if one is target else one for one in vehicles])
        return lambda end: changed_pixels(expected, end) < 10

    return leads_to


def changed_pixels(one, other):
    return (cv2.inRange(cv2.absdiff(one, other), (0, 0, 0), (30, 30, 30)) == 0).sum()


@cache
def lettering(number):
    image = Image.new("L", (160, 80))
    ImageDraw.Draw(image).text((10, 10), str(number), 255, font(20 if number < 100 else 15, bold=True))
    return stamp(np.asarray(image))


def stamp(ink):
    x, y, width, height = cv2.boundingRect((ink > 127).view(np.uint8))
    return cv2.resize(ink[y : y + height, x : x + width], (36, 16), interpolation=cv2.INTER_AREA).astype(
        float
    )


def read_circles(grey):
    """(area, whether its tag is a hollow circle, its inside) for each circle, which nothing may touch."""
    contours, (links,) = cv2.findContours((grey < 128).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    holes = {}
    for contour, (*_, owner) in zip(contours, links):
        if owner >= 0 and len(contour) > 10:  # a sharp corner can cut off a pixel
            holes.setdefault(owner, []).append(contour)
    circles = []
    for group in holes.values():
        inside, *tags = sorted(group, key=cv2.contourArea, reverse=True)
        if cv2.contourArea(inside) < 600:  # a digit
            continue
        assert len(tags) < 2 and all(cv2.contourArea(tag) < 250 for tag in tags)
        # A triangle's hole is the smallest by half, and a square's fills its box.
        is_round = [90 < cv2.contourArea(tag) < 0.87 * np.ptp(tag, axis=0).prod() for tag in tags]
        circles.append((cv2.contourArea(inside), any(is_round), inside))
    return circles


def read_label(grey, inside, n):
    x, y, width, height = cv2.boundingRect(inside)
    grey = grey[y : y + height, x : x + width]
    mask = cv2.drawContours(np.zeros_like(grey), [inside], 0, 1, cv2.FILLED, offset=(-x, -y))
    ink = stamp((255 - grey) * cv2.erode(mask, np.ones((3, 3)), borderValue=0))
    return min(range(1, n + 1), key=lambda number: np.square(lettering(number) - ink).sum())


def solve_circles(grey):
    circles = read_circles(grey)
    *_, inside = max((circle for circle in circles if circle[1]), key=lambda circle: circle[0])
    return str(read_label(grey, inside, len(circles)))


def is_solved(found, item):
    if found.manifest.probe == "transformeval":
        return [letter for letter, fit in fits(found.root, item).items() if fit] == [item.answer]
    grey = picture(found.root, item.images[0])
    return len(read_circles(grey)) == item.n and solve_circles(grey) == item.answer


if __name__ == "__main__":
    found = read_items(Path(sys.argv[1]))
    missed = [item.id for item in found.items if not is_solved(found, item)]
    print(f"{len(found.items) - len(missed)} of {len(found.items)} solved", *missed)
    sys.exit(bool(missed))
