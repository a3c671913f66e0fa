"""The templates, which escape every text that is not already `Markup`."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.errors import printable

MOST_NAME_CHARACTERS = 80


def macro(template: str, name: str, /, **values: Any) -> Markup:
    """Call a macro of `templates/TEMPLATE.html`."""
    return Markup(getattr(_environment().get_template(f"{template}.html").module, name)(**values))


def clipped(text: str, most: int = MOST_NAME_CHARACTERS) -> str:
    """Long names lose their middle, since they tend to differ at the end."""
    return printable(text if len(text) <= most else f"{text[: most - most // 2 - 1]}…{text[-(most // 2) :]}")


def percent(value: float | None, signed: bool = False) -> str:
    """A fraction in points."""
    if value is None:
        return "–"
    points = round(100 * value, 1) + 0.0  # adding zero turns −0.0 into 0.0
    return f"{points:{'+' if signed and points else ''}.1f}".replace("-", "−")


def span(interval: tuple[float, float] | None, signed: bool = False) -> str:
    if interval is None:
        return ""
    return (" to " if signed or interval[0] < 0 else "–").join(percent(end, signed) for end in interval)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("harness.report.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(clipped=clipped, percent=percent, span=span)
    return environment
