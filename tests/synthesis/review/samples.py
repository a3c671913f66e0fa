"""A folder as the generative pipeline leaves it, made of tiles of `mini`."""

import shutil

import msgspec
import numpy as np

from harness.data.catalogue import find_benchmark
from harness.synthesis.review.proposals import BoxDecision, Picture, Proposal, Proposals

HOSTILE = '<img src=x onerror="alert(1)">'


def decided(box, state):
    return BoxDecision(msgspec.structs.replace(box, state=state))


def proposed_folder(folder, counts=(2, 0, 1), classes=("vehicle",), annotators=("keen", "shy")):
    """`keen` proposes `counts` vehicles of each image, and `shy` joins it on the first of each."""
    data = find_benchmark("aerial").split("mini")
    rows = np.flatnonzero(np.bincount(data.labels.image) >= max(counts))
    images, boxes = [], []
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for number, (row, count) in enumerate(zip(rows, counts, strict=False)):
        file = f"images/tile #{number} & é.jpg"
        shutil.copyfile(data.image_path(row), folder / file)
        images.append(Picture(file, 384, 384))
        own = data.labels.boxes[data.labels.image == row][:count]
        boxes += [Proposal.of(file, classes[0], box, annotators[: 1 if at else 2]) for at, box in enumerate(own)]
    proposals = Proposals(classes=classes, annotators=annotators, images=images, boxes=boxes)
    proposals.save(folder)
    return proposals
