"""Names and numbers as people read them, and pieces of the terminal summaries, which fit 80 columns."""

from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.text import Text

from harness.errors import counted, printable
from harness.scoring.result import Slice
from harness.scoring.statistics import Interval
from harness.scoring.verdicts import Verdict

WIDTH = 80
NAME, BAR = 15, 14
MOST_ROWS = 12
_VERDICTS = {"weak": ("weak", "bold red"), "too-few": ("too few", "dim")}


def print_lines(lines: Iterable[Text], run: str | None = None) -> None:
    console = Console(highlight=False)
    with console.capture() as summary:  # rich itself would exit with status 1 on a closed pipe
        for line in lines:
            console.print(line, width=min(WIDTH, console.width))
        if run:
            console.print(Text(f"Run: {printable(run)}", "dim"), soft_wrap=True)
    print(summary.get(), end="")


def title_line(name: str, data: str) -> Text:
    return Text.assemble((printable(name), "bold"), " on ", (printable(data), "bold"))


def note_lines(notes: Iterable[str]) -> Iterator[Text]:
    return (Text(f"Note: {printable(note)}", "yellow") for note in notes)


def mark_of(verdict: Verdict | None, flagged: bool) -> tuple[str, str]:
    """The word beside a slice, and its style."""
    return _VERDICTS.get(verdict or "", ("flagged", "yellow") if flagged else ("", "cyan"))


def more(rows: int) -> Iterator[Text]:
    if rows > MOST_ROWS:
        yield Text(f" and {rows - MOST_ROWS:,} more, all in --json", "dim")


def clipped(text: str, most: int = WIDTH) -> str:
    """Long names lose their middle, since they tend to differ at the end."""
    return printable(text if len(text) <= most else f"{text[: most - most // 2 - 1]}…{text[-(most // 2) :]}")


def cell(text: str, width: int, style: str = "") -> Text:
    fitted = Text(clipped(text, width).replace("\n", " "), style)
    fitted.truncate(width, overflow="ellipsis", pad=True)
    return fitted


def bar(value: float | None, style: str) -> Text:
    halves = round((value or 0) * BAR * 2)
    return cell("━" * (halves // 2) + "╸" * (halves % 2), BAR, style.removeprefix("bold "))


def sizes_of(one: Slice) -> list[str]:
    ground = [] if one.km2 is None else [f"{rounded(one.km2)} km²"]
    return [counted(one.images, "image"), *ground, counted(one.groups, "group"), counted(one.labels, "label")]


def rounded(value: float) -> str:
    """Three digits, or all that stand before the point."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def percent(value: float | None, signed: bool = False) -> str:
    """A fraction in points."""
    if value is None:
        return "–"
    points = round(100 * value, 1) + 0.0  # adding zero turns −0.0 into 0.0
    return f"{points:{'+' if signed and points else ''}.1f}".replace("-", "−")


def span(interval: Interval | None, signed: bool = False) -> str:
    if interval is None:
        return ""
    return (" to " if signed or interval[0] < 0 else "–").join(percent(end, signed) for end in interval)
