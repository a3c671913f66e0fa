"""The shapes of each kind of payload. Each is built hanging from the origin, at any size."""

from collections.abc import Callable

from ...engine.draws import Draws
from ...engine.mesh import Mesh, bounds
from . import bags, boxes, cameras, guns, oddments, tanks
from .solids import SPAN, merged

_BUILDERS: dict[str, tuple[Callable[[Draws], Mesh], ...]] = {
    "bag": bags.SHAPES,
    "box": boxes.SHAPES,
    "camera": cameras.SHAPES,
    "gun": guns.SHAPES,
    "tank": tanks.SHAPES,
    "other": oddments.SHAPES,
}
_BY_NAME = {build.__name__.replace("_", "-"): build for builders in _BUILDERS.values() for build in builders}


def shapes_of(kind: str, test_shapes: bool) -> list[str]:
    """The last quarter of a kind's shapes are kept for `test`."""
    names = [name for name, build in _BY_NAME.items() if build in _BUILDERS[kind]]
    return names if test_shapes else names[: len(names) * 3 // 4]


def payload_mesh(shape: str, draws: Draws) -> Mesh:
    """Sized for a drone that is SPAN wide. Slender things are longer than squat ones."""
    mesh = _BY_NAME[shape](draws)
    low, high = bounds(mesh)
    _, middle, longest = sorted(high - low)
    share = min(draws.uniform(0.3, 0.44) * (longest / middle) ** 0.36, 0.62)
    return merged(mesh, SPAN * share / longest)
