"""Serves the review page to this computer alone, and answers no other site that its browser has open."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from harness.data.loopback import LOOPBACK, loopback_server
from harness.errors import InputError
from harness.synthesis.review.desk import Desk

MOST_REQUEST_BYTES = 1 << 20

_STATIC = Path(__file__).with_name("static")
_FILES = {
    "/": ("review.html", "text/html"),
    "/review.css": ("review.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("review", "steps", "saving", "view")},
}
_JSON = "application/json"
# With any port, as an SSH tunnel may use another. A name that merely resolves to this computer is someone else's.
_OWN_HOST = re.compile(rf"({re.escape(LOOPBACK)}|localhost)(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@contextmanager
def serving(folder: Path, port: int = 0) -> Iterator[str]:
    """Yields the page's address. Port 0 picks a free one."""
    with loopback_server(port, partial(_Handler, Desk(folder))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}/"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(self, desk: Desk, *arguments: Any) -> None:
        self._desk = desk
        with suppress(ConnectionError):  # the page no longer wants an image that it was loading
            super().__init__(*arguments)

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        is_followed_link = path == "/" and self.headers["Sec-Fetch-Mode"] == "navigate"
        if not self._is_own(is_followed_link):
            self._refuse(HTTPStatus.FORBIDDEN)
        elif path in _FILES:
            name, kind = _FILES[path]
            self._send(HTTPStatus.OK, (_STATIC / name).read_bytes(), f"{kind}; charset=utf-8")
        elif path == "/state":
            self._answer(lambda: (self._desk.state(), _JSON), HTTPStatus.INTERNAL_SERVER_ERROR)
        elif path == "/image":
            self._answer(lambda: self._desk.image(parse_qs(query).get("file", [""])[0]), HTTPStatus.NOT_FOUND)
        else:
            self._refuse(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers["Content-Length"] or ""
        if not self._is_own() or self.headers["Origin"] is None:
            self._refuse(HTTPStatus.FORBIDDEN)
        elif self.path != "/decisions":
            self._refuse(HTTPStatus.NOT_FOUND)
        elif self.headers.get_content_type() != _JSON:
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        elif not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > MOST_REQUEST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            self._answer(lambda: (self._desk.decide(self.rfile.read(int(length))), _JSON), HTTPStatus.BAD_REQUEST)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def _is_own(self, from_anywhere: bool = False) -> bool:
        host = self.headers["Host"] or ""
        return (
            _OWN_HOST.fullmatch(host) is not None
            and self.headers["Origin"] in (None, f"http://{host}")
            and (from_anywhere or self.headers["Sec-Fetch-Site"] in (None, "none", "same-origin"))
        )

    def _answer(self, make: Callable[[], tuple[bytes, str]], if_bad: HTTPStatus) -> None:
        try:
            content, kind = make()
        except InputError as error:
            self._refuse(if_bad, str(error))
        except OSError as error:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"{error.filename or 'The folder'}: {error.strerror}.")
        else:
            self._send(HTTPStatus.OK, content, kind)

    def _refuse(self, status: HTTPStatus, reason: str | None = None) -> None:
        self._send(status, (reason or f"{status.phrase}.").encode(errors="replace"), "text/plain; charset=utf-8")

    def _send(self, status: HTTPStatus, content: bytes, kind: str) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
