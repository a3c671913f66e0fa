"""`harness study run` and `report`, for Python."""

from pathlib import Path

from harness.api.reporting import report_path, write_page
from harness.api.sources import AnyPath, as_path
from harness.data.export import claim_folder
from harness.data.progress import Progress
from harness.errors import InputError
from harness.scoring.detection import Scoring
from harness.study.loop import run_arms
from harness.study.page import study_page
from harness.study.reporting import StoredStudy
from harness.study.result import StudyResult

PAGE_FILE = "report.html"


def run_study(file: AnyPath, *, out: AnyPath | None = None, resamples: int = 1000, quiet: bool = False) -> StudyResult:
    """Run the study that a TOML file describes, and report it. A repeated call resumes.

    >>> run_study("study.toml").contrast("targeted", "random").overall.interval

    Raises `InputError` on bad input.
    """
    Scoring(resamples)  # refused now, not after the training
    arms = run_arms(Path(file), as_path(out), Progress(quiet))
    return report_study(arms, html=arms.with_name(PAGE_FILE), resamples=resamples)


def report_study(
    study: AnyPath,
    *,
    html: AnyPath | None = None,
    pack: AnyPath | None = None,
    least_score: float | None = None,
    resamples: int = 1000,
) -> StudyResult:
    """Measure the runs that an `arms.toml`, or the one in a folder, lists. No model is run.

    `html` names a page to write, and `pack` a folder for a compact copy. Raises `InputError` on bad input.
    """
    if least_score is not None and pack is None:
        raise InputError("--least-score thins a packed copy. Add --pack DIR.")
    page = report_path(html, "--html")
    if pack is not None:
        claim_folder(Path(pack))
    stored = StoredStudy.open(Path(study))
    result = stored.measure(Scoring(resamples))
    if pack is not None:
        shift = stored.pack(Path(pack), least_score, result).largest_shift
        Progress().say(f"Packed into {pack}. That moved no AP50 by more than {100 * shift:.3f} points.")
    if page is not None:  # last, as it may lie in the packed folder, which had to be empty
        write_page(page, study_page(result))
        result.page = str(html)
    return result
