"""What the ground of each environment is like."""

import math
from typing import NamedTuple

from ...engine.arrays import Colour, mixed, scaled
from ...engine.draws import Draws
from .atmosphere import Atmosphere

SEA_LEVEL = -3.0


class Land(NamedTuple):
    """Lengths are metres, and a feature of size 0 is absent."""

    cos: float  # of the direction of the road, the fields and the way inland
    sin: float
    east: float  # where the noise is read
    north: float
    grass: Colour
    earth: Colour
    rock: Colour
    paving: Colour
    road_offset: float
    road: float = 0.0
    hills: float = 10.0
    peaks: float = 150.0
    foot: float = 2500.0  # the distance at which the peaks begin
    texel: float = 45.0
    snowline: float = 9000.0
    woods: float = 0.8
    fields: float = 0.0
    mesas: float = 0.0
    dunes: float = 0.0
    shore: float = 0.0  # its distance


def land_of(air: Atmosphere) -> Land:
    draws = Draws("land", air.seed)
    between, angle, damp = draws.uniform, draws.angle(), 0.7 if air.weather == "rain" else 1.0
    land = Land(
        cos=math.cos(angle),
        sin=math.sin(angle),
        east=between(0, 512),
        north=between(0, 512),
        grass=scaled(mixed((0.042, 0.078, 0.028), (0.095, 0.11, 0.045), between()), damp),
        earth=scaled(mixed((0.11, 0.125, 0.05), (0.21, 0.17, 0.09), between()), damp),
        rock=mixed((0.12, 0.12, 0.125), (0.22, 0.185, 0.15), between()),
        paving=scaled((1.0, 1.0, 1.03), between(0.07, 0.15) * damp),
        road_offset=draws.sign() * between(9, 24),
        peaks=between(0, 330),
    )
    match air.environment:
        case "city":
            return land._replace(road=between(12, 30), hills=0.0)
        case "suburb":
            return land._replace(road=7.0, hills=between(0, 25))
        case "farmland":
            track = draws.choice((0.0, 3.5))
            return land._replace(fields=between(60, 130), hills=between(8, 40), road=track, paving=(0.24, 0.2, 0.15))
        case "forest":
            return land._replace(hills=between(20, 70), peaks=between(150, 700), foot=1200.0, woods=1.0)
        case "mountains":
            land = land._replace(hills=between(25, 70), peaks=between(900, 1450), snowline=between(380, 950))
            nearer = 1.0 if air.weather in ("clear", "overcast") else 0.2 if air.weather == "fog" else 0.4
            return land._replace(foot=between(1100, 1700) * nearer, peaks=land.peaks * nearer, texel=32 * nearer)
        case "coast":
            return land._replace(shore=between(6, 25), hills=between(25, 60), peaks=between(150, 500), foot=900.0)
    sand = scaled(mixed((0.4, 0.31, 0.2), (0.36, 0.21, 0.115), between()), damp)
    land = land._replace(grass=scaled(sand, 0.8), earth=sand, rock=mixed(sand, (0.24, 0.1, 0.055), 0.7), woods=0.0)
    land = land._replace(hills=4.0, dunes=between(22, 45) if draws.chance(0.45) else 0.0)
    if draws.chance(0.6):
        return land._replace(mesas=1.0, peaks=between(150, 280), foot=between(700, 1100), texel=30.0)
    return land._replace(peaks=between(600, 1200), foot=1500.0)
