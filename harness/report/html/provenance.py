"""Where a result came from, without the folders of the machine that made it: reports get shared."""

import re
from pathlib import Path

from harness.errors import counted, listing
from harness.report.html.page import Section, definitions
from harness.runs.folder import RunFolder
from harness.runs.record import RunRecord
from harness.scoring.entry import Entry

MOST_NOTES = 20
_ROOTED = re.compile(r"""(?<![^\s'"(=:,\[])(?:[A-Za-z]:|~\w*|\.\.?)?[/\\](?!\s)(?:[^\n:]*[/\\])?""")
"""The folders of a path that starts at a root. They may hold spaces."""
_HUB_ID = re.compile(r"(hf|vlm|gemini):(\w[\w.-]*/\w[\w.-]*)(@[\w./-]+)?")
_BACKEND = re.compile(r"\w{2,}:(?!//)|")


def without_folders(text: str) -> str:
    return _ROOTED.sub("", text)


def public_name(spec: str) -> str:
    """A model's spec, or the value of one of its options, with a path cut down to its last part."""
    if (hub := _HUB_ID.fullmatch(spec)) and not Path(hub[2]).exists():
        return spec
    prefix = (_BACKEND.match(spec) or [""])[0]
    if " " in spec and not (prefix or _ROOTED.match(spec) or re.search(r"\.\w+$", spec)):
        return without_folders(spec)
    return prefix + re.split(r"[/\\]", spec.removeprefix(prefix).rstrip("/\\"))[-1]


def public_notes(notes: list[str]) -> list[str]:
    """A note about a file starts with its path, which may be a relative one."""
    shown = [re.sub(r"^[^\n:]*[/\\](?=[^\n:]*: )", "", without_folders(note)) for note in notes[:MOST_NOTES]]
    return shown + [f"And {counted(len(notes) - MOST_NOTES, 'more note')}, all in --json."] * (len(notes) > MOST_NOTES)


def provenance(entry: Entry, scoring: dict[str, str], resamples: int, seed: int) -> Section:
    unit = "images" if entry.data.images.groups is None else "groups"
    terms = {"Model": public_name(entry.model), "Data": entry.data.name, **scoring}
    terms["Intervals"] = f"{resamples:,} resamples of {unit}, seed {seed}" if resamples else "None: no resamples"
    return Section("Provenance", definitions(terms | (_of_run(RunFolder(entry.run).record()) if entry.run else {})))


def _of_run(record: RunRecord) -> dict[str, str]:
    model, settings, machine = record.model, record.settings, record.environment
    terms = {
        "Model options": listing((f"{name}={public_name(value)}" for name, value in model.args.items()), 20),
        "Class map": listing((f"{source}={target}" for source, target in settings.class_map.items()), 20),
        "Tiles": f"{settings.tile[0]}×{settings.tile[1]}, overlap {settings.overlap}" if settings.tile else "",
        "Rasters": listing(dict.fromkeys(map(str, (settings.rasters or {}).values())), 4),
        "Run": f"{record.created}, {record.seconds:,.1f} s for {counted(record.data.images, 'image')}",
        "Machine": f"{machine.processor}, {counted(machine.cores, 'core')}, {machine.system}; on {machine.device}",
        "Software": listing([f"Python {machine.python}", *map(" ".join, machine.libraries.items())], 20),
        "Weights SHA-256": model.weights_sha256,
        "Run's labels SHA-256": record.data.labels_sha256,
        "Images SHA-256": record.data.images_sha256 or "",
    }
    return {term: text for term, text in terms.items() if text not in ("", listing([]))}
