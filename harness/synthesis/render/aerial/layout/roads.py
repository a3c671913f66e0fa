"""Streets, country roads, tracks and railways."""

import math
from collections.abc import Iterator
from itertools import pairwise

from ...engine.arrays import srgb
from ...engine.material import Material
from ...engine.mesh import placed
from ...engine.plane import QUARTER_TURN, Path, Rect, between
from .. import materials
from ..objects import clutter, heavy, overhead
from . import markings, scatter
from .occupancy import BUILT, LANE, PAVED, ROAD, VEHICLE
from .site import Layer, Road, Site
from .traffic import stand_heavy

_HALF_LENGTH = 56.0
_PARKING_WIDTH = 2.4


def straight(
    y: float = 0.0, x: float = 0.0, angle: float = 0.0, start: float = -_HALF_LENGTH, end: float = _HALF_LENGTH
) -> Path:
    frame = Rect(x, y, angle)
    return Path([frame.at(start, 0), frame.at(end, 0)])


def across(
    site: Site, x: float = 0.0, skew: float = 0.0, start: float = -_HALF_LENGTH, end: float = _HALF_LENGTH
) -> Path:
    """A line that crosses the x axis, up to `skew` off square."""
    return straight(0.0, x, QUARTER_TURN + site.draws.around(skew), start, end)


def winding(site: Site, sway: float, y: float = 0.0, angle: float = 0.0) -> Path:
    frame, phase, wavelength = Rect(0, 0, angle), site.draws.angle(), site.draws.uniform(70, 130)
    swing = sway * site.draws.uniform(0.5, 1.0)
    return Path.traced(
        lambda u: frame.at(u, y + swing * math.sin(phase + math.tau * u / wavelength)), -_HALF_LENGTH, _HALF_LENGTH, 22
    )


def _queue(site: Site, path: Path, offset: float, gaps: tuple[float, float], skew: float = 0.02) -> Iterator[Rect]:
    """Slots one behind another, driving on the right."""
    distance = site.draws.uniform(0, 5)
    while distance < path.length:
        length = site.draws.choice((4.7, 5.0, 5.5, 6.2))
        turn = (math.pi if offset > 0 else 0.0) + site.draws.around(skew)
        yield path.at(distance + length / 2, offset + site.draws.around(0.12)).part(0, 0, length, 0, turn)
        distance += length + site.draws.uniform(*gaps)


def _lanes(site: Site, path: Path, offsets: list[float], weight: float, heavies: float) -> None:
    tyres = materials.stain(
        "tyre", site.draws.choice((0x404042, 0x404042, 0xA8A6A2)), site.draws.uniform(0.05, 0.24), 0.8
    )
    for offset in offsets:
        slots = list(_queue(site, path, offset, site.draws.choice(((0.8, 2.5), (1.5, 8.0)))))
        site.offer(slots, weight, parked=False)
        if slots and site.draws.chance(heavies):
            stand_heavy(site, site.draws.choice((heavy.lorry, heavy.bus)), site.draws.choice(slots))
        for side in (-0.8, 0.8):
            site.stroke(path.shifted(offset + side), 0.62, tyres, Layer.WEAR, softness=0.45, ragged=0.06)


def _surface(
    site: Site, path: Path, half_width: float, surface: Material, ragged: float, layer: Layer = Layer.ROAD
) -> None:
    draws = site.draws
    site.stroke(path, 2 * half_width, surface, layer, ROAD | PAVED, ragged=ragged)
    for _ in range(draws.integer(0, int(path.length / 14) + 2)):
        width = draws.uniform(0.6, min(3.0, half_width))
        patch = path.at(draws.uniform(0, path.length), draws.around(half_width - width / 2 - 0.2))
        site.paint(
            patch.sized(draws.uniform(1.5, 9), width), surface.toned(draws.uniform(0.6, 1.3)), layer, ragged=0.04
        )
    tar = materials.stain("road", 0x38383A, draws.uniform(0.2, 0.7), 0.8)
    for _ in range(draws.choice((0, 0, 3, 9))):
        seam = path.at(draws.uniform(0, path.length), draws.around(half_width - 0.5)).sized(draws.uniform(4, 16), 0.14)
        crosswise = path.at(draws.uniform(0, path.length)).sized(0.14, 2 * half_width)
        site.paint([seam, crosswise], tar, Layer.WEAR, ragged=0.03)
    for frame in path.every(17.0, start=draws.uniform(4, 17)):
        scatter.wear(site, frame.sized(17, 2 * half_width - 1))
        if draws.chance(0.4):
            cover = frame.part(0, draws.around(half_width - 1), 0.7, 0.7)
            site.paint(cover, materials.stain("road", 0x3C3A38, 0.7), Layer.MARKING, rounding=0.35)


def _snowbanks(site: Site, path: Path, half_width: float) -> None:
    bank = materials.snowbank(site.draws)
    site.stroke(path, 2 * half_width + 2.0, bank, Layer.DRIVE, softness=0.7, ragged=0.2, lift=0.2)


def street(
    site: Site,
    path: Path,
    lanes: int = 2,
    parking: int = 2,
    pavement: float = 2.0,
    verge: float = 0.0,
    median: float = 0.0,
    marked: bool = True,
    lane: float = 0.0,
) -> Road:
    """A kerbed street with `parking` (0, 1 or 2) of its sides parked on."""
    draws, lane = site.draws, lane or site.draws.uniform(2.9, 3.5)
    running = (lanes * lane + median) / 2
    half_width = running + (_PARKING_WIDTH if parking else 0.3)
    road = Road(path, half_width, half_width + verge + pavement)
    for other in site.roads:
        _junction(site, road, other)
    site.roads.append(road)
    if verge:
        for side in (-1, 1):
            site.stroke(
                path.shifted(side * (road.reach - pavement / 2)),
                pavement,
                site.pavement,
                Layer.PAVEMENT,
                ROAD,
                ragged=0.04,
            )
    else:
        site.stroke(path, 2 * road.reach, site.pavement, Layer.PAVEMENT, ROAD, ragged=0.03)
    site.stroke(path, 2 * half_width + 0.5, site.pavement.toned(1.25)._replace(lines=0.0), Layer.KERB, lift=0.08)
    _surface(site, path, half_width, site.asphalt, 0.0)
    _snowbanks(site, path, half_width)
    site.claim_along(path, 2 * running - 0.7, LANE)
    offsets = [(index + 0.5 - lanes / 2) * lane for index in range(lanes)]
    offsets = [offset + math.copysign(median / 2, offset) for offset in offsets]
    if median:
        site.finishing.append(lambda: markings.median(site, road, median))
    _lanes(site, path, offsets, 0.25 if lanes <= 2 and parking else 1.0, 0.05 if lanes <= 2 else 0.22)
    for side in draws.shuffled((-1, 1))[:parking]:
        site.offer(_queue(site, path, side * (half_width - 1.15), (0.3, 1.0), 0.03), 1.5)
    if marked:
        site.finishing.append(lambda: markings.lanes(site, road, offsets, lane, crossings=True))
    if pavement > 1:
        side = draws.sign()
        posts = path.every(draws.uniform(16, 28), side * (half_width + 0.6), draws.uniform(0, 15))
        _roadside(site, [post.part(0, 0, turn=-side * QUARTER_TURN) for post in posts], overhead.lamp_post)
    if lanes > 2 or draws.chance(0.25):
        _spans(site, road)
    return road


def _spans(site: Site, road: Road) -> None:
    """Cables, and now and then a sign gantry, from kerb to kerb."""
    draws = site.draws
    for _ in range(draws.integer(0, 5)):
        span = road.path.at(draws.uniform(0, road.path.length)).part(
            0, 0, 2 * road.reach, 0.05, QUARTER_TURN + draws.around(0.3)
        )
        site.solids.append(overhead.wires(span, draws.uniform(6.0, 7.5)))
    if road.half_width > 6 and draws.chance(0.35):
        foot = road.path.at(draws.uniform(0, road.path.length), -road.half_width - 0.5).turned()
        _roadside(site, [foot], lambda draws: overhead.gantry(draws, 2 * road.half_width + 1.0))


def _junction(site: Site, road: Road, other: Road) -> None:
    """Cut back the corners where two streets meet, and keep parked cars out."""
    meeting = min(road.path.every(1.0), key=lambda frame: other.path.distance_to(frame.x, frame.y))
    if other.path.distance_to(meeting.x, meeting.y) > 1.0:
        return
    crossing = other.path.nearest(meeting.x, meeting.y)
    ends = (-1, 1) if math.dist(road.path.points[0], meeting[:2]) > 2 else (1,)
    for end in ends:
        beyond = meeting.part(end * other.half_width / abs(math.sin(meeting.angle - crossing.angle)), 0)
        for side in (-1, 1):
            corner = Rect(beyond.x, beyond.y, crossing.angle).part(side * road.half_width, 0, 3.6, 3.6, math.pi / 4)
            site.paint(corner.grown(0.25), site.pavement.toned(1.25), Layer.KERB, lift=0.08)
            site.paint(corner, site.asphalt, Layer.ROAD, ROAD | LANE)
            if road.half_width > 6 or other.half_width > 7:
                foot = meeting.local(corner.x, corner.y)
                pole = meeting.part(foot[0] + end * 3, foot[1] * 1.15, turn=-math.copysign(QUARTER_TURN, foot[1]))
                _roadside(site, [pole] if site.draws.chance(0.5) else [], overhead.signal_arm)
    if other.half_width > 6 and site.draws.chance(0.7):
        markings.turning_guides(site, meeting, min(road.half_width, other.half_width))


def _roadside(site: Site, frames: list[Rect], make: clutter.Maker) -> None:
    """Poles, which need room only for their foot."""

    def finish() -> None:
        mesh = make(site.draws)
        for frame in frames:
            on_a_road = any(road.path.distance_to(frame.x, frame.y) < road.half_width for road in site.roads)
            if not on_a_road and site.ground.is_clear(frame.sized(0.5, 0.5), BUILT | LANE | VEHICLE):
                site.solids += placed(mesh, frame)

    site.finishing.append(finish)


def street_trees(site: Site, road: Road, radii: tuple[float, float], share: float = 0.8) -> None:
    step = radii[1] * site.draws.uniform(1.8, 2.8)
    spots = [
        spot
        for side in (-1, 1)
        for spot in road.path.every(step, side * (road.half_width + 1.1), site.draws.uniform(0, step))
    ]
    spots = [spot for spot in spots if site.draws.chance(share)]
    scatter.trees_at(site, spots, radii, "broadleaf", BUILT | LANE | VEHICLE)


def _verge_parking(site: Site, path: Path, offset: float, weight: float) -> None:
    for side in (-1, 1):
        site.offer(_queue(site, path, side * offset, (0.6, 2.5), 0.07), weight)


def _rough_verges(site: Site, path: Path, edge: float) -> None:
    """The ditch and the weeds that run-off leaves along a road."""
    draws, weeds = site.draws, materials.rough(site.draws, site.setting.soils, site.setting.weeds)
    for side in (-1, 1):
        width = draws.uniform(0.8, 2.4)
        line = path.shifted(side * (edge + width / 2 + draws.uniform(0.0, 0.8)))
        site.stroke(line, width, weeds, Layer.WEEDS, softness=0.9, ragged=0.3, lift=-draws.uniform(0.0, 0.25))


def _power_line(site: Site, poles: list[Rect]) -> None:
    _roadside(site, [pole.turned() for pole in poles], overhead.power_pole)
    for start, end in pairwise(poles):
        site.solids.append(overhead.wires(between(start[:2], end[:2], 2.0), 8.4))


def country_road(site: Site, path: Path, lanes: int = 2) -> Road:
    draws, lane = site.draws, site.draws.uniform(2.8, 3.6)
    half_width, shoulder = lanes * lane / 2 + 0.35, draws.uniform(0.8, 2.6)
    road = Road(path, half_width, half_width + shoulder + 1.0)
    site.roads.append(road)
    site.stroke(path, 2 * (half_width + shoulder), site.dirt, Layer.VERGE, ROAD, softness=0.7, ragged=0.3)
    _surface(site, path, half_width, site.asphalt, 0.07)
    _snowbanks(site, path, half_width)
    site.claim_along(path, 2 * half_width - 0.6, LANE)
    offsets = [(index + 0.5 - lanes / 2) * lane for index in range(lanes)]
    _lanes(site, path, offsets, 0.4, 0.08)
    _verge_parking(site, path, half_width + 1.2, 0.15)
    _rough_verges(site, path, half_width + shoulder)
    if draws.chance(0.75) or lanes > 2:
        site.finishing.append(lambda: markings.lanes(site, road, offsets, lane, crossings=False))
    if draws.chance(0.5):
        poles = path.every(draws.uniform(25, 40), draws.sign() * (road.reach + 0.5), draws.uniform(0, 20))
        _power_line(site, list(poles))
    return road


def ruts(site: Site, path: Path, strength: float, layer: Layer = Layer.WEAR) -> None:
    """A pair of wheel marks."""
    mark = site.dirt.toned(site.draws.choice((0.7, 1.25)))._replace(role="tyre", opacity=strength, cover=0.75)
    for side in (-0.8, 0.8):
        site.stroke(path.shifted(side), 0.42, mark, layer, softness=0.3, ragged=0.07, lift=-0.03)


def track(site: Site, path: Path, width: float = 0.0) -> Road:
    """An unpaved road; a narrow one has a grassy crown."""
    width = width or site.draws.uniform(3.0, 5.5)
    road = Road(path, width / 2, width / 2 + 1.0)
    site.roads.append(road)
    if width < 3.6:
        site.stroke(
            path, width, site.dirt._replace(opacity=0.5, cover=0.6), Layer.VERGE, ROAD, softness=0.8, ragged=0.3
        )
        for side in (-0.85, 0.85):
            site.stroke(path.shifted(side), 0.85, site.dirt, Layer.DRIVE, softness=0.4, ragged=0.14)
    else:
        site.stroke(path, width, site.dirt, Layer.DRIVE, ROAD, softness=0.8, ragged=0.3)
    ruts(site, path, 0.45)
    site.claim_along(path, 2.4, LANE)
    site.offer(_queue(site, path, 0.0, (1.5, 7.0)), 0.2, parked=False)
    _verge_parking(site, path, max(width / 2 + 0.7, 2.6), 0.15)
    _rough_verges(site, path, width / 2 + 0.3)
    return road


def alley(site: Site, path: Path, width: float, surface: Material) -> Road:
    """A lane without pavements, parked on along one side."""
    road, side = Road(path, width / 2, width / 2 + 0.15), site.draws.sign()
    site.roads.append(road)
    _surface(site, path, width / 2, surface, 0.1, Layer.ALLEY)
    running = path.shifted(-side * (width / 2 - 1.6))
    site.claim_along(running, 2.0, LANE)
    _lanes(site, running, [0.0], 0.2, 0.0)
    site.offer(_queue(site, path, side * (width / 2 - 1.25), (0.3, 1.2), 0.04), 1.5)
    for frame in path.every(12.0):
        scatter.clutter(site, frame.sized(12, width), clutter.ALLEY, 1, avoid=0)
    return road


def roundabout(site: Site, radius: float, arms: int) -> list[Road]:
    turn = site.draws.angle()
    angles = [turn + math.tau * arm / arms + site.draws.around(0.2) for arm in range(arms)]
    roads = [street(site, straight(angle=angle, start=radius + 2), parking=0) for angle in angles]
    ring = street(site, Path.arc(Rect(), radius), lanes=1, parking=0, pavement=2.5, marked=False, lane=6.5)
    island = Rect().grown(radius - ring.half_width - 0.8)
    site.paint(island, materials.lawn(site.draws), Layer.ISLAND, rounding=radius, lift=0.1)
    scatter.shrubs(site, island.grown(-radius * 0.25), 9)
    return roads


def railway(site: Site, path: Path) -> None:
    sleepers = materials.gravel(site.draws).toned(0.55)
    site.stroke(path, 4.8, sleepers, Layer.DRIVE, ROAD | LANE, softness=0.6, ragged=0.2, lift=0.15)
    ties = sleepers._replace(line_colour=srgb(0x50463E), lines=0.85, line_share=0.42, pitch_u=0.62)
    site.stroke(path, 2.5, ties, Layer.KERB, lift=0.15)
    for side in (-0.72, 0.72):
        site.stroke(path.shifted(side), 0.14, materials.stain("", 0x4C3C34, 1.0), Layer.MARKING)
