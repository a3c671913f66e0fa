"""Boxes."""

from ...engine.draws import Draws
from ...engine.mesh import Mesh, box, fan, loft
from ...engine.plane import Rect
from .finishes import COLOURS, NATURAL, PAPER, RUBBER, STEEL, cloth, metal, plastic
from .holders import grip
from .solids import brick, pebble, tube


def carton(draws: Draws) -> Mesh:
    board = cloth(draws.choice(NATURAL))._replace(mottle=0.06, grain=0.02)
    tape = plastic(draws.choice((0x8A6234, 0xD8C8A0, 0x303030, 0xB82E26)), 0.9)
    length, width, height = draws.uniform(3.0, 4.0), draws.uniform(2.2, 2.9), draws.uniform(1.8, 2.8)
    middle = -height / 2
    mesh = [
        brick((0, 0, middle), (length - 0.06, width - 0.06, height - 0.04), board),
        *(brick((0, 0, middle * share), (length - 0.02, 0.42, height * 0.3), tape) for share in (0.3, 1.7)),
        brick((length * 0.22, 0, middle * 0.75), (0.85, width - 0.02, 0.6), PAPER),
        brick((length * 0.22, 0, middle * 0.75 - 0.12), (0.6, width, 0.14), RUBBER),
        *(brick((x - length * 0.36, 0, middle * 1.55), (0.1, width - 0.02, 0.4), RUBBER) for x in (0, 0.22)),
    ]
    return [*mesh, brick((-0.1, 0, middle), (0.2, width - 0.02, height), tape)]


def crate(draws: Draws) -> Mesh:
    wood = cloth(draws.choice(NATURAL + COLOURS[3:9:2]))._replace(streaks=0.1)
    length, width, slats = draws.uniform(3.0, 4.0), draws.uniform(2.2, 2.8), draws.integer(3, 5)
    height = slats * 0.66
    mesh = [brick((0, 0, -height / 2), (length - 0.2, width - 0.2, height - 0.05), wood.toned(0.2))]
    for slat in range(slats):
        mesh.append(brick((0, 0, -0.33 - slat * 0.66), (length, width, 0.54), wood.toned(draws.uniform(0.8, 1.15))))
    for side in (-1, 1):
        mesh.append(brick((side * (length / 2 - 0.3), 0, -height / 2), (0.4, width + 0.2, height + 0.15), wood))
        mesh.append(brick((0, side * (width / 2 - 0.2), -height / 2), (length + 0.2, 0.36, height), wood.toned(0.8)))
    return mesh


def hard_case(draws: Draws) -> Mesh:
    shell = plastic(draws.choice(COLOURS), 0.4) if draws.chance(0.8) else STEEL
    length, width = draws.uniform(3.4, 4.2), draws.uniform(1.3, 2.0)
    return [
        pebble((0, 0, -1.75), (length, width, 2.7), shell, 0.88),
        pebble((0, 0, -1.75), (length + 0.14, 0.22, 2.84), shell.toned(0.55), 0.88),
        *(pebble((x, 0, -1.75), (0.22, width + 0.14, 2.78), shell.toned(0.8), 0.85) for x in (-1.15, -0.6, 0.6, 1.15)),
        *(brick((x, 0, -0.42), (0.4, 0.7, 0.2), STEEL) for x in (-1.15, 1.15)),
        brick((0, 0, -1.5), (0.7, width, 0.4), PAPER),
        grip(0.65, -0.5),
    ]


def flat_parcel(draws: Draws) -> Mesh:
    paper, string = cloth(draws.choice(NATURAL + COLOURS[4:]))._replace(mottle=0.05), cloth(draws.choice(COLOURS[:7]))
    length, width, height = draws.uniform(3.4, 4.4), draws.uniform(2.4, 3.4), draws.uniform(0.9, 1.5)
    return [
        brick((0, 0, -height / 2), (length, width, height), paper),
        brick((0, 0, -height / 2), (0.12, width + 0.06, height + 0.06), string),
        brick((0, 0, -height / 2), (length + 0.06, 0.12, height + 0.06), string),
        brick((length / 4, 0, -height / 2), (0.8, width + 0.03, height * 0.45), PAPER),
    ]


def delivery_box(draws: Draws) -> Mesh:
    """Folded card with a gabled top."""
    card, half = plastic(draws.choice(NATURAL + COLOURS), 0.15), draws.uniform(1.4, 1.9)
    gable = [[(x, -1.1, -1.2), (x, 0.0, -0.5), (x, 1.1, -1.2)] for x in (-half, half)]
    return [
        brick((0, 0, -2.25), (2 * half, 2.2, 2.1), card),
        brick((0, 0, -2.5), (2 * half + 0.03, 2.23, 0.5), plastic(draws.choice(COLOURS), 0.15)),
        loft(gable, card),
        *(fan(end, card) for end in gable),
        grip(0.7, -0.55, card),
    ]


def toolbox(draws: Draws) -> Mesh:
    paint, length = metal(draws.choice(COLOURS)), draws.uniform(3.6, 4.5)
    return [
        brick((0, 0, -1.7), (length, 1.8, 1.5), paint),
        pebble((0, 0, -0.75), (length + 0.14, 1.94, 0.62), paint.toned(0.7), 0.85),
        *(brick((x * length, 0, -1.1), (0.3, 2.02, 0.55), STEEL) for x in (-0.3, 0.3)),
        *(brick((x * length, 0, -2.4), (0.35, 1.88, 0.25), RUBBER) for x in (-0.47, 0.47)),
        grip(0.75, -0.5),
    ]


def cooler(draws: Draws) -> Mesh:
    shell, length = plastic(draws.choice(COLOURS)), draws.uniform(3.0, 3.8)
    half = length / 2 + 0.05
    return [
        pebble((0, 0, -2.0), (length, 2.3, 2.3), shell, 0.87),
        pebble((0, 0, -0.9), (length + 0.16, 2.46, 0.55), PAPER, 0.85),
        brick((0, 0, -1.25), (0.4, 2.44, 0.45), RUBBER),
        brick((0, 0, -2.2), (1.1, 2.32, 0.35), PAPER),
        tube(
            [
                (-half, 0, -1.5),
                (-half, 0, -0.3),
                (0.3 - half, 0, 0),
                (half - 0.3, 0, 0),
                (half, 0, -0.3),
                (half, 0, -1.5),
            ],
            0.09,
            PAPER,
        ),
    ]


def storage_bin(draws: Draws) -> Mesh:
    shell, length = plastic(draws.choice(COLOURS), 0.4), draws.uniform(3.3, 4.0)
    return [
        box(Rect(0, 0, 0, length - 0.5, 2.1), -2.3, -0.2, shell, taper=-0.22),
        pebble((0, 0, -0.16), (length + 0.25, 2.85, 0.32), plastic(draws.choice(COLOURS)), 0.9),
        *(brick((x * length, 0, -1.2), (0.14, 2.56, 2.0), shell.toned(0.7)) for x in (-0.33, -0.11, 0.11, 0.33)),
        brick((0, 0, -0.65), (length + 0.1, 0.9, 0.25), RUBBER),
    ]


SHAPES = (carton, crate, hard_case, flat_parcel, delivery_box, toolbox, cooler, storage_bin)
