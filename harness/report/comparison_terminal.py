"""The summary that `compare` prints. It fits 80 columns."""

from collections.abc import Iterator

from rich.text import Text

from harness.errors import counted, listing, printable
from harness.report.text import MOST_ROWS, cell, more, note_lines, percent, print_lines
from harness.scoring.comparison.result import METRIC_NAMES, Change, Comparison, Rival, SliceChange

_NAME = 18
_MARKS = {"worse": ("worse", "bold red"), "better": ("better", "bold green"), "too-few": ("too few", "dim")}


def print_comparison(comparison: Comparison) -> None:
    print_lines(_lines(comparison))


def comparison_finding(comparison: Comparison) -> str:
    """The comparison in plain sentences."""
    overall, metric = comparison.overall, METRIC_NAMES[comparison.overall.metric]
    if overall.delta is None:
        return f"There is nothing to find in the labels, so {metric} is undefined."
    change = f"{metric} changes by {_points(overall.delta)} points"
    if comparison.regression is None:
        cause = "With so few groups" if comparison.resamples else "Without resamples"
        return f"From A to B, {change}. {cause}, there is no telling whether that is noise."
    if overall.verdict == "unclear":
        same = overall.interval == (0, 0)
        sentences = ["A and B score the same." if same else f"Overall, {change}, which could be noise."]
    else:
        sentences = [f"B is {overall.verdict} than A overall: {change}."]
    for verdict in ("worse", "better"):
        if entries := comparison.with_verdict(verdict):
            names = (f"{name} {value} ({_points(one.delta)})" for one in entries for name, value in one.where.items())
            sentences.append(f"B is clearly {verdict} on {listing(names, 4)}.")
    return " ".join(sentences)


def _lines(comparison: Comparison) -> Iterator[Text]:
    overall = comparison.overall
    yield Text()
    yield from (_rival(letter, rival) for letter, rival in (("A", comparison.a), ("B", comparison.b)))
    labels = counted(overall.labels, "loaded drone" if comparison.task == "payload" else "label")
    facts = comparison.data, counted(overall.images, "image"), labels, comparison.track or comparison.protocol
    yield Text(printable(" · ".join(map(str, facts))), "dim")
    yield Text()
    headline = f" {METRIC_NAMES[overall.metric]} {_points(overall.delta)} "
    interval = f", 95% interval {_ends(overall)}" if overall.interval else ""
    yield Text.assemble(
        "  ", (headline, "bold reverse"), f"  from {percent(overall.a)} to {percent(overall.b)}{interval}"
    )
    alarms = " to ".join(f"{count:,}" for count in overall.false_alarms or ())
    yield Text(f"   Objects: {overall.gained:,} gained, {overall.lost:,} lost. False alarms: from {alarms}.")
    if others := {name: change for name, change in overall.metrics.items() if (change.a, change.b) != (None, None)}:
        yield from (Text(), _heading("metric", "", ""))
        yield from (Text.assemble(" ", cell(METRIC_NAMES[name], _NAME), _change(one)) for name, one in others.items())

    tables: dict[tuple[str, str], list[SliceChange]] = {}
    for entry in comparison.slices:
        if len(entry.where) == 1 and entry.delta is not None:
            tables.setdefault((next(iter(entry.where)), entry.metric), []).append(entry)
    for (attribute, metric), entries in tables.items():
        yield from _table(f"{attribute}, recall" if metric == "recall" else attribute, entries)
    if comparison.classes:
        yield from _table("class", comparison.classes)
    yield Text()
    yield Text(printable(comparison_finding(comparison)), "bold")
    yield from note_lines(comparison.notes)


def _rival(letter: str, rival: Rival) -> Text:
    details = [rival.run] if rival.run else []
    details += [] if rival.threshold is None else [f"threshold {rival.threshold:.4g}"]
    after = printable("".join(f" · {detail}" for detail in details))
    return Text.assemble(f"{letter}  ", (printable(rival.model), "bold"), (after, "dim"))


def _table(title: str, entries: list[SliceChange]) -> Iterator[Text]:
    """Worst first. Where rows must be cut, clear changes are kept, and then the largest."""
    yield from (Text(), _heading(title, "gained", "lost"))
    notable = sorted(entries, key=lambda entry: (entry.verdict not in ("worse", "better"), -abs(entry.delta or 0)))
    for entry in sorted(notable[:MOST_ROWS], key=lambda entry: entry.delta or 0):
        mark, style = _MARKS.get(entry.verdict or "", ("", ""))
        name, counts = cell(next(iter(entry.where.values())), _NAME), f"{entry.gained:>8,}{entry.lost:>8,}"
        yield Text.assemble(" ", name, _change(entry), counts, (f"  {mark}".rstrip(), style))
    yield from more(len(entries))


def _heading(title: str, gained: str, lost: str) -> Text:
    headings = _numbers("A", "B", "B − A", "interval") + f"{gained:>8}{lost:>8}"
    return Text.assemble(cell(title, _NAME + 1, "bold"), (headings.rstrip(), "dim"))


def _change(change: Change) -> str:
    return _numbers(percent(change.a), percent(change.b), _points(change.delta), _ends(change))


def _numbers(a: str, b: str, delta: str, interval: str) -> str:
    return f"{a:>6}{b:>6}{delta:>7}{interval:>17}"


def _points(delta: float | None) -> str:
    return "–" if delta is None else f"{100 * delta:+.1f}"


def _ends(change: Change) -> str:
    return " to ".join(map(_points, change.interval or ()))
