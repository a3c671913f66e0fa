"""The scorer against the protocol written out in plain loops, on random crowded frames."""

import math
import random

import pytest

import harness
from harness.data.payloads import KINDS
from tests.scoring.payload.frames import said, write_frames, write_rows

LOADED = (*KINDS, "a payload")
PLACES = [(x, y) for x in (20, 130, 240) for y in (10, 125)]


def random_frame(rng):
    drones = []
    for x, y in rng.sample(PLACES, rng.randrange(4)):
        width = rng.randrange(8, 30)
        payload = [x + 2, y + 10, 6, 6]
        drones.append({"box": [x, y, width, 6], "kind": rng.choice([*KINDS, None, None, None]), "payload": payload})
    return {"drones": drones, "twin_of": rng.choice(["gun", "box"])}


def random_claims(rng, frame, with_boxes):
    near = [drone["box"][:2] for drone in frame["drones"] for _ in range(rng.randrange(3))]
    claims = [
        {
            "caption": rng.choice([*LOADED, "no payload", "no payload", "blue sky"]),
            "bbox": [x + rng.uniform(-4, 8), y + rng.uniform(-8, 8), 16, 6] if with_boxes else None,
            "score": rng.random() if with_boxes else 1,
            "points": [[x + rng.uniform(0, 9), y + rng.uniform(9, 17)] for _ in range(rng.randrange(3))],
        }
        for x, y in [*near, rng.choice(PLACES)]
    ]
    return claims if with_boxes else claims[:1]


def centre(box):
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def pairs(drones, claims):
    if claims[0]["bbox"] is None:
        return [(max(drones, key=lambda one: (bool(one["kind"]), one["box"][2], one["box"]), default=None), claims[0])]
    free, found = list(drones), []
    for claim in sorted((one for one in claims if one["score"] >= 0.25), key=lambda one: -one["score"]):
        away = [(math.dist(centre(one["box"]), centre(claim["bbox"])), at) for at, one in enumerate(free)]
        near = [(far, at) for far, at in away if far <= max(8, math.hypot(*free[at]["box"][2:]) / 2)]
        found.append((free.pop(min(near)[1]) if near else None, claim))
    return found + [(drone, None) for drone in free]


def f1(cases):
    return 2 * sum(truth and says for truth, says in cases) / sum(truth + says for truth, says in cases)


def naive_scores(frames, claims):
    presence, on_guns, gun_drones, types, pointed = [], [], [], [], []
    for frame, own in zip(frames, claims, strict=True):
        kinds = {drone["kind"] for drone in frame["drones"]} - {None}
        for drone, claim in pairs(frame["drones"], own):
            kind, answer = drone and drone["kind"], claim["caption"] if claim else "no payload"
            case = bool(kind), answer in LOADED or (answer == "blue sky" and bool(drone) and not kind)
            presence.append(case)
            if "gun" in kinds or (not kinds and frame["twin_of"] == "gun"):
                on_guns.append(case)
                gun_drones += [case] if drone else []
            if drone or answer in LOADED:
                types.append((kind or "no payload", answer))
            if kind:
                (x, y, width, height), points = drone["payload"], claim["points"] if claim else []
                inside = [x <= across <= x + width and y <= down <= y + height for across, down in points]
                pointed.append(sum(inside) / len(inside) if inside else 0)
    each = {name: f1([(truth == name, answer == name) for truth, answer in types]) for name in (*KINDS, "no payload")}
    rates = [[says for truth, says in gun_drones if truth == side] for side in (True, False)]
    return {
        "presence_f1": f1(presence),
        "type_f1": sum(each.values()) / len(each),
        "unseen_gun_f1": f1(on_guns),
        "gun_tpr_minus_fpr": sum(rates[0]) / len(rates[0]) - sum(rates[1]) / len(rates[1]),
        "gun_naming_f1": each["gun"],
        "pointing": sum(pointed) / len(pointed),
    }


@pytest.mark.parametrize("with_boxes", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_every_metric_agrees_with_plain_loops(seed, with_boxes):
    rng = random.Random(seed)
    frames = [random_frame(rng) for _ in range(150)]
    claims = [random_claims(rng, frame, with_boxes) for frame in frames]
    labelled = [
        {
            "payload": frame["twin_of"],
            "boxes": [("drone", drone["box"]) for drone in frame["drones"]]
            + [(drone["kind"], drone["payload"]) for drone in frame["drones"] if drone["kind"]],
        }
        for frame in frames
    ]
    rows = [said(row, **claim) for row, own in enumerate(claims) for claim in own]
    result = harness.score(write_rows(rows), data=write_frames(labelled), box_format="xywh", resamples=0)
    expected = naive_scores(frames, claims)
    assert {name: getattr(result.overall, name) for name in expected} == pytest.approx(expected)
