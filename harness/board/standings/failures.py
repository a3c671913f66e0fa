"""An entry's worst mistakes, drawn on the images that come with the harness."""

import numpy as np
from markupsafe import Markup

from harness.api.entries import AnyResult
from harness.report.html import detection, payload
from harness.report.html.detection_examples import Mistakes
from harness.report.html.explorer import explorable
from harness.report.html.payload_examples import PayloadExamples
from harness.scoring.entry import Entry
from harness.scoring.errors import Errors
from harness.scoring.matching import find_overlaps
from harness.scoring.payload.scorer import Judged
from harness.scoring.protocols import rank

FAILURE_SPLIT = "mini"
_EXAMPLES = 6


def failure_galleries(entry: Entry, result: AnyResult) -> Markup:
    """A detector's mistakes are counted at the threshold of `result`, which may be that of a larger split."""
    if result.task == "payload":
        examples = PayloadExamples(entry, Judged.of(entry))
        galleries, legend = examples.mistakes() + examples.heatmaps(), payload.LEGEND
    else:
        ranked = rank(entry.data, entry.detections)
        errors = Errors.of(ranked, find_overlaps(ranked.labels, ranked.detections))
        mistakes = Mistakes(entry.data, errors, result.threshold)
        galleries, legend = [mistakes.misses, mistakes.alarms], detection.LEGEND
    worst = [one.worst(entry.data, np.ones(len(one.rows), bool), _EXAMPLES) for one in galleries]
    return Markup(explorable(entry.data, worst, [], legend, lambda body, _: body.encode(errors="replace")).decode())
