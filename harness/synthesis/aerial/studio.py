"""Renders many layouts into a folder, on all cores. What is finished is never rendered again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from harness.data.files import write_whole
from harness.data.machine import usable_cores
from harness.data.progress import Progress
from harness.errors import InputError
from harness.synthesis.aerial.design import Shoot, Shot
from harness.synthesis.render.aerial.taxonomy import VehicleLabel


class TileNote(msgspec.Struct):
    plan: str
    vehicles: tuple[VehicleLabel, ...]


def render_shoots(
    shoots: Sequence[Shoot], folder: Path, progress: Progress, workers: int | None = None
) -> dict[str, TileNote]:
    """Put the tiles in `folder/images`, and return what the renderer knows of each, by file name."""
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}.")
    if todo := [rest for shoot in shoots if (rest := _unfinished(shoot, folder)).shots]:
        import joblib

        total, left = (sum(len(shoot.shots) for shoot in some) for some in (shoots, todo))
        progress.say(f"Rendering {left:,} tiles into {folder}. If you stop it, the same command resumes.")
        with progress.task("Rendering", total, total - left) as advance:
            # The first layout compiles the kernels, so that the workers find them cached.
            advance(_render(todo[0], folder))
            pool = joblib.Parallel(min(workers or usable_cores(), len(todo)), return_as="generator_unordered")
            for tiles in pool(joblib.delayed(_render)(shoot, folder.absolute()) for shoot in todo[1:]):
                advance(tiles)
    decoder = msgspec.json.Decoder(TileNote)
    return {shot.file: decoder.decode(_note(shot, folder).read_bytes()) for shoot in shoots for shot in shoot.shots}


def _render(shoot: Shoot, folder: Path) -> int:
    from harness.synthesis.render.aerial.tiles import render_tiles  # brings numba

    tiles = render_tiles(shoot.layout, [(shot.season, shot.weather) for shot in shoot.shots])
    for shot, tile in zip(shoot.shots, tiles, strict=True):
        write_whole(folder / "images" / shot.file, tile.jpeg)
        write_whole(_note(shot, folder), msgspec.json.encode(TileNote(tile.plan, tile.vehicles)))
    return len(tiles)


def _unfinished(shoot: Shoot, folder: Path) -> Shoot:
    def is_written(path: Path) -> bool:
        return path.exists() and path.stat().st_size > 0  # a power cut can leave a file empty

    left = (
        shot for shot in shoot.shots if not all(map(is_written, (_note(shot, folder), folder / "images" / shot.file)))
    )
    return replace(shoot, shots=tuple(left))


def _note(shot: Shot, folder: Path) -> Path:
    return folder / "rendered" / f"{shot.file}.json"
