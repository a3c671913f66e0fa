"""A validation in words, for a terminal and for a job summary. Submitters' text stays text in both."""

import re
from collections.abc import Iterator

from harness.board.copies import is_repeat
from harness.board.validation import Finding, Headline, Validation
from harness.errors import counted, printable
from harness.report.text import percent

_FLAG_TEXTS = (
    "Flagged as a near-copy. {} It stays unranked until a maintainer reproduces it.",
    "{} It gets a row, but a model is ranked only once.",
)
_MOST_SUMMARY_PROBLEMS = 200


def validation_lines(validation: Validation) -> Iterator[str]:
    if validation.problems:
        yield f"As a whole: {counted(len(validation.problems), 'problem')}"
        yield from _items(validation.problems)
    elif not validation.submissions:
        yield "There is no submission to check."
    for finding in validation.submissions:
        yield from finding_lines(finding)


def finding_lines(finding: Finding) -> Iterator[str]:
    yield _one_line(f"{finding.folder}: {_standing(finding)}")
    yield from _items(finding.problems)
    yield from (f"  {score.split:<5} {score.metric} {_score(score)}" for score in finding.scores)
    yield from _items(_remarks(finding))


def markdown_summary(validation: Validation) -> str:
    lines = [f"## {'Valid' if validation.valid else 'Refused'}", *_block(validation.problems)]
    if not validation.submissions:
        lines += ["", "There is no submission to check."]
    for finding in validation.submissions:
        lines += [
            "",
            f"### {_code(finding.name or finding.folder)}",
            "",
            f"{_code(finding.folder)}: {_standing(finding)}",
        ]
        if finding.scores:
            lines += ["", "| Split | Metric | Score (95% interval) |", "|---|---|---|"]
            lines += [f"| {_code(one.split)} | {_code(one.metric)} | {_score(one)} |" for one in finding.scores]
        lines += _block([*finding.problems, *_remarks(finding)])
    return "\n".join(lines) + "\n"


def _standing(finding: Finding) -> str:
    if finding.problems:
        return counted(len(finding.problems), "problem")
    if finding.reproduced:
        return "valid, and reproduced by a maintainer"
    return "valid, but a repeat" if is_repeat(finding.flags) else "valid" + ", but flagged" * bool(finding.flags)


def _remarks(finding: Finding) -> list[str]:
    flags = [_FLAG_TEXTS[flag.kind == "repeat"].format(flag.reason) for flag in finding.flags if not finding.reproduced]
    return [*flags, *finding.notes]


def _score(score: Headline) -> str:
    return percent(score.value) + (" ({} to {})".format(*map(percent, score.interval)) if score.interval else "")


def _items(texts: list[str]) -> list[str]:
    """The dash keeps a line from closing a code block, or from reading as a command to the CI runner."""
    return [f"  - {_one_line(text)}" for text in texts]


def _block(texts: list[str]) -> list[str]:
    return ["", "```text", *_items(texts[:_MOST_SUMMARY_PROBLEMS]), "```"] if texts else []


def _one_line(text: str) -> str:
    return printable(text.replace("\n", " ")).replace("##[", "## [")


def _code(text: str) -> str:
    return "<code>" + re.sub(r"[^A-Za-z0-9 ]", lambda letter: f"&#{ord(letter[0])};", _one_line(text)) + "</code>"
