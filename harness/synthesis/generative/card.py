"""A generated set's card, in the form that the Hub takes."""

from collections.abc import Sequence

import yaml

from harness.data.benchmark import Status
from harness.synthesis.generative.config import Job
from harness.synthesis.generative.outcome import Outcome
from harness.synthesis.markdown import escaped

_LIMITS = """\
- Attributes are model-labelled: they are what the reader saw, and the review does not cover them.
- A box marked `model-labelled` may be wrong, and an image that is not `reviewed` may lack boxes.
- The annotators, and models like them, score too well against boxes that they proposed.
- The images' scale is whatever the generator drew. Scores here need not carry over to real imagery."""


def card(job: Job, outcome: Outcome, status: Status) -> str:
    config, rates = job.config, outcome.review
    assert rates is not None
    front = {
        "pretty_name": config.name,
        "license": config.licence,
        "task_categories": ["object-detection"],
        "annotations_creators": ["machine-generated"],
        "tags": ["aerial", "synthetic"],
    }
    roles = {"Prompts": config.writer, "Images": config.generator, "Edits": config.editor if config.edits else None}
    models = [(role, one.model) for role, one in (roles | {"Attributes": config.reader}).items() if one]
    made = {"generated": outcome.generated, "edited": outcome.edited}
    fates = [
        (kind, fate, count)
        for kind, one in made.items()
        for fate, count in {"kept": one.kept, **one.rejected, "never finished": one.due}.items()
        if count
    ]
    counts = [
        (name, value, balance.before[value], count)
        for name, balance in outcome.histograms.items()
        for value, count in balance.after.items()
    ]
    sections = [
        f"---\n{yaml.safe_dump(front, sort_keys=False, allow_unicode=True)}---",
        f"# {config.name}, version {config.version} ({status})",
        config.description,
        "A diagnostic set made by generative models with `harness data generate`. It has one split, `test`, which is "
        f"scored under the `{config.rules.protocol}` protocol. Classes: {escaped(', '.join(config.objects.classes))}.",
        "```sh\nharness eval --model SPEC --benchmark FOLDER\n```",
        "## Models",
        _table([("Role", "Model"), *models, *(("Boxes", one.model) for one in config.annotators)]),
        "[provenance.jsonl](provenance.jsonl) has each image's prompts, models and review state, "
        "[rejected.jsonl](rejected.jsonl) the images that were left out, and [recipe.json](recipe.json) the settings.",
        "## Images",
        _table([("Images", "Fate", "Count"), *fates]),
        "An edit shares its source's `group`, so intervals resample the two together.",
        _table([("Attribute", "Value", "Generated", "With edits"), *counts]),
        "## Boxes",
        _table(rates.rows()),
        rates.summary(),
        "## Limits",
        _LIMITS,
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _table(rows: Sequence[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(escaped, row))} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])
