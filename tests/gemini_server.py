"""A server on the loopback address that the real Gemini SDK talks to. Set its `answer` to a function of the body."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

KEY = "made-up-key-0123456789"


def reply(*parts, ending="STOP"):
    return 200, {"candidates": [{"content": {"role": "model", "parts": list(parts)}, "finishReason": ending}]}


def failure(code, message, status="UNAVAILABLE"):
    return code, {"error": {"code": code, "message": message, "status": status}}


def image_in(body):
    [data] = [part["inlineData"]["data"] for part in body["contents"][0]["parts"] if "inlineData" in part]
    return np.array(Image.open(io.BytesIO(base64.urlsafe_b64decode(data))))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, self.headers, body))
        if answer := self.server.answer(body):
            content = answer[1] if isinstance(answer[1], bytes) else json.dumps(answer[1]).encode()
            self.send_response(answer[0])
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        monkeypatch.delenv("GOOGLE_API_KEY", raising=False)
        monkeypatch.setattr("harness.models.gemini_client.FIRST_DELAY_SECONDS", 0.001)
        yield server
        server.shutdown()
