"""One small set of boxes, in the tables that people and tools write."""

import csv
import io
from pathlib import Path

SIZE = 2000, 1000
BOXES = [
    ("a.jpg", "car", 10.5, 20.0, 40.0, 30.25, 0.9),
    ("a.jpg", "car", 1200.0, 950.0, 60.0, 50.0, 0.8),
    ("a.jpg", "small van", 1900.0, 0.0, 100.0, 80.0, 0.75),
    ("b.jpg", "car", 0.0, 500.0, 44.0, 22.0, 0.5),
    ("b.jpg", "small van", 1970.0, 2.0, 30.0, 70.0, 0.125),
]
EXPECTED = [(file, name, [x, y, w, h]) for file, name, x, y, w, h, _ in BOXES]


def fields(file, name, x, y, w, h, score):
    corners = {"x": x, "y": y, "w": w, "h": h, "X": x + w, "Y": y + h, "cx": x + w / 2, "cy": y + h / 2}
    fractions = {f"{key}/": value / SIZE[key[-1] in "yYh"] for key, value in corners.items()}
    return corners | fractions | {
        "file": file,
        "class": name,
        "id": ["car", "small van"].index(name),
        "score": score,
        "W": SIZE[0],
        "H": SIZE[1],
        "xywh": [x, y, w, h],
        "xyxy": [x, y, x + w, y + h],
        "-": "",
    }  # fmt: skip


def table(header, layout, separator=",", decimal=".", quoting=csv.QUOTE_MINIMAL):
    """`layout` names the `fields` under the headings."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerows([header.split(",")] if header else [])
    for box in BOXES:
        cells = (fields(*box)[key] for key in layout.split())
        writer.writerow(str(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in cells)
    return text.getvalue()


def written(text, name="table.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def labels_of(data):
    rows = zip(data.labels.image, data.labels.category, data.labels.boxes.round(6).tolist(), strict=True)
    return [(data.images.files[image], data.classes[category], box) for image, category, box in rows]
