"""`harness leaderboard`."""

import argparse
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.cli.options import Commands, add_command
from harness.errors import InputError, counted, printable

DEFAULT_PORT = 8000


def add_to(commands: Commands) -> None:
    group = commands.add_parser("leaderboard", help="build the leaderboard's site, or look at it")
    actions = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser = add_command(actions, "build", build, "rescore the submissions and write the site")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder, or an earlier build's")
    _add_build_options(parser)
    parser = add_command(actions, "serve", serve, "show the site to this computer alone")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a site that is built (default: build a temporary one)")
    parser.add_argument("--port", type=int, metavar="N", help=f"default {DEFAULT_PORT}; 0 picks a free one")
    _add_build_options(parser)


def build(out: Path, submissions: Path | None = None, workers: int | None = None) -> None:
    from harness.board.site.build import build_site
    from harness.board.submission import default_root

    standings = build_site(submissions or default_root(), out, workers)
    for board in standings.boards:
        unranked = sum(one.division is None for one in board.entrants)
        remark = f", {unranked} of them not ranked" if unranked else ""
        print(f"{board.title}: {counted(len(board.entrants), 'model')}{remark}")
    print(f"Studies: {len(standings.studies)}")
    print(f"Site: {printable(str(out / 'index.html'))}")


def serve(
    out: Path | None = None, port: int = DEFAULT_PORT, submissions: Path | None = None, workers: int | None = None
) -> None:
    from harness.board.site.server import site_server
    from harness.data.loopback import LOOPBACK

    if out and submissions:
        raise InputError("--out names a site that is built, and --submissions builds a new one. Pass one of them.")
    with TemporaryDirectory(prefix="leaderboard-") as scratch:
        if out is None:
            build(Path(scratch), submissions, workers)
        with site_server(out or Path(scratch), port) as server, suppress(KeyboardInterrupt):
            print(f"Serving http://{LOOPBACK}:{server.server_port}/ until Ctrl+C", flush=True)
            server.serve_forever()


def _add_build_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--submissions", type=Path, metavar="DIR", help="default: submissions/ of this clone")
    parser.add_argument("--workers", type=int, metavar="N", help="processes that rescore (default: one for each core)")
