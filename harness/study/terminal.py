"""What `harness study` prints. It fits 80 columns."""

from collections.abc import Iterator

from rich.text import Text

from harness.errors import counted, listing, printable
from harness.report.text import cell, note_lines, percent, print_lines, span, title_line
from harness.scoring.slices import slice_name
from harness.study import wording
from harness.study.arms import ARMS_FILE
from harness.study.plan import Plan
from harness.study.result import Gain, StudyResult
from harness.study.supplements import TARGETED
from harness.study.wording import arm_name, points, points_span

_MOST_SLICES = 24
_ADVICE_STYLES = {"collect": "bold red", "label": "yellow", "nothing": "dim"}
_SIGN_STYLES = {1: "green", -1: "red", 0: ""}


def print_plan(plan: Plan) -> None:
    print_lines(_plan_lines(plan))


def print_study(result: StudyResult) -> None:
    print_lines(_study_lines(result))
    if result.page:
        print(f"Report: {printable(result.page)}")


def _plan_lines(plan: Plan) -> Iterator[Text]:
    yield Text()
    yield Text.assemble((printable(plan.data), "bold"), f": AP50 {percent(plan.ap50)}, {span(plan.interval)}")
    yield Text()
    yield Text(f"{'slice':<19}{'AP50':>6}{'to gain':>8}{'interval':>17}{'pool':>7}  what to do", "dim")
    for need in plan.needs[:_MOST_SLICES]:
        numbers = f"{percent(need.ap50):>6}{points(need.recoverable):>8}{points_span(need.recoverable_interval):>17}"
        advice = wording.ADVICE[need.advice], _ADVICE_STYLES[need.advice]
        yield Text.assemble(cell(need.name, 19), numbers, f"{plan.in_pool[need.name]:>7,}  ", advice)
    yield from _more(len(plan.needs))
    yield Text()
    if plan.supplements:
        yield Text(f"Targets: {printable(listing(plan.targets))}", "bold")
        yield Text(f"{'supplement':<19}{'seed':>6}{'images':>8}{'on target':>11}{'boxes':>8}", "dim")
        for one in plan.supplements:
            boxes = "–" if one.boxes is None else f"{one.boxes:,}"
            yield Text.assemble(cell(one.arm, 19), f"{one.seed:>6}{one.images:>8,}{one.on_target:>11,}{boxes:>8}")
        yield Text()
        if plan.out:
            out = printable(plan.out)
            yield Text(f"The lists are in {out}. Train and evaluate each arm, fill in {ARMS_FILE} there, and run:")
            yield Text(f"  harness study report {out}")
        else:
            yield Text("Add --out DIR to write these lists.")
    else:
        yield Text("No slice is weak beyond doubt, so no list is drawn. --weakest N draws them all the same.", "bold")
    yield from note_lines([*plan.cautions, *plan.notes])


def _study_lines(result: StudyResult) -> Iterator[Text]:
    yield Text()
    yield title_line(result.name, result.data)
    yield Text(wording.sizes(result), "dim")
    yield Text(f"Targets: {printable(listing(result.targets))}")
    yield Text()
    yield Text(f"{'arm':<26}{'AP50':>7}{'interval':>12}{'new images':>12}{'boxes':>13}{'steps':>9}", "dim")
    for arm in result.arms:
        given = f"{arm.images:>12,}{wording.count_range(arm, arm.boxes):>13}{f'{arm.steps:,}' if arm.steps else '':>9}"
        scores = f"{percent(arm.overall.ap50):>7}{span(arm.overall.interval):>12}"
        yield Text.assemble(cell(arm_name(arm.name), 26), scores, given.rstrip())
    yield Text()
    yield Text(f"{'gain in points':<26}{'overall':>7}{'interval':>19}{'targets':>8}{'interval':>19}", "dim")
    for contrast in result.contrasts:
        name = cell(wording.contrast_name(contrast), 26)
        yield Text.assemble(name, _gain(contrast.overall), " ", _gain(contrast.on_targets))

    headline = result.contrasts[0]
    yield Text()
    yield Text.assemble(cell(wording.contrast_name(headline), 26, "bold"), (f"{'gain':>7}{'interval':>19}", "dim"))
    for gain in sorted(headline.slices, key=lambda gain: not gain.targeted)[:_MOST_SLICES]:
        yield Text.assemble(" ", cell(slice_name(gain.where), 25), _gain(gain), "  target" * gain.targeted)
    yield from _more(len(headline.slices))
    yield Text()
    for contrast in result.contrasts:
        if contrast.arm == TARGETED:
            yield Text(printable(f"Worse than {arm_name(contrast.against)}: {wording.losses(contrast)}."))
    yield Text()
    yield Text(printable(wording.finding(result)), "bold")
    yield from note_lines(result.notes)


def _gain(gain: Gain) -> Text:
    return Text(f"{points(gain.delta):>7} {points_span(gain.interval):>18}", _SIGN_STYLES[gain.sign])


def _more(slices: int) -> Iterator[Text]:
    if slices > _MOST_SLICES:
        yield Text(f" and {counted(slices - _MOST_SLICES, 'more slice')}, all in --json", "dim")
