"""The card of an imported benchmark, which keeps whatever its source says about who made it and on what terms."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from harness.data.benchmark import CARD_FILE
from harness.data.benchmark_writer import flat_names
from harness.data.files import read_bytes
from harness.data.formats.json_file import read_json
from harness.data.records import Dataset
from harness.errors import InputError, counted
from harness.synthesis.markdown import escaped

_NOTICES = re.compile(
    r"(readme|licen[cs]e|copying|copyright|notice|citation|authors|credits?|source)([ ._-].*)?", re.IGNORECASE
)
_TEXT_SUFFIXES = ("", ".md", ".txt", ".rst", ".cff", ".bib", ".pdf")
_MOST_NOTICE_BYTES = 4 << 20


class _Terms(msgspec.Struct, omit_defaults=True):
    """What a COCO file says beside its labels."""

    info: Any = None
    licenses: Any = None
    images: list[dict[str, Any]] = []


def card_files(
    data: Dataset, title: str, origin: str, places: Sequence[Path], credits: Sequence[str]
) -> dict[str, bytes]:
    """By their paths in the benchmark. `places` are the source and then its labels, if they are on this computer."""
    found = [*_notices(places), *_coco_terms(places[-1], set(data.images.files))] if places else []
    names = flat_names([name for name, _ in found])
    files = {f"source/{name}": content for name, (_, content) in zip(names, found, strict=True)}
    if renamed := {
        new: old for new, old in zip(flat_names(data.images.files), data.images.files, strict=True) if new != old
    }:
        files["source/original-file-names.json"] = msgspec.json.format(msgspec.json.encode(renamed))
    counts = f"{counted(len(data.images), 'image')} and {counted(int((~data.labels.ignored).sum()), 'label')}"
    scoring = f"by the `{data.rules.protocol}` protocol" if data.task == "detection" else "as the payload task"
    parts = [
        "---\ntask_categories:\n  - object-detection\n---",
        f"# {escaped(title)}",
        f"Imported from {escaped(origin)}. The `test` split has {counts}, and is scored {scoring}.",
        "## Credit",
        "The images and labels are the work of the source's makers, and its licence applies. Importing added no label.",
        *map(escaped, credits),
        _bullets(f"[{escaped(path)}]({quote(path)})" for path in files),
        *(["## Notes", _bullets(map(escaped, data.notes))] if data.notes else []),
    ]
    return files | {CARD_FILE: ("\n\n".join(filter(None, parts)) + "\n").encode(errors="replace")}


def _notices(places: Sequence[Path]) -> Iterator[tuple[str, bytes]]:
    folders = [place.resolve() if place.is_dir() else place.parent.resolve() for place in places]
    folders += [folder.parent for folder in folders if folder.name.lower() in ("annotations", "labels")]
    for file in (file for folder in dict.fromkeys(folders) for file in sorted(folder.iterdir())):
        is_notice = _NOTICES.fullmatch(file.name) and file.suffix.lower() in _TEXT_SUFFIXES
        if is_notice and file.is_file() and not file.is_symlink() and file.stat().st_size <= _MOST_NOTICE_BYTES:
            yield file.name, read_bytes(file)


def _coco_terms(place: Path, images: set[str]) -> Iterator[tuple[str, bytes]]:
    """COCO gives each image its own licence and address, which attribution needs."""
    for file in [*sorted(place.glob("*")), *sorted(place.glob("annotations/*"))] if place.is_dir() else [place]:
        if file.name.lower().endswith((".json", ".json.gz")):
            with suppress(InputError):  # any other JSON file has no terms to keep
                terms: _Terms = read_json(file, _Terms, "")
                own = [image for image in terms.images if str(image.get("file_name")).replace("\\", "/") in images]
                kept = (
                    {key: image[key] for key in image if re.search("^(file_name|license)$|url$", key)} for image in own
                )
                terms.images = [image for image in kept if len(image) > 1]
                if own and (terms.info or terms.licenses or terms.images):
                    yield "coco-credit.json", msgspec.json.format(msgspec.json.encode(terms))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
