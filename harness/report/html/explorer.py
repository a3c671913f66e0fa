"""Puts a run's page together: the worst mistakes overall, and a panel for each slice, within the size limit.

Panels and pictures are written out here. The page's script only copies them into a dialog.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from harness.data.records import Dataset
from harness.errors import counted
from harness.report.html.examples import Example, Selection, Style
from harness.report.html.markup import macro
from harness.report.html.overview import View
from harness.report.html.page import Figure
from harness.report.html.pictures import NOT_FOUND, OVER_LIMIT, SIDE, Picture, pictures
from harness.report.html.provenance import without_folders

MOST_BYTES = 9_500_000
MOST_PICTURES = 1000
EXAMPLES_OVERALL, EXAMPLES_OF_A_SLICE = 12, 8
_SPARE_BYTES = 20_000
_CONTEXT_ATTRIBUTES = 3

Key = tuple[str, int]
"""A gallery's title and a row of it."""


@dataclass(frozen=True)
class Panel:
    view: View
    figures: list[Figure]
    charts: Markup
    selections: list[Selection]


def explorable(
    data: Dataset,
    overall: Sequence[Selection],
    panels: Sequence[Panel],
    legend: Mapping[Style, str],
    write: Callable[[Markup, Markup], bytes],
) -> bytes:
    """`write` makes the page from the body of its section of mistakes and from its appendix."""
    examples = _most_wanted(overall, panels)
    numbers = {key: number for number, key in enumerate(examples)}
    made = pictures(data, list(examples.values()))

    def galleries(selections: Sequence[Selection], cards: Mapping[int, Markup]) -> Markup:
        shown = [
            (one, [numbers[key] for row in one.rows if (key := (one.gallery.title, row)) in numbers])
            for one in selections
        ]
        return macro("explorer", "galleries", selections=shown, cards=cards)

    sheets = [macro("explorer", "panel", panel=panel, galleries=galleries(panel.selections, {})) for panel in panels]
    on_the_page = {numbers[one.gallery.title, row] for one in overall for row in one.rows}
    leading = [(one.gallery.title, row) for panel in panels for one in panel.selections for row in one.rows[:1]]
    firsts = {numbers.get(key) for key in leading}
    symbols = macro("explorer", "legend", legend=legend, trouble=_trouble(data, list(examples.values()), made))

    def whole(cards: Mapping[int, Markup]) -> bytes:
        pool = [card for number, card in cards.items() if number not in on_the_page]
        appendix = macro("explorer", "appendix", sheets=sheets, pool=pool, legend=symbols)
        return write(symbols + galleries(overall, cards), appendix)

    cards, room = {}, MOST_BYTES - _SPARE_BYTES - len(whole({}))
    for number, (example, picture) in enumerate(zip(examples.values(), made, strict=True)):
        if picture.trouble == OVER_LIMIT and number not in on_the_page | firsts:
            continue
        card = _card(data, number, example, picture)
        if (room := room - len(card.encode(errors="replace"))) < 0:
            break
        cards[number] = card
    return whole(cards)


def _most_wanted(overall: Sequence[Selection], panels: Sequence[Panel]) -> dict[Key, Example]:
    """The overall worst, then every slice's worst, then every slice's second. A map's cells wait twice as long."""
    turns = [(-1, one, row) for one in overall for row in one.rows]
    turns += [
        (place * min(len(panel.view.where), 2), one, row)
        for panel in panels
        for one in panel.selections
        for place, row in enumerate(one.rows)
    ]
    wanted = {(one.gallery.title, row): one.gallery for _, one, row in sorted(turns, key=lambda turn: turn[0])}
    return {key: gallery.example(key[1]) for key, gallery in list(wanted.items())[:MOST_PICTURES]}


def _card(data: Dataset, number: int, example: Example, picture: Picture) -> Markup:
    attributes = list(data.images.attributes.values())[:_CONTEXT_ATTRIBUTES]
    return macro(
        "explorer",
        "card",
        number=number,
        example=example,
        picture=picture,
        side=SIDE,
        context=" · ".join(attribute.values[attribute.codes[example.image]] for attribute in attributes),
        file=without_folders(data.images.files[example.image]),
    )


def _trouble(data: Dataset, examples: Sequence[Example], made: Sequence[Picture]) -> str:
    by_image = {data.file_of(example.image): picture.trouble for example, picture in zip(examples, made, strict=True)}
    causes = Counter(filter(None, by_image.values()))
    if not causes:
        return ""
    listed = ", ".join(f"{counted(count, 'image')} {cause}" for cause, count in causes.most_common())
    remedies = {
        NOT_FOUND: " Any `harness eval` on this split renders or downloads them."
        if data.benchmark
        else " To see them, score again with a --data that lies beside the images.",
        OVER_LIMIT: " A report decodes only so many pixels, starting with the worst mistakes.",
    }
    return f"Boxes are drawn on blank frames where there is no picture: {listed}." + "".join(
        remedy for cause, remedy in remedies.items() if cause in causes
    )
