"""A web server that only this computer can reach."""

from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness.errors import InputError

LOOPBACK = "127.0.0.1"


def loopback_server(port: int, handler: Callable[[Any, Any, Any], BaseHTTPRequestHandler]) -> ThreadingHTTPServer:
    """Port 0 picks a free one."""
    try:
        return ThreadingHTTPServer((LOOPBACK, port), handler)
    except (OSError, OverflowError) as error:
        raise InputError(f"--port {port}: cannot be used ({error}). Pass another, or 0 for any free one.") from error
