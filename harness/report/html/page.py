"""The shell of a page: one file that asks nothing of the network and runs no script but its own."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from markupsafe import Markup

from harness.report.html.markup import macro
from harness.report.text import percent, span
from harness.version import __version__

_STYLES = ("page.css", "charts.css")
_NONE = "'none'"


@dataclass(frozen=True)
class Section:
    title: str
    body: Markup
    """Sections with an empty body are left out."""
    intro: str = ""

    @property
    def anchor(self) -> str:
        return "-".join(self.title.lower().split())


@dataclass(frozen=True)
class Figure:
    """A number that is set large."""

    title: str
    value: str
    remark: str = ""


def page(
    title: str,
    sections: Sequence[Section],
    *,
    kind: str,
    facts: Sequence[str] = (),
    figures: Sequence[Figure] = (),
    finding: str = "",
    notes: Sequence[str] = (),
    styles: Sequence[str] = (),
    script: str | None = None,
    appendix: Markup | None = None,
) -> bytes:
    """`kind` stands above the title and `facts` below it. `styles` and `script` name more files in `static`."""
    style, code = "".join(map(_static, (*_STYLES, *styles))), _static(script) if script else ""
    policy = (
        f"default-src 'none'; img-src data:; style-src {_digest(style)}; "
        f"script-src {_digest(code) if code else _NONE}; base-uri 'none'; form-action 'none'"
    )
    text = macro(
        "page",
        "page",
        title=title,
        sections=[section for section in sections if section.body],
        kind=kind,
        facts=facts,
        headline=figures,
        finding=finding,
        notes=notes,
        appendix=appendix or "",
        policy=policy,
        style=Markup(style),
        code=Markup(code),
        version=__version__,
    )
    return text.encode(errors="replace")


def score_figure(title: str, value: float | None, interval: tuple[float, float] | None) -> Figure:
    return Figure(title, percent(value), f"interval {span(interval)}" if interval else "")


def side_by_side(charts: Iterable[Markup], flowing: bool = False) -> Markup:
    """In two columns where there is room. Charts of unequal heights leave no gaps if they are `flowing`."""
    shown = [chart for chart in charts if chart]
    return macro("page", "side_by_side", charts=shown, flowing=flowing) if shown else Markup()


def stacked(charts: Iterable[Markup]) -> Markup:
    joined = Markup().join(charts)
    return Markup("<div>{}</div>").format(joined) if joined else joined


def definitions(terms: Mapping[str, str]) -> Markup:
    return macro("page", "definitions", terms=terms)


def _static(name: str) -> str:
    return (files("harness.report.html") / "static" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
