"""CPU seconds to read half a million predictions from each kind of table."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from harness.data.formats.hints import Hints
from harness.data.formats.table_predictions import read_predictions

ROWS, IMAGES = 500_000, 5_000


def main() -> None:
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 1000, (ROWS, 2)).round(2)
    frame = pd.DataFrame(np.hstack([corners, corners + 40]).round(2), columns=["xmin", "ymin", "xmax", "ymax"])
    frame["file_name"] = [f"tile{row % IMAGES}.jpg" for row in range(ROWS)]
    frame["class"], frame["score"] = rng.choice(["car", "van"], ROWS), rng.random(ROWS).round(4)
    writers = {
        "plain.parquet": frame.to_parquet,
        "plain.csv": lambda path: frame.to_csv(path, index=False),
        "decimal-commas.csv": lambda path: frame.to_csv(path, index=False, sep=";", decimal=","),
        "ragged.csv": lambda path: path.write_text(frame.to_csv(index=False) + "empty.jpg\n".rjust(14, ",")),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, write in writers.items():
            write(path := Path(folder, name))
            start = time.process_time()
            count = len(read_predictions(path, Hints()).scores)
            print(f"{name:20} {count:,} rows in {time.process_time() - start:.2f} CPU s")


if __name__ == "__main__":
    main()
