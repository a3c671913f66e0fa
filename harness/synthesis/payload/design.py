"""Which flights each split holds, and which moments of them. Nothing is rendered here."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import astuple, dataclass

from harness.data.payloads import GUN, KINDS, SEEN_KINDS
from harness.synthesis.blueprint import Mix
from harness.synthesis.naming import file_names, token
from harness.synthesis.payload.balance import Traits, dealt, most_novel
from harness.synthesis.render.drones.taxonomy import (
    BLURS,
    ENVIRONMENTS,
    PLATFORMS,
    WEATHERS,
    WIDTH_BINS,
    Flight,
    Moment,
)
from harness.synthesis.render.engine.draws import Draws

GENERATOR_VERSION = 1
"""Goes up with any change here or in the renderer that moves a label or a pixel."""
TRAIN_FACTORS = {
    "environment": ENVIRONMENTS,
    "weather": WEATHERS,
    "platform": PLATFORMS,
    "payload": SEEN_KINDS,
    "drone_width": tuple(WIDTH_BINS),
    "blur": BLURS,
}

_MOMENTS = 4
"""Of each flight or watch in `val` and `test`."""
_FLIGHTS = {"val": 84, "test": 420}
_FLIGHTS_PER_WATCH = 12
"""A flight's moments have two frames and a watch's have one, so one frame in 25 has no drone."""
_MINI_MOMENTS_PER_KIND, _MINI_WATCHES = 16, 8
_FIRST_IDS = {"test": 300_000_000, "val": 400_000_000}


@dataclass(frozen=True)
class Shot:
    file: str
    load: str | None
    """The kind that shows in this frame."""


@dataclass(frozen=True)
class Shoot:
    """A moment and its frames: twins, or one without a drone."""

    group: str
    moment: Moment
    shots: tuple[Shot, ...]


def split_shots(split: str, seed: int) -> list[tuple[Shoot, Shot]]:
    shoots = balanced_shoots("val" if split == "val" else "test", seed)
    if split == "mini":
        shoots = _mini(Draws("payload", "mini", seed), shoots)
    elif split == "guns":
        shoots = [shoot for shoot in shoots if shoot.moment.flight.kind == GUN]
    return [(shoot, shot) for shoot in shoots for shot in shoot.shots]


def balanced_shoots(split: str, seed: int) -> list[Shoot]:
    """`val` or `test`."""
    draws, is_test = Draws("payload", "design", split, seed), split == "test"
    kinds = sorted(itertools.islice(itertools.cycle(KINDS if is_test else SEEN_KINDS), _FLIGHTS[split]))
    watches = [None] * (len(kinds) // _FLIGHTS_PER_WATCH)
    names = file_names(Draws("payload", "names", split, seed), _FIRST_IDS[split])
    shoots = []
    for loads in (kinds, watches):
        flights = _flights(draws, loads, is_test)
        groups = {flight: token(draws) for flight in flights}
        shoots += [_shoot(groups[moment.flight], moment, names) for moment in _moments(draws, flights)]
    return shoots


def train_shots(seed: int, mix: Mix) -> Iterator[tuple[Shoot, Shot]]:
    """One moment of each flight, since a model learns more from another flight than from a second moment."""
    weights = [mix.get(factor) or dict.fromkeys(values, 1.0) for factor, values in TRAIN_FACTORS.items()]
    for index in itertools.count():
        draws = Draws("payload", "train", seed, index)
        environment, weather, platform, kind, width, blur = values = [draws.weighted(one) for one in weights]
        if index % (_FLIGHTS_PER_WATCH + 1) == _FLIGHTS_PER_WATCH:
            moment = Moment(Flight(draws.seed(), environment, weather, None, None, False), 0, None, blur)
        else:
            flight = Flight(draws.seed(), environment, weather, platform, kind, test_shapes=False)
            moment = Moment(flight, draws.integer(0, _MOMENTS), width, blur)
        # Named by all that is drawn, because every mix shares one cache.
        names = Draws("payload", "names", moment.flight.seed, *values)
        shoot = _shoot(token(names), moment, (f"{name}.jpg" for name in map(token, itertools.repeat(names))))
        yield from ((shoot, shot) for shot in shoot.shots)


def _shoot(group: str, moment: Moment, names: Iterator[str]) -> Shoot:
    loads = (moment.flight.kind, None) if moment.flight.kind else (None,)
    return Shoot(group, moment, tuple(Shot(next(names), load) for load in loads))


def _flights(draws: Draws, kinds: Sequence[str | None], test_shapes: bool) -> list[Flight]:
    environments = dealt(draws, [(kind,) for kind in kinds], ENVIRONMENTS)
    places = list(zip(kinds, environments, strict=True))
    weathers = dealt(draws, [(*place, place) for place in places], WEATHERS)
    settings = list(zip(kinds, environments, weathers, strict=True))
    return [
        Flight(draws.seed(), environment, weather, platform if kind else None, kind, test_shapes)
        for (kind, environment, weather), platform in zip(settings, dealt(draws, settings, PLATFORMS), strict=True)
    ]


def _moments(draws: Draws, flights: Sequence[Flight]) -> list[Moment]:
    """No flight has a width twice, and every width has each blur equally often."""
    times = list(itertools.product(flights, range(_MOMENTS)))
    rows = [astuple(flight) for flight, _ in times]
    widths = dealt(draws, rows, tuple(WIDTH_BINS))
    seen_widths = [width if flight.kind else None for (flight, _), width in zip(times, widths, strict=True)]
    blurs = dealt(draws, [(width, *row) for width, row in zip(seen_widths, rows, strict=True)], BLURS)
    return [Moment(*time, width, blur) for time, width, blur in zip(times, seen_widths, blurs, strict=True)]


def _mini(draws: Draws, shoots: Sequence[Shoot]) -> list[Shoot]:
    """Moments of different flights. Each kind goes round the widths, taking what `mini` has least of so far."""
    widths = itertools.cycle(draws.shuffled(WIDTH_BINS))
    cells: list[tuple[str | None, str | None]] = [
        (kind, next(widths)) for kind in KINDS for _ in range(_MINI_MOMENTS_PER_KIND)
    ]
    by_cell: dict[tuple[str | None, str | None], list[Shoot]] = {}
    for shoot in draws.shuffled(shoots):
        by_cell.setdefault((shoot.moment.flight.kind, shoot.moment.width_bin), []).append(shoot)
    chosen: dict[str, Shoot] = {}
    seen: Counter[Hashable] = Counter()
    for cell in cells + [(None, None)] * _MINI_WATCHES:
        shoot = most_novel({one: _traits(one.moment) for one in by_cell[cell] if one.group not in chosen}, seen)
        chosen[shoot.group] = shoot
    return list(chosen.values())


def _traits(moment: Moment) -> Traits:
    flight = moment.flight
    singles = flight.environment, flight.weather, flight.platform, moment.blur
    # Thrice, so that an even share of each value comes before even pairings.
    return *singles * 3, *itertools.combinations((flight.kind, moment.width_bin, *singles), 2)
