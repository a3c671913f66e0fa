"""Finds the folder that a run belongs in, and which of the answers there still hold."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import numpy as np

from harness.data.records import Dataset
from harness.errors import InputError, listing
from harness.runs.answer import Answer
from harness.runs.decoding import digest_of
from harness.runs.folder import RunFolder
from harness.runs.inference import Predictor
from harness.runs.record import RunRecord, sha256_of

RUNS = Path("runs")


@contextmanager
def claimed(
    record: RunRecord, predictor: Predictor, data: Dataset, out: Path | None, overwrite: bool
) -> Iterator[tuple[RunFolder, dict[str, Answer]]]:
    """Lock a folder that is new or holds this very run, and yield it with the answers that can be kept."""
    for path in [out] if out else _default_folders(record):
        folder = RunFolder(path)
        with _locked(path):
            if not folder.record_file.exists() and folder.holds_files_of_a_run():
                # Perhaps a data set's own labels.json.gz, which not even --overwrite may delete.
                raise InputError(f"{path}: has no run.json, but files that a run would replace. Choose another --out.")
            if overwrite:
                folder.clear()
            answers = _answers_to_keep(folder, record, predictor, data)
            if isinstance(answers, dict):
                yield folder, answers
                return
    raise InputError(f"{out}: {answers}. Choose another --out, or pass --overwrite to replace it.")


def is_current(answers: dict[str, Answer], data: Dataset, row: int) -> bool:
    """Whether the image has an answer, and its file has not changed since."""
    answer = answers.get(data.images.files[row])
    return answer is not None and answer.digest == digest_of(data, row)


def _answers_to_keep(
    folder: RunFolder, record: RunRecord, predictor: Predictor, data: Dataset
) -> dict[str, Answer] | str:
    """The folder's answers, or why it cannot be used."""
    if not folder.record_file.exists():
        return {}
    if differences := list(record.differences(folder.record())):
        if folder.answer_files():
            return f"holds a run that differs in its {listing(differences)}"
        folder.clear()
    answers = folder.answers(data.classes, pieces=True)
    if predictor.info.hash_is_complete:
        return answers

    # Python code can load weights that no hash covers, so it must first repeat its fullest answer.
    boxes = {row: answer_size(answers[file]) for row, file in enumerate(data.images.files) if file in answers}
    for row in sorted(boxes, key=lambda row: -boxes[row]):
        if boxes[row] and is_current(answers, data, row):
            same = are_alike(answers[data.images.files[row]], next(predictor.answers(data, [row])))
            return answers if same else "holds a run whose predictions this model does not repeat"
    if any(map(answer_size, answers.values())):
        return "holds a run with no unchanged image on which to check that this is the same model"
    folder.clear()  # blank answers prove nothing about the model, and nothing is lost with them
    return {}


def answer_size(answer: Answer) -> int:
    return len(answer.found) + sum(len(claim.caption) for claim in answer.claims)


def are_alike(before: Answer, now: Answer) -> bool:
    return (
        np.array_equal(before.found.classes, now.found.classes)
        and np.allclose(before.found.boxes, now.found.boxes, atol=0.01)
        and np.allclose(before.found.scores, now.found.scores, atol=1e-5)
        and [claim.caption for claim in before.claims] == [claim.caption for claim in now.claims]
    )


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = filelock.FileLock(path / ".lock", timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout as error:
        raise InputError(
            f"{path}: another evaluation is writing here. Wait for it, or choose another --out."
        ) from error
    except OSError as error:
        raise InputError(f"{path}: cannot be a run folder ({error.strerror}). Choose another --out.") from error
    try:
        yield
    finally:
        lock.release()


def _default_folders(record: RunRecord) -> Iterator[Path]:
    """Named after what was run, so that the same command finds its run again."""
    model = re.split(r"[/\\]", record.model.spec)[-1].removeprefix("python:")
    words = (re.sub(r"[^\w.]+", "-", word).strip("-.")[:48] for word in (model, record.data.name))
    name = "_".join([*words, sha256_of(record.identity())[:8]])
    return (RUNS / (name if attempt == 1 else f"{name}-{attempt}") for attempt in itertools.count(1))
