"""Buildings: a shape made of wings, dressed in a style."""

from collections.abc import Callable
from typing import NamedTuple

from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, box
from ...engine.plane import Rect
from .. import materials
from . import roofs


class Wing(NamedTuple):
    """A block, in shares of the building's footprint and height. Its ridge runs along its longer side."""

    roof: str
    u: float = 0.0
    v: float = 0.0
    length: float = 1.0
    width: float = 1.0
    height: float = 1.0


class Shape(NamedTuple):
    name: str
    family: str
    wings: tuple[Wing, ...]
    held_out: bool = False


def _u_plan(roof: str, back: float) -> tuple[Wing, ...]:
    return Wing(roof, 0, back, 1, 0.5), Wing(roof, -0.36, 0, 0.28, 1), Wing(roof, 0.36, 0, 0.28, 1)


SHAPES = (
    Shape("gabled house", "house", (Wing("gable"),)),
    Shape("hipped house", "house", (Wing("hip"),)),
    Shape("L house", "house", (Wing("gable", 0, 0.15, 1, 0.7), Wing("gable", 0.3, -0.1, 0.4, 0.8))),
    Shape("T house", "house", (Wing("hip", 0, 0.14, 1, 0.72), Wing("hip", -0.05, -0.08, 0.4, 0.84))),
    Shape("house with lean-to", "house", (Wing("gable", -0.13, 0, 0.74, 1), Wing("shed", 0.36, 0.1, 0.28, 0.7, 0.75))),
    Shape(
        "villa",
        "house",
        (Wing("hip", 0, 0, 0.8, 0.8), Wing("hip", 0.26, -0.2, 0.48, 0.6), Wing("hip", -0.3, 0.18, 0.4, 0.64)),
    ),
    Shape("U house", "house", _u_plan("hip", 0.25), held_out=True),
    Shape(
        "saltbox house", "house", (Wing("saltbox", 0, 0.1, 1, 0.8), Wing("gable", 0, -0.27, 0.24, 0.46)), held_out=True
    ),
    Shape("gabled hall", "hall", (Wing("gable"),)),
    Shape("flat hall", "hall", (Wing("flat"),)),
    Shape("vaulted hall", "hall", (Wing("vault"),)),
    Shape("sawtooth hall", "hall", (Wing("sawtooth"),)),
    Shape("gambrel barn", "hall", (Wing("gambrel", 0, 0.14, 1, 0.72), Wing("shed", 0, -0.35, 0.8, 0.3, 0.7))),
    Shape("hall with office", "hall", (Wing("gable", -0.12, 0, 0.76, 1), Wing("flat", 0.37, -0.1, 0.26, 0.8, 0.7))),
    Shape("monitor hall", "hall", (Wing("monitor"),), held_out=True),
    Shape("twin-span hall", "hall", (Wing("gable", 0, -0.25, 1, 0.5), Wing("gable", 0, 0.25, 1, 0.5)), held_out=True),
    Shape("slab", "block", (Wing("flat"),)),
    Shape("L block", "block", (Wing("flat", 0, -0.2, 1, 0.6), Wing("flat", 0.3, 0.3, 0.4, 0.4, 0.9))),
    Shape("tower on a podium", "block", (Wing("flat", height=0.35), Wing("flat", 0.1, 0.05, 0.65, 0.7))),
    Shape("tenement", "block", (Wing("gable", 0, -0.15, 1, 0.7), Wing("hip", -0.3, 0.1, 0.36, 0.8, 0.95))),
    Shape("stepped block", "block", (Wing("flat", -0.25, 0, 0.5, 1), Wing("flat", 0.25, 0, 0.5, 0.9, 0.72))),
    Shape("hipped block", "block", (Wing("hip"),)),
    Shape("courtyard block", "block", _u_plan("flat", -0.25), held_out=True),
    Shape("mansard block", "block", (Wing("mansard"),), held_out=True),
    Shape("flat hut", "hut", (Wing("flat"),)),
    Shape("shed hut", "hut", (Wing("shed"),)),
    Shape("gabled hut", "hut", (Wing("gable"),)),
    Shape("hipped hut", "hut", (Wing("hip"),)),
    Shape("hut with awning", "hut", (Wing("flat", -0.17, 0, 0.66, 1), Wing("shed", 0.33, 0, 0.34, 0.9, 0.7))),
    Shape("split-level hut", "hut", (Wing("flat", 0, -0.22, 1, 0.56, 0.7), Wing("flat", 0, 0.28, 1, 0.44))),
    Shape("butterfly hut", "hut", (Wing("shed", 0, -0.25, 1, 0.5), Wing("saltbox", 0, 0.25, 1, 0.5)), held_out=True),
    Shape("vaulted hut", "hut", (Wing("vault", -0.15, 0, 0.7, 1), Wing("flat", 0.35, 0, 0.3, 1, 0.8)), held_out=True),
)

Covering = Callable[[Draws], Material]


def _any_tiles(draws: Draws) -> Material:
    return materials.tiled_roof(draws, materials.SHINGLES if draws.chance(0.65) else materials.CLAY_TILES)


def _town_roof(draws: Draws) -> Material:
    return (
        materials.metal_roof(draws, 0.6)
        if draws.chance(0.5)
        else materials.tiled_roof(draws, materials.CLAY_TILES + materials.SHINGLES[:4])
    )


class Style(NamedTuple):
    family: str
    heights: tuple[float, float]  # of the walls
    pitches: tuple[float, float]
    covering: Covering  # of pitched roofs
    decks: materials.Palette = materials.MEMBRANES  # colours of flat roofs


HOUSE = Style("house", (2.8, 5.2), (0.35, 0.75), _any_tiles)
CABIN = Style("house", (2.5, 3.2), (0.45, 0.8), _town_roof)
HALL = Style("hall", (5.0, 8.5), (0.12, 0.26), materials.metal_roof)
BARN = Style("hall", (3.2, 5.0), (0.25, 0.45), lambda draws: materials.metal_roof(draws, 0.55))
BLOCK = Style("block", (14.0, 32.0), (0.4, 0.7), _town_roof)
ROW_HOUSE = Style("hut", (3.0, 7.0), (0.25, 0.55), _town_roof, materials.MEMBRANES + materials.ADOBE)
OUTBUILDING = Style("hut", (2.2, 2.9), (0.2, 0.5), materials.metal_roof)
ADOBE_HOUSE = Style("hut", (2.8, 4.2), (0.1, 0.22), materials.metal_roof, materials.ADOBE)


def choose_shape(draws: Draws, style: Style, held_out: bool) -> Shape:
    return draws.choice(
        [shape for shape in SHAPES if shape.family == style.family and (held_out or not shape.held_out)]
    )


def building(draws: Draws, footprint: Rect, height: float, shape: Shape, style: Style) -> Mesh:
    """The mesh in place, its eaves just within `footprint`."""
    cover, deck, walls = style.covering(draws), materials.flat_roof(draws, style.decks), materials.facade(draws)
    pitch, mirror = draws.uniform(*style.pitches), draws.sign()
    mesh: Mesh = []
    for index, wing in enumerate(shape.wings):
        size = wing.length * footprint.length, wing.width * footprint.width
        area = footprint.part(mirror * wing.u * footprint.length, wing.v * footprint.width, *size).grown(-0.03 * index)
        area = area.turned() if area.width > area.length else area
        top = height * wing.height - 0.07 * index  # so that no two wings' faces coincide
        fitted = area.width > 3.8
        if wing.roof == "flat":
            mesh += [box(area, 0, top, walls), *roofs.flat(draws, area, top, deck, fitted)]
        else:
            mesh.append(box(area.grown(-0.35), 0, top - 0.05, walls))
            mesh += roofs.pitched(draws, area, top, pitch, roofs.FORMS[wing.roof], cover, fitted)
    return mesh
