"""`harness submit`."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.cli.options import Commands, Pairs, add_command, add_prediction_options
from harness.errors import InputError, printable

if TYPE_CHECKING:
    from harness.board.submission import Submission


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "submit", run, "pack a run or a study for the leaderboard")
    parser.add_argument(
        "source", metavar="RUN", help="a run folder, predictions or captions made elsewhere, or a study"
    )
    add = parser.add_argument_group("card").add_argument
    add("--card", metavar="FILE", help="a TOML file with any of these fields; options win over it")
    add("--name", help="on the leaderboard (default: from the model spec)")
    add("--author", dest="authors", action="append", metavar="NAME", help="repeatable (default: git's user.name)")
    add("--description", metavar="TEXT")
    add("--link", dest="links", action="append", metavar="URL", help="to a paper or code; repeatable")
    add("--licence", "--license", metavar="SPDX", help="of the model, such as Apache-2.0")
    add("--parameters", type=int, metavar="N", help="how many the model has")
    add("--model", metavar="SPEC", help="for `harness eval` (default: the run's, without its folder)")
    add("--weights", metavar="URL", help="where anyone can get them; without it the entry is not auditable")
    add("--weights-sha256", metavar="HASH", help="default: the run's")
    add("--training-data", metavar="TEXT", help="what the model was trained on")
    add("--trained-on-renders", type=_yes, metavar="yes|no", help="on any of this project's renders")
    add("--trained-on-guns", type=_yes, metavar="yes|no", help="on any images of drone-mounted guns")
    add = parser.add_argument_group("folder").add_argument
    add("--github", metavar="LOGIN", help="AUTHOR in AUTHOR__MODEL; only this account may change the entry")
    add("--slug", metavar="WORD", help="MODEL in AUTHOR__MODEL (default: from the name)")
    add("--submissions", metavar="DIR", help="default: submissions/ of this clone")
    add("--overwrite", action="store_true", help="replace the entry of that name")
    add("--keep-all", action="store_true", help="drop no box that the protocol's cap would keep")
    add("--json", action="store_true", help="print one JSON document on stdout, and nothing else")
    add = add_prediction_options(parser).add_argument
    add("--benchmark", metavar="NAME", help="aerial (default), payload or NAME@VERSION")
    add("--split", help="default: the smallest that has every predicted image")
    add("--class-map", action=Pairs, metavar="FROM=TO", help="as for `harness score`; repeatable")
    add("--classes", metavar="A,B|FILE", help="as for `harness score`")
    add("--track", type=str.casefold, metavar="NAME", help="for payloads: end-to-end (default) or given-crop")
    add("--threshold", type=float, metavar="SCORE", help="for payloads: the score from which boxes count")
    add("--all-images-seen", action="store_true", help="the model saw the images that the file has nothing for")


def run(source: str, json: bool = False, **options: Any) -> None:
    import msgspec

    from harness.board.card import Card
    from harness.board.findings_text import finding_lines
    from harness.board.standings.boards import would_rank
    from harness.board.submission import Submission
    from harness.board.submitting import submit

    fields = {name: options.pop(name) for name in Card.__struct_fields__ if name in options}
    folder, finding = submit(
        source, fields, ask=_ask if sys.stdin.isatty() and sys.stderr.isatty() else None, **options
    )
    submission = Submission.open(folder)
    ranks, steps = would_rank(submission, folder.parents[2]), _git_lines(submission)
    if json:
        print(msgspec.json.encode(msgspec.structs.asdict(finding) | {"ranks": ranks, "commands": steps}).decode())
        return
    lines = [*finding_lines(finding), "", *_summary(submission), *ranks, "", "To open the pull request:"]
    print(printable("\n".join([*lines, *(f"  {step}" for step in steps)])))


def _summary(submission: "Submission") -> list[str]:
    card, packing = submission.card, submission.run.packing
    size = sum(path.stat().st_size for path in submission.folder.iterdir())
    renders, guns = ("yes" if declared else "no" for declared in (card.trained_on_renders, card.trained_on_guns))
    lines = [
        f"Trained on our renders: {renders}. On drone-mounted guns: {guns}.",
        f"Packed into {size / 1000:,.0f} kB.",
    ]
    if packing and packing.least_score is not None:
        lines[-1] += (
            f" Boxes scored under {packing.least_score:g} were dropped, which moved a slice by at most "
            f"{100 * packing.cut_shift:.2f} points and a cell by at most {100 * packing.cell_shift:.2f}."
        )
    return lines


def _git_lines(submission: "Submission") -> list[str]:
    from harness.board.submission import SUBMISSIONS

    folder, steps = submission.folder, []
    if not (folder.resolve().parents[3] / ".git").exists():
        steps.append(f"# in your clone of the project, after copying {submission.key} into {SUBMISSIONS}/")
        folder = Path(SUBMISSIONS, submission.key)
    commands = [
        ["git", "switch", "-c", f"submit/{submission.key}"],
        ["git", "add", folder.as_posix()],
        ["git", "commit", "-m", f"Submit {submission.slug} to {submission.benchmark.title}", "--", folder.as_posix()],
        ["gh", "pr", "create"],
    ]
    return [*steps, *map(shlex.join, commands)]


def _ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise InputError("The card is unfinished, so nothing was written. Pass its fields as options or with --card.")
    return answer


def _yes(word: str) -> bool:
    if word.casefold() not in ("yes", "no", "true", "false"):
        raise argparse.ArgumentTypeError("write yes or no")
    return word.casefold() in ("yes", "true")
