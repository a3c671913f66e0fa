"""How long the review page takes on a set as large as the aerial paper's. Run: python -m tests.speed.reviewing"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from harness.data.catalogue import find_benchmark
from harness.synthesis.review.proposals import Picture, Proposal, Proposals
from harness.synthesis.review.server import serving

IMAGES, BOXES, KEYS = 5453, 53885, 60
_ONE_KEY = """async () => {
    const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
    dispatchEvent(new KeyboardEvent("keydown", {key: "a"}));
    do await frame(); while (document.body.dataset.step === "loading");
    const shown = performance.now() - start;
    while (document.getElementById("saving").dataset.state !== "saved") await frame();
    return [shown, performance.now() - start];
}"""


def propose(folder):
    tile = shutil.copyfile(find_benchmark("aerial").split("mini").image_path(0), folder / "tile.jpg")
    images = [Picture(f"{number}.jpg", 384, 384) for number in range(IMAGES)]
    for image in images:
        (folder / image.file).hardlink_to(tile)
    corners = np.random.default_rng(0).uniform(0, 340, (BOXES, 2))
    boxes = [Proposal.of(images[row % IMAGES].file, "car", (*at, 40, 20), "ab") for row, at in enumerate(corners)]
    Proposals(classes=["car"], annotators=["a", "b"], images=images, boxes=boxes).save(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        propose(Path(scratch))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with serving(Path(scratch)) as address:
            start = time.perf_counter()
            page.goto(address)
            page.wait_for_selector("body[data-step=box]")
            print(f"Opening: {time.perf_counter() - start:.1f} s")
            times = zip(*(page.evaluate(_ONE_KEY) for _ in range(KEYS)), strict=True)
            for what, column in zip(("next box shown", "saved"), times, strict=True):
                print(f"From key to {what}: median {statistics.median(column):.0f} ms, most {max(column):.0f} ms")
