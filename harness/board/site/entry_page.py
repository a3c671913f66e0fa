"""What the page of one model or study shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from harness.board.standings.boards import Entrant
from harness.errors import counted, listing
from harness.report.finding import finding
from harness.report.html import detection, payload
from harness.report.html.charts import Delta, deltas
from harness.report.html.overview import Overview, View
from harness.report.html.page import Figure, Section, side_by_side
from harness.report.payload_terminal import payload_finding
from harness.scoring.payload.result import PayloadResult
from harness.scoring.result import Result
from harness.study import wording
from harness.study.page import study_sections
from harness.study.result import Contrast, Gain, StudyResult

_INTROS = {
    "Slices": "Each slice has its 95% interval, and the dashed line is the overall score. A slice more than a point "
    "below it is flagged, and weak if that is more than noise. Choose one to rank all entries by it.",
    "Map": "Cells are small, so they get no verdict.",
}


class _LinkedOverview(Overview):
    """A slice leads to the board, ranked by it."""

    def __init__(self, views: Sequence[View], size_noun: str, board_link: str) -> None:
        super().__init__(views, size_noun)
        self.board_link = board_link

    def link(self, view: View) -> str | None:
        key, *crossed_with = map("=".join, view.where.items())
        return None if crossed_with or view.score is None else f"{self.board_link}?{urlencode({'by': key})}"

    def sections(self) -> list[Section]:
        return [replace(one, intro=_INTROS.get(one.title, one.intro)) for one in super().sections()]


def model_content(result: Result | PayloadResult, board_link: str) -> dict[str, Any]:
    if isinstance(result, Result):
        views = [detection.slice_view(result, row) for row in range(len(result.slices))]
        sections = [*_LinkedOverview(views, "labels", board_link).sections(), detection.effects_section(result.effects)]
        return _content(detection.headline_figures(result.overall), finding(result), sections, result.notes)
    overall = result.overall.presence_f1
    views = [
        View(one.where, "F1", *payload.presence_of(one), overall, one.loaded, one.verdict, one.flagged, row)
        for row, one in enumerate(result.slices)
    ]
    sliced = _LinkedOverview(views, "loaded", board_link).sections()
    sections = [payload.metrics_section(result), *sliced, payload.confusion_section(result.confusion)]
    return _content(payload.headline_figures(result.overall), payload_finding(result), sections, result.notes)


def study_content(result: StudyResult) -> dict[str, Any]:
    name = wording.contrast_name(result.contrasts[0])
    figures = [
        Figure(f"{name}, {place}", wording.points(gain.delta), wording.points_span(gain.interval))
        for place, gain in pooled_gains(result.contrasts[0]).items()
    ]
    return _content(figures, wording.finding(result), study_sections(result), result.notes)


def pooled_gains(contrast: Contrast) -> dict[str, Gain]:
    return {"overall": contrast.overall, "on the targets": contrast.on_targets, "elsewhere": contrast.elsewhere}


def gain_charts(result: StudyResult) -> Markup:
    """A chart for each pair of arms, all on one scale."""
    charts = {
        wording.contrast_name(one): [
            Delta(place, gain.delta, gain.interval) for place, gain in pooled_gains(one).items()
        ]
        for one in result.contrasts
    }
    ends = (end for rows in charts.values() for row in rows for end in row.interval or (row.value or 0,))
    reach = max(map(abs, ends))
    return side_by_side(deltas(rows, title=name, measure="AP50", reach=reach) for name, rows in charts.items())


def run_facts(entrant: Entrant) -> dict[str, str]:
    """What `run.json` says. Only its checksums are checked: the rest is the submitter's word."""
    run = entrant.submission.run
    machine, packing = run.environment, run.packing
    facts = {
        "Predictions": {"eval": "Made by harness eval", "file": "Made elsewhere", "study": "A study's arms"}[
            run.origin
        ],
        "Submitted": f"{run.submitted:%Y-%m-%d}, with aerial-harness {run.harness_version}",
        "Track": run.track,
        "Threshold": None if run.threshold is None else f"{run.threshold:g}",
        "Run time": None if run.seconds is None else f"{run.seconds:,.1f} s on {run.split}",
        "Machine": machine and f"{machine.processor}, {counted(machine.cores, 'core')}; on {machine.device}",
        "Software": machine and listing([f"Python {machine.python}", *map(" ".join, machine.libraries.items())], 20),
        "Boxes": packing and f"{packing.boxes:,} kept of {packing.boxes_before:,}",
        "Labels SHA-256": run.labels_sha256,
        "Submission digest": entrant.submission.digest,
    }
    return {term: text for term, text in facts.items() if isinstance(text, str)}


def _content(figures: list[Figure], sentence: str, sections: list[Section], notes: list[str]) -> dict[str, Any]:
    return {"figures": figures, "finding": sentence, "sections": [one for one in sections if one.body], "notes": notes}
