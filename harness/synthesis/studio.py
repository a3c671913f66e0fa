"""Renders many shoots into a folder, on all cores or on a cluster. What is finished is never rendered again."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from harness.data.files import write_whole
from harness.data.machine import usable_cores
from harness.data.progress import Progress
from harness.errors import counted
from harness.runs.cluster.plan import Cluster, Workers, refuse_bad_count
from harness.synthesis.blueprint import Blueprint, Note, Shoot, Shot

_LIBRARIES = ("numba", "llvmlite", "pillow", "scipy")
"""With NumPy, these decide an image's bytes."""
_SHOOTS_IN_A_SHARD = 4

_Rendered = list[tuple[str, bytes, bytes]]
"""Each image's file name, JPEG and note."""


def render_missing(
    blueprint: Blueprint[Shoot, Shot, Note],
    shots: Sequence[tuple[Shoot, Shot]],
    folder: Path,
    progress: Progress,
    workers: Workers = None,
) -> dict[str, Note]:
    """Put the images in `folder/images`, and return what the renderer knows of each, by file name."""
    if not isinstance(workers, Cluster):
        refuse_bad_count(workers)
    if missing := [(shoot, shot) for shoot, shot in shots if not _is_rendered(shot.file, folder)]:
        todo, total, left = _by_shoot(missing), len(shots), len(missing)
        progress.say(
            f"Rendering {counted(left, blueprint.noun)} into {folder}. If you stop it, the same command resumes."
        )
        with progress.task("Rendering", total, total - left) as advance:
            if isinstance(workers, Cluster):
                counts = _on_cluster(blueprint, todo, folder, workers, progress)
            else:
                counts = _on_cores(blueprint, todo, folder.absolute(), workers or usable_cores())
            for count in counts:
                advance(count)
    decoder = msgspec.json.Decoder(blueprint.note_type)
    return {shot.file: decoder.decode(_note(shot.file, folder).read_bytes()) for _, shot in shots}


def _on_cores(
    blueprint: Blueprint[Shoot, Shot, Note], todo: list[tuple[Shoot, list[Shot]]], folder: Path, cores: int
) -> Iterator[int]:
    from harness.data.processes import in_processes  # brings joblib

    # The first shoot compiles the kernels, so that the workers find them cached.
    yield _render(blueprint, *todo[0], folder)
    jobs = ((blueprint, *job, folder) for job in todo[1:])
    with in_processes(_render, jobs, min(cores, len(todo)), ordered=False) as counts:
        yield from counts


def _on_cluster(
    blueprint: Blueprint[Shoot, Shot, Note],
    todo: list[tuple[Shoot, list[Shot]]],
    folder: Path,
    cluster: Cluster,
    progress: Progress,
) -> Iterator[int]:
    seats = cluster.render_seats()
    size = max(1, min(_SHOOTS_IN_A_SHARD, len(todo) // len(seats)))
    shards = (todo[start : start + size] for start in range(0, len(todo), size))
    crew = cluster.crew(seats, lambda worker: worker.require(_LIBRARIES), progress)
    for images in crew.results(shards, lambda worker, jobs: worker.call(_rendered, blueprint, jobs), _first_file):
        yield _save(images, folder)
    crew.dismiss()


def _first_file(job: tuple[Shoot, list[Shot]]) -> str:
    return job[1][0].file


def _rendered(blueprint: Blueprint[Shoot, Shot, Note], jobs: list[tuple[Shoot, list[Shot]]]) -> _Rendered:
    return [
        (shot.file, jpeg, msgspec.json.encode(note))
        for shoot, shots in jobs
        for shot, (jpeg, note) in zip(shots, blueprint.render(shoot, shots), strict=True)
    ]


def _render(blueprint: Blueprint[Shoot, Shot, Note], shoot: Shoot, shots: list[Shot], folder: Path) -> int:
    return _save(_rendered(blueprint, [(shoot, shots)]), folder)


def _save(images: _Rendered, folder: Path) -> int:
    for file, jpeg, note in images:
        write_whole(folder / "images" / file, jpeg)
        write_whole(_note(file, folder), note)
    return len(images)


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
