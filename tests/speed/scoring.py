"""Times `score` beside hotcoco and ultrafast-pycocotools: `python -m tests.speed.scoring [WORKLOAD…]`."""

import json
import sys
import tempfile
from pathlib import Path

from tests.speed.timing import HARNESS, elsewhere, fresh_seed, header, medians, python, row, timed
from tests.speed.workloads import WORKLOADS, write_run

FILES = "labels.json", "predictions.json"
SCORE = (*HARNESS, "score", "predictions.json", "--data", "labels.json", "--json")
SCORE_RUN = (*HARNESS, "score", "run", "--json", "--resamples", 0)
API = python("harness.score('predictions.json', data='labels.json')")
HOTCOCO = ("-m", "tests.speed.hotcoco_slices", *FILES)
ULTRAFAST = ("-m", "tests.speed.ultrafast_slices", *FILES)


def looped(folder, peer, resamples):
    """A peer's AP50, and its time for 1,000 resamples, scaled up from a few."""
    timing = timed(folder, *peer, resamples)
    ap50, seconds_each = map(float, timing.output.split()[-2:])
    return ap50, timing.seconds + (1000 - resamples) * seconds_each


def main(names):
    seed, with_intervals = fresh_seed(), []
    header("No intervals", "COCO JSON", "Stored run", "hotcoco", "Gain on JSON", "Gain on a run")
    for name in names or WORKLOADS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            elsewhere(WORKLOADS[name].write, folder, seed)
            elsewhere(write_run, folder)
            commands = (*SCORE, "--resamples", 0), SCORE_RUN, (*HOTCOCO, 0), SCORE, API
            plain, stored, peer, full, api = medians(folder, commands)
            peers = looped(folder, HOTCOCO, 10), looped(folder, ULTRAFAST, 20)
        ours = json.loads(plain.output)["overall"]["ap50"]
        if WORKLOADS[name].has_few_ties and any(abs(ap50 - ours) > 1e-3 for ap50, _ in peers):
            raise SystemExit(f"{name}: AP50 is {ours}, but the peers give {peers}")
        row(name, plain, stored, peer, *(f"{peer.seconds / one.seconds:.2f}×" for one in (plain, stored)))
        gains = (f"{seconds:,.1f} s ({seconds / full.seconds:.1f}×)" for _, seconds in peers)
        with_intervals.append((name, full, f"{api.seconds:.2f} s", *gains))
    print()
    header("1,000 resamples", "Command", "From Python", "hotcoco (gain)", "ultrafast-pycocotools (gain)")
    for cells in with_intervals:
        row(*cells)


if __name__ == "__main__":
    main(sys.argv[1:])
