"""The report of the payload task."""

import numpy as np
from markupsafe import Markup

from harness.errors import counted
from harness.report.html.charts import Bar, Cell, Heading, Tone, bars, heat_map, table
from harness.report.html.examples import Style
from harness.report.html.explorer import EXAMPLES_OF_A_SLICE, EXAMPLES_OVERALL, Panel, explorable
from harness.report.html.overview import Overview, View
from harness.report.html.page import Figure, Section, page, score_figure, side_by_side
from harness.report.html.payload_examples import PayloadExamples
from harness.report.html.provenance import provenance, public_name, public_notes
from harness.report.payload_terminal import payload_finding
from harness.report.text import percent
from harness.scoring.entry import Entry
from harness.scoring.payload.result import METRICS, Confusion, PayloadResult, PayloadSlice
from harness.scoring.payload.scorer import Judged

LEGEND: dict[Style, str] = {
    "miss": "missed or misnamed payload",
    "alarm": "false alarm",
    "label": "label",
    "prediction": "detected drone",
    "point": "where the model points",
}


def payload_report(entry: Entry, result: PayloadResult) -> bytes:
    data, overall = entry.data, result.overall
    views = [
        View(one.where, "F1", *presence_of(one), overall.presence_f1, one.loaded, one.verdict, one.flagged, row)
        for row, one in enumerate(result.slices)
    ]
    overview, examples = Overview(views, "loaded"), PayloadExamples(entry, Judged.of(entry))
    heatmaps = examples.heatmaps()
    galleries = examples.mistakes() + heatmaps

    def panel(view: View) -> Panel:
        own, images = result.slices[view.row], view.among(data.images.attributes)
        worst = [one.worst(data, images[one.image], EXAMPLES_OF_A_SLICE) for one in galleries]
        size = Figure("Loaded drones", f"{own.loaded:,}", f"in {counted(own.images, 'image')}")
        return Panel(view, [*headline_figures(own), size], Markup(), worst)

    threshold = [] if result.threshold is None else [f"threshold {result.threshold:.4g}"]
    sizes = [counted(overall.images, "image"), counted(overall.drones, "drone"), f"{overall.loaded:,} loaded"]
    notes = public_notes(result.notes)
    if result.best_threshold not in (None, result.threshold):
        notes.append(f"Presence F1 on this data is best with --threshold {result.best_threshold:g}.")
    scoring = {"Track": ", ".join([result.track, *threshold]), "Caption parser": f"version {result.parser_version}"}
    before = [metrics_section(result), *overview.sections(), confusion_section(result.confusion)]
    after = [_times(result), provenance(entry, scoring, result.resamples, result.seed)]
    title = "Mistakes and heatmaps" if heatmaps else "Worst mistakes"
    intro = "Over all frames, zoomed on the drone."
    intro += " A heatmap glows where hiding a patch lowers the model's confidence." * bool(heatmaps)

    def write(mistakes: Markup, appendix: Markup) -> bytes:
        return page(
            f"{public_name(result.model)} on {result.data}",
            [*before, Section(title, mistakes, intro), *after],
            kind="Payload report",
            facts=[*sizes, result.track, *threshold],
            figures=headline_figures(overall),
            finding=payload_finding(result),
            notes=notes,
            styles=["explorer.css"],
            script="explorer.js",
            appendix=appendix,
        )

    worst = [one.worst(data, np.ones(len(one.rows), bool), EXAMPLES_OVERALL) for one in galleries]
    legend = {style: meaning for style, meaning in LEGEND.items() if style != "prediction" or examples.has_scores}
    return explorable(data, worst, [panel(view) for view in overview.opened], legend, write)


def presence_of(one: PayloadSlice) -> tuple[float | None, tuple[float, float] | None]:
    return one.presence_f1, one.intervals["presence_f1"]


def headline_figures(one: PayloadSlice) -> list[Figure]:
    others = {"precision": "Precision", "recall": "Recall", "type_f1": "Type F1", "pointing": "Pointing Game"}
    others |= {"no_answer_rate": "No answer"} if one.no_answer_rate else {}
    return [
        score_figure("Presence F1", *presence_of(one)),
        *(
            score_figure(title, score, one.intervals[field])
            for field, title in others.items()
            if (score := getattr(one, field)) is not None
        ),
    ]


def metrics_section(result: PayloadResult) -> Section:
    overall, rows, lines = result.overall, [], []
    for field, title in METRICS.items():
        trivial = [scores.get(field) for scores in result.baselines.values()]
        best = max((score for score in trivial if score is not None), default=None)
        score = getattr(overall, field)
        beaten = score is None or best is None or score > best
        tone: Tone = "plain" if beaten else "faint"
        rows.append(Bar(title, score, overall.intervals[field], percent(best), tone=tone, reference=best))
        if best is not None:
            lines.append([title, *map(percent, trivial)])
    names = [name.replace("-", " ") for name in result.baselines]
    tick = "The orange tick is the best trivial answer. A bar that does not pass it is grey."
    given = "They are given the labelled drones, so an end-to-end model starts behind them."
    charts = [
        bars(rows, title="This model", measure="score", note_title="trivial", footnote=tick),
        table(["", *names], lines, title="Answers that need no model", footnote=given) * bool(lines),
    ]
    return Section("Metrics", side_by_side(charts), "A dash is a metric that this model or data does not define.")


def confusion_section(confusion: Confusion) -> Section:
    given = [any(column) for column in zip(*confusion.counts, strict=True)]
    truths = [truth for truth, row in zip(confusion.truths, confusion.counts, strict=True) if any(row)]
    cells: dict[tuple[Heading, Heading], Cell] = {}
    for truth, row in zip(confusion.truths, confusion.counts, strict=True):
        for answer, count, is_given in zip(confusion.answers, row, given, strict=True):
            if truth in truths and (is_given or answer in truths):
                share, is_right = count / sum(row), answer == truth or (truth, answer) == ("no drone", "none")
                hint = f"{percent(share)}% of {truth}"
                cells[(truth,), ("answer", answer)] = Cell(f"{count:,}", share if is_right else -share, hint)
    footnote = (
        "Blue is right and orange is wrong, shaded by the share of the row. "
        "None is an unloaded drone, payload is one of no named kind, and missed is a drone that was not found."
    )
    chart = heat_map(cells, title="What it carries, and what the model says", corner="truth", footnote=footnote)
    return Section("Confusion", chart * bool(cells))


def _times(result: PayloadResult) -> Section:
    total = sum(result.seconds.values())
    rows = [
        [stage, f"{1000 * spent / result.overall.images:,.1f}", f"{spent:,.1f}", percent(spent / total)]
        for stage, spent in result.seconds.items()
        if total
    ]
    chart = table(["stage", "ms a frame", "seconds", "% of the time"], rows, title="Time in each stage")
    return Section("Time", chart * bool(rows))
