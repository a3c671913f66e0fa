import io
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import msgspec
import pytest
from PIL import Image

from harness.errors import InputError
from harness.synthesis.review.proposals import DECISIONS_FILE, ImageDecision, Picture, Proposals, Review
from harness.synthesis.review.server import MOST_REQUEST_BYTES, serving
from tests.synthesis.review.samples import decided, proposed_folder


def call(address, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    usual = {} if body is None else {"Origin": address.rstrip("/"), "Content-Type": "application/json"}
    sent = usual | {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, body, {k: v for k, v in sent.items() if v is not None})
    with connection.getresponse() as reply:
        return reply.status, reply.read(), reply.headers


def batch(address, *decisions, key=None):
    key = key or msgspec.json.decode(call(address, "/state")[1])["key"]
    return msgspec.json.encode({"key": key, "decisions": decisions})


@pytest.fixture
def folder(tmp_path):
    proposed_folder(tmp_path / "set")
    return tmp_path / "set"


@pytest.fixture
def address(folder):
    with serving(folder) as address:
        yield address


@pytest.fixture
def box(folder):
    return Proposals.open(folder).boxes[0]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_confirmed_decision_outlives_the_command(folder, box, stop):
    command = [sys.executable, "-m", "harness", "data", "review", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if word.startswith("http://127.0.0.1:"))
            assert call(address, "/decisions", batch(address, decided(box, "approved")))[0] == 200
        finally:
            server.send_signal(stop)
        assert ("100.0%" in server.stdout.read()) == (stop == signal.SIGINT)
    assert Review.open(folder).boxes[box.image][0].state == "approved"


def test_other_sites_can_neither_read_nor_write(folder, address, box):
    port, body = urlsplit(address).port, batch(address, decided(box, "rejected"))
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        {"Host": f"localhost.other.example:{port}", "Origin": None},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ):
        for path in ("/", "/state", f"/image?file={quote(box.image)}"):
            assert call(address, path, **headers)[0] == 403, headers
        assert call(address, "/decisions", body, **headers)[0] == 403, headers
    assert call(address, "/decisions", body, Origin=None)[0] == 403
    assert call(address, "/decisions", body, Content_Type="text/plain")[0] == 415
    assert not (folder / DECISIONS_FILE).exists()


def test_a_link_and_a_tunnel_reach_the_page_but_no_frame_may_hold_it(address):
    status, _, headers = call(address, "/", Sec_Fetch_Site="cross-site", Sec_Fetch_Mode="navigate")
    assert status == 200 and "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert call(address, "/state", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200


def test_only_the_listed_images_inside_the_folder_are_served(tmp_path, folder, address, box):
    image = folder / box.image
    assert call(address, f"/image?file={quote(box.image)}")[:2] == (200, image.read_bytes())
    image.symlink_to(image.rename(tmp_path / "private.jpg"))
    for file in (quote(box.image), "../private.jpg", "review/proposals.json", "%00", ""):
        assert call(address, f"/image?file={file}")[0] == 404
    assert call(address, "/review/proposals.json")[0] == 404


def test_an_image_that_browsers_cannot_show_is_converted(tmp_path):
    Image.new("RGB", (8, 6), "red").save(tmp_path / "a.tif")
    Proposals(classes=["car"], annotators=[], images=[Picture("a.tif", 8, 6)], boxes=[]).save(tmp_path)
    with serving(tmp_path) as address:
        image = Image.open(io.BytesIO(call(address, "/image?file=a.tif")[1]))
    assert (image.format, image.getpixel((7, 5))) == ("PNG", (255, 0, 0))


def test_bad_decisions_are_refused_whole(folder, address, box):
    good = decided(box, "approved")
    for body in (
        b"{",
        batch(address, good, key="of another folder"),
        batch(address, good, ImageDecision("nowhere.png", True)),
        batch(address, good, decided(box, "liked")),
        batch(address, decided(msgspec.structs.replace(box, category="boat"), "added")),
        batch(address, decided(msgspec.structs.replace(box, box=(0, 0, 1e300, 1)), "added")),
    ):
        assert call(address, "/decisions", body)[0] == 400
    assert call(address, "/decisions", b"", Content_Length=str(MOST_REQUEST_BYTES + 1))[0] == 413
    assert not (folder / DECISIONS_FILE).exists()


def test_a_port_in_use_is_explained(folder, address):
    with pytest.raises(InputError, match="0 for any free one"), serving(folder, urlsplit(address).port):
        pass
