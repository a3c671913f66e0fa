"""The report of a detector."""

import numpy as np
from markupsafe import Markup

from harness.data.records import Flags
from harness.errors import counted
from harness.report.finding import finding
from harness.report.html.charts import Bar, Delta, Heading, bars, deltas, table
from harness.report.html.detection_charts import Diagnosis, cost_map
from harness.report.html.detection_examples import Mistakes
from harness.report.html.examples import Style
from harness.report.html.explorer import EXAMPLES_OF_A_SLICE, EXAMPLES_OVERALL, Panel, explorable
from harness.report.html.overview import MOST_ROWS, Overview, View
from harness.report.html.page import Figure, Section, page, score_figure, side_by_side, stacked
from harness.report.html.provenance import provenance, public_name, public_notes
from harness.report.text import percent, rounded, sizes_of
from harness.scoring.entry import Entry
from harness.scoring.errors import ERROR_TYPES, Errors
from harness.scoring.matching import find_overlaps
from harness.scoring.protocols import rank
from harness.scoring.result import Effect, Result, Slice

MOST_CLASS_CURVES = 4000
"""A diagnosis takes time for each class of each slice. Past this many, slices go without one."""
MOST_COST_ROWS = 60
LEGEND: dict[Style, str] = {
    "miss": "missed label",
    "alarm": "false alarm",
    "label": "other label",
    "prediction": "other prediction",
}


def detection_report(entry: Entry, result: Result) -> bytes:
    data, overall = entry.data, result.overall
    overview = Overview([slice_view(result, row) for row in range(len(result.slices))], "labels")
    insight = _Insight(entry, result)
    panels = [insight.panel(view) for view in overview.opened]
    threshold = "any score" if result.threshold is None else f"scores of {result.threshold:.4g} and up"
    squares = " Boxes are the squares that the centre protocol compares." if result.protocol == "centre" else ""
    scoring = {"Protocol": result.protocol, "Threshold": f"Recall, misses and false alarms count {threshold}"}
    before = [*overview.sections(), _classes(result), effects_section(result.effects)]
    after = [insight.section(overview), provenance(entry, scoring, result.resamples, result.seed)]

    def write(mistakes: Markup, appendix: Markup) -> bytes:
        return page(
            f"{public_name(result.model)} on {result.data}",
            [*before, Section("Worst mistakes", mistakes, f"Over all images, at {threshold}.{squares}"), *after],
            kind="Detection report",
            facts=[*sizes_of(overall), f"{result.protocol} protocol", f"counts at {threshold}"],
            figures=headline_figures(overall),
            finding=finding(result),
            notes=public_notes(result.notes),
            styles=["explorer.css"],
            script="explorer.js",
            appendix=appendix,
        )

    galleries = insight.mistakes.misses, insight.mistakes.alarms
    worst = [one.worst(data, np.ones(len(one.rows), bool), EXAMPLES_OVERALL) for one in galleries]
    return explorable(data, worst, panels, LEGEND, write)


class _Insight:
    """What lies behind each slice's score."""

    def __init__(self, entry: Entry, result: Result) -> None:
        self.data, self.result = entry.data, result
        ranked = rank(entry.data, entry.detections)
        self.errors = Errors.of(ranked, find_overlaps(ranked.labels, ranked.detections))
        self.mistakes = Mistakes(entry.data, self.errors, result.threshold)
        self.whole = Diagnosis.of(self.errors, np.ones(len(entry.data.images), bool), result.threshold)
        self.types = [kind for kind in ERROR_TYPES if len(entry.data.classes) > 1 or kind not in ("class", "both")]
        self.diagnoses: dict[int, Diagnosis] = {}
        self.curves = 0

    def panel(self, view: View) -> Panel:
        data, misses, own = self.data, self.mistakes.misses, self.result.slices[view.row]
        if own.false_alarms is None:  # a slice of labels, in which no false alarm can lie
            chosen = view.among(self.errors.ranked.labels.attributes)[misses.rows]
            return Panel(view, headline_figures(own), Markup(), [misses.worst(data, chosen, EXAMPLES_OF_A_SLICE)])
        images = view.among(data.images.attributes)
        worst = [one.worst(data, images[one.image], EXAMPLES_OF_A_SLICE) for one in (misses, self.mistakes.alarms)]
        return Panel(view, headline_figures(own), self._charts(view, images), worst)

    def section(self, overview: Overview) -> Section:
        """Call it after `panel`, whose diagnoses it lists."""
        intro = (
            "Error types follow TIDE (Bolya et al., 2020) and count boxes of every score. Each cost is the AP50 "
            "gained by fixing that type alone, so the costs need not add up."
        )
        if self.whole is None:
            return Section("Error types", Markup())
        weakest = [view for view in overview.opened if len(view.where) == 1 and view.row in self.diagnoses]
        listed = [view for views in overview.rows.values() for view in views if view in weakest[:MOST_COST_ROWS]]
        if self.curves > MOST_CLASS_CURVES:
            intro += f" With this many classes, only {counted(len(self.diagnoses), 'slice')} could be priced."
        if len(listed) < len(weakest):
            intro += f" The weakest {len(listed)} slices are listed."
        views: dict[Heading, View] = {next(iter(view.where.items())): view for view in listed}
        rows = {("overall",): self.whole} | {heading: self.diagnoses[view.row] for heading, view in views.items()}
        by_slice = cost_map(rows, self.types, {heading: view.link for heading, view in views.items()})
        charts = self.whole.charts("overall", self.types)
        return Section("Error types", side_by_side([stacked(charts), by_slice] if views else charts), intro)

    def _charts(self, view: View, images: Flags) -> Markup:
        labels = self.errors.ranked.labels
        self.curves += len(np.unique(labels.category[images[labels.image]]))
        if self.curves > MOST_CLASS_CURVES or not (own := Diagnosis.of(self.errors, images, self.result.threshold)):
            return Markup()
        self.diagnoses[view.row] = own
        return side_by_side(own.charts("this slice", self.types, self.whole))


def slice_view(result: Result, row: int) -> View:
    one, by_ap = result.slices[row], result.slices[row].judged_by == "ap50"
    measure, overall = ("AP50", result.overall.ap50) if by_ap else ("recall", result.overall.recall)
    return View(one.where, measure, one.score, one.score_interval, overall, one.labels, one.verdict, one.flagged, row)


def headline_figures(one: Slice) -> list[Figure]:
    recall = score_figure("Recall", one.recall, one.recall_interval)
    size = [Figure("Labels", f"{one.labels:,}", f"in {counted(one.images, 'image')}")] if one.where else []
    if one.false_alarms is None:
        return [recall, *size]
    alarms = Figure("False alarms an image", f"{one.false_alarms_per_image:.2f}", f"{one.false_alarms:,} in all")
    if one.false_alarms_per_km2 is not None:
        alarms = Figure("False alarms a km²", rounded(one.false_alarms_per_km2), alarms.remark)
    scores = [score_figure("AP50", one.ap50, one.interval), recall]
    return [*(scores if one.judged_by == "ap50" else scores[::-1]), alarms, *size]


def _classes(result: Result) -> Section:
    scored = sorted((one for one in result.classes if one.labels), key=lambda one: one.ap50 or 0)
    charts = []
    if len(scored) > 1:
        rows = [Bar(one.name, one.ap50, note=f"{one.labels:,}") for one in scored[:MOST_ROWS]]
        cut = f"The weakest {len(rows)} of {len(scored):,}. All are in --json." if len(rows) < len(scored) else ""
        overall = result.overall.ap50
        charts.append(bars(rows, title="class", measure="AP50", overall=overall, note_title="labels", footnote=cut))
    if result.coco:
        numbers = ["overall", *map(percent, result.coco.values())]
        charts.append(table(["", *result.coco], [numbers], title="COCO's twelve numbers"))
    return Section("Classes" if len(scored) > 1 else "COCO", stacked(charts))


def effects_section(effects: list[Effect]) -> Section:
    """Each is turned so that it is a cost, as in the terminal."""
    by_attribute: dict[str, list[Delta]] = {}
    largest = sorted(effects, key=lambda effect: -abs(effect.delta or 0))[: 2 * MOST_ROWS]
    for effect in largest:
        sign = -1 if (effect.delta or 0) > 0 else 1
        worse, better = (effect.value, effect.baseline)[::sign]
        ends = sorted(sign * end for end in effect.interval or ())
        cost = None if effect.delta is None else sign * effect.delta
        row = Delta(f"{worse} against {better}", cost, (ends[0], ends[1]) if ends else None, note=f"{effect.pairs:,}")
        by_attribute.setdefault(effect.attribute, []).append(row)
    reach = max((abs(end) for one in largest for end in (one.delta or 0, *(one.interval or ()))), default=0)
    intro = (
        "The change in AP50 between twins: the same streets and vehicles with one thing changed. "
        "A point is filled if its interval excludes zero."
    )
    if len(largest) < len(effects):
        intro += f" These are the largest {len(largest)} of {len(effects):,}."
    charts = (
        deltas(rows, title=attribute, measure="AP50", note_title="pairs", reach=reach)
        for attribute, rows in by_attribute.items()
    )
    return Section("Paired effects", side_by_side(charts), intro)
