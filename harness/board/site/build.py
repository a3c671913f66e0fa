"""`harness leaderboard build`: every file of the site, from the submissions alone."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from harness.board.site import addresses, downloads
from harness.board.site.board_page import BoardView
from harness.board.site.entry_page import gain_charts, model_content, run_facts, study_content
from harness.board.site.exhibits import DataCard, samples
from harness.board.site.folder import write_site
from harness.board.site.pages import SOURCES, Pages, filled
from harness.board.standings.boards import Board, Entrant, Standings
from harness.board.standings.failures import FAILURE_SPLIT
from harness.data.progress import Progress
from harness.errors import InputError
from harness.scoring.statistics import ALPHA
from harness.study import wording

_REPORT_STYLES = ("page.css", "charts.css", "explorer.css")

Files = Iterator[tuple[str, bytes]]


def build_site(root: Path, out: Path, workers: int | None = None, quiet: bool = False) -> Standings:
    """Nothing is written until every page is made, so a refusal leaves an earlier site as it was."""
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be 1 or more, not {workers}.")
    if out.resolve().is_relative_to(root.resolve()) or out.is_file():
        raise InputError(f"--out {out}: is a file, or lies among the submissions. Name a folder elsewhere.")
    standings = Standings.read(root, workers, Progress(quiet))
    write_site(out, dict(_files(Pages(standings))))
    return standings


def _files(pages: Pages) -> Files:
    standings = pages.standings
    yield from _assets()
    yield from _fixed_pages(pages)
    for board in standings.boards:
        yield from _board_files(pages, board)
    for entrant in standings.entrants:
        yield _entry_page(pages, entrant)
        yield addresses.entry_download(entrant), downloads.entry_json(entrant)
    yield pages.render("studies.html", "studies.html", gain_charts=gain_charts, wording=wording)
    yield "downloads/studies.csv", downloads.studies_csv(standings.studies)
    yield "downloads/studies.json", downloads.studies_json(standings.studies)


def _assets() -> Files:
    """The site wears the reports' styles, under its own."""
    report = files("harness.report.html") / "static"
    yield "assets/report.css", b"".join((report / name).read_bytes() for name in _REPORT_STYLES)
    for path in sorted((SOURCES / "assets").iterdir()):
        yield f"assets/{path.name}", path.read_bytes()


def _fixed_pages(pages: Pages) -> Files:
    boards = pages.standings.boards
    main = pages.standings.main_board()
    shown = samples(boards[0].benchmark)
    cards = [DataCard.of(name) for name in dict.fromkeys(board.benchmark.manifest.name for board in boards)]
    yield pages.render("index.html", "index.html", board=main, view=BoardView(main), samples=shown)
    yield pages.render("test-sets.html", "test-sets.html", cards=cards)
    yield pages.render("method.html", "method.html")
    yield pages.render("submit.html", "submit.html")
    yield from ((one.address, one.file.read_bytes()) for one in shown)
    yield from ((name, file.read_bytes()) for card in cards for name, file in card.pictures.items())


def _board_files(pages: Pages, board: Board) -> Files:
    view = BoardView(board)
    yield pages.render("board.html", addresses.board_page(board), board=board, view=view)
    yield pages.render("compare.html", addresses.compare_page(board), board=board, view=view, alpha=ALPHA)
    yield addresses.board_download(board, "csv"), downloads.board_csv(board)
    yield addresses.board_download(board, "json"), downloads.board_json(board)
    for row in board.rows:
        yield addresses.resamples_script(board, row.entrant), downloads.resamples_script(row)
        yield addresses.badge(board, row.entrant), filled("badge.svg", board=board, row=row)


def _entry_page(pages: Pages, entrant: Entrant) -> tuple[str, bytes]:
    path, boards = addresses.entry_page(entrant), pages.standings.boards_of(entrant)
    if entrant.rescored.study:
        content = study_content(entrant.rescored.study)
    else:
        result = entrant.rescored.splits[boards[0].split].result
        content = model_content(result, "../" * path.count("/") + addresses.board_page(boards[0]))
    extras = {"boards": boards, "facts": run_facts(entrant), "failure_split": FAILURE_SPLIT}
    return pages.render("entry.html", path, entrant=entrant, **extras, **content)
