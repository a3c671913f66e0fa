"""Writing CSV files in which a spreadsheet finds no formula."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")


def inert_csv(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    # All text is quoted, so that a spreadsheet that splits at semicolons cannot find a formula within a cell.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([*map(_inert, row)] for row in (headings, *rows))
    return text.getvalue().encode(errors="replace")


def is_formula(cell: Any) -> bool:
    return isinstance(cell, str) and unicodedata.normalize("NFKC", cell).lstrip().startswith(_FORMULA_STARTS)


def _inert(cell: Any) -> Any:
    """A leading apostrophe makes a spreadsheet read the rest as text."""
    return f"'{cell}" if is_formula(cell) else cell
