"""Writes the `report.html` of a result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness.api.entries import AnyResult
from harness.api.sources import AnyPath
from harness.data.files import write_whole
from harness.data.records import Dataset
from harness.errors import InputError
from harness.scoring.entry import Entry


def report_path(report: AnyPath | None, option: str = "--report") -> Path | None:
    """Checked before anything is scored. The suffix keeps a slip from replacing labels or predictions."""
    if report is None:
        return None
    if not isinstance(report, str | Path) or Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{option} {report}: must name a file that ends in .html, such as report.html.")
    if Path(report).is_dir():
        raise InputError(f"{option} {report}: is a folder. Name a file.")
    return Path(report)


def write_report(entry: Entry, result: AnyResult, path: Path) -> None:
    # These bring Jinja and Pillow, which scoring alone does not need.
    if result.task == "payload":
        from harness.report.html.payload import payload_report

        content = payload_report(entry, result)
    else:
        from harness.report.html.detection import detection_report

        content = detection_report(entry, result)
    write_page(path, content)


def error_saver(path: AnyPath | None, data: Dataset) -> Callable[[Entry, float | None], None]:
    """Checks now, and returns what later writes an entry's mistakes at a threshold as GeoJSON."""
    if path is None:
        return lambda _entry, _threshold: None
    from harness.report.error_map import check_error_map, write_error_map

    check_error_map(Path(path), data)
    return partial(write_error_map, path=Path(path))


def write_page(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"{path}: the report cannot be written ({error.strerror}).") from error
