"""The templates, which escape every text that is not already `Markup`."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.errors import printable
from harness.report.text import percent, span

MOST_NAME_CHARACTERS = 80


def macro(template: str, name: str, /, **values: Any) -> Markup:
    """Call a macro of `templates/TEMPLATE.html`."""
    return Markup(getattr(_environment().get_template(f"{template}.html").module, name)(**values))


def clipped(text: str, most: int = MOST_NAME_CHARACTERS) -> str:
    """Long names lose their middle, since they tend to differ at the end."""
    return printable(text if len(text) <= most else f"{text[: most - most // 2 - 1]}…{text[-(most // 2) :]}")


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
