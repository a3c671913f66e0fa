"""The boards: who is ranked with whom, and in which place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from harness.board.copies import Flag, find_flags, is_repeat
from harness.board.splits import ranked_splits
from harness.board.standings.cache import rescored
from harness.board.standings.ranks import Rank, ranks
from harness.board.standings.scores import OVERALL, Rescored, Score, SplitScores
from harness.board.submission import Submission, find_submissions, misplaced
from harness.board.verification import Verification, find_verification, records_folder
from harness.data.benchmark import Benchmark
from harness.data.catalogue import shipped_by_title
from harness.data.claims import Track
from harness.data.progress import Progress
from harness.errors import InputError, counted
from harness.report.text import percent, span
from harness.study import wording

SMALL_SPLIT_IMAGES = 1000


class Division(NamedTuple):
    """Entries are ranked only against those of their own division."""

    given_crop: bool
    renders: bool
    guns: bool
    is_payload: bool

    @classmethod
    def of(cls, submission: Submission) -> Self:
        card, is_payload = submission.card, submission.benchmark.manifest.task == "payload"
        given_crop = is_payload and submission.run.track == "given-crop"
        return cls(given_crop, card.trained_on_renders, is_payload and card.trained_on_guns, is_payload)

    @property
    def track(self) -> Track | None:
        return ("given-crop" if self.given_crop else "end-to-end") if self.is_payload else None

    @property
    def key(self) -> str:
        words = [self.track, "renders" if self.renders else "no-renders", "guns" if self.guns else None]
        return "-".join(filter(None, words))

    @property
    def title(self) -> str:
        training = {
            (False, False): "not trained on our renders",
            (True, False): "trained on our renders",
            (False, True): "trained on drone-mounted guns, not on our renders",
            (True, True): "trained on our renders and on drone-mounted guns",
        }[self.renders, self.guns]
        return f"{self.track.replace('-', ' ')}, {training}".capitalize() if self.track else training.capitalize()


@dataclass(frozen=True, eq=False)
class Entrant:
    submission: Submission
    rescored: Rescored
    flags: list[Flag]
    verification: Verification | None

    @property
    def division(self) -> Division | None:
        """None while it is flagged and no maintainer has reproduced it."""
        return Division.of(self.submission) if self.verification or not self.flags else None

    @property
    def is_repeat(self) -> bool:
        return is_repeat(self.flags)


@dataclass(frozen=True)
class Row:
    entrant: Entrant
    scored: SplitScores
    ranks: dict[str, Rank | None]
    """By the keys of the scores."""


@dataclass(frozen=True)
class Table:
    division: Division | None
    """None for the entries that are not ranked."""
    rows: list[Row]


@dataclass(frozen=True, eq=False)
class Board:
    benchmark: Benchmark
    split: str
    entrants: list[Entrant]

    @property
    def title(self) -> str:
        return f"{self.benchmark.title} {self.split}"

    @property
    def images(self) -> int:
        return self.benchmark.manifest.splits[self.split].images

    @property
    def is_small(self) -> bool:
        return self.images < SMALL_SPLIT_IMAGES

    @cached_property
    def scores(self) -> dict[str, Score]:
        """An example of each score that any entry has."""
        every = [one.rescored.splits[self.split].scores for one in self.entrants]
        keys = dict.fromkeys(key for scores in sorted(every, key=len, reverse=True) for key in scores)
        defined = {key: one for scores in every for key, one in scores.items() if one.value is not None}
        return {key: defined[key] for key in keys if key in defined}

    @cached_property
    def tables(self) -> list[Table]:
        present = {one.division for one in self.entrants}
        order = [*sorted(filter(None, present)), *[None] * (None in present)]
        return [self._table(division) for division in order]

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]

    def place_of(self, entrant: Entrant) -> tuple[Table, Row]:
        return next((table, row) for table in self.tables for row in table.rows if row.entrant is entrant)

    def _table(self, division: Division | None) -> Table:
        rows = [Row(one, one.rescored.splits[self.split], {}) for one in self.entrants if one.division == division]
        rows.sort(key=lambda row: (-(row.scored.overall.value or 0), row.entrant.submission.slug))
        for key in self.scores if division else ():
            rivals = [row for row in rows if key in row.scored.scores]
            for row, rank in zip(rivals, ranks([row.scored.scores[key].measured for row in rivals]), strict=True):
                row.ranks[key] = rank
        return Table(division, rows)


@dataclass(frozen=True)
class Standings:
    entrants: list[Entrant]

    @classmethod
    def read(cls, root: Path, workers: int | None = None, progress: Progress = Progress(quiet=True)) -> Self:  # noqa: B008
        """Refuses the lot if one submission is bad, since a board without it would rank the others wrongly."""
        if not root.is_dir():
            raise InputError(f"{root}: no such folder. Run this in a clone of the project, or pass --submissions DIR.")
        opened, problems = _opened(find_submissions(root))
        entrants, refused = _entrants(opened, root, workers, progress)
        if lines := [*misplaced(root), *map(str, problems + refused)]:
            remedy = f"No board was made, because of {counted(len(lines), 'submission')}. Mend or remove each."
            raise InputError("\n".join([*lines, remedy]))
        return cls(entrants)

    @property
    def studies(self) -> list[Entrant]:
        return [one for one in self.entrants if one.submission.is_study]

    @cached_property
    def boards(self) -> list[Board]:
        """By benchmark, its newest version first, and then its largest split first."""
        newest_first = reversed(shipped_by_title().values())
        benchmarks = sorted(newest_first, key=lambda one: one.manifest.name)
        return [
            Board(benchmark, split, [one for one in own if split in one.rescored.splits])
            for benchmark in benchmarks
            for own in [[one for one in self.entrants if one.submission.benchmark.title == benchmark.title]]
            for split in ranked_splits(benchmark)
        ]

    def main_board(self, name: str | None = None) -> Board:
        """The first board that has entries, of one benchmark or of all."""
        boards = [board for board in self.boards if name in (None, board.benchmark.manifest.name)]
        return next((board for board in boards if board.entrants), boards[0])

    def boards_of(self, entrant: Entrant) -> list[Board]:
        return [board for board in self.boards if entrant in board.entrants]


def would_rank(submission: Submission, root: Path) -> list[str]:
    """Sentences on the places that the submission would take among those under the root, or takes if it is one."""
    folders = [folder for folder in find_submissions(root) if "/".join(folder.parts[-3:]) != submission.key]
    place = tuple(submission.key.split("/")[:2])
    others, problems = _opened([] if submission.is_study else [one for one in folders if one.parts[-3:-1] == place])
    entrants, refused = _entrants([submission, *others], root, None, Progress())
    if not entrants or (own := entrants[0]).submission is not submission:
        raise refused[0]
    if own.rescored.study:
        return [wording.finding(own.rescored.study), "Studies are shown, not ranked."]
    lines = [_place(board, own) for board in Standings(entrants).boards_of(own)]
    if left_out := len(problems) + len(refused):
        lines.append(f"This leaves out {counted(left_out, 'other submission')} that `harness validate` refuses.")
    return lines


def _place(board: Board, entrant: Entrant) -> str:
    table, row = board.place_of(entrant)
    overall, rank = row.scored.overall, row.ranks.get(OVERALL)
    score = f"{board.title}: {overall.metric} {percent(overall.value)} ({span(overall.interval) or 'no interval'})"
    if not table.division and entrant.is_repeat:
        return f"{score}, shown as a repeat and not ranked."
    if not (table.division and rank):
        return f"{score}, flagged and so not ranked until a maintainer reproduces it."
    doubt = f" (range {rank.span})" if rank.span else ""
    return f"{score}, rank {rank.place} of {len(table.rows)}{doubt} in “{table.division.title}”."


def _opened(folders: Sequence[Path]) -> tuple[list[Submission], list[InputError]]:
    opened, problems = [], []
    for folder in folders:
        try:
            opened.append(Submission.open(folder))
        except InputError as error:
            problems.append(error)
    return opened, problems


def _entrants(
    submissions: Sequence[Submission], root: Path, workers: int | None, progress: Progress
) -> tuple[list[Entrant], list[InputError]]:
    outcomes = rescored(submissions, workers, progress)
    good = [(one, scores) for one, scores in zip(submissions, outcomes, strict=True) if isinstance(scores, Rescored)]
    flags, records = find_flags(scores.signature for _, scores in good), records_folder(root)
    entrants = [Entrant(one, scores, flags[one.key], find_verification(one, records)) for one, scores in good]
    return entrants, [outcome for outcome in outcomes if isinstance(outcome, InputError)]
