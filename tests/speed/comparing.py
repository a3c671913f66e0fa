"""Times whole `compare` processes beside hotcoco: `python -m tests.speed.comparing [WORKLOAD…]`."""

import json
import random
import sys
import tempfile
from pathlib import Path

from tests.speed.timing import HARNESS, elsewhere, fresh_seed, header, medians, python, row, timed
from tests.speed.workloads import WORKLOADS

PEER_RESAMPLES = 20
COMPARE = (*HARNESS, "compare", "predictions.json", "rival.json", "--data", "labels.json", "--json")
API = python("harness.compare('predictions.json', 'rival.json', data='labels.json')")
PEER = (str(Path(__file__).with_name("hotcoco_compare.py")), "labels.json", "predictions.json", "rival.json")


def write(workload, folder, seed):
    """The rival drops a twentieth of the boxes and scores the rest a little otherwise."""
    workload.write(folder, seed)
    rng, rows = random.Random(0), json.loads((folder / "predictions.json").read_text())
    for box in rows:
        box["score"] = round(box["score"] * rng.uniform(0.8, 1), workload.score_decimals)
    (folder / "rival.json").write_text(json.dumps([box for box in rows if rng.random() > 0.05]))


def main(names):
    seed = fresh_seed()
    header("Compare", "No intervals", "hotcoco", "1,000 resamples", "From Python", "hotcoco, extrapolated")
    for name in names or ("tiny", "usual", "ten times", "80 classes"):
        with tempfile.TemporaryDirectory() as folder:
            elsewhere(write, WORKLOADS[name], Path(folder), seed)
            plain, peer, full, api = medians(folder, [(*COMPARE, "--resamples", 0), (*PEER, 0), COMPARE, API], 3)
            loop = peer.seconds + 1000 * float(timed(folder, *PEER, PEER_RESAMPLES).output.split()[-1])
        row(name, plain, peer, full, f"{api.seconds:.2f} s", f"{loop:,.1f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
