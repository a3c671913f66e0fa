"""A flight's drone, its payload, and the tether or bracket between them."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..engine.arrays import Array
from ..engine.draws import Draws
from ..engine.mesh import Mesh, transformed
from .flights import Pose, direction
from .models.components import Airframe
from .models.finishes import CARBON, GUNMETAL
from .models.payloads import payload_mesh, shapes_of
from .models.platforms import airframe
from .models.solids import arc, brick, merged, rotation, tube

MOUNTS = {"hang": 0.27, "swing": 0.35, "flush": 0.38}
_SEATS = {(0.0, 0.0): 0.12, (1.0, 0.0): 0.3, (-1.0, 0.0): 0.2, (0.0, 1.0): 0.19, (0.0, -1.0): 0.19}
_ORIGIN = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Load:
    shape: str
    mesh: Mesh
    mount: str
    seat: tuple[float, float]  # where a flush load sits, forward and to the left of the middle
    tether: float

    def enlarged(self, scale: float) -> "Load":
        return replace(self, mesh=merged(self.mesh, scale))

    def rigged(self, belly: float, pose: Pose, draws: Draws) -> tuple[Mesh, Mesh]:
        """The fittings, which both twins show, and the payload, each turned as they are at this instant."""
        if self.mount == "flush":
            x, y = self.seat
            bracket = [
                tube([(0, 0, belly + 0.05), (x, y, belly - 0.08)], 0.09, CARBON),
                brick((x, y, belly - 0.12), (0.7, 0.5, 0.2), GUNMETAL),
            ]
            payload = transformed(self.mesh, pose.attitude, tuple(pose.attitude @ (x, y, belly - 0.18)))
            return transformed(bracket, pose.attitude, _ORIGIN), payload
        swing, way = draws.uniform(0.0, 0.16), draws.angle()
        if self.mount == "swing":
            # Mostly across the line of sight, as a swing along it would look like a plain hang.
            swing, way = draws.uniform(0.5, 0.9), pose.bearing + draws.sign() * np.pi / 2 + draws.around(0.6)
        anchor = pose.attitude @ (0.0, 0.0, belly + 0.05)
        end: Array = anchor + self.tether * direction(way, swing - np.pi / 2)
        # Never quite end-on, from where few shapes could be named.
        twist = pose.bearing + draws.sign() * np.pi / 2 + draws.around(1.05) - way
        hanging = rotation(way, -swing * draws.uniform(0.4, 0.9)) @ rotation(twist, draws.around(0.12))
        hook = tube(arc((0, 0, 0.05), (0, 0, 0.14), (0.11, 0, 0), 0, 0.8), 0.04, GUNMETAL)
        fittings = [tube(np.array([anchor, end]), 0.03, CARBON), *transformed([hook], hanging, tuple(end))]
        return fittings, transformed(self.mesh, hanging, tuple(end))


@dataclass(frozen=True)
class Aircraft:
    airframe: Airframe
    discs: Mesh
    load: Load


@lru_cache(maxsize=16)
def aircraft_of(seed: int, platform: str, kind: str, test_shapes: bool) -> Aircraft:
    """Paint and mount have streams of their own, so that neither depends on the kind."""
    frame = airframe(platform, Draws("paint", seed))
    draws = Draws("mount", seed)
    mount, (forward, left), reach = draws.weighted(MOUNTS), draws.weighted(_SEATS), draws.uniform(1.8, 3.0)
    tether = draws.uniform(3.6, 5.6) if mount == "swing" else draws.uniform(2.8, 5.8)
    draws = Draws("payload", seed)
    shape = draws.choice(shapes_of(kind, test_shapes))
    load = Load(shape, payload_mesh(shape, draws), mount, (forward * reach, left * reach), tether)
    return Aircraft(frame, merged([rotor.disc() for rotor in frame.rotors]), load)
