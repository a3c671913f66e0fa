"""Paint on roads. It is applied once every road is laid, so that it can stop at junctions."""

import math
from collections.abc import Iterable
from itertools import pairwise

from ...engine.material import Material
from ...engine.plane import QUARTER_TURN, Path, Rect
from .. import materials
from ..objects.vegetation import Plant
from .site import Layer, Road, Site

_UNBROKEN = (2.05, 2.0)  # dashes longer than their spacing


def _in_junction(site: Site, road: Road, spot: Rect, margin: float) -> bool:
    others = (other for other in site.roads if other is not road)
    return any(other.path.distance_to(spot.x, spot.y) < other.half_width + margin for other in others)


def _line(site: Site, road: Road, offset: float, dash: float, step: float, paint: Material, margin: float) -> None:
    path, width = road.path.shifted(offset), site.draws.choice((0.11, 0.14, 0.17, 0.28))
    dashes = [frame.sized(dash, width) for frame in path.every(step, start=dash / 2) if site.matters(frame.grown(2))]
    site.paint([dash for dash in dashes if not _in_junction(site, road, dash, margin)], paint, Layer.MARKING)


def lanes(site: Site, road: Road, offsets: list[float], lane: float, crossings: bool) -> None:
    draws, white = site.draws, materials.road_paint(site.draws)
    dash = draws.choice((1.0, 2.0, 3.0, 3.0))
    step, margin = dash * draws.uniform(2.0, 3.2), 5.5 if crossings else 1.0
    for first, second in pairwise(offsets):
        middle = (first + second) / 2
        if abs(middle) > 0.1:
            _line(site, road, middle, dash, step, white, margin)
        elif second - first < lane + 0.1:
            paint = materials.road_paint(draws, yellow=draws.chance(0.4))
            pattern = draws.choice(((dash, step), _UNBROKEN))
            for shift in draws.choice(((0.0,), (-0.15, 0.15))) if pattern == _UNBROKEN else (0.0,):
                _line(site, road, shift, *pattern, paint, margin)
    if draws.chance(0.6):
        for edge in (offsets[0] - lane / 2, offsets[-1] + lane / 2):
            _line(site, road, edge, *_UNBROKEN, white, 1.0)
    if crossings:
        _approaches(site, road, offsets, lane, white)


def _approaches(site: Site, road: Road, offsets: list[float], lane: float, paint: Material) -> None:
    """A crossing, a stop line and arrows wherever the road meets another, and sometimes in between."""
    frames = list(road.path.every(1.0))
    inside = [_in_junction(site, road, frame, 2.6) for frame in frames]
    mouths = [
        frame.part(0, 0, turn=0.0 if after else math.pi)
        for frame, (before, after) in zip(frames, pairwise(inside), strict=False)
        if before != after
    ]
    if not mouths and site.draws.chance(0.4):
        mouths = [site.draws.choice(frames[len(frames) // 3 : 2 * len(frames) // 3])]
    for mouth in mouths:
        if site.draws.chance(0.65):
            bars = mouth.sized(3.0, 2 * road.half_width - 0.6).grid(9, 1.0)
            site.paint([bar.sized(3.0, 0.5) for bar in bars], paint, Layer.MARKING)
        for offset in (offset for offset in offsets if offset < 0):
            site.paint(mouth.part(-2.8, offset, 0.4, lane), paint, Layer.MARKING)
            if len(offsets) > 2:
                arrow(site, mouth.part(-site.draws.choice((8, 16)), offset), paint)


def arrow(site: Site, frame: Rect, paint: Material) -> None:
    head = frame.part(1.5, 0, turn=site.draws.choice((0.0, 0.0, 0.8, -0.8)))
    barbs = [head.part(0.45, side * 0.13, 1.3, 0.2, -side * 0.24) for side in (-1, 1)]
    site.paint([frame.sized(3.2, 0.18), *barbs], paint, Layer.MARKING)


def turning_guides(site: Site, centre: Rect, half_width: float) -> None:
    """Dotted arcs that lead lanes across a junction."""
    paint = materials.road_paint(site.draws)
    for quarter in site.draws.shuffled(range(4))[:2]:
        pivot = centre.part(0, 0, turn=quarter * QUARTER_TURN).part(-half_width - 2, -half_width - 2)
        for radius in (half_width + 2, half_width + 5.2):
            dots = Path.arc(pivot, radius, QUARTER_TURN).every(1.1)
            site.paint([dot.sized(0.55, 0.14) for dot in dots], paint, Layer.MARKING)


def hatching(site: Site, areas: Iterable[Rect], paint: Material) -> None:
    for area in areas:
        stripes = [cell.part(0, 0, 0.18, area.width * 1.2, 0.6) for cell in area.grid(0.9, 9)]
        site.paint(stripes, paint, Layer.MARKING)


def median(site: Site, road: Road, width: float) -> None:
    """A planted strip down the middle, broken at junctions."""
    draws = site.draws
    frames = [frame for frame in road.path.every(2.0) if not _in_junction(site, road, frame, 7.0)]
    for material, size in ((site.pavement.toned(1.2), width - 0.3), (materials.lawn(draws), width - 0.9)):
        site.paint(
            [frame.sized(2.0 + size, size) for frame in frames], material, Layer.ISLAND, rounding=size / 2, lift=0.08
        )
    for frame in frames[:: draws.integer(3, 6)]:
        if site.matters(frame, 4.0):
            radius = draws.uniform(0.35, 0.6) * width
            site.plants.append(Plant("broadleaf", frame.x, frame.y, radius, radius * 3, draws.seed()))
