"""Times the readers of folders with a file for each image: `python -m tests.speed.reading [IMAGES]`."""

import sys
import tempfile
import time
from functools import partial

from harness.data.load import load_predictions
from tests.data.formats import sets
from tests.speed.timing import header, row


def main(images):
    (labels, *_), (found, *_) = sets.LABELS.values(), sets.FOUND.values()
    labels, found = [(name, [x + at, *rest]) for at in range(2) for name, (x, *rest) in labels], (found * 12)[:100]
    labelled, predicted = ({f"{at:06}": own for at in range(images)} for own in (labels, found))
    read_labels, voc = partial(sets.read, image_size=sets.SIZE), "".join(sets.voc_object(*one) for one in labels)
    cases = {
        "YOLO labels": (lambda: sets.texts(".", sets.yolo_row, labelled), read_labels, labels),
        "DOTA labels": (lambda: sets.texts(".", sets.dota_row, labelled), read_labels, labels),
        "VisDrone labels": (lambda: sets.texts(".", sets.visdrone_row, labelled), read_labels, labels),
        "VOC labels": (lambda: {f"{name}.xml": sets.voc_file(voc) for name in labelled}, read_labels, labels),
        "YOLO predictions": (lambda: _alike(sets.yolo_row, predicted), load_predictions, found),
        "VisDrone predictions": (lambda: _alike(sets.visdrone_row, predicted), load_predictions, found),
    }
    header("Folder", "Files", "Boxes", "CPU seconds")
    for name, (files, read, boxes) in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = sets.write(files(), scratch)
            start = time.process_time()
            read(folder)
            row(name, f"{images:,}", f"{images * len(boxes):,}", f"{time.process_time() - start:.1f}")


def _alike(write_row, objects):
    (text,) = sets.texts(".", write_row, {"one": next(iter(objects.values()))}).values()
    return {f"{image}.txt": text for image in objects}


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000)
