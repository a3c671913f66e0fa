"""How a model is run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from harness.data.claims import Track
from harness.data.rasters.scales import Resolution
from harness.errors import InputError
from harness.models.detector import LEAST_TILE

Tile = int | Literal["auto", "on", "off"]


@dataclass(frozen=True)
class RunOptions:
    model_args: dict[str, str] = field(default_factory=dict)
    class_map: dict[str, str] = field(default_factory=dict)
    device: str = "auto"
    batch_size: int = 8
    limit: int | None = None
    tile: Tile = "auto"
    overlap: int | None = None
    out: Path | None = None
    overwrite: bool = False
    track: Track = "end-to-end"
    threshold: float | None = None
    resolution: Resolution = None

    def __post_init__(self) -> None:
        tile = self.tile if isinstance(self.tile, int) else None
        bounds = {"batch-size": (self.batch_size, 1), "limit": (self.limit, 1), "overlap": (self.overlap, 0)}
        for name, (value, least) in (bounds | {"tile": (tile, LEAST_TILE)}).items():
            if value is not None and value < least:
                raise InputError(f"--{name} must be at least {least}, not {value}.")
        if tile is None and self.tile not in ("auto", "on", "off"):
            raise InputError(f"--tile must be auto, on, off or a number of pixels, not {self.tile!r}.")
