"""Toy vehicles. Each faces +Z, fits a circle of radius 1, and has a front that is unlike its back."""

from __future__ import annotations

from collections.abc import Callable

from navmind.scenes.shapes import Colour, Shape, box, cylinder, join, lathe, soft_box, wide

_TYRE, _GLASS, _TRIM = (35, 35, 38), (190, 228, 250), (235, 235, 230)


def _wheels(track: float, radius: float, *places: float, width: float = 0.13) -> Shape:
    wheel = cylinder(radius, wide(width), _TYRE, 14).tipped(90)
    return join(*(wheel.at(side * track, radius, z, 90) for z in places for side in (-1, 1)))


def _cabin(width: float, y: tuple[float, float], z: tuple[float, float], paint: Colour) -> Shape:
    return join(
        box(wide(width - 0.03), y, (z[0] + 0.01, z[1] + 0.03), _GLASS),
        box(wide(width), (y[1], y[1] + 0.05), z, paint),
        box(wide(width), y, (z[0], z[0] + 0.07), paint),
    )


def _bus(paint: Colour) -> Shape:
    return join(
        box(wide(0.56), (0.12, 0.42), (-0.94, 0.5), paint),
        soft_box(wide(0.42), (0.12, 0.38), (0.45, 0.96), paint),
        _cabin(0.56, (0.42, 0.66), (-0.94, 0.48), paint),
        *(box(wide(0.56), (0.42, 0.66), wide(0.06, z), paint) for z in (-0.56, -0.22, 0.12)),
        _wheels(0.27, 0.15, -0.55, 0.68),
    )


def _car(paint: Colour) -> Shape:
    return join(
        soft_box(wide(0.64), (0.1, 0.36), (-0.75, 0.8), paint, 0.07),
        _cabin(0.54, (0.34, 0.56), (-0.66, 0.05), paint),
        box(wide(0.12), (0.3, 0.365), (0.1, 0.78), _TRIM),
        _wheels(0.31, 0.16, -0.45, 0.48),
    )


def _truck(paint: Colour) -> Shape:
    return join(
        box(wide(0.64), (0.16, 0.4), (-0.92, 0.9), paint),
        _cabin(0.62, (0.4, 0.72), (0.3, 0.8), paint),
        box(wide(0.5), (0.4, 0.41), (-0.86, 0.2), _TYRE),
        *(box(wide(0.06, x), (0.4, 0.52), (-0.92, 0.26), paint) for x in (-0.29, 0.29)),
        _wheels(0.32, 0.17, -0.65, -0.27, 0.58),
    )


def _tractor(paint: Colour) -> Shape:
    return join(
        soft_box(wide(0.36), (0.2, 0.52), (-0.6, 0.8), paint),
        _cabin(0.52, (0.5, 0.82), (-0.66, -0.12), paint),
        cylinder(0.04, (0.5, 0.8), _TYRE).at(z=0.5),
        _wheels(0.38, 0.35, -0.38, width=0.22),
        _wheels(0.26, 0.17, 0.58),
    )


def _airplane(paint: Colour) -> Shape:
    body = lathe([(0, -0.92), (0.07, -0.88), (0.17, -0.1), (0.17, 0.6), (0.1, 0.85), (0, 0.97)], paint, 14)
    return join(
        body.tipped(90).at(y=0.24),
        *(
            box(wide(0.8, side * 0.4), (0.2, 0.24), wide(0.3), paint).at(z=0.28, yaw_deg=side * 25)
            for side in (-1, 1)
        ),
        box(wide(0.6), (0.24, 0.28), (-0.9, -0.72), paint),
        box(wide(0.05), (0.24, 0.62), (-0.9, -0.66), _TRIM),
        soft_box(wide(0.18), (0.3, 0.45), (0.42, 0.72), _GLASS),
    )


def _boat(paint: Colour) -> Shape:
    bow = box(wide(0.48), (0, 0.28), wide(0.48), paint).at(yaw_deg=45).stretched(z=2).at(z=0.28)
    return join(
        box(wide(0.68), (0, 0.28), (-0.85, 0.28), paint),
        bow,
        _cabin(0.44, (0.28, 0.5), (-0.65, -0.1), _TRIM),
        cylinder(0.09, (0.5, 0.78), paint).at(z=-0.42),
    )


VEHICLES: dict[str, Callable[[Colour], Shape]] = {
    "bus": _bus,
    "car": _car,
    "truck": _truck,
    "tractor": _tractor,
    "airplane": _airplane,
    "boat": _boat,
}
PAINTS = {
    "red": (225, 40, 40),
    "yellow": (250, 215, 30),
    "green": (40, 170, 70),
    "blue": (45, 95, 235),
    "purple": (150, 65, 205),
    "brown": (145, 90, 45),
}
