"""The description of one place, filled in by a plan. Plans draw around the origin; the tile is turned and shifted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from ...engine.decal import Decal, ribbon
from ...engine.draws import Draws
from ...engine.material import BLACK, Material
from ...engine.mesh import Mesh, bounds, placed
from ...engine.plane import Path, Point, Rect
from .. import materials
from ..objects import buildings
from ..objects.vegetation import Plant
from ..taxonomy import METRES_PER_PX, TILE_PX
from .occupancy import BUILT, HIDDEN, LANE, ROAD, VEHICLE, WATER, Occupancy

TILE_METRES = TILE_PX * METRES_PER_PX
EVERYWHERE = Rect(0, 0, 0, 92.0, 92.0)
_LONGEST_SHADOW = 2.4  # times the height of what casts it


class Layer(IntEnum):
    LAND = auto()
    FIELD = auto()
    WEEDS = auto()
    VERGE = auto()
    WATER = auto()
    YARD = auto()
    PAVEMENT = auto()
    DRIVE = auto()
    KERB = auto()
    ALLEY = auto()
    ROAD = auto()
    WEAR = auto()
    MARKING = auto()
    ISLAND = auto()
    WEATHER = auto()
    GLOOM = auto()


class Slot(NamedTuple):
    """Somewhere a car could be."""

    frame: Rect  # its length is that of the longest car that fits
    weight: float
    parked: bool


class Vehicle(NamedTuple):
    mesh: Mesh  # in place
    footprint: Rect
    type: str
    body: str
    colour: str


class Road(NamedTuple):
    path: Path
    half_width: float  # of the carriageway
    reach: float  # from the centre line to the plots beside it


class Setting(NamedTuple):
    """What all the plans of a scene have in common."""

    land: Callable[[Draws], Material]
    trees: Mapping[str, float]  # weights of the kinds of plant
    pickup_share: float
    plans: Sequence[Callable[["Site"], None]]
    wilderness: Callable[["Site"], None]  # fills whatever the plan leaves empty
    soils: materials.Palette = materials.TRACK_SOILS
    weeds: float = 1.0  # how thickly they grow on untended ground


class Site:
    def __init__(self, draws: Draws, setting: Setting, lean: Point, held_out_shapes: bool) -> None:
        self.draws, self.setting, self.lean, self.held_out_shapes = draws, setting, lean, held_out_shapes
        self.tile = Rect(draws.around(7), draws.around(7), draws.angle(), TILE_METRES, TILE_METRES)
        self.plan = ""
        self.ground = Occupancy()
        self.decals: list[Decal] = []
        self.solids: Mesh = []
        self.plants: list[Plant] = []
        self.vehicles: list[Vehicle] = []
        self.slots: list[Slot] = []
        self.roads: list[Road] = []
        self.overhangs: list[Rect] = []  # crowns and awnings
        self.shapes: list[buildings.Shape] = []
        self.finishing: list[Callable[[], None]] = []  # run once the roads are all laid and the cars parked
        self.asphalt, self.pavement = (
            materials.asphalt(draws),
            draws.choice((materials.concrete, materials.pavers))(draws),
        )
        self.dirt = materials.dirt(draws, setting.soils)
        self.paint(self.tile.grown(2), setting.land(draws), Layer.LAND)

    def matters(self, area: Rect, height: float = 0.0) -> bool:
        """Whether something this big could show in the tile, or shade it."""
        return self.tile.distance_to(area.x, area.y) < (area.length + area.width) / 2 + height * _LONGEST_SHADOW

    def spot(self, area: Rect) -> Rect:
        """A random point of `area`, facing as it does."""
        return area.part(self.draws.around(area.length / 2), self.draws.around(area.width / 2))

    def paint(
        self, shape: Rect | Iterable[Rect], material: Material, layer: Layer, uses: int = 0, **edge: float
    ) -> None:
        """`edge` holds a decal's rounding, softness, ragged, lift and swell."""
        pieces = (shape,) if isinstance(shape, Rect) else tuple(shape)
        if any(self.matters(piece.grown(2)) for piece in pieces):
            self.decals.append(Decal(pieces, material, layer, **edge))
        for piece in pieces if uses else ():
            self.ground.claim(piece, uses)

    def stroke(self, path: Path, width: float, material: Material, layer: Layer, uses: int = 0, **edge: float) -> None:
        if len(path.segments) == 1:  # square ends, so that a side street stops at the road it joins
            self.paint(path.segments[0].sized(path.length, width), material, layer, 0, **edge)
        else:
            self.paint(ribbon(path, width), material, layer, 0, rounding=width / 2, **edge)
        self.claim_along(path, width, uses)

    def claim_along(self, path: Path, width: float, uses: int) -> None:
        for segment in path.segments if uses else ():
            self.ground.claim(segment.sized(segment.length + 0.1 * width, width), uses)

    def offer(self, frames: Iterable[Rect], weight: float, parked: bool = True) -> None:
        """Add a group of slots. Groups differ in popularity, so that even a few cars may stand close together."""
        weight *= 0.15 + 4 * self.draws.uniform() ** 3
        self.slots += [Slot(frame, weight, parked) for frame in frames]

    def slots_in_view(self, count: int) -> list[Slot]:
        """Up to `count` slots of the tile, taken or not, so that what is put near them does not point to a car."""
        return self.draws.shuffled(slot for slot in self.slots if self.tile.distance_to(*slot.frame[:2]) == 0)[:count]

    def occupy(self, footprint: Rect, height: float, uses: int = BUILT) -> None:
        self.ground.claim(footprint, uses)
        for share in (0.35, 0.7, 1.0) if height > 3 else ():
            shift_x, shift_y = self.lean[0] * height * share, self.lean[1] * height * share
            self.ground.claim(footprint._replace(x=footprint.x + shift_x, y=footprint.y + shift_y), HIDDEN)

    def stand(self, mesh: Mesh, frame: Rect, avoid: int = BUILT | LANE | WATER | VEHICLE) -> bool:
        """Put an object down, if there is room for it."""
        footprint, height = measure(mesh, frame)
        if not self.ground.is_clear(footprint.grown(0.15), avoid):
            return False
        self.occupy(footprint, height)
        self.solids += placed(mesh, frame)
        return True

    def shade_beneath(self, footprint: Rect) -> None:
        """The dark gap under a vehicle or a skip, which is too fine for the sky's shadow maps."""
        gloom = Material(BLACK, opacity=0.6)
        self.paint(footprint.grown(0.06), gloom, Layer.GLOOM, rounding=0.5, softness=0.7)

    def build(self, footprint: Rect, style: buildings.Style) -> bool:
        """Raise a building, unless it would stand on a road, in water or in another building."""
        if min(footprint.length, footprint.width) < 2.4:
            return False
        if not self.ground.is_clear(footprint.grown(-0.3), BUILT | LANE | ROAD | WATER | VEHICLE):
            return False
        height, draws = self.draws.uniform(*style.heights), Draws(self.draws.seed())
        self.occupy(footprint, height)
        if self.matters(footprint, height):
            self.shapes.append(buildings.choose_shape(draws, style, self.held_out_shapes))
            self.solids += buildings.building(draws, footprint, height, self.shapes[-1], style)
            grime = materials.stain("paving", 0x686054, 0.4, 0.75)
            self.paint(footprint.grown(0.3), grime, Layer.YARD, softness=1.0, ragged=0.25)
        return True


def measure(mesh: Mesh, frame: Rect) -> tuple[Rect, float]:
    """The footprint and height that a mesh would have in `frame`."""
    (left, right, _), (front, side, height) = (corner.tolist() for corner in bounds(mesh))
    return frame.part((left + front) / 2, (right + side) / 2, front - left, side - right), height
