"""`harness submit`: writes a submission beside its place, validates it, and only then moves it there."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from harness.board.authoring import Ask, folder_name, write_card
from harness.board.card import CARD_FILE
from harness.board.contents import PREDICTIONS_FILE, Contents
from harness.board.packing import pack_entry
from harness.board.provenance import FORMAT_VERSION, RUN_FILE, Provenance, shareable_model
from harness.board.sources import board_labels, open_file, open_run
from harness.board.splits import covered_splits
from harness.board.submission import default_root
from harness.board.validation import Finding, Validator
from harness.data.catalogue import shipped_by_title
from harness.data.files import files_sha256
from harness.data.load import run_folder
from harness.data.records import Dataset
from harness.errors import InputError
from harness.runs.packed import Problems
from harness.runs.record import ModelRecord, RunRecord
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.study.arms import ARMS_FILE, Packing, ScoredOn
from harness.study.reporting import PACKED_SUFFIX, StoredStudy, largest_shift
from harness.version import __version__


@dataclass(frozen=True)
class _Source:
    name: str
    data: Dataset
    pack: Callable[[Path], dict[str, Any]]
    """Writes the predictions into a folder, and returns what `run.json` says of them."""
    model: ModelRecord | None = None
    notes: tuple[str, ...] = ()


def submit(
    source: str | Path,
    card_fields: dict[str, Any],
    *,
    card: str | Path | None = None,
    github: str | None = None,
    slug: str | None = None,
    submissions: str | Path | None = None,
    overwrite: bool = False,
    keep_all: bool = False,
    all_images_seen: bool = False,
    ask: Ask | None = None,
    **reading: Any,
) -> tuple[Path, Finding]:
    """`source` is a run, a file of predictions or captions, or a study. `reading` has options of `harness.score`."""
    Scoring(threshold=reading.get("threshold"))  # refuses one that is not finite
    root = default_root() if submissions is None else Path(submissions)
    opened = _open(Path(source), not keep_all, all_images_seen, reading)
    written, changes = write_card(card_fields, None if card is None else Path(card), opened.name, opened.model, ask)
    manifest = shipped_by_title()[str(opened.data.benchmark)].manifest
    place = Path(manifest.name, manifest.version, folder_name(written, github, slug))
    target = root / place
    if target.is_symlink() or (target.exists() and not overwrite):
        raise InputError(f"{target}: exists. Pass --overwrite to replace it and its card, or choose another --name.")

    with tempfile.TemporaryDirectory(prefix=".submit-", dir=_nearest_folder(root)) as scratch:
        draft = Path(scratch) / place
        draft.mkdir(parents=True)
        facts = opened.pack(draft)
        files = {path.name: files_sha256([path]) for path in sorted(draft.iterdir())}
        # The same predictions keep their date, which is what makes them the original of any later copy.
        earlier = Contents.read(target).run
        run = Provenance(
            format_version=FORMAT_VERSION,
            submitted=earlier.submitted if earlier and earlier.files == files else datetime.now(UTC),
            harness_version=__version__,
            benchmark=str(opened.data.benchmark),
            split=str(opened.data.split),
            labels_sha256=manifest.splits[str(opened.data.split)].labels_sha256,
            files=files,
            task=manifest.task,
            model=opened.model,
            **facts,
        )
        (draft / RUN_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(run), indent=2) + b"\n")
        (draft / CARD_FILE).write_bytes(msgspec.toml.encode(written))
        finding = Validator(root, Scoring(0)).check(draft, shown_as=target)
        if finding.problems:
            raise Problems([*finding.problems, "Nothing was written."])
        _move(draft, target, Path(scratch) / "replaced")
    finding.notes[:0] = [*opened.notes, *changes]
    return target, finding


def _open(path: Path, may_cut: bool, all_images_seen: bool, reading: dict[str, Any]) -> _Source:
    if path.name == ARMS_FILE or (path / ARMS_FILE).is_file():
        if reading:
            raise InputError(f"{path}: is a study, whose {ARMS_FILE} says how it is read. Leave those options out.")
        return _of_study(StoredStudy.open(path), may_cut)
    if (folder := run_folder(path)) is None:
        return _of_entry(path.stem, open_file(path, all_images_seen, **reading), None, may_cut)
    if (folder / CARD_FILE).is_file() and not (folder / "labels.json.gz").exists():
        raise InputError(
            f"{folder}: is a submission already. Edit its {CARD_FILE}, and check it with `harness validate`."
        )
    entry, record = open_run(folder, **reading)
    spec = shareable_model(record).spec
    name = re.sub(r"\.(onnx|pt|toml)$|@.*", "", re.split(r"[:/]", spec)[-1])
    return _of_entry(name or spec, entry, record, may_cut)


def _of_entry(name: str, entry: Entry, record: RunRecord | None, may_cut: bool) -> _Source:
    def pack(folder: Path) -> dict[str, Any]:
        splits = covered_splits(shipped_by_title()[str(entry.data.benchmark)], str(entry.data.split))
        facts: dict[str, Any] = {"origin": "eval" if record else "file"}
        facts["packing"] = pack_entry(folder / PREDICTIONS_FILE, entry, splits, may_cut)
        if entry.data.task == "payload":
            facts |= {"track": entry.track, "threshold": entry.threshold}
        if record:
            copied = ("created", "seconds", "stage_seconds", "settings", "environment")
            facts |= {name: getattr(record, name) for name in copied} | {"images_sha256": record.data.images_sha256}
        return facts

    return _Source(name, entry.data, pack, shareable_model(record) if record else None, entry.notes)


def _of_study(study: StoredStudy, may_cut: bool) -> _Source:
    arms = study.arms
    exact = study.measure(Scoring(0))  # refuses unequal budgets and different test sets
    _, data = board_labels(study.file, study.predictions(arms.runs[0])[0])

    def pack(folder: Path) -> dict[str, Any]:
        runs, packings = [], []
        for run in arms.runs:
            name = f"{run.arm}{'' if run.seed is None else f'-{run.seed}'}{PACKED_SUFFIX}"
            entry = Entry(str(run.budget), data, study.predictions(run)[1])
            # A second cut would be measured against the first, and the two could add up.
            is_cut = arms.packing is not None and arms.packing.least_score is not None
            packings.append(pack_entry(folder / name, entry, [str(data.split)], may_cut and not is_cut))
            runs.append(replace(run, predictions=name))
        before = arms.packing or Packing(largest_shift=0)
        cuts = [cut for cut in (before.least_score, *(one.least_score for one in packings)) if cut is not None]
        packed = replace(arms, runs=tuple(runs), test=ScoredOn(benchmark=data.benchmark, split=data.split))
        shift = before.largest_shift + largest_shift(exact, StoredStudy(folder / ARMS_FILE, packed).measure(Scoring(0)))
        packing = Packing(least_score=max(cuts, default=None), largest_shift=round(shift, 7))
        replace(packed, packing=packing).save(folder)
        return {"origin": "study"}

    return _Source(arms.name, data, pack)


def _nearest_folder(root: Path) -> Path:
    """On the same disk as the root, so that a rename can move the draft, and without making the root."""
    return next(folder for folder in (root.absolute(), *root.absolute().parents) if folder.is_dir())


def _move(draft: Path, target: Path, replaced: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with suppress(FileNotFoundError):
            target.rename(replaced)
        draft.rename(target)
    except BaseException:
        if replaced.exists() and not target.exists():
            replaced.rename(target)
        raise
