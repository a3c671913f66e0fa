"""Proposing boxes for every image that was kept."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from harness.models.box_replies import BoxAsker, CutOff
from harness.models.captioner import Unanswered
from harness.models.detector import Found
from harness.synthesis.generative.calls import Call, key_of
from harness.synthesis.generative.cast import Annotating, class_map
from harness.synthesis.generative.config import in_config_terms
from harness.synthesis.generative.desk import Desk, in_words
from harness.synthesis.generative.journal import Reply
from harness.synthesis.generative.merging import merged
from harness.synthesis.generative.samples import Sample, unlabelled
from harness.synthesis.review.proposals import Proposal

ANSWERED, CUT_OFF = "answered", "cut off"


def annotate(desk: Desk, samples: Sequence[Sample]) -> None:
    """An image waits until every annotator has replied, so that nobody reviews boxes that are about to change."""
    config = desk.job.config
    samples = [sample for sample in samples if not sample.rejection]
    ready = [not sample.is_due for sample in samples]
    found: dict[int, dict[str, Found]] = {id(sample): {} for sample in samples}
    for role in desk.cast.annotators:
        calls = [_call(desk, role, one) if is_ready else None for one, is_ready in zip(samples, ready, strict=True)]
        for sample, call, reply in desk.ask("boxes", role, samples, calls):
            boxes = _boxes(desk, role, sample, call, reply) if isinstance(reply, Reply) else reply
            if isinstance(boxes, Unanswered):
                sample.annotations[role.config.title] = in_config_terms(boxes.reason)
            else:
                sample.annotations[role.config.title] = CUT_OFF if isinstance(boxes, CutOff) else ANSWERED
                found[id(sample)][role.config.title] = boxes.take(boxes.scores >= role.config.least_score)
            if isinstance(reply, Reply) and (ending := sample.annotations[role.config.title]) != ANSWERED:
                desk.count_as_refused("boxes", role, ending)
    for sample in samples:
        if sample.is_due:
            continue
        # Kept without boxes, the image would turn every object in it into a false alarm.
        if list(sample.annotations.values()).count(ANSWERED) < config.merging.least_votes:
            sample.rejection = "too few annotators gave a whole answer"
            continue
        file = f"images/{sample.image.file(config.size)}"
        sample.boxes = [
            Proposal.of(file, config.objects.classes[group.category], group.mean, group.boxes)
            for group in merged(found[id(sample)], config.merging.overlap)
            if len(group.boxes) >= config.merging.least_votes
        ]


def _call(desk: Desk, role: Annotating, sample: Sample) -> Call:
    """Language models see the original, which has more detail. Detectors see what the benchmark will hold."""
    job, config, image = desk.job, role.config, sample.image

    def send() -> Reply | Unanswered:
        if isinstance(role.model, BoxAsker):
            return in_words(role.model.ask(image.pixels(desk.journal)))
        image.saved(desk.journal, job)
        return _stored(next(role.model.answers(unlabelled(job, [sample]), [0])).found)

    tiled = job.config.rules.protocol == "centre" if config.tile == "auto" else config.tile
    seen = () if config.answers_in_words else (image.size(job.config.size), config.class_map, tiled)
    return Call(key_of("boxes", role.identity, job.config.objects.classes, image.sha256, *seen), send)


def _boxes(desk: Desk, role: Annotating, sample: Sample, call: Call, reply: Reply) -> Found | Unanswered:
    """In the benchmark's pixels and classes."""
    if not role.config.answers_in_words:
        return _found(reply)
    # Stored as well, so that freezing needs neither the key nor the model.
    key, seen = key_of("parsed", call.key, role.config.class_map), sample.image.size()
    if (parsed := desk.journal.reply(key)) is None:
        if desk.only_counts:
            return Found.nothing()
        assert isinstance(role.model, BoxAsker)
        boxes = role.model.parse(reply.text, *seen)
        parsed = (
            boxes if isinstance(boxes, Unanswered) else _stored(_mapped(boxes, class_map(desk.job, role, role.model)))
        )
        desk.journal.keep(key, "parsed boxes", role.config.model, parsed)
    if isinstance(parsed, Unanswered):
        return parsed
    found = _found(parsed)
    return replace(found, boxes=found.boxes * np.tile(np.divide(sample.image.size(desk.job.config.size), seen), 2))


def _mapped(found: Found, targets: Sequence[int | None]) -> Found:
    kept = found.take(np.array([targets[one] is not None for one in found.classes], bool))
    return replace(kept, classes=np.array([targets[one] for one in kept.classes], np.int64))


def _stored(found: Found) -> Reply:
    columns = [column.tolist() for column in (found.boxes, found.scores, found.classes)]
    return Reply(msgspec.json.encode([*columns, isinstance(found, CutOff)]).decode())


def _found(reply: Reply) -> Found:
    boxes, scores, classes, is_cut = msgspec.json.decode(reply.text)
    columns = np.array(boxes, np.float64).reshape(-1, 4), np.array(scores, np.float64), np.array(classes, np.int64)
    return (CutOff if is_cut else Found)(*columns)
