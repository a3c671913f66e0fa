"""Where everything is in a moment's frame, and so its labels. Nothing here depends on the backdrop or on light."""

import math
from dataclasses import dataclass, replace

from ..engine.draws import Draws
from ..engine.mesh import Mesh, transformed
from .figures import Figure, grown, holds, overlaps
from .flights import FOCAL_LENGTH, LEAST_PITCH, MOST_PITCH, Aim, Course, direction, seconds_at
from .loads import Aircraft, aircraft_of
from .models.birds import bird_mesh
from .models.solids import rotation
from .taxonomy import CAMERAS, LEAST_PAYLOAD_PIXELS, SPECIES, WIDTH_BINS, Box, Moment, MomentLabels

BIRD_WIDTHS = (5, 90)
_ATTEMPTS = 2000
_PATIENCE = 4  # poses tried at one width before a greater one is
_LAST_RESORT = 40  # poses after which a thin payload on a speck of a drone is drawn a little larger
_LEAST_PAYLOAD_SHARE = 0.24  # of the drone's width; less means a load seen end-on or mostly hidden
_ORIGIN = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class StagedDrone:
    aim: Aim
    figure: Figure
    solid: Mesh  # the airframe and the fittings
    discs: Mesh
    rotors: int
    payload: Mesh
    box: Box
    payload_box: Box
    payload_pixels: int


@dataclass(frozen=True)
class StagedBird:
    species: str
    figure: Figure
    mesh: Mesh
    box: Box


@dataclass(frozen=True)
class Stage:
    aim: Aim
    drone: StagedDrone | None
    birds: list[StagedBird]
    labels: MomentLabels


def stage(moment: Moment) -> Stage:
    flight = moment.flight
    draws = Draws("birds", flight.seed, moment.index, moment.width_bin or "")
    if flight.platform is None:
        aim = Aim(draws.integer(0, CAMERAS), draws.uniform(LEAST_PITCH, MOST_PITCH))
        birds = _birds(aim, 0.8, [], draws)
        return Stage(aim, None, birds, MomentLabels(None, None, 0, None, None, _named(birds), aim.camera))
    if flight.kind is None or moment.width_bin is None:
        raise ValueError("a flight with a platform needs a kind of payload, and its moments need a width bin")
    aircraft = aircraft_of(flight.seed, flight.platform, flight.kind, flight.test_shapes)
    drone = _drone(moment, aircraft, *WIDTH_BINS[moment.width_bin])
    side = max(*drone.box[2:], 32)
    birds = _birds(drone.aim, 0.5, [grown(drone.box, 0.75 * side, 0.75 * side, 1.6 * side)], draws)
    load, camera = aircraft.load, drone.aim.camera
    labels = MomentLabels(
        drone.box, drone.payload_box, drone.payload_pixels, load.shape, load.mount, _named(birds), camera
    )
    return Stage(drone.aim, drone, birds, labels)


def _named(birds: list[StagedBird]) -> tuple[tuple[str, Box], ...]:
    return tuple((bird.species, bird.box) for bird in birds)


def _log_uniform(low: float, high: float, draws: Draws) -> float:
    return math.exp(draws.uniform(math.log(low), math.log(high)))


def _least_elevation(width: float) -> float:
    """In radians. A near thing must clear the ground with its load, and a speck would be lost deep in the skyline."""
    return max(width / FOCAL_LENGTH, 0.2 - width / 250)


def _drone(moment: Moment, aircraft: Aircraft, narrowest: int, too_wide: int) -> StagedDrone:
    """Poses are redrawn until the frame is usable. The drone comes nearer only if its payload stays too small."""
    course, draws = Course.of(moment.flight.seed), Draws("pose", moment.flight.seed, moment.index, narrowest)
    width, too_small = _log_uniform(narrowest, too_wide, draws), 0
    for attempt in range(_ATTEMPTS):
        drone = _attempt(aircraft, course, seconds_at(moment.index) + draws.around(0.5 + attempt), width, draws)
        if drone is None:
            continue
        if not narrowest <= drone.box[2] < too_wide:
            width *= 1.02 if drone.box[2] < narrowest else 0.98
        elif drone.payload_pixels >= LEAST_PAYLOAD_PIXELS:
            return drone
        elif (too_small := too_small + 1) % _PATIENCE == 0:
            width = min(width * draws.uniform(1.05, 1.4), too_wide * draws.uniform(0.9, 0.99))
            if too_small > _LAST_RESORT:
                aircraft = replace(aircraft, load=aircraft.load.enlarged(1.03))
    raise RuntimeError(f"no pose shows the payload of {moment}")


def _attempt(aircraft: Aircraft, course: Course, seconds: float, width: float, draws: Draws) -> StagedDrone | None:
    pose = course.pose(seconds, _least_elevation(width), draws)
    aim = Aim.towards(pose.bearing, pose.elevation, draws)
    body, discs = (transformed(mesh, pose.attitude, _ORIGIN) for mesh in (aircraft.airframe.mesh, aircraft.discs))
    fittings, payload = aircraft.load.rigged(aircraft.airframe.belly, pose, draws)
    sight = direction(pose.bearing, pose.elevation)
    figure = Figure.placed(aim, sight, pose.travel, width, body + discs, fittings + payload)
    if figure is None:
        return None
    shown = figure.depth(payload) < figure.depth(body + fittings)
    if not shown.any():
        return None
    box, payload_box = figure.box(figure.mask(body + discs)), figure.box(shown)
    side = max(box[2:])
    if not holds(grown(box, 0.25 * side, 0, side), payload_box) or max(payload_box[2:]) < _LEAST_PAYLOAD_SHARE * box[2]:
        return None
    pixels, rotors = int(shown.sum()) // figure.samples**2, len(aircraft.airframe.rotors)
    return StagedDrone(aim, figure, body + fittings, discs, rotors, payload, box, payload_box, pixels)


def _birds(aim: Aim, chance: float, taken: list[Box], draws: Draws) -> list[StagedBird]:
    """Often a few of one species, flying the same way."""
    birds: list[StagedBird] = []
    count = draws.weighted({1: 0.5, 2: 0.3, 3: 0.2}) if draws.chance(chance) else 0
    species, track, width = "", 0.0, 0.0
    for _ in range(count):
        if not birds or draws.chance(0.4):
            species, track, width = draws.choice(SPECIES), draws.angle(), _log_uniform(*BIRD_WIDTHS, draws)
        attitude = rotation(track + draws.around(0.3), draws.around(0.25), draws.around(0.5))
        mesh = transformed(bird_mesh(species, draws), attitude, _ORIGIN)
        for _ in range(12):
            pitch = math.radians(aim.pitch)
            elevation = draws.uniform(max(_least_elevation(width), pitch - 0.3), pitch + 0.3)
            sight = direction(math.radians(aim.heading) + draws.around(0.55), elevation)
            figure = Figure.placed(aim, sight, attitude[:, 0], width * draws.uniform(0.8, 1.2), mesh, [])
            if figure is None or overlaps(figure.window, taken):
                continue
            box = figure.box(figure.mask(mesh))
            if BIRD_WIDTHS[0] <= box[2] <= BIRD_WIDTHS[1]:
                birds.append(StagedBird(species, figure, mesh, box))
                taken = [*taken, grown(box, 3, 3, 3)]
                break
    return birds
