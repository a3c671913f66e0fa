import numpy as np
import pytest

import harness
from harness.data.payloads import CLASSES, KINDS
from tests.scoring.payload.frames import DRONE, PAYLOAD, frame, said, write_frames, write_rows

BIRD = [250, 30, 20, 10]


def score(frames, rows, **options):
    return harness.score(write_rows(rows), data=write_frames(frames), **{"resamples": 0} | options)


def box(row, name, bbox, score=0.9):
    return {"image_id": row, "category_id": CLASSES.index(name), "bbox": bbox, "score": score}


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
def test_f1_agrees_with_torchmetrics(seed):
    import torch
    from torchmetrics.functional.classification import binary_f1_score, multiclass_f1_score

    rng, names = np.random.default_rng(seed), [*KINDS, None]
    truth = rng.choice(7, 300, p=[0.1] * 6 + [0.4])
    answer = np.where(rng.random(300) < 0.6, truth, rng.integers(7, size=300))
    twin = np.where(truth == 6, rng.integers(6, size=300), truth)
    frames = [frame(names[kind], payload=KINDS[partner]) for kind, partner in zip(truth, twin, strict=True)]
    overall = score(frames, [said(row, names[kind] or "no payload") for row, kind in enumerate(answer)]).overall

    truth, answer, guns = torch.tensor(truth), torch.tensor(answer), torch.tensor(twin == 3)
    assert overall.presence_f1 == pytest.approx(binary_f1_score(answer < 6, truth < 6))
    assert overall.type_f1 == pytest.approx(multiclass_f1_score(answer, truth, 7))
    assert overall.unseen_gun_f1 == pytest.approx(binary_f1_score(answer[guns] < 6, truth[guns] < 6))
    assert overall.gun_naming_f1 == pytest.approx(binary_f1_score(answer == 3, truth == 3))


def test_constant_answers_earn_two_thirds_or_nothing():
    frames = [frame(kind, payload=partner) for partner in KINDS for kind in (partner, None)]
    result = score(frames, [said(row, "carrying a payload") for row in range(12)])
    overall = result.overall
    assert (overall.presence_f1, overall.unseen_gun_f1) == pytest.approx((2 / 3, 2 / 3))
    assert (overall.gun_tpr_minus_fpr, overall.type_f1, overall.gun_naming_f1, overall.pointing) == (0, 0, 0, None)
    assert result.baselines["always-loaded"]["presence_f1"] == overall.presence_f1
    assert result.baselines["never-loaded"]["presence_f1"] == result.baselines["never-loaded"]["gun_tpr_minus_fpr"] == 0
    assert result.slice(payload="bag").unseen_gun_f1 is None


def test_no_answer_is_wrong_on_any_drone_and_its_rate_is_reported():
    frames = [frame("box"), frame("box"), frame(None), frame(None), {"boxes": []}]
    captions = ["a box", "has begun to climb", "no gun", "not carrying anything", "blue sky"]
    overall = score(frames, [said(row, text, None) for row, text in enumerate(captions)]).overall
    assert (overall.precision, overall.recall, overall.no_answer_rate, overall.false_alarms) == (0.5, 0.5, 0.6, 1)


def test_missed_drones_and_claims_on_birds_nothing_or_a_taken_drone_count():
    frames = [frame("box"), frame("box"), {"boxes": [("bird", BIRD)]}, frame(None)]
    rows = [said(0, "box", score=0.9), said(0, "box", score=0.8), said(1, "box", score=0.1)]
    rows += [said(2, "box", BIRD), said(2, "box"), said(2, "no payload", [0, 0, 9, 9])]
    result = score(frames, rows)
    assert (result.overall.precision, result.overall.recall, result.threshold) == (0.25, 0.5, 0.25)
    assert score(frames, rows, threshold=0.05).overall.recall == 1


@pytest.mark.parametrize(
    ("drone", "shift", "found"), [(DRONE, 22, 1), (DRONE, 23, 0), ([118, 120, 5, 3], 8, 1), ([118, 120, 5, 3], 9, 0)]
)
def test_a_drone_is_found_within_half_its_diagonal_or_8_px(drone, shift, found):
    frames = [{"boxes": [("drone", drone), ("box", PAYLOAD)]}]
    moved = [drone[0], drone[1] - shift, *drone[2:]]
    assert score(frames, [said(0, "box", moved)], box_format="xywh").overall.recall == found


@pytest.mark.parametrize(
    ("points", "earned"),
    [([[120, 135]], 1), ([[120, 135], [5, 5]], 0.5), ([[120, 140.1]], 0), ([], 0), (None, None)],
)
def test_pointing_has_no_tolerance_and_shares_tied_peaks(points, earned):
    assert score([frame("bag")], [said(0, "bag", points=points)]).overall.pointing == earned


def test_pointing_is_over_all_labelled_payloads():
    assert score([frame("bag")] * 2, [said(0, "bag", points=[[120, 135]])]).overall.pointing == 0.5


def test_each_payload_belongs_to_the_drone_above_it():
    frames = [{"boxes": [("drone", DRONE), ("drone", [150, 100, 40, 20]), ("tank", [160, 150, 20, 10])]}]
    assert score(frames, [said(0, "no payload"), said(0, "tank", [150, 100, 40, 20])]).overall.type_f1 == 1
    whole = score(frames, [said(0, "a tank", None)]).overall
    assert (whole.presence_f1, whole.drones) == (1, 1)


def test_an_ignored_drone_is_neither_missed_nor_a_false_alarm():
    frames = [
        frame("box"),
        {"boxes": [("drone", DRONE, "crowd")]},
        {"boxes": [("drone", DRONE), ("box", PAYLOAD, "crowd")]},
    ]
    assert score(frames, [said(row, "box") for row in range(3)]).overall.presence_f1 == 1


def test_a_detector_is_a_closed_set_entry_on_both_tracks():
    frames = [frame("gun"), frame("bag"), frame(None), frame("box")]
    rows = [box(row, "drone", DRONE) for row in range(3)] + [box(3, "box", PAYLOAD)]
    rows += [box(0, "tank", PAYLOAD), box(0, "bag", [100, 150, 9, 9], 0.5), box(1, "bag", PAYLOAD)]
    rows += [box(2, "bag", PAYLOAD, 0.2), box(2, "bag", BIRD)]
    result = score(frames, rows)
    overall = result.overall
    assert (overall.precision, overall.recall, overall.pointing) == (1, 2 / 3, 2 / 3)
    assert (overall.unseen_gun_f1, overall.gun_naming_f1, overall.drone_ap50, overall.bird_ap50) == (
        1,
        0,
        76 / 101,
        None,
    )
    assert result.confusion.counts[KINDS.index("gun")][KINDS.index("tank")] == 1
    assert score(frames, rows, track="given-crop").overall.presence_f1 == 1


def test_a_detector_of_payloads_alone_speaks_for_the_frame():
    overall = score([frame("bag"), frame(None)], [box(0, "bag", PAYLOAD)]).overall
    assert (overall.presence_f1, overall.type_f1, overall.pointing, overall.drone_ap50) == (1, 1, 1, None)


def test_the_best_threshold_is_offered_on_own_data():
    rows = [box(0, "drone", DRONE), box(1, "drone", DRONE), box(0, "bag", PAYLOAD, 0.8), box(1, "bag", PAYLOAD, 0.42)]
    assert score([frame("bag"), frame(None)], rows).best_threshold == 0.45


def test_users_class_names_are_understood_and_no_claim_is_dropped():
    classes = ("UAV", "Parcels", "medkit", "airplane")
    frames = [
        {"boxes": [("UAV", DRONE), *more]}
        for more in ([("Parcels", PAYLOAD)], [("medkit", PAYLOAD)], [("airplane", BIRD)])
    ]
    rows = [said(0, "a box"), said(1, "other"), said(2, "no payload")]
    result = harness.score(write_rows(rows), data=write_frames(frames, classes), resamples=0)
    assert (result.overall.loaded, result.overall.type_f1) == (2, 1)
    assert "kind other: medkit" in result.notes[0] and "background: airplane" in result.notes[1]


def test_a_slice_scores_as_its_frames_would_alone_and_a_weak_one_is_found():
    rng = np.random.default_rng(0)
    frames = [
        frame(kind, weather=weather, group=f"{weather}{pair}")
        for weather in ("fog", "clear")
        for pair in range(80)
        for kind in ("box", None)
    ]
    right = rng.random(320) < np.repeat([0.6, 0.95], 160)
    rows = [said(row, "box" if (row % 2 == 0) == right[row] else "no payload") for row in range(320)]
    result = score(frames, rows, resamples=200)
    fog, alone = result.slice(weather="fog"), score(frames[:160], rows[:160]).overall
    assert (fog.presence_f1, fog.type_f1, fog.loaded) == (alone.presence_f1, alone.type_f1, 80)
    assert (fog.verdict, result.slice(weather="clear").verdict) == ("weak", "ok")
    assert score(frames, rows[::-1], resamples=200).to_json() == result.to_json()
    assert {"presence_f1_low", "pointing"} <= set(result.to_pandas()) and "fog" in result._repr_html_()


def test_a_pointer_whose_drones_are_all_under_the_threshold_earns_0_and_is_offered_a_lower_one():
    captioned = score([frame("box")], [said(0, "a box", score=0.12, points=[[115, 135]])])
    detected = score([frame("box")], [box(0, "drone", DRONE, 0.12), box(0, "box", PAYLOAD, 0.12)])
    for result in captioned, detected:
        assert (result.overall.pointing, result.best_threshold) == (0, 0.05)


@pytest.mark.parametrize("name", ["drone_payload", "UAV payload", "Jerry cans", "AK-47", "lens", "drone box"])
def test_a_payload_class_is_not_taken_for_a_drone_or_for_background(name):
    labels = write_frames([{"boxes": [("UAS", DRONE), (name, [100, 130, 50, 10])]}], ("UAS", name))
    overall = harness.score(write_rows([said(0, "a box")]), data=labels, resamples=0).overall
    assert (overall.drones, overall.loaded) == (1, 1)


def test_a_drone_class_that_is_named_after_its_load_is_a_drone_with_a_note():
    classes = "drone with box", "drone_without_box", "loaded drone"
    labels = write_frames([{"boxes": [(name, DRONE)]} for name in classes], classes)
    result = harness.score(write_rows([said(0, "a box")]), data=labels, resamples=0)
    assert (result.overall.drones, result.overall.loaded) == (3, 0)
    assert any("plain drones: drone with box" in note for note in result.notes)
