"""Rendering a layout's tiles. Twins share the site, and those of one season also share its geometry and shadows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..engine.arrays import Array
from ..engine.camera import orthographic
from ..engine.draws import Draws
from ..engine.filters import shrink
from ..engine.ground import paint_ground
from ..engine.lighting import shade
from ..engine.material import BLACK, Material
from ..engine.mesh import fan
from ..engine.scene import Scene
from ..engine.sensor import brightness, encode_jpeg, expose, hazed
from ..engine.shadows import sky_openness, sun_shadows
from ..engine.surfaces import texture_view
from ..engine.view import View
from .capture import has_sun
from .conditions import restyled
from .labels import label_vehicles
from .layout.site import Site
from .objects.vegetation import plant_mesh
from .sites import capture_of, lay_out
from .taxonomy import SEASONS, TILE_PX, WEATHERS, Layout, Tile

_SUPERSAMPLING = 2
_GROUND_TEXEL = 0.09  # metres, as are the next two
_SUN_TEXEL = 0.055
_SKY_TEXEL = 0.2


def render_tiles(layout: Layout, conditions: Sequence[tuple[str, str]]) -> list[Tile]:
    """One tile for each (season, weather), the same whichever others are asked for with it."""
    for season, weather in conditions:
        if season not in SEASONS or weather not in WEATHERS:
            raise ValueError(f"{(season, weather)} is not a season of {SEASONS} and a weather of {WEATHERS}")
    site = lay_out(layout)
    tiles: dict[tuple[str, str], Tile] = {}
    for season in dict.fromkeys(season for season, _ in conditions):
        stage = _Stage(layout, site, season)
        tiles |= {(season, weather): stage.photograph(weather) for other, weather in conditions if other == season}
    return [tiles[season, weather] for season, weather in conditions]


def _scene(site: Site, season: str) -> Scene:
    """The vehicles come first, so that each one's position is its instance id."""
    ground = fan([(x, y, 0.0) for x, y in site.tile.grown(1).corners()], Material(BLACK, painted=True))
    scenery = [ground, *site.solids]
    for plant in site.plants:
        unseen = site.tile.distance_to(plant.x, plant.y) > plant.radius + 0.2 * plant.height
        scenery += plant_mesh(plant, season, coarse=unseen)
    return Scene.of([*(vehicle.mesh for vehicle in site.vehicles), scenery])


class _Stage:
    """A site in one season, ready to be photographed in any weather."""

    def __init__(self, layout: Layout, site: Site, season: str) -> None:
        self._layout, self._site, self._season, self._capture = layout, site, season, capture_of(layout)
        camera = orthographic(site.tile, TILE_PX, TILE_PX, site.lean).supersampled(_SUPERSAMPLING)
        self._view = View.of(_scene(site, season), camera)
        self._shadows = sun_shadows(self._view, np.array(self._capture.sun(season)), _SUN_TEXEL)
        self._openness = sky_openness(self._view, _SKY_TEXEL)
        self._labels = label_vehicles(site.vehicles, self._view, self._shadows.casters)

    def photograph(self, weather: str) -> Tile:
        air, sensor = self._capture.air(weather), self._capture.sensor
        # The air over a shaded street is itself in shade, and veils it less.
        lit = air.sun_share * float(self._shadows.lit.mean()) + (1 - air.sun_share) * float(self._openness.mean())
        radiance = hazed(shrink(self._radiance(weather), _SUPERSAMPLING), air.haze_colour, air.haze * lit)
        sensor = replace(sensor, exposure=air.meter.exposure(brightness(radiance), sensor.exposure))
        grain = Draws("grain", self._layout.scene, self._layout.seed, self._season, weather)
        jpeg = encode_jpeg(expose(radiance, sensor, grain), sensor.quality)
        labels = self._labels if has_sun(weather) else tuple(replace(label, shadow=0.0) for label in self._labels)
        return Tile(jpeg, labels, self._site.plan)

    def _radiance(self, weather: str) -> Array:
        def dressed(material: Material) -> Material:
            return restyled(material, self._season, weather, self._capture.snow_depth)

        view, origin = self._view, self._capture.noise_origin
        decals = [decal._replace(material=dressed(decal.material)) for decal in self._site.decals]
        ground = paint_ground(decals, self._site.tile.grown(0.25), _GROUND_TEXEL, origin)
        surfaces = texture_view(view, [dressed(material) for material in view.scene.materials], ground, origin)
        return shade(view, surfaces, self._capture.light(self._season, weather), self._shadows.lit, self._openness)
