import numpy as np
import pytest

from harness.data.claims import Claim
from harness.data.drones import for_payloads
from harness.data.load import load_dataset
from harness.data.records import Detections
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.scoring.payload.scorer import score_payloads
from tests.scoring.payload.frames import DRONE, frame, write_frames

FLIGHTS, PAIRS, TRIALS = 30, 3, 150


@pytest.mark.parametrize("accuracy", [0.7, 0.97])
def test_intervals_cover_the_truth_when_errors_cluster_by_flight(accuracy):
    frames = [frame(kind, group=flight) for flight in range(FLIGHTS) for _ in range(PAIRS) for kind in ("gun", None)]
    data = for_payloads(load_dataset(write_frames(frames)))
    nothing = Detections(np.empty(0, int), np.empty(0, int), np.empty((0, 4)), np.empty(0))
    rng, covered = np.random.default_rng(0), []
    for trial in range(TRIALS):
        right = rng.random(len(frames)) < rng.beta(5 * accuracy, 5 * (1 - accuracy), FLIGHTS).repeat(2 * PAIRS)
        claims = [
            (Claim("gun" if (row % 2 == 0) == ok else "no payload", tuple(DRONE)),) for row, ok in enumerate(right)
        ]
        intervals = score_payloads(
            Entry("", data, nothing, claims=claims, track="given-crop"), Scoring(200, trial)
        ).overall.intervals
        truths = {"presence_f1": accuracy, "type_f1": accuracy, "gun_tpr_minus_fpr": 2 * accuracy - 1}
        covered.append([intervals[name][0] <= truth <= intervals[name][1] for name, truth in truths.items()])
    assert (np.mean(covered, axis=0) >= 0.92).all(), np.mean(covered, axis=0)
