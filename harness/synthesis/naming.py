"""Names that say nothing about what they name."""

from collections.abc import Iterator

from harness.synthesis.render.engine.draws import Draws


def file_names(draws: Draws, first: int) -> Iterator[str]:
    """Random numbers without repeats. They are also the image ids, so they fit 32 bits."""
    used: set[int] = set()
    while True:
        if (number := draws.integer(first, first + 100_000_000)) not in used:
            used.add(number)
            yield f"{number}.jpg"


def token(draws: Draws) -> str:
    """Long enough not to repeat, and exact in any JSON reader."""
    return str(draws.integer(10**15, 2**53))
