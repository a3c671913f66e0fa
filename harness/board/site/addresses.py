"""Where each file lies in the site. All parts are checked names, never an author's free text."""

from harness.board.standings.boards import Board, Entrant
from harness.data.benchmark import Benchmark


def version_key(benchmark: Benchmark) -> str:
    return f"{benchmark.manifest.name}-{benchmark.manifest.version}"


def board_key(board: Board) -> str:
    return f"{version_key(board.benchmark)}-{board.split}"


def board_page(board: Board) -> str:
    return f"boards/{board_key(board)}.html"


def compare_page(board: Board) -> str:
    return f"compare/{board_key(board)}.html"


def resamples_script(board: Board, entrant: Entrant) -> str:
    return f"compare/{board_key(board)}/{entrant.submission.slug}.js"


def board_download(board: Board, suffix: str) -> str:
    return f"downloads/{board_key(board)}.{suffix}"


def entry_page(entrant: Entrant) -> str:
    return f"entries/{_entry_key(entrant)}.html"


def entry_download(entrant: Entrant) -> str:
    return f"entries/{_entry_key(entrant)}.json"


def badge(board: Board, entrant: Entrant) -> str:
    return f"badges/{board_key(board)}/{entrant.submission.slug}.svg"


def _entry_key(entrant: Entrant) -> str:
    return f"{version_key(entrant.submission.benchmark)}/{entrant.submission.slug}"
