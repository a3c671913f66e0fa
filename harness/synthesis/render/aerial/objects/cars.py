"""Cars and pickups: lofted shells with glass, lamps, mirrors and what their owners add."""

from typing import NamedTuple

import numpy as np

from ...engine.arrays import Array, mixed, scaled, srgb
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, barrel, box, panelled_loft, placed, rim
from ...engine.plane import Rect
from .. import materials


class Body(NamedTuple):
    name: str
    type: str
    length: float
    width: float
    height: float
    belt: float  # height of the bonnet and the foot of the windows
    # Shares of the length from the tail: foot of the rear glass, the two ends of the roof, foot of the windscreen.
    cabin: tuple[float, float, float, float]
    roundness: float  # 0 is a brick and 1 a pebble
    weight: float = 1.0  # how common it is
    held_out: bool = False

    @property
    def is_van(self) -> bool:
        """Without windows behind the cab."""
        return self.name.endswith(" van")


BODIES = (
    Body("city car", "car", 3.55, 1.62, 1.48, 0.92, (0.05, 0.15, 0.58, 0.80), 0.9, 0.7),
    Body("supermini", "car", 3.85, 1.70, 1.50, 0.95, (0.05, 0.16, 0.57, 0.79), 0.95, 1.0),
    Body("hatchback", "car", 4.15, 1.76, 1.46, 0.93, (0.05, 0.17, 0.56, 0.76), 0.8, 1.6),
    Body("saloon", "car", 4.60, 1.79, 1.44, 0.94, (0.14, 0.29, 0.57, 0.74), 0.8, 2.0),
    Body("classic saloon", "car", 4.95, 1.82, 1.40, 0.90, (0.21, 0.31, 0.58, 0.69), 0.25, 0.7),
    Body("estate", "car", 4.68, 1.79, 1.48, 0.94, (0.04, 0.13, 0.58, 0.74), 0.7, 1.2),
    Body("coupe", "car", 4.40, 1.80, 1.32, 0.87, (0.14, 0.33, 0.53, 0.71), 1.0, 0.5),
    Body("crossover", "car", 4.45, 1.83, 1.65, 1.06, (0.04, 0.14, 0.58, 0.75), 0.75, 1.3),
    Body("large suv", "car", 5.15, 1.98, 1.88, 1.20, (0.035, 0.08, 0.61, 0.74), 0.45, 0.9),
    Body("minivan", "car", 4.85, 1.88, 1.74, 1.05, (0.035, 0.09, 0.64, 0.85), 0.8, 0.8),
    Body("small van", "car", 4.40, 1.80, 1.83, 1.08, (0.035, 0.05, 0.62, 0.80), 0.65, 0.5),
    Body("panel van", "car", 5.25, 1.98, 2.15, 1.25, (0.03, 0.04, 0.73, 0.86), 0.45, 1.0),
    Body("long van", "car", 6.05, 2.02, 2.55, 1.35, (0.03, 0.035, 0.77, 0.88), 0.5, 1.3),
    Body("minibus", "car", 5.45, 1.96, 2.15, 1.22, (0.03, 0.05, 0.75, 0.87), 0.55, 0.6),
    Body("cab-over van", "car", 4.70, 1.72, 2.00, 1.15, (0.035, 0.05, 0.83, 0.92), 0.3, 0.5, held_out=True),
    Body("fastback", "car", 4.80, 1.85, 1.41, 0.94, (0.09, 0.31, 0.55, 0.73), 0.95, 1.3, held_out=True),
    Body("off-roader", "car", 4.10, 1.80, 1.86, 1.14, (0.04, 0.07, 0.60, 0.68), 0.15, 1.0, held_out=True),
    Body("microvan", "car", 3.75, 1.62, 1.82, 1.05, (0.04, 0.08, 0.70, 0.87), 0.5, 1.0, held_out=True),
    Body("compact pickup", "pickup", 4.85, 1.74, 1.64, 1.04, (0.40, 0.43, 0.63, 0.75), 0.45),
    Body("single-cab pickup", "pickup", 5.40, 1.98, 1.84, 1.18, (0.44, 0.465, 0.65, 0.75), 0.3),
    Body("crew-cab pickup", "pickup", 5.80, 2.00, 1.92, 1.24, (0.31, 0.335, 0.64, 0.76), 0.5),
    Body("long-bed pickup", "pickup", 6.10, 2.04, 1.96, 1.26, (0.39, 0.41, 0.68, 0.78), 0.4, 0.7),
    Body("extended-cab pickup", "pickup", 5.45, 1.90, 1.78, 1.14, (0.36, 0.39, 0.63, 0.76), 0.65, held_out=True),
    Body("sport pickup", "pickup", 5.05, 1.88, 1.62, 1.05, (0.28, 0.35, 0.60, 0.76), 0.85, 0.5, held_out=True),
)

PAINTS = {
    "white": (0xF4F4F2, 0xFCFCFC, 0xE8E6DE, 0xE4E8EA),
    "gray": (0xB4B8BC, 0x9CA0A6, 0xC4C6C8, 0x74787E, 0x585C62, 0x8C8C8A, 0x66707A),
    "black": (0x1C1D20, 0x26272A, 0x2E3034, 0x202428),
    "blue": (0x26344E, 0x2C4478, 0x3C68A8, 0x6484A4, 0x344060, 0x3C88A4, 0x7C94AC, 0x24304C),
    "red": (0xB02C2C, 0x8C2428, 0x64242C, 0xC8443C, 0x7C343C, 0xCC5838, 0x743050),
    "green": (0x284034, 0x34584C, 0x58745C, 0x3C7864, 0x4C5838, 0x2C4C48, 0x6C8C7C, 0x34887C, 0x74944C),
    "brown": (0x5C4434, 0x8C7458, 0xB4A484, 0x48382E, 0x9C8868, 0xA48C60, 0x8C5C34),
    "camo": (0x646C48, 0x8C8460, 0x586044),
}
_COLOUR_WEIGHTS = {"white": 20, "gray": 24, "black": 15, "blue": 13, "red": 11, "green": 7, "brown": 7, "camo": 3}
_GLASS_TINTS = (0x12161A, 0x161C20, 0x181E20, 0x1C2628, 0x243036, 0x2C3C40, 0x3A4A54, 0x4C6064, 0x587074)
_TRIM = Material(srgb(0x242426), "vehicle", gloss=0.2)
_PAINT, _ROOF, _GLASS, _SCREEN, _HEADLAMP, _TAIL_LAMP, _BUMPER = range(7)
_BED_FLOOR = 0.68


class Car(NamedTuple):
    """Enough to park a car, before its mesh is made."""

    body: Body
    colour: str
    seed: int


def choose_car(draws: Draws, pickup_share: float, held_out: bool, longest: float) -> Car:
    kind = "pickup" if draws.chance(pickup_share) else "car"
    allowed = [body for body in BODIES if body.length <= longest and (held_out or not body.held_out)]
    body = draws.weighted({body: body.weight for body in [b for b in allowed if b.type == kind] or allowed})
    body = body._replace(
        length=body.length * (1 + draws.around(0.035)),
        width=body.width * (1 + draws.around(0.035)),
        roundness=body.roundness + draws.around(0.15),
    )
    colour = "white" if body.is_van and draws.chance(0.35) else draws.weighted(_COLOUR_WEIGHTS)
    return Car(body, colour, draws.seed())


def car_mesh(car: Car, parked: bool) -> Mesh:
    body, draws = car.body, Draws(car.seed)
    role = "unswept" if draws.chance(0.45 if parked else 0.05) else "vehicle"
    paint = _paint(draws, car.colour)._replace(role=role)
    tint = srgb(draws.choice(_GLASS_TINTS))
    glass_role = role if draws.chance(0.55) else "vehicle"
    glass = Material(scaled(tint, 0.7), glass_role, mottle=0.2, gloss=draws.choice((0.25, 0.4, 0.6, 1.0, 1.7)))
    screen = glass._replace(colour=scaled(tint, draws.uniform(0.8, 1.8)))
    roof = _TRIM if draws.chance(0.04) else paint.toned(draws.uniform(0.92, 1.12))
    headlamp = Material(mixed(paint.colour, srgb(0xC8CCD0), draws.uniform(0.1, 0.7)), "vehicle", gloss=1.0)
    tail_lamp = Material(mixed(paint.colour, srgb(0x842420), 0.7), "vehicle", gloss=1.0)
    bumper = draws.choice((paint, paint, _TRIM, headlamp))
    shell = _shell(body, draws)
    mesh = panelled_loft(shell, _panels(body), (paint, roof, glass, screen, headlamp, tail_lamp, bumper))
    mesh = [_soiled(part) for part in mesh]
    mesh += _fittings(body, draws.choice((paint, _TRIM))) + _roof_load(body, draws, paint, glass)
    return mesh + _bed(body, draws, paint) if body.type == "pickup" else mesh


def _paint(draws: Draws, colour: str) -> Material:
    base = materials.pick(draws, PAINTS[colour], 0.12)
    if colour == "camo":
        return Material(
            base,
            "",
            patch_colour=srgb(0x34382A),
            patches=0.38,
            patch_size=2.2,
            patch_edge=4.0,
            speck_colour=srgb(0x9C8860),
            specks=0.25,
            speck_size=0.7,
            gloss=0.1,
        )
    faded = draws.chance(0.2)
    return Material(
        base,
        "",
        patch_colour=mixed(base, srgb(0x908878), 0.22 if faded else 0.05),
        patches=0.3,
        patch_size=2.5,
        patch_edge=0.6,
        mottle=0.04,
        grain=0.02,
        gloss=draws.uniform(0.2, 0.5) if faded else draws.uniform(0.7, 1.8),
        metallic=0.1 if colour == "white" else draws.uniform(0.1, 0.8),
    )


def _soiled(part: Part) -> Part:
    """Flanks carry road dirt and mirror the ground, which gives a car its dark outline from above."""
    heights = part.triangles[..., 2].mean(axis=1, keepdims=True)
    return part._replace(tints=np.clip(heights * 1.7 - 0.45, 0.25, 1.0).repeat(3, axis=1))


def _along(body: Body, share: float) -> float:
    return (share - 0.5) * body.length


def _shell(body: Body, draws: Draws) -> Array:
    """Cross-sections from tail to nose, each from the right sill over the roof to the left."""
    deck, roof_rear, roof_front, cowl = (_along(body, share) for share in body.cabin)
    roof_front += draws.around(0.07)
    end, belt, round_ = body.length / 2, body.belt, body.roundness
    rear_top = _BED_FLOOR if body.type == "pickup" else belt
    tail, nose = -0.06 - 0.14 * round_, 0.08 + 0.26 * round_
    pillar = (roof_rear + roof_front) / 2
    # Position, share of the full width, belt height, share of the cabin's height, and how far the sides sweep back.
    stations = (
        (-end, 0.92 - 0.12 * round_, 0.38, 0.0, tail),
        (-end + 0.04, 0.95 - 0.1 * round_, rear_top * 0.72, 0.0, tail),
        (min(-end + 0.18, deck - 0.05), 0.98 - 0.07 * round_, rear_top - 0.03, 0.0, tail),
        (deck - 0.03, 0.98, rear_top, 0.0, tail),
        (deck, 0.98, belt, 0.0, tail),
        (roof_rear, 1.0, belt, 0.92, tail / 2),
        (pillar - 0.06, 1.0, belt, 1.0, 0.0),
        (pillar + 0.06, 1.0, belt, 1.0, 0.0),
        (roof_front, 1.0, belt, 0.92, nose * 0.6),
        (cowl + 0.05, 1.0, belt, 0.0, nose * 1.25),
        ((cowl + end - 0.3) / 2, 0.99, belt - 0.04, 0.0, nose),
        (end - 0.28, 0.98 - 0.06 * round_, belt - 0.08 - 0.08 * round_, 0.0, nose),
        (end - 0.07, 0.95 - 0.11 * round_, belt * 0.64, 0.0, nose),
        (end, 0.92 - 0.14 * round_, 0.32, 0.0, nose),
    )
    roof_width = 0.8 - 0.14 * round_ + draws.around(0.04)
    sections = []
    for x, breadth, low, cabin, sweep in stations:
        top, edge = low + 0.05 + (body.height - belt - 0.05) * cabin, roof_width if cabin else 0.85
        half = [
            (0.97, 0.2),
            (1.0, low * 0.7),
            (0.92, low - 0.03),
            (edge, top - 0.06),
            (edge - 0.07, top - 0.03),
            (0.28, top),
        ]
        ring = [(-y, z) for y, z in half] + half[::-1]
        sections.append([(x - sweep * y * y, y * breadth * body.width / 2, z) for y, z in ring])
    return np.array(sections)


def _panels(body: Body) -> Array:
    """Which material covers each quad of the shell."""
    panels = np.full((13, 11), _PAINT)
    panels[5:8, 3:8] = _ROOF
    panels[np.ix_((7, 8) if body.is_van else (5, 7, 8), (2, 8))] = _GLASS
    panels[4, 4:7] = _PAINT if body.is_van else _GLASS
    panels[8, 4:7] = _SCREEN
    panels[11, (2, 3, 4, 6, 7, 8)] = _HEADLAMP
    panels[1, (1, 2, 3, 7, 8, 9)] = _TAIL_LAMP
    panels[(0, 12), :] = _BUMPER
    return panels


def _fittings(body: Body, mirror: Material) -> Mesh:
    mesh = [box(Rect(0, 0, 0, body.length * 0.86, body.width * 0.86), 0.12, 0.3, _TRIM)]
    for side in (-1, 1):
        mirror_at = Rect(_along(body, body.cabin[3]) - 0.5, side * (body.width / 2 + 0.03), 0, 0.13, 0.2)
        mesh.append(box(mirror_at, body.belt, body.belt + 0.13, mirror))
        for axle in (-0.29, 0.31):
            wheel = Rect(axle * body.length, side * (body.width / 2 - 0.11), 0, 0.64, 0.23)
            mesh.append(box(wheel, 0.0, 0.6, _TRIM))
    return mesh


def _roof_load(body: Body, draws: Draws, paint: Material, glass: Material) -> Mesh:
    rear, front = _along(body, body.cabin[1]), _along(body, body.cabin[2])
    roof, top = Rect((rear + front) / 2, 0, 0, front - rear, body.width * 0.62), body.height
    mesh: Mesh = []
    if body.is_van and draws.chance(0.6):
        ribs = roof.grown(-0.15).cells(*draws.choice(((1, 4), (6, 1))))
        mesh += [box(rib.grown(-0.06), top - 0.1, top + 0.03, paint, 0.03) for rib in ribs]
    elif draws.chance(0.26):
        length = min(roof.length * 0.65, 1.5) if draws.chance(0.3) else 0.42
        mesh.append(box(Rect(front - 0.25 - length / 2, 0, 0, length, 0.8), top - 0.1, top + 0.005, glass))
    if roof.length < 1.75:
        return mesh
    metal = draws.choice((_TRIM, _TRIM, materials.plain(draws, (0xB0B4B8,), 0.8)))
    if draws.chance(0.45):
        mesh += [
            box(roof.part(0, side * roof.width / 2, roof.length * 0.85, 0.05), top - 0.08, top + 0.03, metal)
            for side in (-1, 1)
        ]
    if draws.chance(0.1):
        bars = roof.sized(roof.length * 0.8, roof.width).cells(draws.integer(2, 5), 1)
        mesh += [box(bar.sized(0.06, roof.width + 0.1), top, top + 0.08, metal) for bar in bars]
    if draws.chance(0.05):
        pod = barrel(1.7, 0.33, top + 0.1, materials.plain(draws, (0x28282A, 0xB8BABC), 0.8), dome=0.5)
        mesh += placed([pod], roof.part(0, draws.around(0.2)))
    return mesh


def _bed(body: Body, draws: Draws, paint: Material) -> Mesh:
    rear, front = -body.length / 2 + 0.08, _along(body, body.cabin[0]) + 0.06
    bed = Rect((rear + front) / 2, 0, 0, front - rear, body.width * 0.96)
    inside = bed.grown(-0.12)
    liner = draws.choice(
        (paint.toned(0.7), materials.plain(draws, materials.DARKS), materials.weathered(draws, (0x505050, 0x787068)))
    )
    mesh = [*rim(bed, 0.5, body.belt, 0.13, paint), box(inside, 0.5, _BED_FLOOR + 0.08, liner)]
    fitting = draws.weighted({"empty": 4.0, "load": 3.0, "cover": 1.3, "canopy": 1.2, "rack": 0.8, "flatbed": 0.8})
    if fitting == "flatbed":
        deck = materials.weathered(draws, materials.TIMBERS + materials.DARKS + materials.SHEET_METAL[:2], 0.3)
        return [box(bed.grown(0.05), 0.8, 0.95, deck)]
    if fitting == "cover":
        return [*mesh, box(bed.grown(-0.06), body.belt, body.belt + 0.04, draws.choice((_TRIM, _TRIM, paint)))]
    if fitting == "canopy":
        shell = draws.choice((paint, paint, materials.plain(draws, materials.WHITES, 0.6)))
        return [*mesh, box(bed.grown(-0.04), body.belt, body.height + 0.02, shell, taper=0.15)]
    mesh += [box(inside.part(0, side * (inside.width / 2 - 0.1), 0.75, 0.22), 0.6, 0.98, liner) for side in (-1, 1)]
    if fitting == "rack":
        steel = materials.plain(draws, materials.DARKS + materials.WHITES)
        ladder = bed.part(0.5, draws.around(0.4), bed.length + 1.0, 0.4)
        mesh += rim(bed.grown(-0.1), body.height, body.height + 0.06, 0.07, steel)
        mesh += rim(ladder, body.height + 0.06, body.height + 0.14, 0.08, materials.plain(draws, materials.SHEET_METAL))
    if draws.chance(0.3):
        toolbox = bed.part(bed.length / 2 - 0.35, 0, 0.48, bed.width - 0.1)
        mesh.append(box(toolbox, 0.8, body.belt + 0.08, materials.plain(draws, (0xD0D2D4, 0xF0F0F0, 0x303030), 0.8)))
    for _ in range(draws.integer(1, 6) if fitting == "load" else 0):
        size = draws.uniform(0.3, 0.9), draws.uniform(0.2, 0.6)
        load = inside.part(draws.around(inside.length / 2 - 0.45), draws.around(0.4), *size, draws.around(0.5))
        palette = draws.choice((materials.TIMBERS, materials.WHITES, materials.INDUSTRIAL_PAINTS))
        mesh.append(box(load, _BED_FLOOR, draws.uniform(0.9, 1.35), materials.plain(draws, palette)))
    return mesh
