"""Shows a built site to this computer alone."""

from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

from harness.board.site.folder import is_inside, listed_files
from harness.data.loopback import loopback_server
from harness.errors import InputError


def site_server(site: Path, port: int) -> ThreadingHTTPServer:
    """Serves the files that the build made, and nothing else that lies in the folder. Port 0 picks a free one."""
    if not listed_files(site):
        raise InputError(f"{site}: is not a built site. Run `harness leaderboard build --out {site}` first.")

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=str(site))

        def send_head(self) -> BytesIO | BinaryIO | None:
            name = unquote(self.path.partition("?")[0]).removeprefix("/") or "index.html"
            if name in listed_files(site) and is_inside(site, name):
                return super().send_head()
            self.send_error(HTTPStatus.NOT_FOUND)
            return None

        def log_message(self, format: str, *arguments: Any) -> None:
            pass

    return loopback_server(port, Handler)
