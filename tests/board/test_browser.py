"""Uses the site in the Chromium that is on the PATH: from a file, and from a server under a sub-path."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from harness.board.submission import Submission
from harness.report.text import percent, span
from harness.scoring.comparison.scorer import compare_entries
from harness.scoring.detection import Scoring
from tests.board.simulated_entries import HOSTILE, built_field
from tests.report.test_browser import browser  # noqa: F401

pytestmark = pytest.mark.heavy
RANKED = ["ada__leader", "bo__all-weather", "cy__straggler", "eve__hostile"]
PAGES = (
    "index.html?a=ada__leader&b=eve__hostile",
    "boards/payload-v1-mini.html",
    "boards/aerial-v1-test.html",
    "compare/aerial-v1-mini.html?a=ada__leader&b=eve__hostile",
    "entries/aerial-v1/eve__hostile.html",
    "entries/payload-v1/ada__sharp.html",
    "entries/aerial-v1/ada__cities.html",
    "studies.html",
    "test-sets.html",
    "method.html",
    "submit.html",
)
_FITS = "document.documentElement.scrollWidth <= innerWidth"


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    built_field(folder)
    return folder


@pytest.fixture(scope="module")
def server(field):
    """The site is at /site/, and so any absolute link misses it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=field)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/site/"
        server.shutdown()


@pytest.fixture
def visit(browser, field):  # noqa: F811
    """Fails on any console message, script error, alert, failed request, or request beyond the site."""

    on_disk = f"{(field / 'site').as_uri()}/"

    @contextmanager
    def visiting(address, home=on_disk, width=1280, **options):
        trouble = []
        with browser.new_context(viewport={"width": width, "height": 800}, base_url=home, **options) as context:
            context.set_default_timeout(120_000)
            page = context.new_page()
            for event in ("console", "pageerror"):
                page.on(event, lambda problem: trouble.append(str(problem)))
            page.on("dialog", lambda alert: (trouble.append(alert), alert.dismiss()))
            page.on("request", lambda request: request.url.startswith((home, "data:")) or trouble.append(request))
            page.on("response", lambda response: response.status < 400 or trouble.append(response))
            page.goto(home + address)
            yield page
        assert trouble == []

    return visiting


def entries(page, within="[data-division=no-renders]"):
    return page.locator(f"{within} tr[data-entry]:visible").evaluate_all("rows => rows.map(row => row.dataset.entry)")


def cell(page, entry, selector):
    return page.locator(f".standings [data-entry={entry}] {selector}").inner_text()


def state(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def sort_by(page, name):
    page.locator("[data-division=no-renders]").get_by_role("button", name=name).click()


def compared(page):
    page.locator("#comparison").wait_for()
    rows = page.locator("tr[data-key]").evaluate_all(
        "rows => rows.map(row => [row.dataset.key, [4, 5].map(at => row.cells[at].textContent)])"
    )
    return dict(rows)


def test_sorting_is_kept_in_the_address_and_changes_no_rank(visit):
    with visit("index.html") as page:
        assert entries(page) == RANKED
        sort_by(page, "AP50")
        assert entries(page) == RANKED[::-1]
        sort_by(page, "Model")
        assert entries(page) == ["eve__hostile", "bo__all-weather", "ada__leader", "cy__straggler"]
        sort_by(page, "Params")
        assert entries(page)[:2] == ["bo__all-weather", "ada__leader"]
        page.keyboard.press("Enter")
        assert state(page) == {"sort": "parameters", "order": "descending"}
        for _ in ("as clicked", "as reloaded"):
            assert entries(page) == entries(page, ".slices")[:4] == RANKED  # those without a count stay last
            assert page.locator("[aria-sort=descending]").first.inner_text() == "Params"
            page.reload()
        page.go_back()
        assert entries(page)[:2] == ["bo__all-weather", "ada__leader"]
        assert cell(page, "ada__leader", ".rank b") == "1"


def test_searching_and_filtering(visit):
    with visit("boards/aerial-v1-mini.html") as page:
        page.get_by_label("Search").fill("APACHE emile")
        assert entries(page, "#board") == entries(page, ".slices") == ["bo__all-weather"]
        assert cell(page, "bo__all-weather", ".rank b") == "2"
        page.get_by_label("Search").fill("ada")
        assert entries(page, "#board") == ["ada__leader", "ada__rendered"]
        page.get_by_label("Division").select_option("renders")
        page.reload()
        assert (entries(page, "#board"), state(page)) == (["ada__rendered"], {"q": "ada", "division": "renders"})
        page.get_by_label("Checks").select_option("reproduced")
        assert entries(page, "#board") == []
        with page.expect_navigation():
            page.get_by_role("link", name="Show them all").click()
        page.get_by_label("Checks").select_option("auditable")
        assert entries(page, "#board") == RANKED[:2]


def test_ranking_by_a_slice_finds_the_best_model_for_snow(visit):
    with visit("index.html?by=__proto__&sort=<b>&order=up&division=x&status=y&a=../x") as page:
        assert entries(page) == RANKED
        page.locator(".slices").get_by_role("button", name="snowy").click()
        assert state(page)["by"] == "weather=snowy"
        page.reload()
        assert entries(page)[:2] == ["bo__all-weather", "ada__leader"]
        assert cell(page, "bo__all-weather", ".rank b") == "1"
        assert cell(page, "ada__leader", ".score b") == cell(page, "ada__leader", ".worst b")
        assert cell(page, "eve__labels", ".rank b") == "–"
        page.get_by_label("Rank by").select_option("colour=red")
        assert page.locator(".measure").first.inner_text() == "Recall, colour: red"
    with visit("boards/payload-v1-mini.html?by=pointing") as page:
        assert [cell(page, entry, ".rank b") for entry in ("ada__sharp", "bo__blunt")] == ["1", "–"]


@pytest.mark.parametrize(("name", "a", "b"), [("aerial", *RANKED[:2]), ("payload", "ada__sharp", "bo__blunt")])
def test_the_browser_compares_as_the_command_does(visit, field, name, a, b):
    pair = (Submission.open(field / "submissions" / name / "v1" / slug).entry("mini") for slug in (a, b))
    result = compare_entries(*pair, Scoring())
    changes = {"overall": result.overall, **result.overall.metrics}
    changes |= {"=".join(*one.where.items()): one for one in result.slices if len(one.where) == 1}
    with visit(f"compare/{name}-v1-mini.html?a={a}&b={b}") as page:
        shown = compared(page)
        low, high = result.overall.interval
        assert ("clearly better overall" in page.locator("#verdict").inner_text()) == (low * high > 0)
    shown = {key: texts for key, texts in shown.items() if not key.startswith("vehicles=")}  # ranked by recall here
    assert len(shown) > 30
    for key, texts in shown.items():
        delta, interval = changes[key].delta, changes[key].interval
        assert texts == [percent(delta, True), "" if delta is None else span(interval, True) or "too few"], key


def test_from_the_board_to_a_comparison_and_a_model_under_a_sub_path(visit, server):
    with visit("", server) as page:
        for entry in ("cy__straggler", "ada__leader", "ada__rendered"):
            page.locator(f"[data-entry={entry}] input").press("Space")
        assert state(page) == {"a": "ada__leader", "b": "ada__rendered"}
        page.locator("#tray").get_by_role("link", name="Compare").click()
        before = compared(page)["weather=snowy"][0]
        assert before.startswith("+") and "ranked apart" in page.locator("#caution").inner_text()
        page.get_by_role("button", name="Swap").click()
        page.locator("#side-a", has_text="rendered").wait_for()
        assert compared(page)["weather=snowy"][0] == before.replace("+", "−")
        assert state(page) == {"a": "ada__rendered", "b": "ada__leader"}

        page.locator("#side-b a").click()
        page.locator("#reproduce").wait_for()
        assert page.locator("h1").inner_text() == "leader"
        assert f"Reproduced by {HOSTILE}" in page.locator("#provenance").inner_text()
        assert page.locator("pre").inner_text().startswith("harness eval --model onnx:model.onnx")
        assert page.locator("#failures image").count() == 12
        page.locator("#slices a", has_text="snowy").click()
        page.wait_for_url("**/boards/aerial-v1-mini.html?by=weather%3Dsnowy")
        assert entries(page)[0] == "bo__all-weather"


def test_hostile_text_stays_text(visit):
    with visit("index.html?a=eve__hostile&b=ada__leader") as page:
        assert cell(page, "eve__hostile", ".model a") == HOSTILE
        page.locator("#tray a").click()
        compared(page)
        assert page.locator("#side-a a").inner_text() == HOSTILE
        page.locator("#side-a a").click()
        page.locator("#reproduce").wait_for()
        assert page.title().startswith(HOSTILE) and page.locator("h1").inner_text() == HOSTILE
        assert page.locator("img[src=x]").count() == 0
    with visit("compare/aerial-v1-mini.html?a=../../assets/board&b=javascript:alert(1)") as page:
        assert compared(page) and "not on this board" in page.locator("#caution").inner_text()


def test_tables_read_without_javascript(visit):
    with visit("index.html") as page:
        scripted = [cell(page, entry, part) for entry in RANKED for part in (".rank", ".score", ".worst")]
    with visit("index.html", java_script_enabled=False) as page:
        assert [cell(page, entry, part) for entry in RANKED for part in (".rank", ".score", ".worst")] == scripted
        assert entries(page) == entries(page, ".slices")[:4] == RANKED
        assert page.locator("main :is(input, select, button):visible").count() == 0
        assert "A small split" in page.locator("#board").inner_text()


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_every_kind_of_page_fits_and_has_no_serious_axe_finding(visit, server, width, scheme):
    from axe_playwright_python.sync_playwright import Axe

    axe, findings = Axe(), []
    with visit(PAGES[0], server, width, color_scheme=scheme) as page:
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")
        for address in PAGES:
            page.goto(address)
            if address.startswith("compare"):
                compared(page)
            findings += [(address, "is too wide")] * (not page.evaluate(_FITS))
            # Preloading would fetch the stylesheets, which the pages' policy forbids.
            violations = axe.run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
            serious = (one for one in violations if one["impact"] in ("serious", "critical"))
            findings += [(address, one["id"], one["nodes"][0]["html"][:120]) for one in serious]
    assert not findings, "\n".join(map(str, findings))
