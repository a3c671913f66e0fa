"""Giving a user's own images attributes, as a sheet that `eval` and `study plan` read."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from harness.data.attributes import TAG_REVIEW, TAG_SOURCE
from harness.data.files import files_sha256, write_whole
from harness.data.image_folder import unlabelled
from harness.data.images import image_size, read_image
from harness.data.load import load_dataset
from harness.data.progress import Progress
from harness.data.records import UNKNOWN
from harness.data.spreadsheet import inert_csv, is_formula
from harness.errors import InputError, counted
from harness.models.captioner import Unanswered
from harness.models.detector import Request
from harness.synthesis.generative.calls import Call, Caller, Pacing, Tally, key_of
from harness.synthesis.generative.extraction import AttributeReader, Question
from harness.synthesis.generative.journal import Journal, Reply, opened
from harness.synthesis.generative.matching import Matcher
from harness.synthesis.generative.readers import load_reader, reader_spec

MOST_SIDE = 1024
"""Larger images are shrunk: a scene's kind needs no more, and a request has a limit."""
_PACING = ("concurrency", "attempts", "delay", "timeout")


@dataclass(frozen=True)
class Tagged:
    file: str
    values: dict[str, str]
    doubts: list[str]
    """Why a person should look at it."""


@dataclass(frozen=True)
class Tags:
    """Model-labelled attributes. After a dry run, there are no rows."""

    out: Path
    model: str
    images: int
    rows: list[Tagged]
    calls: int
    """The replies that this run received."""
    due: int
    """The calls that remain."""
    paid: bool
    new_values: dict[str, list[str]]
    stopped: str | None = None
    """Why some images have no row yet."""

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        names = self.rows[0].values if self.rows else {}
        return {name: dict(Counter(row.values[name] for row in self.rows).most_common()) for name in names}

    def to_json(self) -> str:
        fields = msgspec.to_builtins(self, enc_hook=str) | {"counts": self.counts, "labelled": "model-labelled"}
        return msgspec.json.encode(fields).decode()


def tag_images(
    source: Path,
    model: str,
    out: Path,
    request: Request,
    matcher: Matcher,
    budget: int | None,
    dry_run: bool,
    overwrite: bool,
    progress: Progress,
) -> Tags:
    backend, question = reader_spec(model).backend, Question(matcher.taxonomy)
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise InputError(f"{out}: --out must be a file whose name ends in .csv.")
    pacing = _pacing(request, budget, backend)
    paid = backend == "gemini" or (backend == "python" and budget is not None)
    args = {name: text for name, text in request.args.items() if name not in _PACING}
    files = _files(source)
    needs_no_key = dry_run and backend == "gemini"
    reader = None if needs_no_key else load_reader(model, replace(request, args=args | pacing.model_args(backend)))
    asked = model, args, getattr(reader, "identity", None), question.text
    calls = [
        Call(key_of(*asked, files_sha256([path])), partial(_read, reader, path, question)) for path in files.values()
    ]

    with opened(out.with_suffix(".journal"), create=not dry_run) as journal:
        if not (dry_run or overwrite):
            _refuse_to_replace(out, journal)
        caller, tally = Caller(journal, pacing, progress, sends=not dry_run), Tally("tagging", model, paid)
        replies = caller.replies(tally, calls)
        due = len({call.key for call, reply in zip(calls, replies, strict=True) if reply is None})
        if dry_run:
            return Tags(out, model, len(files), [], 0, due, paid, {})
        answered = ((file, reply) for file, reply in zip(files, replies, strict=True) if reply is not None)
        if rows := [_tagged(file, reply, question, matcher) for file, reply in answered]:
            if not overwrite:  # it may have been edited meanwhile
                _refuse_to_replace(out, journal)
            _write(out, rows, model, journal)
        if stopped := _unfinished(out, len(rows), len(files), caller, tally, journal) if due else None:
            progress.say(stopped)
    grown = {name: values[len(question.taxonomy.values(name)) :] for name, values in matcher.taxonomy.table().items()}
    new_values = {name: values for name, values in grown.items() if values}
    return Tags(out, model, len(files), rows, tally.new, due, paid, new_values, stopped)


def _pacing(request: Request, budget: int | None, backend: str) -> Pacing:
    given = {name: text for name, text in request.args.items() if name in _PACING}
    usual = {"concurrency": 1} if backend == "python" else {}  # a user's code may not be safe in threads
    try:
        return msgspec.convert(usual | given | {"budget": budget}, Pacing, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"--budget or --model-arg: {error}.") from error


def _files(source: Path) -> dict[str, Path]:
    """By the name that the sheet will give. A file that is no image is refused before any call is paid for."""
    data = unlabelled(source) if source.is_dir() else load_dataset(source)
    if not len(data.images):
        raise InputError(f"{source}: holds no images. Give a folder of them, or a label file.")
    files = {file: data.image_path(row) for row, file in enumerate(data.images.files)}
    for path in files.values():
        image_size(path)
    return files


def _read(reader: AttributeReader | None, path: Path, question: Question) -> Reply | Unanswered:
    assert reader is not None
    image = Image.fromarray(read_image(path))
    image.thumbnail((MOST_SIDE, MOST_SIDE), Image.Resampling.LANCZOS)
    reply = reader.read(np.array(image), question)
    return reply if isinstance(reply, Unanswered) else Reply(reply)


def _tagged(file: str, reply: Reply | Unanswered, question: Question, matcher: Matcher) -> Tagged:
    reading = reply if isinstance(reply, Unanswered) else question.parse(reply.text)
    if isinstance(reading, Unanswered):
        return Tagged(file, dict.fromkeys(question.taxonomy.names, UNKNOWN), [f"no usable reply: {reading.reason}"])
    matches = {name: matcher.match(name, said) for name, said in reading.values.items()}
    doubts = [] if reading.top_down else ["the view may not be top-down"]
    for name, match in matches.items():
        if match.needs_review:
            outcome = {"similar": f"was taken for {match.value}", "new": "is a new value"}.get(match.how, "is no value")
            doubts.append(f"{name}: {match.said[:80]!r} {outcome}")
    return Tagged(file, {name: match.value for name, match in matches.items()}, doubts)


def _write(out: Path, rows: Sequence[Tagged], model: str, journal: Journal) -> None:
    source = f"model-labelled by {model}"
    # An apostrophe would disarm a file's name too, but then it would name no file.
    cells = (
        [f"./{row.file}" if is_formula(row.file) else row.file, *row.values.values(), source, "; ".join(row.doubts)]
        for row in rows
    )
    content = inert_csv(["file_name", *rows[0].values, TAG_SOURCE, TAG_REVIEW], cells)
    if journal.reply(key := _sheet_key(hashlib.sha256(content).hexdigest())) is None:
        journal.keep(key, "sheet", model, Reply(out.name))
    write_whole(out, content)


def _refuse_to_replace(out: Path, journal: Journal) -> None:
    """A person's corrections must not be lost, so the journal knows each sheet that was written."""
    if out.exists() and journal.reply(_sheet_key(files_sha256([out]))) is None:
        # Another --out has another journal, and so would pay for every image again.
        raise InputError(f"{out}: was edited, or not written by this command. Rename it, or add --overwrite.")


def _sheet_key(checksum: str) -> str:
    return key_of("sheet", checksum)


def _unfinished(out: Path, done: int, total: int, caller: Caller, tally: Tally, journal: Journal) -> str:
    state = f"{out}: has {done:,} of {counted(total, 'image')}." if done else f"{out}: no image is tagged yet."
    if caller.stopped_by == "budget":
        return f"{state} The budget is spent, after {counted(journal.spent, 'paid call')}. Raise --budget to go on."
    [(reason, _)] = (tally.failed or tally.refused).most_common(1)
    return f"{state} Calls kept failing ({reason}). The same command asks for only the other images."
