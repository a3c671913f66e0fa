"""Prompts, images, their attributes, and the edits that even those out."""

import math
from collections import Counter
from collections.abc import Sequence

from harness.data.records import UNKNOWN
from harness.models.captioner import Unanswered
from harness.synthesis.generative.balance import plan_edits
from harness.synthesis.generative.calls import Call, key_of
from harness.synthesis.generative.config import in_config_terms
from harness.synthesis.generative.desk import Desk, in_words
from harness.synthesis.generative.extraction import Question
from harness.synthesis.generative.journal import Edit, Reply
from harness.synthesis.generative.matching import Matcher
from harness.synthesis.generative.prompts import drawn_values, model_seed
from harness.synthesis.generative.samples import Original, Sample

ROUNDS, LEAST_ROUND = 8, 8
"""Edits are planned a round at a time, so that each round makes up for the failures of the last."""
MOST_DUE_SHARE = 0.1
"""With more of the images still to come, the histograms are too uncertain to spend edits on."""
MOST_FRUITLESS_EDITS = 10


class Imaging:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._config, self._taxonomy = desk, desk.job.config, desk.job.taxonomy
        self._question = Question(self._taxonomy)
        self._matcher = Matcher(self._taxonomy, self._config.matching.encoder, self._config.matching.threshold)
        self._seen: set[str] = set()

    def generated(self) -> list[Sample]:
        config, samples = self._config, []
        for number in range(config.images):
            values = drawn_values(self._taxonomy, config.seed, number)
            brief = config.prompts.for_image(values, config.objects.drawn(config.seed, number))
            samples.append(Sample(values, brief, model_seed(config.seed, number)))
        return self._realised(samples, "images")

    def edited(self, generated: Sequence[Sample]) -> list[Sample]:
        config, journal, targets = self._config, self._desk.journal, self._taxonomy.table()
        if not config.edits:
            return []
        # A prompt cannot ask to keep a value that is unknown.
        sources = {one.image.sha256: one for one in generated if one.is_kept and UNKNOWN not in one.values.values()}
        values = {name: sample.values for name, sample in sources.items()}
        plan = [
            edit
            for edit in dict.fromkeys(journal.edits())
            if edit.source in values
            and edit.target in targets.get(edit.attribute, ())
            and edit.target != values[edit.source][edit.attribute]
        ][: config.edits]
        samples = self._realised([self._edit(sources[edit.source], edit) for edit in plan], "edits")
        due = sum(sample.is_due for sample in generated)
        while left := config.edits - len(plan):
            count = min(left, max(math.ceil(config.edits / ROUNDS), LEAST_ROUND))
            kept = [sample.values for sample in samples if sample.is_kept]
            fresh = plan_edits(targets, values, kept, plan, hopeless(samples), count, config.seed)
            if not fresh and not any(sample.is_due for sample in (*generated, *samples)):
                break
            if not (fresh and self._desk.caller.is_sending and due <= MOST_DUE_SHARE * len(generated)):
                return samples + self._realised([Sample({}, "", 0, is_due=True) for _ in range(left)], "edits")
            journal.plan(fresh)
            plan += fresh
            samples += self._realised([self._edit(sources[edit.source], edit) for edit in fresh], "edits")
        return samples

    def _edit(self, source: Sample, edit: Edit) -> Sample:
        brief = self._config.prompts.for_edit(source.values, edit.attribute, edit.target)
        return Sample(source.values | {edit.attribute: edit.target}, brief, model_seed(edit), source, edit)

    def _realised(self, samples: list[Sample], step: str) -> list[Sample]:
        self._write(samples)
        self._paint(samples, step)
        self._read([sample for sample in samples if not sample.rejection])
        return samples

    def _write(self, samples: Sequence[Sample]) -> None:
        for sample in samples:
            sample.prompt = sample.brief
        if not (role := self._desk.cast.writer):
            return

        def call(sample: Sample) -> Call:
            instruction = self._config.prompts.for_writer(sample.brief)
            key = key_of("write", role.identity, instruction, sample.seed)
            return Call(key, lambda: in_words(role.model.write(instruction, sample.seed)))

        calls = [None if sample.is_due else call(sample) for sample in samples]
        for sample, _, reply in self._desk.ask("prompts", role, samples, calls):
            if isinstance(reply, Reply):
                sample.prompt, sample.is_written = reply.text.strip(), True

    def _paint(self, samples: Sequence[Sample], step: str) -> None:
        cast = self._desk.cast
        role = cast.editor if step == "edits" and cast.editor else cast.maker

        def painted(sample: Sample) -> bytes | Unanswered:
            if sample.source and cast.editor:
                return cast.editor.model.edit(
                    sample.source.image.pixels(self._desk.journal), sample.prompt, sample.seed
                )
            return cast.maker.model.make(sample.prompt, sample.seed)

        def call(sample: Sample) -> Call:
            key = key_of("paint", role.identity, sample.prompt, sample.seed, sample.edit and sample.edit.source)
            return Call(key, lambda: Original.reply(painted(sample)))

        calls = [None if sample.is_due else call(sample) for sample in samples]
        for sample, made, reply in self._desk.ask(step, role, samples, calls):
            if isinstance(reply, Unanswered):
                sample.rejection = f"no image ({reply.reason})"
                continue
            sample.original = Original.of(made.key, reply)
            if sample.image.sha256 in self._seen:
                sample.rejection = "a copy of another image"
            self._seen.add(sample.image.sha256)

    def _read(self, samples: Sequence[Sample]) -> None:
        role, question, journal = self._desk.cast.reader, self._question, self._desk.journal
        asked = key_of("read", role.identity, self._taxonomy.table())

        def call(image: Original) -> Call:
            return Call(key_of(asked, image.sha256), lambda: in_words(role.model.read(image.pixels(journal), question)))

        calls = [None if sample.is_due else call(sample.image) for sample in samples]
        for sample, _, reply in self._desk.ask("attributes", role, samples, calls):
            reading = question.parse(reply.text) if isinstance(reply, Reply) else reply
            if isinstance(reading, Unanswered):
                sample.rejection = f"no attributes ({in_config_terms(reading.reason)})"
                if isinstance(reply, Reply):
                    self._desk.count_as_refused("attributes", role, reading.reason)
            elif not reading.top_down:
                sample.rejection = "not top-down"
            else:
                sample.matches = {name: self._matcher.match(name, said) for name, said in reading.values.items()}
                if sample.edit and sample.values != sample.asked:
                    missed = sample.values[sample.edit.attribute] != sample.edit.target
                    sample.rejection = "the edit missed its target" if missed else "the edit changed another attribute"


def hopeless(edits: Sequence[Sample]) -> list[tuple[str, str]]:
    """Targets that the editor has never reached. Being the rarest, they would draw all the edits that are left."""
    settled = [((one.edit.attribute, one.edit.target), one.is_kept) for one in edits if one.edit and not one.is_due]
    reached = {target for target, is_kept in settled if is_kept}
    tries = Counter(target for target, _ in settled)
    return [target for target, count in tries.items() if count >= MOST_FRUITLESS_EDITS and target not in reached]
