"""Plants, clutter and stains. They are placed after the cars, in the room that those leave."""

import math
from collections.abc import Iterable, Sequence

from ...engine.arrays import srgb
from ...engine.material import Material
from ...engine.mesh import Mesh, box, placed
from ...engine.plane import QUARTER_TURN, Rect
from .. import materials
from ..objects.clutter import BLOCKY, Maker
from ..objects.overhead import awning
from ..objects.vegetation import Plant
from .occupancy import BUILT, FIELD, LANE, PAVED, ROAD, VEHICLE, WATER, YARD
from .site import Layer, Site, measure

_NOT_SOIL = BUILT | LANE | ROAD | YARD | WATER | VEHICLE | FIELD
_NO_TRUNK = BUILT | LANE | WATER | VEHICLE | FIELD | PAVED
_HEIGHTS = {"broadleaf": (2.0, 3.0), "conifer": (3.2, 4.8), "palm": (2.0, 3.4), "shrub": (0.8, 1.3)}  # times the radius
_SIZES = {"broadleaf": 1.0, "conifer": 0.72, "palm": 0.7, "shrub": 0.4}


def trees_at(
    site: Site, spots: Iterable[Rect], radii: tuple[float, float], kind: str = "", avoid: int = _NOT_SOIL
) -> None:
    """`radii` is for broadleaves; other kinds are smaller. Without a `kind`, each is one of the scene's."""

    def finish() -> None:
        for spot in spots:
            species = kind or site.draws.weighted(site.setting.trees)
            radius = site.draws.uniform(*radii) * _SIZES[species]
            height = radius * site.draws.uniform(*_HEIGHTS[species])
            _plant(site, Plant(species, spot.x, spot.y, radius, height, site.draws.seed()), avoid)

    site.finishing.append(finish)


def trees(site: Site, area: Rect, count: int, radii: tuple[float, float] = (2.0, 4.5), kind: str = "") -> None:
    trees_at(site, [site.spot(area) for _ in range(count)], radii, kind)


def shrubs(site: Site, area: Rect, count: int, largest: float = 1.3) -> None:
    trees(site, area, count, (0.9, largest / _SIZES["shrub"]), "shrub")


def thickets(site: Site, count: int, each: int, largest: float) -> None:
    for _ in range(count):
        shrubs(site, site.spot(site.tile).sized(site.draws.uniform(4, 14), site.draws.uniform(4, 9)), each, largest)


def _plant(site: Site, plant: Plant, avoid: int) -> None:
    crown = Rect(plant.x, plant.y, 0, plant.radius, plant.radius)
    trunk = crown.sized(0.6, 0.6) if plant.height > 3.5 else crown.grown(plant.radius * 0.3)
    if not (site.matters(crown, plant.height * 0.7) and site.ground.is_clear(trunk, avoid)):
        return
    if plant.kind != "shrub":
        # About as much as the crown hides, and where the camera's lean puts it.
        level = plant.height * 0.6
        cover = crown.part(site.lean[0] * level, site.lean[1] * level).grown(plant.radius * 0.8)
        if not site.ground.is_clear(crown, BUILT) or _crowds(site, plant) or _hides_a_car(site, cover):
            return
        site.overhangs.append(cover)
        if plant.kind == "broadleaf":
            fallen = materials.stain("litter", site.draws.choice((0xA07C3C, 0x946038)), 0.75, 0.55)
            site.paint(crown.grown(plant.radius * 0.6), fallen, Layer.WEATHER, rounding=9, softness=2.0, ragged=0.3)
    site.plants.append(plant)


def _crowds(site: Site, plant: Plant) -> bool:
    return any(
        math.hypot(plant.x - other.x, plant.y - other.y) < 0.58 * (plant.radius + other.radius)
        for other in site.plants
        if other.kind != "shrub"
    )


def _hides_a_car(site: Site, cover: Rect) -> bool:
    """Crowns and awnings may overhang cars, but only now and then by more than half."""
    limit = 0.75 if site.draws.chance(0.12) else 0.5
    for vehicle in site.vehicles:
        if vehicle.footprint.distance_to(cover.x, cover.y) > cover.length:
            continue
        spots = [spot[:2] for spot in vehicle.footprint.cells(6, 2)]
        hidden = sum(any(other.distance_to(*spot) == 0 for other in (cover, *site.overhangs)) for spot in spots)
        if hidden > limit * len(spots) and any(cover.distance_to(*spot) == 0 for spot in spots):
            return True
    return False


def shade_trees(site: Site, count: int, radii: tuple[float, float] = (3.0, 5.0)) -> None:
    """Trees that reach over places where cars stand or pass."""
    draws = site.draws
    for slot in site.slots_in_view(count):
        spots = (slot.frame.part(draws.around(3.5), draws.sign() * draws.uniform(1.6, 4.2)) for _ in range(5))
        free = [spot for spot in spots if site.ground.is_clear(spot.sized(0.8, 0.8), _NO_TRUNK)]
        trees_at(site, free[:1], radii, avoid=_NO_TRUNK)


def awnings(site: Site, count: int) -> None:
    """Open shelters over one end of some parking places."""
    draws = site.draws
    heavies = [vehicle.footprint for vehicle in site.vehicles if vehicle.type == "other"]
    for slot in site.slots_in_view(count):
        roof = slot.frame.part(draws.sign() * draws.uniform(2.0, 3.0), 0, draws.uniform(2.8, 4), draws.uniform(3, 7))
        low = all(heavy.distance_to(roof.x, roof.y) > 4.2 for heavy in heavies)
        free = site.ground.is_clear(roof, BUILT | LANE | ROAD | WATER)
        if slot.parked and low and free and not _hides_a_car(site, roof):
            site.solids += placed(awning(draws, roof.length, roof.width), roof)
            site.ground.claim(roof, BUILT)
            site.overhangs.append(roof)


def clutter(site: Site, area: Rect, makers: Sequence[Maker], count: int, tidy: bool = True, avoid: int = ROAD) -> None:
    """Up to `count` objects; tidy ones are roughly square to `area`."""

    def finish() -> None:
        for _ in range(count):
            spots = [spot for spot in (site.spot(area) for _ in range(3)) if site.matters(spot, 2.0)]
            make = site.draws.choice(makers)
            mesh = make(site.draws) if spots else []
            for spot in spots:
                turn = site.draws.integer(0, 4) * QUARTER_TURN + site.draws.around(0.08 if tidy else QUARTER_TURN)
                frame = spot.part(0, 0, turn=turn)
                if site.stand(mesh, frame, BUILT | LANE | WATER | VEHICLE | avoid):
                    if make in BLOCKY:
                        site.shade_beneath(measure(mesh, frame)[0])
                    break

    site.finishing.append(finish)


def objects_at(site: Site, frames: Iterable[Rect], make: Maker, share: float = 1.0) -> None:
    def finish() -> None:
        for frame in frames:
            if site.matters(frame, 4.0) and site.draws.chance(share):
                site.stand(make(site.draws), frame)

    site.finishing.append(finish)


def blotches(site: Site, area: Rect, material: Material, count: int, size: float, layer: Layer = Layer.WEAR) -> None:
    for _ in range(count):
        width = size * site.draws.uniform(0.3, 1.0)
        blotch = site.spot(area).part(0, 0, width * site.draws.uniform(1, 2.5), width, site.draws.around(0.5))
        site.paint(blotch, material, layer, rounding=width / 2, softness=width * 0.3, ragged=min(width * 0.2, 1.2))


def wear(site: Site, area: Rect) -> None:
    """What traffic and weather leave on hard ground."""
    count = 1 + int(area.length * area.width / 130)
    area = area.grown(-min(1.5, area.width / 4))
    blotches(site, area, materials.stain("paving", 0x383634, site.draws.uniform(0.15, 0.5), 0.8), count, 1.5)
    blotches(site, area, materials.stain("paving", 0xA8A49C, site.draws.uniform(0.05, 0.22), 0.6), count, 3.5)
    blotches(site, area, Material(srgb(0x4C5258), "puddle", gloss=1.0, opacity=0.7), count // 2, 2.0, Layer.WEATHER)
    blotches(site, area, materials.stain("dust", 0xC0B094, 0.3, 0.6), count // 2, 4.0, Layer.WEATHER)


def repairs(site: Site, area: Rect, surface: Material) -> None:
    """Cut and refilled rectangles, often the size of a car."""
    draws = site.draws
    for _ in range(draws.integer(0, 2 + int(area.length * area.width / 200))):
        size, turn = (draws.uniform(1.5, 6), draws.uniform(1, 3)), draws.choice((0, QUARTER_TURN))
        patch = site.spot(area.grown(-3)).part(0, 0, *size, turn)
        site.paint(patch, surface.toned(draws.choice((0.55, 0.75, 1.35))), Layer.YARD, ragged=0.05)


def fence(
    site: Site, sides: Iterable[Rect], palette: materials.Palette, height: float = 1.6, thickness: float = 0.12
) -> None:
    """Along each side, with gaps wherever something is in the way. A low, thin one is of posts and rails."""
    material = materials.plain(site.draws, palette)

    def section(panel: Rect) -> Mesh:
        if height > 1.4 or thickness > 0.2:
            return [box(panel, 0, height, material.toned(site.draws.choice((0.85, 1.0, 1.1))))]
        rails = [box(panel.sized(panel.length, thickness / 2), z - 0.12, z, material) for z in (height / 2, height)]
        return [*rails, box(panel.part(panel.length / 2, 0, 0.16, 0.16), 0, height + 0.15, material)]

    def finish() -> None:
        for side in sides:
            for panel in side.sized(side.length, thickness).grid(2.4, 9):
                if site.matters(panel, height) and site.ground.is_clear(
                    panel.grown(-0.3), LANE | ROAD | WATER | VEHICLE | BUILT
                ):
                    site.solids += section(panel)
                    site.ground.claim(panel, BUILT)

    site.finishing.append(finish)


def hedge(site: Site, side: Rect, radius: float = 0.8) -> None:
    size = radius / _SIZES["shrub"]
    spots = [site.spot(cell.sized(0.3, 0.3)) for cell in side.grid(radius * 1.1, 9)]
    trees_at(site, spots, (size * 0.85, size * 1.15), "shrub", _NOT_SOIL & ~FIELD)
