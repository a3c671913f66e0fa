"""The boards as CSV and JSON, and the resampled scores from which the browser compares two entries."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from harness.board.site.entry_page import pooled_gains
from harness.board.standings.boards import Board, Entrant, Row
from harness.board.standings.ranks import margin
from harness.board.standings.scores import OVERALL, SCORING, Score
from harness.data.spreadsheet import inert_csv
from harness.scoring.slices import slice_name
from harness.version import __version__

_ENTRY_COLUMNS = ("entry", "name", "authors", "licence", "parameters", "status", "auditable", "flagged")
_STUDY_COLUMNS = ("benchmark", "split", "seeds", "arm", "against", "slice", "targeted", "delta", "low", "high")


def board_json(board: Board) -> bytes:
    entries = [
        _entry(row.entrant)
        | {"division": _division(row), "scores": {key: _score(row, key) for key in row.scored.scores}}
        for row in board.rows
    ]
    return _json(benchmark=board.benchmark.title, split=board.split, images=board.images, entries=entries)


def board_csv(board: Board) -> bytes:
    """A row for each entry. Slices have their value alone: their intervals and ranks are in the JSON."""
    others = [key for key in board.scores if key != OVERALL]
    headline = ("metric", "value", "low", "high", "rank", "best_rank", "worst_rank")

    def cells(row: Row) -> list[Any]:
        overall, scores = _score(row, OVERALL), row.scored.scores
        overall["low"], overall["high"] = overall["interval"] or (None, None)
        values = (scores[key].value if key in scores else None for key in others)
        return [*_entry_cells(row.entrant), _division(row), *(overall[name] for name in headline), *values]

    return inert_csv([*_ENTRY_COLUMNS, "division", *headline, *others], map(cells, board.rows))


def entry_json(entrant: Entrant) -> bytes:
    """With the documents that `harness score --json` or `harness study report --json` prints."""
    results = {split: scored.result for split, scored in entrant.rescored.splits.items()}
    return _json(**_entry(entrant), run=entrant.submission.run, results=results, study=entrant.rescored.study)


def studies_json(studies: Sequence[Entrant]) -> bytes:
    return _json(studies=[_entry(one) | {"study": one.rescored.study} for one in studies])


def studies_csv(studies: Sequence[Entrant]) -> bytes:
    return inert_csv([*_ENTRY_COLUMNS, *_STUDY_COLUMNS], (row for one in studies for row in _study_rows(one)))


def resamples_script(row: Row) -> bytes:
    """A script rather than JSON, since a page that is opened from a file may not fetch."""
    scores = {key: _resamples(one) for key, one in row.scored.scores.items() if one.value is not None}
    return b"receiveResamples(%b,%b);\n" % (
        msgspec.json.encode(row.entrant.submission.slug),
        msgspec.json.encode(scores),
    )


def _resamples(score: Score) -> dict[str, Any]:
    drawn = int(np.isfinite(score.measured.estimate.resampled).sum())
    own = margin(score.groups, score.objects, drawn)
    return {"value": score.value, "step": score.step, "margin": own and own._asdict(), "resampled": score.resampled}


def _entry(entrant: Entrant) -> dict[str, Any]:
    card = entrant.submission.card
    return msgspec.structs.asdict(card) | {
        "entry": entrant.submission.slug,
        "digest": entrant.submission.digest,
        "status": "reproduced" if entrant.verification else "rescored",
        "verification": entrant.verification,
        "auditable": card.auditable,
        "flags": entrant.flags,
    }


def _entry_cells(entrant: Entrant) -> list[Any]:
    entry = _entry(entrant)
    entry |= {"authors": ", ".join(entry["authors"]), "flagged": bool(entry["flags"])}
    return [entry[name] for name in _ENTRY_COLUMNS]


def _division(row: Row) -> str | None:
    return division.key if (division := row.entrant.division) else None


def _score(row: Row, key: str) -> dict[str, Any]:
    one = row.scored.scores[key]
    places = zip(("rank", "best_rank", "worst_rank"), row.ranks.get(key) or (None, None, None), strict=True)
    return {"metric": one.metric, "value": one.value, "interval": one.interval, "verdict": one.verdict, **dict(places)}


def _study_rows(entrant: Entrant) -> Iterator[list[Any]]:
    run, study = entrant.submission.run, entrant.rescored.study
    assert study is not None
    start = [*_entry_cells(entrant), run.benchmark, run.split, len(study.seeds)]
    for one in study.contrasts:
        for name, gain in (pooled_gains(one) | {slice_name(gain.where): gain for gain in one.slices}).items():
            yield [*start, one.arm, one.against, name, gain.targeted, gain.delta, *(gain.interval or (None, None))]


def _json(**document: Any) -> bytes:
    return msgspec.json.encode({"scored_with": __version__, "resamples": SCORING.resamples, **document}) + b"\n"
