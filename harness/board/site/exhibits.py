"""Shows the test sets: their cards as HTML, and a few labelled images for the front page."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from markdown_it import MarkdownIt
from markupsafe import Markup

from harness.board.splits import split_labels
from harness.data.benchmark import DEFAULT_SPLIT, Benchmark
from harness.data.catalogue import shipped
from harness.data.files import read_text

_SAMPLES = 8
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


@dataclass(frozen=True)
class DataCard:
    name: str
    body: Markup
    pictures: dict[str, Path]
    """By their places in the site."""

    @classmethod
    def of(cls, name: str) -> Self:
        folder, pictures = shipped("datasets_cards"), {}
        parser = MarkdownIt("js-default")  # with tables, and without raw HTML
        blocks = parser.parse(_FRONT_MATTER.sub("", read_text(folder / f"{name}.md")))
        for token in (token for block in blocks for token in (block, *(block.children or ()))):
            if token.type in ("heading_open", "heading_close"):
                token.tag = f"h{int(token.tag[1]) + 1}"  # the page has its own title
            elif token.type == "image":
                file = Path(str(token.attrs["src"])).name
                pictures[f"images/{file}"], token.attrs["src"] = folder / file, f"images/{file}"
            elif token.type in ("link_open", "link_close"):
                token.hidden = True  # they lead into the repository, whose address is not known here
        return cls(name, Markup(parser.renderer.render(blocks, parser.options, {})), pictures)


@dataclass(frozen=True)
class Sample:
    file: Path
    caption: str
    size: list[int]
    boxes: list[list[float]]

    @property
    def address(self) -> str:
        return f"images/{self.file.name}"


def samples(benchmark: Benchmark) -> list[Sample]:
    """A busy image for each value of the first attribute, while the last that is crossed with it takes turns."""
    data = split_labels(benchmark.title, DEFAULT_SPLIT)
    names = data.rules.crossing or tuple(data.images.attributes)
    first, last = data.images.attributes[names[0]], data.images.attributes[names[-1]]
    labels = data.labels.take(~data.labels.ignored)
    counts = np.bincount(labels.image, minlength=len(data.images))
    found = []
    for code in range(len(first.values))[-_SAMPLES:]:
        turn = (len(last.values) - code) % len(last.values)
        row = int(np.lexsort((counts, last.codes == turn, first.codes == code))[-1])
        caption = f"{first.values[code]}, {last.values[last.codes[row]]}"
        boxes = labels.boxes[labels.image == row].round().tolist()
        found.append(Sample(data.image_path(row), caption, data.images.sizes[row].tolist(), boxes))
    return found
