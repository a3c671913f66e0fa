"""Renders many shoots into a folder, on all cores. What is finished is never rendered again."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from harness.data.files import write_whole
from harness.data.machine import usable_cores
from harness.data.progress import Progress
from harness.errors import InputError, counted
from harness.synthesis.blueprint import Blueprint, Note, Shoot, Shot


def render_missing(
    blueprint: Blueprint[Shoot, Shot, Note],
    shots: Sequence[tuple[Shoot, Shot]],
    folder: Path,
    progress: Progress,
    workers: int | None = None,
) -> dict[str, Note]:
    """Put the images in `folder/images`, and return what the renderer knows of each, by file name."""
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}.")
    if missing := [(shoot, shot) for shoot, shot in shots if not _is_rendered(shot.file, folder)]:
        import joblib

        todo, total, left = _by_shoot(missing), len(shots), len(missing)
        progress.say(
            f"Rendering {counted(left, blueprint.noun)} into {folder}. If you stop it, the same command resumes."
        )
        with progress.task("Rendering", total, total - left) as advance:
            # The first shoot compiles the kernels, so that the workers find them cached.
            advance(_render(blueprint, *todo[0], folder))
            pool = joblib.Parallel(min(workers or usable_cores(), len(todo)), return_as="generator_unordered")
            for rendered in pool(joblib.delayed(_render)(blueprint, *job, folder.absolute()) for job in todo[1:]):
                advance(rendered)
    decoder = msgspec.json.Decoder(blueprint.note_type)
    return {shot.file: decoder.decode(_note(shot.file, folder).read_bytes()) for _, shot in shots}


def _render(blueprint: Blueprint[Shoot, Shot, Note], shoot: Shoot, shots: Sequence[Shot], folder: Path) -> int:
    for shot, (jpeg, note) in zip(shots, blueprint.render(shoot, shots), strict=True):
        write_whole(folder / "images" / shot.file, jpeg)
        write_whole(_note(shot.file, folder), msgspec.json.encode(note))
    return len(shots)


def _is_rendered(file: str, folder: Path) -> bool:
    """A power cut can leave a file empty."""
    return all(path.exists() and path.stat().st_size for path in (_note(file, folder), folder / "images" / file))


def _by_shoot(shots: Sequence[tuple[Shoot, Shot]]) -> list[tuple[Shoot, list[Shot]]]:
    """Twins share most of the work, so they are rendered together."""
    wanted: dict[Shoot, list[Shot]] = {}
    for shoot, shot in shots:
        wanted.setdefault(shoot, []).append(shot)
    return list(wanted.items())


def _note(file: str, folder: Path) -> Path:
    return folder / "rendered" / f"{file}.json"
