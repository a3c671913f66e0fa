"""Which layouts each split holds, and in which seasons and weathers. Nothing is rendered here."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harness.synthesis.blueprint import Mix
from harness.synthesis.naming import file_names, token
from harness.synthesis.render.aerial.taxonomy import MAX_VEHICLES, SCENES, SEASONS, WEATHERS, Layout
from harness.synthesis.render.engine.draws import Draws

GENERATOR_VERSION = 1
"""Goes up with any change here or in the renderer that moves a label or a pixel."""
FACTORS = {"scene": SCENES, "season": SEASONS, "weather": WEATHERS}
REPEATS = {"val": 1, "test": 5}
"""How often a scene has each choice of two seasons and two weathers."""

_FIRST_IDS = {"test": 100_000_000, "val": 200_000_000}
_PAIRS = tuple(itertools.combinations(range(4), 2))
_CHOICES = tuple(itertools.product(_PAIRS, _PAIRS))
_COUNT_WEIGHTS = {count: 20.0 - count for count in range(MAX_VEHICLES + 1)}


@dataclass(frozen=True)
class Shot:
    season: str
    weather: str
    file: str
    in_mini: bool = False


@dataclass(frozen=True)
class Shoot:
    """A layout and its tiles, which are twins."""

    group: str
    layout: Layout
    shots: tuple[Shot, ...]


def split_shots(split: str, seed: int) -> list[tuple[Shoot, Shot]]:
    shoots = balanced_shoots("test" if split == "mini" else split, seed)
    return [(shoot, shot) for shoot in shoots for shot in shoot.shots if shot.in_mini or split != "mini"]


def train_shots(seed: int, mix: Mix) -> Iterator[tuple[Shoot, Shot]]:
    return ((shoot, shot) for shoot in train_shoots(seed, mix) for shot in shoot.shots)


def balanced_shoots(split: str, seed: int) -> list[Shoot]:
    """`val` or `test`. Scenes share one design under shuffled names, so their vehicle counts are the same."""
    design = _design(Draws("design", split, seed), REPEATS[split])
    in_mini = _mini_cells(Draws("mini", seed), design) if split == "test" else {}
    names = file_names(Draws("names", split, seed), _FIRST_IDS[split])
    shoots = []
    for scene in SCENES:
        draws = Draws("scene", split, seed, scene)
        seasons, weathers = draws.shuffled(SEASONS), draws.shuffled(WEATHERS)
        for row, (vehicles, cells) in enumerate(design):
            shots = tuple(
                Shot(seasons[cell[0]], weathers[cell[1]], next(names), in_mini.get(row) == cell) for cell in cells
            )
            shoots.append(Shoot(token(draws), Layout(draws.seed(), scene, vehicles, split == "test"), shots))
    return shoots


def train_shoots(seed: int, mix: Mix) -> Iterator[Shoot]:
    """An endless supply, of which a smaller training set is the start of a larger one."""
    weights = {factor: mix.get(factor) or dict.fromkeys(values, 1.0) for factor, values in FACTORS.items()}
    for index in itertools.count():
        draws = Draws("train", seed, index)
        scene, season, weather = (draws.weighted(weights[factor]) for factor in FACTORS)
        layout = Layout(draws.seed(), scene, draws.weighted(_COUNT_WEIGHTS), held_out_shapes=False)
        # A second weather reuses the geometry and the shadows, but it would bend a requested mix.
        weathers = [weather] if "weather" in mix else [weather, draws.choice([w for w in WEATHERS if w != weather])]
        names = Draws("names", layout.seed, scene, season, *weathers)
        yield Shoot(token(names), layout, tuple(Shot(season, one, f"{token(names)}.jpg") for one in weathers))


_Cell = tuple[int, int]
_Design = list[tuple[int, list[_Cell]]]


def _design(draws: Draws, repeats: int) -> _Design:
    """Vehicle counts in rising order, with their cells. Each choice gets one count from each band of the order."""
    size = repeats * len(_CHOICES)
    shares = np.cumsum(list(_COUNT_WEIGHTS.values())) / sum(_COUNT_WEIGHTS.values())
    counts = np.searchsorted(shares, (np.arange(size) + 0.5) / size).tolist()
    choices = [choice for _ in range(repeats) for choice in draws.shuffled(_CHOICES)]
    return [(count, list(itertools.product(*choice))) for count, choice in zip(counts, choices, strict=True)]


def _mini_cells(draws: Draws, design: _Design) -> dict[int, _Cell]:
    """For each cell, one layout of the emptier half and one of the fuller half, none of them twice."""
    half = len(design) // 2
    chosen: dict[int, _Cell] = {}
    for cell in itertools.product(range(len(SEASONS)), range(len(WEATHERS))):
        for rows in (range(half), range(half, len(design))):
            chosen[draws.choice([row for row in rows if row not in chosen and cell in design[row][1]])] = cell
    return chosen
