"""A study as one self-contained page."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from harness.errors import listing
from harness.report.html import charts
from harness.report.html.page import Figure, Section, definitions, page, stacked
from harness.report.text import percent, span
from harness.scoring.slices import slice_name
from harness.study import wording
from harness.study.result import Contrast, Gain, StudyResult
from harness.study.supplements import BASE, CONTINUED, RANDOM, TARGETED
from harness.study.wording import arm_name, contrast_name, points, points_span

MOST_ROWS = 40
_MEASURE = "AP50 gain"
_TERMS = {
    "Arms": "Every arm starts from the base model and trains for the same number of steps. "
    "Supplements have the same number of images.",
    "Gain": "The difference in AP50, in points, between two arms of the same seed, averaged over the seeds.",
    "Interval": "95%, over both the training seeds and the test set's groups. A filled point's interval excludes zero. "
    "Each holds on its own, so among many slices about one in twenty misses.",
    "Target": "A slice from which the targeted supplement was drawn.",
}


def study_page(result: StudyResult) -> bytes:
    headline = result.contrasts[0]
    places = {"overall": headline.overall, "on the targets": headline.on_targets, "elsewhere": headline.elsewhere}
    return page(
        result.name,
        [*study_sections(result), Section("How to read this", definitions(_TERMS))],
        kind="Supplementation study",
        facts=[result.data, wording.sizes(result), f"Targets: {listing(result.targets)}"],
        figures=[
            Figure(f"{contrast_name(headline)}, {place}", points(gain.delta), points_span(gain.interval))
            for place, gain in places.items()
        ],
        finding=wording.finding(result),
        notes=result.notes,
    )


def study_sections(result: StudyResult) -> list[Section]:
    """The body of the page, for a site to show in a shell of its own."""
    arms = [arm.name for arm in result.arms]
    control = BASE if BASE in arms else CONTINUED
    over_control = [one for one in result.contrasts if one.against == control]
    over_random = [one for one in result.contrasts if one.against.startswith(RANDOM)]
    return [
        Section("Arms", stacked([_arm_table(result), _gain_table(result)])),
        Section("Gains by slice", _slice_charts(over_control), f"Each arm, measured from “{arm_name(control)}”."),
        Section("Targeted against random", _slice_charts(over_random), "Targeted minus random, on the same budget."),
        Section("What got worse", _loss_table(result), "A fall whose interval holds zero may be chance."),
    ]


def _arm_table(result: StudyResult) -> Markup:
    rows = [
        (
            arm_name(arm.name),
            percent(arm.overall.ap50),
            span(arm.overall.interval),
            ", ".join(map(percent, arm.overall.by_seed)),
            f"{arm.images:,}",
            wording.count_range(arm, arm.on_target),
            wording.count_range(arm, arm.boxes),
            f"{arm.steps:,}" if arm.steps else "",
        )
        for arm in result.arms
    ]
    headings = "Arm", "AP50", "Interval", "By seed", "New images", "On target", "New boxes", "Steps"
    return charts.table(headings, rows, title="What each arm was given, and its score")


def _gain_table(result: StudyResult) -> Markup:
    rows = [
        [contrast_name(one), *(text for gain in (one.overall, one.on_targets, one.elsewhere) for text in _texts(gain))]
        for one in result.contrasts
    ]
    headings = "Arms", "Overall", "Interval", "On the targets", "Interval", "Elsewhere", "Interval"
    return charts.table(headings, rows, title="Gains in points of AP50")


def _loss_table(result: StudyResult) -> Markup:
    losses = [(one, gain) for one in result.contrasts if one.arm == TARGETED for gain in one.worse]
    losses.sort(key=lambda loss: loss[1].sign)
    rows = [
        (slice_name(gain.where), arm_name(one.against), *_texts(gain), "yes" if gain.sign else "no")
        for one, gain in losses[:MOST_ROWS]
    ]
    headings = "Slice", "Against", "Gain", "Interval", "Interval excludes 0"
    title = "Slices on which the targeted arm scored lower"
    return charts.table(headings, rows, title=title, footnote=_left_out(len(losses))) if rows else Markup()


def _slice_charts(contrasts: Sequence[Contrast]) -> Markup:
    """A chart for each attribute, all on one scale."""
    if not contrasts:
        return Markup()
    ends = (end for one in contrasts for gain in one.slices for end in gain.interval or (gain.delta or 0,))
    reach = max(map(abs, ends), default=0.0)
    attributes = dict.fromkeys(name for gain in contrasts[0].slices for name in gain.where)
    drawn = []
    for attribute in attributes:
        places = [at for at, gain in enumerate(contrasts[0].slices) if attribute in gain.where]
        places.sort(key=lambda at: not contrasts[0].slices[at].targeted)
        title = f"{attribute} ({_left_out(len(places))})" if len(places) > MOST_ROWS else attribute
        rows = list(_rows(contrasts, attribute, places[:MOST_ROWS]))
        drawn.append(charts.deltas(rows, title=title, measure=_MEASURE, reach=reach))
    return stacked(drawn)


def _rows(contrasts: Sequence[Contrast], attribute: str, places: Sequence[int]) -> Iterator[charts.Delta]:
    """A series is named by the arm in which the contrasts differ."""
    names = [arm_name(one.against if len({one.arm for one in contrasts}) == 1 else one.arm) for one in contrasts]
    for at in places:
        for contrast, name in zip(contrasts, names, strict=True):
            gain = contrast.slices[at]
            label = gain.where[attribute] + " (target)" * gain.targeted
            yield charts.Delta(label, gain.delta, gain.interval, name if len(contrasts) > 1 else "")


def _texts(gain: Gain) -> tuple[str, str]:
    return points(gain.delta), points_span(gain.interval)


def _left_out(rows: int) -> str:
    return f"{rows - MOST_ROWS:,} more are in the JSON" if rows > MOST_ROWS else ""
