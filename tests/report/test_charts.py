import base64
import hashlib

from harness.report.html.charts import Bar, Cell, Curve, Delta, bars, curves, deltas, heat_map, table
from harness.report.html.page import Figure, Section, definitions, page, stacked
from tests.report.support import HOSTILE, parsed, text


def of_class(chart, name):
    return [element for element in parsed(chart).iter() if name in element.get("class", "").split()]


def test_bars_intervals_and_the_overall_line_lie_at_their_values():
    chart = bars([Bar("a", 0.5, (0.4, 0.75)), Bar("b", None)], title="t", measure="m", overall=0.6)
    assert [bar.get("width") for bar in of_class(chart, "bar")] == ["50%", "0%"]
    assert [(line.get("x1"), line.get("x2")) for line in of_class(chart, "whisker")] == [("40%", "75%")]
    assert {line.get("x1") for line in of_class(chart, "overall")} == {"60%"}
    assert "a 50.0 40.0–75.0 b –" in text(parsed(chart))


def test_a_scale_that_does_not_start_at_zero_has_points_and_an_axis():
    chart = bars([Bar("a", 0.95, (0.9, 0.99))], title="t", measure="m", start=0.8)
    assert not of_class(chart, "bar")
    assert [dot.get("cx") for dot in of_class(chart, "dot")] == ["75%"]
    assert text(*of_class(chart, "axis")) == "80 90 100"


def test_deltas_are_grouped_and_only_clear_ones_are_filled():
    rows = [Delta("urban", 0.02, (0.01, 0.04), "targeted"), Delta("desert", -0.0001, None, "targeted")]
    chart = deltas([*rows, Delta("urban", -0.01, (-0.02, 0.01), "random")], title="t", measure="m")
    assert "urban targeted +2.0 +1.0 to +4.0 random −1.0 −2.0 to +1.0 desert targeted 0.0" in text(parsed(chart))
    assert [row.find("svg/svg").get("x") for row in of_class(chart, "clear")] == ["75%"]
    assert len(of_class(chart, "series0")) == 2


def test_a_heat_map_joins_headings_and_leaves_gaps():
    cells = {(("a",), ("x", "1")): Cell("p", -1), (("a",), ("x", "2")): Cell("q"), (("b",), ("y", "2")): Cell("r", 0.1)}
    top, lower, first, second = parsed(heat_map(cells, title="t")).iter("tr")
    assert [(text(cell), cell.get("colspan")) for cell in top.iter("th")] == [("x", "2"), ("y", "1")]
    assert text(lower) == "1 2 2"
    shades = [[cell.get("class") for cell in row.iter("td")] for row in (first, second)]
    assert shades == [["hot5", "even", None], [None, None, "cold1"]]


def test_every_text_of_every_chart_stays_text():
    word = HOSTILE
    body = stacked(
        [
            bars([Bar(word, 0.5, None, word, word)], title=word, measure=word, note_title=word, footnote=word),
            deltas([Delta(word, 0.1, None, word, word)], title=word, measure=word),
            heat_map({((word,), (word,)): Cell(word, 1, word)}, title=word, corner=word, key=[Cell(word)]),
            curves([Curve(word, [0, 1], [1, 0])], title=word, x_title=word, y_title=word),
            table([word, word], [[word, word]], title=word),
            definitions({word: word}),
        ]
    )
    figures = [Figure(word, word, word)]
    made = page(word, [Section(word, body, word)], kind=word, facts=[word], figures=figures, finding=word, notes=[word])
    assert b"<script" not in made
    assert text(parsed(made).find(".//h1")) == word


def test_the_policy_allows_the_pages_own_style_and_script_alone():
    root = parsed(page("t", [], kind="k", script="explorer.js"))
    policy = root.find(".//meta[@http-equiv]").get("content")
    assert policy.startswith("default-src 'none'; img-src data:;")
    assert "unsafe" not in policy
    for tag in ("style", "script"):
        digest = base64.b64encode(hashlib.sha256("".join(root.find(f".//{tag}").itertext()).encode()).digest())
        assert f"{tag}-src 'sha256-{digest.decode()}';" in policy
