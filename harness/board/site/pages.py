"""Fills the templates, which escape every text that is not already `Markup`."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from jinja2 import Environment, FileSystemLoader

from harness.board.site import addresses
from harness.board.standings.boards import Standings
from harness.board.standings.scores import OVERALL, SCORING
from harness.data.catalogue import shipped
from harness.errors import counted
from harness.report.html.charts import table
from harness.report.html.markup import macro, templates
from harness.version import __version__

SOURCES = shipped("leaderboard")


class Paper(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    measured_on: str
    headings: list[str]
    rows: list[list[str]]


class Introduction(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    question: str
    paper: Paper


@dataclass(frozen=True)
class Pages:
    standings: Standings

    def render(self, template: str, path: str, **values: Any) -> tuple[str, bytes]:
        """Links are relative, through `root`, so that the site works from a file and under any path."""
        text = filled(template, root="../" * path.count("/"), standings=self.standings, **values)
        return path, text


def filled(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


def short_count(count: int | None) -> str:
    """As in 3.2M."""
    if count is None:
        return "–"
    rounded = float(f"{count:.3g}")
    unit, letter = next(
        (pair for pair in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")) if rounded >= pair[0]), (1, "")
    )
    return f"{rounded / unit:g}{letter}"


@cache
def _environment() -> Environment:
    environment = templates(FileSystemLoader(SOURCES / "templates"))
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters.update(
        counted=counted,
        short_count=short_count,
        thousands="{:,}".format,
    )
    environment.globals.update(
        at=addresses,
        report_macro=macro,
        table_chart=table,
        introductions=msgspec.toml.decode((SOURCES / "benchmarks.toml").read_bytes(), type=dict[str, Introduction]),
        OVERALL=OVERALL,
        scoring=SCORING,
        version=__version__,
    )
    return environment
