"""Clicks through both kinds of report in the Chromium that is on the PATH."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.report.html.charts import Delta, deltas
from harness.report.html.page import Section
from harness.report.html.page import page as page_of
from tests.report.support import HOSTILE, report_of, run_drones, write_streets

pytestmark = pytest.mark.heavy
SCREENS = pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
_FITS = "[document.documentElement, document.querySelector('dialog')].every(e => e.scrollWidth <= e.clientWidth)"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert found, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@contextmanager
def opened(browser, path, width, **options):
    """Fails on any console message, script error, alert, or request beyond the file."""
    address, trouble = Path(path).resolve().as_uri(), []
    with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
        page = context.new_page()
        for event in ("console", "pageerror"):
            page.on(event, lambda problem: trouble.append(problem))
        page.on("dialog", lambda alert: (trouble.append(alert), alert.dismiss()))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or trouble.append(request))
        page.goto(address)
        yield page
    assert trouble == []


def choose(page, link):
    link.click()
    page.locator("dialog").wait_for()
    assert page.evaluate(_FITS)


def close(page):
    page.get_by_role("button", name="Close").click()
    page.wait_for_url(lambda url: "#" not in url)


@SCREENS
def test_clicking_through_a_detection_report(browser, width, scheme):
    report_of(write_streets(scenes=("rural " + "x" * 200, HOSTILE)))
    with opened(browser, "report.html", width, color_scheme=scheme) as page:
        assert page.evaluate(_FITS)
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")
        for link in page.locator("#slices a").all():
            choose(page, link)
            close(page)

        choose(page, page.locator("#slices a", has_text="<script>"))
        for _ in ("as opened", "as reloaded"):
            assert page.locator("dialog h2").text_content() == f"scene = {HOSTILE}"
            assert page.locator("dialog image").count() == 12
            assert page.locator("dialog .plot polyline").count() == 2
            page.reload()
        close(page)

        choose(page, page.locator("#map td a").first)
        assert page.locator("dialog image").count() == 6
        page.go_back()
        page.locator("dialog").wait_for(state="hidden")


@SCREENS
def test_clicking_through_a_payload_report(browser, width, scheme):
    run_drones()
    with opened(browser, "run/report.html", width, color_scheme=scheme) as page:
        assert page.evaluate(_FITS)
        choose(page, page.locator("#slices a", has_text="fog"))
        assert page.locator("dialog .gallery .miss").count() == 2
        close(page)
        choose(page, page.locator("#slices a", has_text="clear"))
        assert HOSTILE in page.locator("dialog figcaption").first.text_content()
        close(page)
        page.get_by_role("link", name="Confusion").click()
        assert 0 < page.locator("#confusion").bounding_box()["y"] < 100


def test_the_widest_interval_clears_its_value_on_a_phone(browser):
    chart = deltas([Delta("urban", -1.0, (-1.0, 1.0))], title="scene", measure="AP50")
    Path("gains.html").write_bytes(page_of("Gains", [Section("Gains", chart)], kind="Study"))
    with opened(browser, "gains.html", 360) as page:
        value, interval = (page.locator(f".row.plain > {tag}").bounding_box() for tag in ("b", "small"))
        assert value["x"] + value["width"] + 4 < interval["x"]


def test_the_keyboard_opens_and_closes_a_slice(browser):
    report_of(write_streets())
    with opened(browser, "report.html", 1280) as page:
        page.locator("nav a").last.focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.locator("dialog").wait_for()
        assert page.url.endswith("#scene=urban")
        page.keyboard.press("Escape")
        page.wait_for_url(lambda url: "#" not in url)
        assert page.evaluate("document.activeElement.hash") == "#scene=urban"


def test_an_address_that_names_no_slice_opens_nothing(browser):
    report_of(write_streets())
    with opened(browser, "report.html", 1280) as page:
        page.goto(f"{page.url}#scene=%E0%A4%A<b>")
        page.reload()
        assert not page.locator("dialog").is_visible()


def test_charts_and_the_worst_mistakes_show_without_javascript(browser):
    report_of(write_streets())
    with opened(browser, "report.html", 360, java_script_enabled=False) as page:
        rural = page.locator("#slices a", has_text="rural")
        assert rural.locator(".bar").bounding_box()["width"] > 250
        assert page.locator("#worst-mistakes image").first.is_visible()
        assert page.locator(".plot polyline").is_visible()
