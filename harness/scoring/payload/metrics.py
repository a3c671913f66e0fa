"""The payload metrics of any set of frames, as they are and under each resample."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from harness.data.classes import payload_class
from harness.data.drones import Drones
from harness.data.payloads import GUN, KINDS, UNNAMED
from harness.data.records import Dataset, Flags, Floats, Ints
from harness.scoring.bootstrap import Estimate, Resamples, ratio
from harness.scoring.payload.cases import MISSED, NO_ANSWER, NO_DRONE, NONE, TRUTHS, Cases

KIND_ATTRIBUTE = "payload"
"""The image attribute by which an unloaded twin names its partner's kind."""

_GUN = TRUTHS.index(GUN)
_TYPES = [*range(len(KINDS)), NONE]


class Measure(NamedTuple):
    estimate: Estimate
    trials: int
    """How many cases it rests on."""


@dataclass(frozen=True)
class Tallies:
    """What each case adds to each count."""

    image: Ints
    names: tuple[str, ...]
    values: Floats
    has_pointing: bool

    @classmethod
    def of(cls, cases: Cases, gun_frames: Flags, has_pointing: bool) -> Self:
        loaded, says, unloaded = cases.loaded, cases.says_loaded, cases.truth == NONE
        presence = {"hits": loaded & says, "loaded": loaded, "says": says, "alarms": unloaded & says}
        presence["unloaded"] = unloaded
        columns: dict[str, Flags | Floats] = {**presence, "pointed": cases.pointed}
        columns |= {f"gun {name}": column & gun_frames[cases.image] for name, column in presence.items()}
        columns |= {"captions": cases.answer != MISSED, "unread": cases.answer == NO_ANSWER}

        # To miss a drone is to report no payload. A claim about no drone counts only if it reports one.
        typed = (cases.truth != TRUTHS.index(UNNAMED)) & ((cases.truth != NO_DRONE) | says)
        truth = np.where(cases.truth == NO_DRONE, NONE, cases.truth)
        answer = np.where(cases.answer == MISSED, NONE, cases.answer)
        for kind in _TYPES:
            is_so, says_so = typed & (truth == kind), typed & (answer == kind)
            columns |= {f"{kind} hits": is_so & says_so, f"{kind} is": is_so, f"{kind} says": says_so}
        return cls(cases.image, tuple(columns), np.column_stack([*columns.values()]).astype(np.float64), has_pointing)

    def measures(self, rows: Ints, resamples: Resamples) -> dict[str, Measure]:
        count = dict(zip(self.names, resamples.sums(self.image[rows], self.values[rows]).T, strict=True))
        loaded, guns = count["loaded"], count["gun loaded"]

        def measure(part: Floats, whole: Floats, trials: Floats) -> Measure:
            return Measure(Estimate.of(ratio(part, whole)), int(trials[0]))

        def f1(hits: Floats, labelled: Floats, said: Floats) -> Measure:
            return measure(2 * hits, (labelled + said) * (labelled > 0), labelled + said - hits)

        types = {kind: f1(count[f"{kind} hits"], count[f"{kind} is"], count[f"{kind} says"]) for kind in _TYPES}
        each = np.array([np.append(one.estimate.value, one.estimate.resampled) for one in types.values()])
        names_a_kind = sum(count[f"{kind} is"] for kind in _TYPES[:-1]) > 0
        others = count["gun unloaded"]
        return {
            "presence_f1": f1(count["hits"], loaded, count["says"]),
            "precision": measure(count["hits"], count["says"], count["says"]),
            "recall": measure(count["hits"], loaded, loaded),
            "type_f1": measure(
                np.nansum(each, axis=0), np.isfinite(each).sum(axis=0) * names_a_kind, loaded + count["unloaded"]
            ),
            "unseen_gun_f1": f1(count["gun hits"], guns, count["gun says"]),
            "gun_tpr_minus_fpr": measure(
                count["gun hits"] * others - count["gun alarms"] * guns, guns * others, guns + others
            ),
            "gun_naming_f1": types[_GUN],
            "pointing": measure(count["pointed"], loaded * self.has_pointing, loaded),
            "no_answer_rate": measure(count["unread"], count["captions"], count["captions"]),
        }


def gun_frames(data: Dataset, drones: Drones) -> Flags:
    """Frames with a gun, and their unloaded twins. Where no twins are marked, all frames without a payload."""
    armed, loaded = np.zeros((2, len(data.images)), bool)
    armed[drones.image[drones.kind == _GUN]] = True
    loaded[drones.image[drones.loaded]] = True
    twins = ~loaded
    if marked := data.images.attributes.get(KIND_ATTRIBUTE):
        named = np.array([payload_class(value) == GUN for value in marked.values])[marked.codes]
        twins = twins & named if (twins & named).any() else twins
    frames: Flags = armed | twins
    return frames
