"""Figures lit, veiled by haze, smeared by motion and laid over a frame."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..engine.arrays import Array, mixed, scaled
from ..engine.draws import Draws
from ..engine.filters import shrink
from ..engine.ground import Ground
from ..engine.lighting import Light, shade
from ..engine.mesh import Mesh
from ..engine.plane import Rect
from ..engine.raster import rasterise
from ..engine.scene import BACKGROUND, Scene
from ..engine.shadows import sky_openness, sun_shadows
from ..engine.surfaces import texture_view
from ..engine.view import View
from .backdrop import Atmosphere
from .figures import Figure
from .models.birds import BIRDS
from .models.components import disc_opacity
from .staging import StagedBird, StagedDrone

_NO_GROUND = Ground(Rect(), 1.0, np.zeros((2, 2, 6), np.float32))
_SMEARS = {"none": 0.0, "light": 0.24, "strong": 0.52}  # pixels, for each pixel of width to the power below
_SMEAR_GROWTH = 0.6
_THICKEST_HAZE = 0.28  # so that a labelled thing can always be seen
_SPECK_WIDTH = 7.0  # pixels
_BLADE_GREYS = (0.025, 0.025, 0.04, 0.09, 0.3)


class Sprite(NamedTuple):
    left: int
    top: int
    pixels: Array  # red, green and blue, already multiplied by the opacity that follows them

    def region(self, image: Array, margin: int = 0) -> tuple[slice, slice]:
        rows, columns = self.pixels.shape[:2]
        return (
            slice(max(self.top - margin, 0), min(self.top + rows + margin, image.shape[0])),
            slice(max(self.left - margin, 0), min(self.left + columns + margin, image.shape[1])),
        )

    def lay_over(self, image: Array) -> None:
        rows, columns = self.region(image)
        part = self.pixels[
            rows.start - self.top : rows.stop - self.top, columns.start - self.left : columns.stop - self.left
        ]
        image[rows, columns] = image[rows, columns] * (1 - part[..., 3:]) + part[..., :3]


def bird_sprite(bird: StagedBird, air: Atmosphere, blur: str) -> Sprite:
    samples = _lit(bird.figure, [bird.mesh], air)
    return _finished(samples, bird.figure, bird.box[2], BIRDS[bird.species].metres_wide, air, blur)


def drone_sprites(
    drone: StagedDrone, metres_wide: float, air: Atmosphere, blur: str, seed: int, index: int
) -> list[Sprite]:
    """Unloaded, then loaded. The drone shades its payload but never the reverse, so the two differ only there."""
    figure = drone.figure
    empty_depth, payload_depth = figure.depth(drone.solid), figure.depth(drone.payload)
    empty = _lit(figure, [drone.solid], air)
    loaded = empty.copy()
    shown = payload_depth < empty_depth
    rows, columns = (np.flatnonzero(shown.any(axis=axis)) for axis in (1, 0))
    patch = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    close_up = figure.camera.cropped(columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0])
    payload = _lit(
        Figure(figure.window, figure.samples, close_up, figure.distance, figure.motion),
        [drone.solid, drone.payload],
        air,
    )
    loaded[patch][shown[patch]] = payload[shown[patch]]

    ids, disc_depth = rasterise(drone.discs[0].triangles.astype(np.float32), figure.camera)
    flight, instant = Draws("blades", seed), Draws("blades", seed, index)
    smear = min(instant.uniform(0.1, 0.7) + _SMEARS[blur], 1.0)
    opacity = np.concatenate([disc_opacity(instant.angle(), smear) for _ in range(drone.rotors)])
    glow = np.add(_light(air).bounce, air.sky_colour) / 2 + 0.25 * np.array(air.sun_colour)
    blade = np.append(glow * flight.choice(_BLADE_GREYS), 1.0)
    for samples, depth in ((empty, empty_depth), (loaded, np.minimum(empty_depth, payload_depth))):
        in_front = disc_depth < depth
        samples[in_front] += (blade - samples[in_front]) * opacity[ids[in_front], None]
    return [_finished(samples, figure, drone.box[2], metres_wide, air, blur) for samples in (empty, loaded)]


def _light(air: Atmosphere) -> Light:
    """Dimmer than the land's, as a camera exposes for the sky: even a white drone must stand out against cloud."""
    bounce = scaled(mixed(air.ground_colour, air.haze_colour, 0.2), 0.55 if air.weather == "snow" else 0.85)
    return Light(air.sun_direction, scaled(air.sun_colour, 0.85), scaled(air.sky_colour, 0.72), bounce)


def _lit(figure: Figure, meshes: list[Mesh], air: Atmosphere) -> Array:
    """Radiance and coverage at each sample."""
    view, light = View.of(Scene.of(meshes), figure.camera), _light(air)
    surfaces = texture_view(view, view.scene.materials, _NO_GROUND, (50.0, 50.0))
    sunlit = sun_shadows(view, np.array(light.direction), 0.04).lit
    # The engine's occlusion looks only upwards, and would let undersides mirror the sky.
    skyward = np.clip(1 + 1.1 * view.normals[..., 2], 0.12, 1.0)
    radiance = shade(view, surfaces, light, sunlit, (0.25 + 0.75 * sky_openness(view, 0.12)) * skyward)
    return np.dstack([radiance, view.triangle_ids != BACKGROUND])


def _finished(samples: Array, figure: Figure, width: float, metres_wide: float, air: Atmosphere, blur: str) -> Sprite:
    pixels = _emboldened(shrink(samples, figure.samples), width)
    haze = _THICKEST_HAZE * (1 - math.exp(-3 * figure.distance * metres_wide / air.visibility / _THICKEST_HAZE))
    pixels[..., :3] += (pixels[..., 3:] * np.array(air.haze_colour, np.float32) - pixels[..., :3]) * haze
    length = _SMEARS[blur] * width**_SMEAR_GROWTH
    reach = math.ceil(length / 2) + 1
    smeared = np.zeros((pixels.shape[0] + 2 * reach, pixels.shape[1] + 2 * reach, 4), np.float32)
    for (down, right), weight in _streak(figure.motion, length).items():
        smeared[reach + down :, reach + right :][: pixels.shape[0], : pixels.shape[1]] += pixels * np.float32(weight)
    return Sprite(figure.window.left - reach, figure.window.top - reach, smeared)


def _emboldened(pixels: Array, width: float) -> Array:
    """A speck covers little of any pixel and JPEG would erase it, so it is drawn denser and darker."""
    smallness = min(_SPECK_WIDTH / width, 1.0) ** 1.5
    cover = np.clip(pixels[..., 3:], 1e-4, 1.0)
    bold: Array = pixels * ((1 - (1 - cover) ** (1 + 1.8 * smallness)) / cover)
    bold[..., :3] *= 1 - 0.6 * smallness
    return bold


def _streak(motion: tuple[float, float], length: float) -> dict[tuple[int, int], float]:
    """Weights by (down, right) of a line centred on the middle of the exposure."""
    weights: dict[tuple[int, int], float] = defaultdict(float)
    steps = 1 + math.ceil(2 * length)
    for step in range(steps):
        x, y = (((step + 0.5) / steps - 0.5) * length * share for share in motion)
        for down in {math.floor(y), math.ceil(y)}:
            for right in {math.floor(x), math.ceil(x)}:
                weights[down, right] += (1 - abs(y - down)) * (1 - abs(x - right)) / steps
    return weights
