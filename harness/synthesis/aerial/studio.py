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


def render_missing(
    tiles: Sequence[tuple[Shoot, Shot]], folder: Path, progress: Progress, workers: int | None = None
) -> dict[str, TileNote]:
    """Put the tiles in `folder/images`, and return what the renderer knows of each, by file name."""
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}.")
    if missing := [(shoot, shot) for shoot, shot in tiles if not _is_rendered(shot, folder)]:
        import joblib

        todo, total, left = _by_layout(missing), len(tiles), len(missing)
        progress.say(f"Rendering {left:,} tiles into {folder}. If you stop it, the same command resumes.")
        with progress.task("Rendering", total, total - left) as advance:
            # The first layout compiles the kernels, so that the workers find them cached.
            advance(_render(todo[0], folder))
            pool = joblib.Parallel(min(workers or usable_cores(), len(todo)), return_as="generator_unordered")
            for rendered in pool(joblib.delayed(_render)(shoot, folder.absolute()) for shoot in todo[1:]):
                advance(rendered)
    decoder = msgspec.json.Decoder(TileNote)
    return {shot.file: decoder.decode(_note(shot, folder).read_bytes()) for _, shot in tiles}


def _render(shoot: Shoot, folder: Path) -> int:
    from harness.synthesis.render.aerial.tiles import render_tiles  # brings numba

    tiles = render_tiles(shoot.layout, [(shot.season, shot.weather) for shot in shoot.shots])
    for shot, tile in zip(shoot.shots, tiles, strict=True):
        write_whole(folder / "images" / shot.file, tile.jpeg)
        write_whole(_note(shot, folder), msgspec.json.encode(TileNote(tile.plan, tile.vehicles)))
    return len(tiles)


def _is_rendered(shot: Shot, folder: Path) -> bool:
    """A power cut can leave a file empty."""
    return all(path.exists() and path.stat().st_size for path in (_note(shot, folder), folder / "images" / shot.file))


def _by_layout(tiles: Sequence[tuple[Shoot, Shot]]) -> list[Shoot]:
    """Twins share most of the work, so they are rendered together."""
    shots: dict[Shoot, list[Shot]] = {}
    for shoot, shot in tiles:
        shots.setdefault(shoot, []).append(shot)
    return [replace(shoot, shots=tuple(wanted)) for shoot, wanted in shots.items()]


def _note(shot: Shot, folder: Path) -> Path:
    return folder / "rendered" / f"{shot.file}.json"
