"""Uses the review page in the Chromium that is on the PATH."""

from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import pytest

from harness.synthesis.review.proposals import DECISIONS_FILE, Review
from harness.synthesis.review.server import serving
from tests.report.test_browser import browser  # noqa: F401
from tests.synthesis.review.samples import HOSTILE, proposed_folder

pytestmark = pytest.mark.heavy
OPEN = "model-labelled"


@pytest.fixture
def folder(tmp_path):
    """Three images, with two boxes, none and one."""
    proposed_folder(tmp_path / "set", classes=("vehicle", "boat"))
    return tmp_path / "set"


@pytest.fixture
def visit(browser):  # noqa: F811
    """Fails on any script error, alert or request beyond the server, and on console messages unless `noisy`."""

    @contextmanager
    def visiting(address, width=1280, noisy=False):
        trouble = []
        with browser.new_context(viewport={"width": width, "height": 800}) as context:
            context.set_default_timeout(120_000)
            page = context.new_page()
            for event in ("pageerror",) if noisy else ("pageerror", "console"):
                page.on(event, lambda problem: trouble.append(str(problem)))
            page.on("dialog", lambda alert: (trouble.append(alert), alert.dismiss()))
            page.on("request", lambda request: request.url.startswith((address, "data:")) or trouble.append(request))
            page.goto(address)
            yield page
        assert trouble == []

    return visiting


def settle(page):
    page.wait_for_selector("body[data-step]:not([data-step=loading]) #saving[data-state=saved]")


def press(page, *keys):
    for key in keys:
        settle(page)
        page.keyboard.press(key)
    settle(page)


def on_screen(page, x, y):
    frame = page.locator("#context").bounding_box()
    return frame["x"] + x * frame["width"] / 384, frame["y"] + y * frame["height"] / 384


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=2)
    page.mouse.up()
    settle(page)


def saved(folder):
    return list(Review.open(folder).boxes.values())


def states(folder):
    return [[box.state for box in boxes] for boxes in saved(folder)]


def test_one_key_decides_each_box_and_undo_takes_it_back(folder, visit):
    with serving(folder) as address, visit(address) as page:
        press(page, "a", "r")
        assert states(folder) == [["approved", "rejected"], [], [OPEN]]
        assert page.locator("#rates tbody td:last-child").all_inner_texts() == ["50.0%", "100.0%", "50.0%"]
        press(page, "r", "a", "z", "Control+z")
        assert states(folder) == [["approved", OPEN], [], [OPEN]] and not Review.open(folder).searched
        assert "box 2 of 2" in page.inner_text("#about")
        press(page, "A", "a", "a")
        page.click("#reject")
        press(page, "a")
        assert page.get_attribute("body", "data-step") == "done"
        assert page.inner_text("#counts") == "3 of 3 boxes · 3 of 3 images"
    assert states(folder) == [["approved", "approved"], [], ["rejected"]]


def test_a_missed_box_is_drawn_on_an_image_without_proposals(folder, visit):
    with serving(folder) as address, visit(address) as page:
        press(page, "ArrowDown", "2")
        drag(page, (140, 90), (100, 60))
        press(page, "1")
        drag(page, (350, 350), (420, 400))
        boat, clipped = saved(folder)[1]
        assert (boat.state, boat.category, clipped.category) == ("added", "boat", "vehicle")
        assert boat.box == pytest.approx((100, 60, 40, 30), abs=1)
        assert clipped.box == pytest.approx((350, 350, 34, 34), abs=1)
        press(page, "z")
        assert saved(folder)[1] == [boat]
        page.mouse.click(*on_screen(page, 120, 75))
        press(page, "r")
        assert saved(folder)[1] == []
        press(page, "z")
        assert saved(folder)[1] == [boat]


def test_a_new_visit_resumes_and_an_earlier_decision_can_be_changed(folder, visit):
    with serving(folder) as address, visit(address) as page:
        press(page, *"aaaa")
    with serving(folder) as address, visit(address) as page:
        settle(page)
        assert page.inner_text("#about").startswith("Image 3 of 3 · box 1 of 1")
        press(page, *["ArrowLeft"] * 3)
        assert page.inner_text("#question") == "vehicle: approved"
        press(page, "r")
        assert page.inner_text("#about").startswith("Image 3 of 3")
    assert states(folder) == [["approved", "rejected"], [], [OPEN]]


def test_a_held_key_decides_one_box_and_the_next_images_are_loaded_ahead(folder, visit):
    with serving(folder) as address, visit(address) as page:
        settle(page)
        with page.expect_request(lambda request: "tile #2" in unquote(request.url)):
            page.reload()
        settle(page)
        for _ in range(3):
            page.keyboard.down("a")
        settle(page)
    assert states(folder) == [["approved", OPEN], [], [OPEN]]


def test_a_failure_to_save_is_shown_and_stops_the_review_until_it_passes(folder, visit):
    with serving(folder) as address, visit(address, noisy=True) as page:
        settle(page)
        (folder / DECISIONS_FILE).mkdir()
        page.keyboard.press("r")
        page.wait_for_selector("#saving[data-state=failed]")
        assert "Not saved" in page.inner_text("#trouble") and "decisions.jsonl" in page.inner_text("#trouble")
        page.keyboard.press("a")
        (folder / DECISIONS_FILE).rmdir()
        settle(page)
        assert page.inner_text("#trouble") == ""
    assert states(folder)[0] == ["rejected", OPEN]


def test_a_decision_waits_for_a_server_that_was_stopped(folder, visit):
    first = serving(folder)
    with visit(address := first.__enter__(), noisy=True) as page:
        settle(page)
        first.__exit__(None, None, None)
        page.keyboard.press("a")
        page.get_by_text("The server does not answer").wait_for()
        with serving(folder, urlsplit(address).port):
            settle(page)
    assert states(folder)[0] == ["approved", OPEN]


def test_an_image_that_cannot_be_seen_cannot_be_judged(folder, visit):
    next(folder.glob("images/*#0*")).write_bytes(b"not an image")
    with serving(folder) as address, visit(address, noisy=True) as page:
        page.get_by_text("cannot be loaded").wait_for()
        page.keyboard.press("a")
        page.keyboard.press("ArrowDown")
        press(page, "a", "a")
    assert states(folder) == [[OPEN, OPEN], [], ["approved"]]


@pytest.mark.parametrize("width", [360, 1280])
def test_users_text_stays_text_and_the_page_fits_and_is_accessible(tmp_path, visit, width):
    from axe_playwright_python.sync_playwright import Axe

    proposed_folder(tmp_path / HOSTILE, classes=(HOSTILE, "x" * 200), annotators=(HOSTILE, "y" * 200))
    with serving(tmp_path / HOSTILE) as address, visit(address, width) as page:
        press(page, "a")
        for place in ("#name", "#question", "#about", "#rates", "#category"):
            assert HOSTILE in page.text_content(place)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        violations = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"][:120]) for one in violations] == []
