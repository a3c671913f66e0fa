"""`harness validate` and `harness verify`."""

from collections.abc import Sequence
from pathlib import Path

from harness.cli.options import Commands, add_command
from harness.cli.output import CHECK_FAILED
from harness.errors import InputError, printable


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "validate", run, "check submissions, or a pull request")
    add = parser.add_argument
    add("folders", nargs="*", metavar="SUBMISSION", help="default: all of them")
    add("--submissions", metavar="DIR", help="the entries to compare with (default: submissions/ of this clone)")
    add("--resamples", type=int, metavar="N", help="bootstrap resamples (default 1000); 0 turns intervals off")
    add("--summary", metavar="FILE", help="append the findings to this file, in Markdown")
    add("--json", action="store_true", help="print one JSON document on stdout, and nothing else")
    add = parser.add_argument_group("a pull request").add_argument
    add("--base", metavar="REV", help="check what was committed since this branch or commit")
    add("--head", metavar="REV", help="default HEAD")
    add("--actor", metavar="LOGIN", help="who opened it, and so whose entries it may change")
    add("--association", metavar="WORD", help="GitHub's word for them; OWNER, MEMBER and COLLABORATOR are maintainers")

    add = add_command(commands, "verify", verify, "record that a maintainer's run reproduces a submission").add_argument
    add("folder", metavar="SUBMISSION")
    add("run_folder", metavar="RUN", help="your own run of its model, on the benchmark or on a fresh seed")
    add("--maintainer", required=True, metavar="NAME", help="your name, for the record")


def run(
    folders: Sequence[str] = (),
    submissions: str | None = None,
    resamples: int = 1000,
    summary: str | None = None,
    json: bool = False,
    base: str | None = None,
    head: str | None = None,
    actor: str | None = None,
    association: str | None = None,
) -> None:
    import msgspec

    from harness.board.findings_text import markdown_summary, validation_lines
    from harness.board.pull_request import validate_pull_request
    from harness.board.validation import validate_folders
    from harness.scoring.detection import Scoring

    if (folders or submissions) if base is not None else (head or actor or association):
        raise InputError("Name either folders and --submissions, or a pull request with --base.")
    if base is None:
        validation = validate_folders(
            [*map(Path, folders)], Path(submissions) if submissions else None, Scoring(resamples)
        )
    else:
        validation = validate_pull_request(base, head or "HEAD", actor, association, Scoring(resamples))
    if summary:
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(markdown_summary(validation))
    print(msgspec.json.encode(validation).decode() if json else "\n".join(validation_lines(validation)))
    if not validation.valid:
        raise SystemExit(CHECK_FAILED)


def verify(folder: str, run_folder: str, maintainer: str) -> None:
    from harness.board import audit

    note, record = audit.verify(Path(folder), Path(run_folder), maintainer)
    print(printable(f"{note}\n{f'Recorded in {record}.' if record else 'Not reproduced, so nothing was recorded.'}"))
    if record is None:
        raise SystemExit(CHECK_FAILED)
