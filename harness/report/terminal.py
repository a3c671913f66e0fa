"""The summary that `eval` and `score` print. It fits 80 columns."""

from collections.abc import Iterator

from rich.text import Text

from harness.errors import printable
from harness.report.finding import finding, gap, is_alarming, is_clear
from harness.report.text import (
    BAR,
    MOST_ROWS,
    NAME,
    bar,
    cell,
    mark_of,
    more,
    note_lines,
    percent,
    print_lines,
    rounded,
    sizes_of,
    span,
    title_line,
)
from harness.scoring.result import Effect, Result, Slice


def print_result(result: Result) -> None:
    print_lines(_lines(result), result.run)


def _lines(result: Result) -> Iterator[Text]:
    yield Text()
    yield from _headline(result)
    by_attribute: dict[tuple[str, str], list[Slice]] = {}
    for entry in result.slices:
        if len(entry.where) == 1 and (entry.labels or entry.judged_by == "ap50"):
            by_attribute.setdefault((entry.judged_by, next(iter(entry.where))), []).append(entry)
    for (_, attribute), entries in sorted(by_attribute.items(), key=lambda item: item[0][0]):
        yield Text()
        yield from _attribute(result, attribute, entries)
    for section in (_classes(result), _effects(result.effects)):
        if lines := list(section):
            yield from (Text(), *lines)
    yield Text()
    yield Text(printable(finding(result)), "bold")
    yield from note_lines(result.notes)


def _headline(result: Result) -> Iterator[Text]:
    overall = result.overall
    yield title_line(result.model, result.data)
    yield Text(" · ".join([*sizes_of(overall), f"{result.protocol} protocol"]), "dim")
    yield Text()
    interval = f"  95% interval {span(overall.interval)}" if overall.interval else ""
    yield Text.assemble("  ", (f" AP50 {percent(overall.ap50)} ", "bold reverse"), interval)
    threshold = "any score" if result.threshold is None else f"scores of {result.threshold:.4g} and up"
    alarms = f"{_alarms(result, overall)} false alarms {'an image' if overall.km2 is None else 'a km²'} (FA)"
    yield Text(f"   At {threshold}: recall {percent(overall.recall)}, {alarms}")
    if result.coco:
        numbers = [f"{name:<5} {percent(value):>5}" for name, value in result.coco.items()]
        yield from (
            Text("   " + " ".join(f"{number} " for number in row).rstrip()) for row in (numbers[:6], numbers[6:])
        )


def _attribute(result: Result, attribute: str, entries: list[Slice]) -> Iterator[Text]:
    by_ap = entries[0].judged_by == "ap50"
    headings = ("AP50", "interval", "recall", "FA", "labels") if by_ap else ("recall", "interval", "", "", "labels")
    yield Text.assemble(cell(attribute, NAME + BAR + 2, "bold"), (_numbers(*headings), "dim"))
    entries = sorted(entries, key=lambda entry: (not is_alarming(result, entry), -gap(result, entry)))
    for entry in entries[:MOST_ROWS]:
        mark, style = mark_of(entry.verdict, entry.flagged)
        extras = (percent(entry.recall), _alarms(result, entry)) if by_ap else ("", "")
        numbers = _numbers(percent(entry.score), span(entry.score_interval), *extras, f"{entry.labels:,}")
        name = cell(entry.where[attribute], NAME)
        yield Text.assemble(" ", name, " ", bar(entry.score, style), numbers, (f"  {mark}".rstrip(), style))
    yield from more(len(entries))


def _classes(result: Result) -> Iterator[Text]:
    scored = sorted((entry for entry in result.classes if entry.labels), key=lambda entry: entry.ap50 or 0)
    if len(scored) > 1:
        yield Text.assemble(cell("class", NAME + BAR + 2, "bold"), (_numbers("AP50", "", "", "", "labels"), "dim"))
        for entry in scored[:MOST_ROWS]:
            numbers = _numbers(percent(entry.ap50), "", "", "", f"{entry.labels:,}")
            yield Text.assemble(" ", cell(entry.name, NAME), " ", bar(entry.ap50, "cyan"), numbers)
        yield from more(len(scored))


def _effects(effects: list[Effect]) -> Iterator[Text]:
    """The largest effect of each attribute, and the next ones where they are clear."""
    if effects:
        yield Text.assemble(cell("on twins", NAME + BAR + 2, "bold"), (f"{'AP50':>7}{'interval':>16}", "dim"))
    for attribute in dict.fromkeys(effect.attribute for effect in effects):
        own = sorted((e for e in effects if e.attribute == attribute), key=lambda effect: -abs(effect.delta or 0))
        for effect in [own[0], *filter(is_clear, own[1:3])]:
            sign = -1 if (effect.delta or 0) > 0 else 1
            worse, better = (effect.value, effect.baseline)[::sign]
            ends = " to ".join(f"{100 * sign * end:+.1f}" for end in (effect.interval or ())[::sign])
            delta = "–" if effect.delta is None else f"{100 * sign * effect.delta:+.1f}"
            yield Text.assemble(" ", cell(f"{worse} against {better}", NAME + BAR + 1), f"{delta:>7}{ends:>16}")


def _alarms(result: Result, entry: Slice) -> str:
    if result.overall.km2 is None:
        return f"{entry.false_alarms_per_image:.2f}"
    return "–" if entry.false_alarms_per_km2 is None else rounded(entry.false_alarms_per_km2)


def _numbers(score: str, interval: str, recall: str, alarms: str, labels: str) -> str:
    return f"{score:>7}{interval:>12}{recall:>7}{alarms:>6}{labels:>8}"
