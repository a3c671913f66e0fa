"""The files of a built site, the folder that it is built in, and its server."""

import csv
import json
import threading
import tomllib
from html.parser import HTMLParser
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from harness.board.site.board_page import Scale
from harness.board.site.folder import LISTING_FILE, listed_files, write_site
from harness.board.site.pages import SOURCES, short_count
from harness.board.site.server import site_server
from harness.errors import InputError
from tests.board.simulated_entries import HOSTILE, built_field, write_detector

BUILD = ("leaderboard", "build", "--out", "site")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    built_field(folder)
    return folder / "site"


class Tags(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.found = []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_every_link_is_relative_and_leads_to_a_file_of_the_site(site):
    outside = set()
    for page in site.rglob("*.html"):
        for tag, attributes in Tags(page).found:
            assert not [name for name in attributes if name.startswith("on")]
            assert tag != "script" or "src" in attributes or attributes["type"] == "application/json"
            for address in filter(None, map(attributes.get, ("href", "src", "data-script", "data-page"))):
                parts = urlsplit(address)
                if parts.scheme == "https" and tag == "a":
                    outside.add(parts.hostname)
                elif not address.startswith("data:image/jpeg;"):
                    target = (page.parent / parts.path).resolve() if parts.path else page
                    assert not parts.scheme and target.is_file() and site in target.parents, (page, address)
    assert outside == {"example.org"}


def test_no_file_names_the_folder_of_the_build(site):
    assert not [path for path, content in contents(site).items() if str(site.parent).encode() in content]


def test_the_downloads_agree_and_tell_rescored_from_reproduced(site):
    document = json.loads((site / "downloads/aerial-v1-mini.json").read_text("utf-8"))
    rows = {row["entry"]: row for row in table(site / "downloads/aerial-v1-mini.csv")}
    assert [entry["entry"] for entry in document["entries"]] == list(rows)
    for entry in document["entries"]:
        row, overall = rows[entry["entry"]], entry["scores"]["overall"]
        assert [float(row[name]) for name in ("value", "low", "high")] == [overall["value"], *overall["interval"]]
        assert float(row["weather=snowy"]) == entry["scores"]["weather=snowy"]["value"]
    assert [name for name, row in rows.items() if row["status"] == "reproduced"] == ["ada__leader"]
    assert [name for name, row in rows.items() if not row["rank"]] == ["eve__labels"]
    assert [rows[name]["auditable"] for name in ("ada__leader", "cy__straggler")] == ["True", "False"]


def test_formulas_are_text_in_csv_and_numbers_stay_numbers(site):
    (hostile,) = (row for row in table(site / "downloads/aerial-v1-mini.csv") if row["entry"] == "eve__hostile")
    assert (hostile["name"], hostile["authors"][:9]) == (f"'{HOSTILE}", "' @SUM(1)")
    gains = table(site / "downloads/studies.csv")
    assert {row["name"] for row in gains} == {f"'{HOSTILE}"}
    assert min(float(row["low"]) for row in gains if row["low"]) < 0


def test_badges_are_plain_drawings_that_say_what_was_checked(site):
    badges = {path.stem: ElementTree.parse(path).getroot() for path in (site / "badges/aerial-v1-mini").iterdir()}
    drawn = {element.tag.split("}")[1] for badge in badges.values() for element in badge.iter()}
    assert drawn == {"svg", "title", "rect", "path", "g", "text"}
    assert badges["eve__hostile"][0].text.startswith(f"{HOSTILE} on aerial@v1 mini: AP50 ")
    status = [badges[name][0].text.split()[-1] for name in ("ada__leader", "cy__straggler", "eve__labels")]
    assert status == ["reproduced", "rescored", "flagged"]


def test_the_papers_figures_are_marked_and_in_no_download(site):
    for name, introduction in tomllib.loads((SOURCES / "benchmarks.toml").read_text("utf-8")).items():
        board, paper = (site / f"boards/{name}-v1-mini.html").read_text("utf-8").split('id="paper"')
        model = introduction["paper"]["rows"][0][0]
        assert model in paper and "measured on other data" in paper
        assert model not in board + (site / f"downloads/{name}-v1-mini.json").read_text("utf-8")


def test_a_rebuild_drops_a_withdrawn_entry_and_keeps_other_files(cli, tmp_path):
    folder = write_detector(tmp_path / "submissions", "a__b", 1)
    status, out, _ = cli(*BUILD)
    assert status == 0 and "aerial@v1 mini: 1 model\n" in out
    before = contents("site")

    card = folder / "submission.toml"
    card.write_text(card.read_text() + 'links = ["javascript:alert(1)"]\n')
    status, _, error = cli(*BUILD)
    assert status == 2 and "submission.toml: `links` must be an https://" in error
    assert contents("site") == before

    mine = [Path("site/CNAME"), Path("site/entries/notes.txt")]
    for path in mine:
        path.write_text("mine")
    folder.rename(tmp_path / "withdrawn")
    assert cli(*BUILD)[0] == 0
    assert not list(Path("site").rglob("a__b*")) and not Path("site/badges").exists()
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert "No model has entered" in Path("site/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build --out site --submissions nowhere", "no such folder"),
        ("build --out submissions/site", "among the submissions"),
        ("build --out site --workers 0", "1 or more"),
        ("serve --out submissions", "not a built site"),
        ("serve --out site --submissions submissions", "Pass one of them"),
    ],
)
def test_bad_options_are_refused(cli, arguments, message):
    Path("submissions").mkdir()
    status, _, error = cli("leaderboard", *arguments.split())
    assert status == 2 and message in error
    assert not Path("site").exists()


def test_a_file_that_no_build_made_is_not_overwritten(tmp_path):
    Path("index.html").write_text("mine")
    with pytest.raises(InputError, match="which no build made"):
        write_site(tmp_path, {"new.html": b"", "index.html": b""})
    assert contents(".") == {Path("index.html"): b"mine"}


@pytest.mark.parametrize("name", ["../precious", "a/../../precious", "link/precious", "{folder}/precious"])
def test_a_tampered_listing_cannot_delete_outside_the_site(tmp_path, name):
    Path("precious").write_text("mine")
    write_site(Path("site"), {"index.html": b""})
    Path("site/link").symlink_to(tmp_path)
    Path("site", LISTING_FILE).write_text(json.dumps(["index.html", name.format(folder=tmp_path)]))
    with pytest.raises(InputError, match="outside it or behind a link"):
        write_site(Path("site"), {"index.html": b""})
    assert Path("precious").read_text() == "mine"


def test_the_server_gives_loopback_the_sites_own_files_alone():
    write_site(Path("site"), {"index.html": b"front", "boards/a.html": b"board"})
    for path in ("secret.txt", "site/secret.txt"):
        Path(path).write_text("mine")
    with site_server(Path("site"), 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def get(path):
            connection = HTTPConnection(*server.server_address)
            connection.request("GET", path)
            with connection.getresponse() as response:
                return response.read() if response.status == 200 else response.status

        try:
            assert server.server_address[0] == "127.0.0.1"
            assert [get("/"), get("/boards/a.html?by=x")] == [b"front", b"board"]
            assert {get(path) for path in ("/secret.txt", "/../secret.txt", "/%2e%2e/secret.txt", "/boards/")} == {404}
            with pytest.raises(InputError, match="--port"):
                site_server(Path("site"), server.server_port)
        finally:
            server.shutdown()
    assert listed_files(Path("site")) == {"index.html", "boards/a.html"}


@pytest.mark.parametrize(("count", "text"), [(0, "0"), (41_000, "41K"), (999_900, "1M"), (2_923_000_000, "2.92B")])
def test_counts_are_short(count, text):
    assert short_count(count) == text


def test_a_scale_holds_every_interval_even_at_its_ends():
    class Score:
        def __init__(self, *interval):
            self.value, self.interval = interval[0], interval

    ends = [(1.0, 1.0), (0.0, 0.0), (-0.12, 0.3), (0.952, 0.981)]
    assert [Scale.of([Score(*pair), None]) for pair in ends] == [(98, 100), (0, 2), (-20, 30), (94, 100)]
