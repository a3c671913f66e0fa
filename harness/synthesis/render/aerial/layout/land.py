"""Open country: fields, water and the variety of untended ground."""

from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.plane import Path, Rect
from .. import materials
from ..objects import clutter, natural
from . import scatter
from .occupancy import FIELD, PLOT, ROAD, WATER, YARD
from .site import Layer, Site


def field(site: Site, area: Rect, surface: Material | None = None) -> None:
    draws = site.draws
    surface = surface or draws.choice((materials.crop, materials.crop, materials.ploughed, hay))(draws)
    site.paint(area.grown(-0.8), surface, Layer.FIELD, FIELD, rounding=2.0, softness=0.5, ragged=0.2)
    for side in area.grown(-0.6).sides():
        margin = side.sized(side.length, draws.uniform(0.6, 1.8))
        site.paint(margin, materials.rough(draws, materials.FARM_SOILS), Layer.WEEDS, softness=0.6, ragged=0.25)
    thin = materials.soil(draws, materials.FARM_SOILS, 0.15)._replace(opacity=draws.uniform(0.3, 0.7), cover=0.55)
    scatter.blotches(site, area.grown(-5), thin, int(area.length * area.width / 450), 7.0, Layer.WEEDS)
    wheelings = [
        row.part(0, side, area.length - 4, 0.35) for row in area.grid(999, draws.uniform(9, 16)) for side in (-0.9, 0.9)
    ]
    site.paint(
        wheelings,
        materials.stain("soil", 0x84745E, draws.uniform(0.1, 0.6), 0.8),
        Layer.FIELD,
        softness=0.25,
        lift=-0.03,
    )


def hay(draws: Draws) -> Material:
    grass = materials.meadow(draws)
    return grass._replace(
        line_colour=grass.patch_colour, lines=0.5, line_share=0.35, pitch_v=draws.uniform(2.5, 5), streaks=0.08
    )


def paddock(site: Site, area: Rect) -> None:
    site.paint(
        area,
        materials.soil(site.draws, materials.FARM_SOILS, 0.08),
        Layer.FIELD,
        FIELD | PLOT,
        softness=1.0,
        ragged=0.4,
    )
    scatter.fence(site, area.sides(), materials.TIMBERS + materials.WHITES, 1.2, 0.09)
    scatter.clutter(
        site,
        area.grown(-1),
        (*(natural.cow,) * 6, clutter.trough, clutter.round_bales),
        site.draws.integer(4, 16),
        tidy=False,
    )


def orchard(site: Site, area: Rect, kind: str = "broadleaf") -> None:
    radius = site.draws.uniform(1.4, 2.3)
    site.paint(area, hay(site.draws), Layer.FIELD, softness=1.0, ragged=0.3)
    spots = [cell for cell in area.grid(radius * 2.3, radius * 2.9) if site.draws.chance(0.93)]
    scatter.trees_at(site, spots, (radius * 0.85, radius * 1.1), kind)


def _bank(site: Site) -> Material:
    return materials.soil(site.draws, materials.FARM_SOILS + materials.STONY_SOILS, 0.15)


def pond(site: Site, area: Rect) -> None:
    rounding = min(area.length, area.width) / 2
    site.paint(area.grown(1.8), _bank(site), Layer.VERGE, rounding=rounding + 1.8, softness=1.5, ragged=0.9)
    site.paint(area, materials.water(site.draws), Layer.WATER, rounding=rounding, softness=0.7, ragged=0.6, lift=-0.15)
    site.ground.claim(area.grown(0.5), WATER)


def river(site: Site, path: Path, width: float) -> None:
    site.stroke(path, width * 1.3 + 2, _bank(site), Layer.VERGE, softness=1.2, ragged=0.1 + width * 0.07)
    site.stroke(path, width, materials.water(site.draws), Layer.WATER, softness=0.5, ragged=width * 0.05, lift=-0.15)
    site.claim_along(path, width + 1, WATER)
    for side in (-1, 1):
        spots = [
            site.spot(frame.sized(3, 1.5))
            for frame in path.every(2.5, side * (width * 0.65 + 1.5))
            if site.draws.chance(0.5)
        ]
        scatter.trees_at(site, spots, (1.0, 2.0 + width * 0.3), "shrub")


def wash(site: Site, path: Path, width: float) -> None:
    """A dry stream bed, braided and strewn with stones."""
    bed = site.dirt.toned(1.15)._replace(role="soil", streaks=0.1)
    site.stroke(path, width, bed, Layer.FIELD, softness=2.0, ragged=0.7, swell=-0.4)
    for frame in path.every(7.0):
        scatter.clutter(site, frame.sized(7, width * 1.4), (natural.rock,), 3, tidy=False)
        scatter.shrubs(site, frame.sized(7, width * 1.8), 3, 1.6)


def dunes(site: Site) -> None:
    draws, wind = site.draws, Rect(0, 0, site.draws.angle())
    sand = materials.soil(draws, materials.SANDS, 0.0)._replace(relief=0.004, grain=0.02, mottle=0.025, patches=0.1)
    sand = sand._replace(line_colour=sand.patch_colour, lines=0.3, line_share=0.4, pitch_v=0.6)
    for v in range(-36, 37, 12):
        bends = [(u, v + draws.around(5.0)) for u in range(-45, 46, 15)]
        crest = Path(wind.at(*bend) for bend in bends).shifted(0).shifted(0)
        site.stroke(crest, draws.uniform(5, 8), sand, Layer.LAND, softness=6.0, swell=draws.uniform(0.9, 1.6))


def bare_patches(site: Site, count: int, size: float = 8.0) -> None:
    earth = materials.soil(site.draws, site.setting.soils, 0.05)._replace(
        opacity=site.draws.uniform(0.4, 0.9), cover=0.65
    )
    scatter.blotches(site, site.tile, earth, count, size, Layer.LAND)
    weeds = materials.rough(site.draws, site.setting.soils, site.setting.weeds)
    scatter.blotches(site, site.tile, weeds, count, size * 0.7, Layer.LAND)


def trails(site: Site, count: int) -> None:
    """Faint paths worn by feet and hooves."""
    for _ in range(count):
        frame = site.spot(site.tile).part(0, 0, turn=site.draws.angle())
        path = Path(frame.at(u, site.draws.around(2.5)) for u in range(-36, 37, 9)).shifted(0)
        site.stroke(
            path,
            site.draws.uniform(0.4, 0.9),
            site.dirt._replace(opacity=0.6, cover=0.7),
            Layer.LAND,
            softness=0.4,
            ragged=0.12,
        )


def stones(site: Site, count: int, area: Rect | None = None) -> None:
    scatter.clutter(site, area or site.tile, (natural.rock,), count, tidy=False, avoid=ROAD | YARD | FIELD)
