"""The summary that `eval` and `score` print. It fits 80 columns."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from harness.errors import counted, printable
from harness.report.finding import finding, gap, is_alarming, is_clear
from harness.scoring.result import Effect, Result, Slice
from harness.scoring.statistics import Interval

WIDTH = 80
_NAME, _BAR = 15, 14
_MOST_ROWS = 12
_VERDICTS = {"weak": ("weak", "bold red"), "too-few": ("too few", "dim")}


def print_result(result: Result) -> None:
    console = Console(highlight=False)
    with console.capture() as summary:  # rich itself would exit with status 1 on a closed pipe
        for line in _lines(result):
            console.print(line, width=min(WIDTH, console.width))
        if result.run:
            console.print(Text(f"Run: {printable(result.run)}", "dim"), soft_wrap=True)
    print(summary.get(), end="")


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
    yield from (Text(f"Note: {printable(note)}", "yellow") for note in result.notes)


def _headline(result: Result) -> Iterator[Text]:
    overall = result.overall
    yield Text.assemble((printable(result.model), "bold"), " on ", (printable(result.data), "bold"))
    sizes = [counted(overall.images, "image"), counted(overall.groups, "group"), counted(overall.labels, "label")]
    yield Text(" · ".join([*sizes, f"{result.protocol} protocol"]), "dim")
    yield Text()
    interval = f"  95% interval {_span(overall.interval)}" if overall.interval else ""
    yield Text.assemble("  ", (f" AP50 {_percent(overall.ap50)} ", "bold reverse"), interval)
    threshold = "any score" if result.threshold is None else f"scores of {result.threshold:.4g} and up"
    alarms = f"{overall.false_alarms_per_image:.2f} false alarms an image (FA)"
    yield Text(f"   At {threshold}: recall {_percent(overall.recall)}, {alarms}")
    if result.coco:
        numbers = [f"{name:<5} {_percent(value):>5}" for name, value in result.coco.items()]
        yield from (
            Text("   " + " ".join(f"{number} " for number in row).rstrip()) for row in (numbers[:6], numbers[6:])
        )


def _attribute(result: Result, attribute: str, entries: list[Slice]) -> Iterator[Text]:
    by_ap = entries[0].judged_by == "ap50"
    headings = ("AP50", "interval", "recall", "FA", "labels") if by_ap else ("recall", "interval", "", "", "labels")
    yield Text.assemble(_cell(attribute, _NAME + _BAR + 2, "bold"), (_numbers(*headings), "dim"))
    entries = sorted(entries, key=lambda entry: (not is_alarming(result, entry), -gap(result, entry)))
    for entry in entries[:_MOST_ROWS]:
        mark, style = _VERDICTS.get(entry.verdict or "", ("flagged", "yellow") if entry.flagged else ("", "cyan"))
        extras = (_percent(entry.recall), f"{entry.false_alarms_per_image:.2f}") if by_ap else ("", "")
        numbers = _numbers(_percent(entry.score), _span(entry.score_interval), *extras, f"{entry.labels:,}")
        name = _cell(entry.where[attribute], _NAME)
        yield Text.assemble(" ", name, " ", _bar(entry.score, style), numbers, (f"  {mark}".rstrip(), style))
    yield from _more(len(entries))


def _classes(result: Result) -> Iterator[Text]:
    scored = sorted((entry for entry in result.classes if entry.labels), key=lambda entry: entry.ap50 or 0)
    if len(scored) > 1:
        yield Text.assemble(_cell("class", _NAME + _BAR + 2, "bold"), (_numbers("AP50", "", "", "", "labels"), "dim"))
        for entry in scored[:_MOST_ROWS]:
            numbers = _numbers(_percent(entry.ap50), "", "", "", f"{entry.labels:,}")
            yield Text.assemble(" ", _cell(entry.name, _NAME), " ", _bar(entry.ap50, "cyan"), numbers)
        yield from _more(len(scored))


def _effects(effects: list[Effect]) -> Iterator[Text]:
    """The largest effect of each attribute, and the next ones where they are clear."""
    if effects:
        yield Text.assemble(_cell("on twins", _NAME + _BAR + 2, "bold"), (f"{'AP50':>7}{'interval':>16}", "dim"))
    for attribute in dict.fromkeys(effect.attribute for effect in effects):
        own = sorted((e for e in effects if e.attribute == attribute), key=lambda effect: -abs(effect.delta or 0))
        for effect in [own[0], *filter(is_clear, own[1:3])]:
            sign = -1 if (effect.delta or 0) > 0 else 1
            worse, better = (effect.value, effect.baseline)[::sign]
            span = " to ".join(f"{100 * sign * end:+.1f}" for end in (effect.interval or ())[::sign])
            delta = "–" if effect.delta is None else f"{100 * sign * effect.delta:+.1f}"
            yield Text.assemble(" ", _cell(f"{worse} against {better}", _NAME + _BAR + 1), f"{delta:>7}{span:>16}")


def _more(rows: int) -> Iterator[Text]:
    if rows > _MOST_ROWS:
        yield Text(f" and {rows - _MOST_ROWS:,} more, all in --json", "dim")


def _numbers(score: str, interval: str, recall: str, alarms: str, labels: str) -> str:
    return f"{score:>7}{interval:>12}{recall:>7}{alarms:>6}{labels:>8}"


def _cell(text: str, width: int, style: str = "") -> Text:
    """Long names lose their middle, since they tend to differ at the end."""
    half = width // 2
    text = text if len(text) <= width else f"{text[: width - half - 1]}…{text[-half:]}"
    cell = Text(printable(text).replace("\n", " "), style)
    cell.truncate(width, overflow="ellipsis", pad=True)
    return cell


def _bar(value: float | None, style: str) -> Text:
    halves = round((value or 0) * _BAR * 2)
    return _cell("━" * (halves // 2) + "╸" * (halves % 2), _BAR, style.removeprefix("bold "))


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:.1f}"


def _span(interval: Interval | None) -> str:
    return "" if interval is None else f"{_percent(interval[0])}–{_percent(interval[1])}"
