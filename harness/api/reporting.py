"""Writes the `report.html` of a result."""

from pathlib import Path

from harness.api.entries import AnyResult
from harness.api.sources import AnyPath
from harness.data.files import write_whole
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


def write_page(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"{path}: the report cannot be written ({error.strerror}).") from error
