"""A moment of a flight as a pair of photographs that differ only by the payload, with their labels."""

from typing import NamedTuple

import numpy as np

from ..engine.draws import Draws
from ..engine.sensor import Sensor, encode_jpeg, expose
from .backdrop import atmosphere_of, backdrop, precipitate
from .flights import seconds_at
from .models.platforms import metres_wide
from .sprites import bird_sprite, drone_sprites
from .staging import stage
from .taxonomy import Moment, MomentLabels

_SENSOR_REACH = 12  # pixels over which the sensor's filters spread a change


class RenderedMoment(NamedTuple):
    labels: MomentLabels
    loaded: bytes | None
    """A JPEG, or None for a flight without a drone."""
    unloaded: bytes


def render_moment(moment: Moment) -> RenderedMoment:
    flight, staged = moment.flight, stage(moment)
    air = atmosphere_of(flight.seed, flight.environment, flight.weather)
    sensor, seed = _sensor(flight.seed, air.exposure), Draws("frame", flight.seed, moment.index).seed()
    image = backdrop(air, staged.aim.heading, staged.aim.pitch, seconds_at(moment.index))
    for bird in staged.birds:
        bird_sprite(bird, air, moment.blur).lay_over(image)
    if staged.drone is None or flight.platform is None:
        precipitate(image, air, seed)
        return RenderedMoment(staged.labels, None, encode_jpeg(expose(image, sensor, Draws(seed)), sensor.quality))

    twins = image, image.copy()
    sprites = drone_sprites(staged.drone, metres_wide(flight.platform), air, moment.blur, flight.seed, moment.index)
    for twin, sprite in zip(twins, sprites, strict=True):
        sprite.lay_over(twin)
        precipitate(twin, air, seed)
    pixels = expose(image, sensor, Draws(seed))
    unloaded = encode_jpeg(pixels, sensor.quality)
    # Only what the payload changes is exposed again, so the twins have the same noise.
    region = sprites[0].region(image, _SENSOR_REACH)
    without, with_payload = (expose(twin[region], sensor, Draws(seed)).astype(np.int16) for twin in twins)
    pixels[region] = np.clip(pixels[region] + with_payload - without, 0, 255)
    return RenderedMoment(staged.labels, encode_jpeg(pixels, sensor.quality), unloaded)


def _sensor(seed: int, exposure: float) -> Sensor:
    draws = Draws("sensor", seed)
    warmth = draws.around(0.04)
    return Sensor(
        blur=draws.uniform(0.4, 0.65),
        exposure=exposure * draws.uniform(0.92, 1.08),
        balance=(1 + warmth, 1.0, 1 - warmth),
        noise=draws.uniform(0.002, 0.005),
        contrast=draws.uniform(0.98, 1.08),
        saturation=draws.uniform(0.9, 1.1),
        sharpening=draws.uniform(0.12, 0.35),
        quality=77,
    )
