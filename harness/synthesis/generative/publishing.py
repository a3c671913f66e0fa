"""Writes the kept images as a benchmark, with the review's decisions, its card and each image's provenance."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from harness.data.benchmark import CARD_FILE, Status
from harness.data.benchmark_writer import write_benchmark
from harness.data.files import read_bytes, read_text, write_whole
from harness.data.geometry import areas
from harness.data.records import Attribute, Dataset, Labels
from harness.errors import InputError
from harness.synthesis.generative.card import card
from harness.synthesis.generative.config import REVIEW, Config, Job
from harness.synthesis.generative.desk import Desk
from harness.synthesis.generative.outcome import Outcome
from harness.synthesis.generative.samples import Sample, unlabelled
from harness.synthesis.review.proposals import DECISIONS_FILE, PROPOSALS_FILE, Picture, Proposals, Review
from harness.synthesis.review.rates import approval_rates

PROVENANCE_FILE, REJECTED_FILE, RECIPE_FILE = "provenance.jsonl", "rejected.jsonl", "recipe.json"
_LAST_FOLDER_FILE = "last-folder.txt"
"""Holds a relative path, as the project may be moved."""


def _proposals(job: Job, samples: Sequence[Sample]) -> Proposals:
    config, kept = job.config, [sample for sample in samples if sample.is_kept]
    return Proposals(
        classes=config.objects.classes,
        annotators=[one.title for one in config.annotators],
        images=[Picture(f"images/{one.image.file(config.size)}", *one.image.size(config.size)) for one in kept],
        boxes=[box for sample in kept for box in sample.boxes],
    )


def publish(desk: Desk, samples: Sequence[Sample], outcome: Outcome, status: Status) -> None:
    job, proposals = desk.job, _proposals(desk.job, samples)
    kept = [sample for sample in samples if sample.is_kept]
    is_new = not (job.out / PROPOSALS_FILE).exists()
    if is_new:
        # The review's files may only join a folder that is a benchmark already.
        boxes = {picture.file: sample.boxes for picture, sample in zip(proposals.images, kept, strict=True)}
        _write(desk, samples, Review(proposals, boxes), outcome, "draft")
        _inherit_decisions(job)
    proposals.save(job.out)
    write_whole(job.work / _LAST_FOLDER_FILE, os.path.relpath(job.out.resolve(), job.work.resolve()).encode())
    if not is_new or status == "frozen" or (job.out / DECISIONS_FILE).exists():
        review = Review.open(job.out)
        _write(desk, samples, review, outcome, status)
        if review.dropped and not outcome.calls_due:
            outcome.notes.append(
                f"Reviewed images that this config no longer gives: {len(review.dropped):,}. "
                "Their decisions are kept, and count again under the earlier config."
            )


def confirm_frozen(desk: Desk, samples: Sequence[Sample], outcome: Outcome) -> None:
    """Changes nothing, and is refused unless the version comes out the same."""
    job, review = desk.job, Review.open(desk.job.out)
    refusal = InputError(
        f"{job.out}: is frozen, and {job.file} or the review now gives something else. Set a new `version` "
        f"{'and `out` ' if job.config.out else ''}there: it keeps every reply and decision so far."
    )
    if read_bytes(job.out / RECIPE_FILE) != job.config.recipe() or review.proposals != _proposals(job, samples):
        raise refusal
    try:
        _write(desk, samples, review, outcome, "frozen")
    except InputError as error:
        raise (error if isinstance(error.__cause__, OSError) else refusal) from error


def _inherit_decisions(job: Job) -> None:
    """A new version starts with the decisions on the last, so that nobody reviews a box twice."""
    if (job.work / _LAST_FOLDER_FILE).exists() and not (job.out / DECISIONS_FILE).exists():
        earlier = job.work / read_text(job.work / _LAST_FOLDER_FILE) / DECISIONS_FILE
        if earlier.exists():
            write_whole(job.out / DECISIONS_FILE, read_bytes(earlier))


def _write(desk: Desk, samples: Sequence[Sample], review: Review, outcome: Outcome, status: Status) -> None:
    job, config, lines = desk.job, desk.job.config, msgspec.json.Encoder().encode_lines
    kept = [sample for sample in samples if sample.is_kept]
    outcome.review = approval_rates(review)
    files = {
        CARD_FILE: card(job, outcome, status).encode(),
        RECIPE_FILE: config.recipe(),
        PROVENANCE_FILE: lines([_history(config, one) | _labelling(config, one, review) for one in kept]),
        REJECTED_FILE: lines([{"reason": one.rejection} | _history(config, one) for one in samples if one.rejection]),
    }
    write_benchmark(
        _labelled(job, kept, review),
        job.out,
        name=config.name,
        version=config.version,
        status=status,
        taxonomy={name: list(balance.after) for name, balance in outcome.histograms.items()},
        files=files,
        content=lambda row: read_bytes(kept[row].image.saved(desk.journal, job)),
        progress=desk.progress,
    )


def _labelled(job: Job, kept: Sequence[Sample], review: Review) -> Dataset:
    """Only the taxonomy's attributes go on the images, as every field there becomes a slice."""
    data = unlabelled(job, kept)
    rows = [(row, box) for row, file in enumerate(data.images.files) for box in review.labels(f"images/{file}")]
    boxes = np.array([box.box for _, box in rows], np.float64).reshape(-1, 4)
    labels = Labels(
        np.array([row for row, _ in rows], np.int64),
        np.array([data.classes.index(box.category) for _, box in rows], np.int64),
        boxes,
        np.zeros(len(rows), bool),
        areas(boxes),
        {REVIEW: Attribute.of([box.state for _, box in rows])},
    )
    attributes = {name: Attribute.of([sample.values[name] for sample in kept]) for name in job.taxonomy.names}
    groups = Attribute.of([_group(sample) for sample in kept])
    return replace(data, images=replace(data.images, groups=groups, attributes=attributes), labels=labels)


def _group(sample: Sample) -> str:
    return (sample.source or sample).image.sha256[:16]


def _history(config: Config, sample: Sample) -> dict[str, Any]:
    models = {
        "writer": config.writer if sample.is_written else None,
        **({"editor": config.editor} if sample.edit else {"generator": config.generator}),
        "reader": config.reader,
    }
    edit = (
        sample.edit
        and sample.source
        and {
            "source": sample.source.image.file(config.size),
            "attribute": sample.edit.attribute,
            "target": sample.edit.target,
        }
    )
    return {
        "file_name": sample.original and sample.original.file(config.size),
        "original_sha256": sample.original and sample.original.sha256,
        "edit": edit,
        "asked": sample.asked,
        "brief": sample.brief,
        "prompt": sample.prompt,
        "seed": sample.seed,
        "models": {role: {"model": one.model, "args": one.args} for role, one in models.items() if one},
        "attributes": sample.matches,
        "annotators": {
            one.title: {"model": one.model, "args": one.args, "reply": sample.annotations[one.title]}
            for one in config.annotators
            if one.title in sample.annotations
        },
    }


def _labelling(config: Config, sample: Sample, review: Review) -> dict[str, Any]:
    file = f"images/{sample.image.file(config.size)}"
    return {
        "group": _group(sample),
        "review": review.image_state(file),
        "boxes": [
            {"bbox": box.box, "class": box.category, "annotators": box.annotators, "review": box.state}
            for box in review.boxes[file]
        ],
    }
