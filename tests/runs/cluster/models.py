"""Stand-in models for workers. Image `row` of `one_car_each` has its car at x = `row`."""

import os
import signal
import time
from pathlib import Path

import numpy as np

NODE = os.environ.get("NODE", "driver")


def detect(image, **options):
    rows, columns = np.nonzero(image[..., 0] > 200)
    return [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 0.9]]


def fails_at(image, row, how):
    """While the file `broken` exists."""
    print("chatter")
    if detect(image)[0][0] == row and Path("broken").exists():
        if how == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if how == "hang":
            Path(f"hangs-on-{NODE}").touch()
            time.sleep(600)
        raise ValueError("no good")
    return detect(image)


def slow_on_head(image):
    """Leaves the other node the time to join."""
    time.sleep(0.3 * (NODE == "head"))
    return detect(image)


def differs_by_node(image):
    Path(f"seen-{NODE}").touch()
    time.sleep(0.3 * (len(list(Path().glob("seen-*"))) < 2))
    return [[*detect(image)[0][:4], 0.9 if NODE == "head" else 0.8]]


def hangs_on_other(image):
    if NODE == "other":
        Path("hangs").touch()
        time.sleep(600)
    time.sleep(0.3 * (not Path("hangs").exists()))
    return detect(image)


def caption(image):
    return f"a drone carrying a box of {image.shape} and {image.sum()}"
