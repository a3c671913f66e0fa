"""Small data sets with known mistakes, and a reader of reports."""

import base64
import io
import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from PIL import Image

import harness
from tests.cases import document, image, label, prediction, save
from tests.models.support import BLUE, RED, picture

HOSTILE = "<script>alert(1)</script>\"'&#{{7*7}}"
CAR = [40, 30, 40, 20]
DRONE, PAYLOAD = [60, 20, 40, 12], [72, 44, 16, 16]


class _Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("root")]

    def handle_starttag(self, tag, attributes):
        element = SubElement(self.open[-1], tag, {name: value or "" for name, value in attributes})
        if tag not in ("meta", "link"):
            self.open.append(element)

    def handle_endtag(self, tag):
        if tag == "table" and self.open[-1].tag == "tbody":
            self.open.pop()
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        SubElement(self.open[-1], "words").text = data


def parsed(markup):
    """Also checks that every tag is closed in order."""
    tree = _Tree()
    tree.feed(markup.decode() if isinstance(markup, bytes) else str(markup))
    (root,) = tree.open
    return root


def text(element):
    return " ".join(" ".join(element.itertext()).split())


class Report:
    def __init__(self, path="report.html"):
        self.source = Path(path).read_text("utf-8")
        self.root = parsed(self.source)
        self.cards = {card.get("data-example"): card for card in self.root.findall(".//*[@data-example]")}
        self.panels = {panel.get("data-link"): panel for panel in self.root.findall(".//*[@data-link]")}

    def section(self, anchor):
        return self.root.find(f".//section[@id='{anchor}']")

    def galleries(self, element):
        """The cards of each gallery that has mistakes."""
        lists = (gallery.get("data-examples").split() for gallery in element.findall(".//*[@data-examples]"))
        return [[self.cards[number] for number in numbers if number in self.cards] for numbers in lists]


def colour_under(card, style):
    """The pixel of a card's picture at the centre of its mark."""
    shown = Image.open(io.BytesIO(base64.b64decode(card.find(".//image").get("href").partition(",")[2])))
    box = card.find(f".//rect[@class='{style}']")
    x, y, width, height = (float(box.get(name)) for name in ("x", "y", "width", "height"))
    scale = shown.width / float(card.find("svg/svg").get("width"))
    return np.array(shown.getpixel((scale * (x + width / 2), scale * (y + height / 2))))


def write_streets(size=(320, 240), scenes=("rural", "urban")):
    """Twelve images. In the second scene the red car is missed, and a blue patch is taken for one."""
    patch = [size[0] - 50, size[1] - 30, 40, 20]
    pixels = picture(*size, [CAR], RED)
    pixels[patch[1] : patch[1] + 20, patch[0] : patch[0] + 40] = BLUE
    Image.fromarray(pixels).save("tile0.jpg", quality=95)
    images, predictions = [], []
    for row in range(12):
        Path(f"tile{row}.jpg").write_bytes(Path("tile0.jpg").read_bytes())
        images.append(image(row, width=size[0], height=size[1], scene=scenes[row % 2], light=f"l{row // 6}"))
        predictions.append(prediction(patch, 0.6 + row / 100, row) if row % 2 else prediction(CAR, 0.5, row))
    save("gt.json", document([label(CAR, row) for row in range(12)], images))
    return save("dt.json", predictions)


def report_of(predictions="dt.json", **options):
    options = {"data": "gt.json", "resamples": 20, "report": "report.html"} | options
    return harness.score(predictions, **options), Report()


def write_drones():
    """Twelve frames, of which the even ones have a box: red, or in the fog blue. One frame has a red drone."""
    Path("drones").mkdir()
    images, labels = [], []
    for row in range(12):
        is_loaded, weather = row % 2 == 0, "fog" if row < 4 else "clear"
        pixels = picture(160, 120, [PAYLOAD] * is_loaded, BLUE if weather == "fog" else RED)
        pixels[20:32, 60:100] = RED if row == 11 else 0
        Image.fromarray(pixels).save(f"drones/{row}.png")
        images.append(image(row, file_name=f"{row}.png", width=160, height=120, weather=weather))
        labels += [label(DRONE, row, 1), *[label(PAYLOAD, row, 2)] * is_loaded]
    Path("drones/labels.json").write_text(json.dumps(document(labels, images, {1: "drone", 2: "box"})))


class SeesRed:
    def __call__(self, image) -> str:
        return f"a drone carrying a box {HOSTILE}" if (image[..., 0] > 200).any() else "a drone with no payload"

    def confidence(self, images, caption, word):
        return [(image[..., 0] > 200).mean() for image in images]


def run_drones():
    write_drones()
    Path("pipeline.toml").write_text('captioner = "python:tests.report.support:SeesRed"')
    model = f"droneground:{Path('pipeline.toml').resolve()}"
    return harness.evaluate(model, data="drones", track="given-crop", out="run", resamples=20, quiet=True)
