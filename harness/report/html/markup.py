"""The templates, which escape every text that is not already `Markup`."""

from functools import cache
from typing import Any

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.report.text import clipped, percent, span


def macro(template: str, name: str, /, **values: Any) -> Markup:
    """Call a macro of `templates/TEMPLATE.html`."""
    return Markup(getattr(_environment().get_template(f"{template}.html").module, name)(**values))


def templates(loader: BaseLoader) -> Environment:
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(clipped=clipped, percent=percent, span=span)
    return environment


@cache
def _environment() -> Environment:
    return templates(PackageLoader("harness.report.html"))
