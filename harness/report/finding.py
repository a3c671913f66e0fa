"""A result in plain sentences."""

from harness.errors import counted, listing
from harness.scoring.result import Effect, Result, Slice
from harness.scoring.slices import slice_name
from harness.scoring.verdicts import LEAST_GROUPS, LEAST_LABELS

_FINDS_LITTLE = 0.2


def finding(result: Result) -> str:
    overall = result.overall
    if overall.ap50 is None:
        return "There are no labels, so only false alarms can be counted."
    sentences = []
    if overall.ap50 < _FINDS_LITTLE:
        sentences.append("The model fails on this data as a whole.")
    single = sorted((entry for entry in result.slices if len(entry.where) == 1), key=lambda entry: -gap(result, entry))
    # AP50 is the headline, so its slices speak first.
    weak = sorted((entry for entry in single if entry.verdict == "weak"), key=lambda entry: entry.judged_by)
    flagged = [entry for entry in single if entry.flagged]
    if not single:
        sentences.append("To see where it is weak, describe the images with --attributes.")
    elif weak:
        sentences.append(f"It is clearly weak on {_standing(result, weak[0])}, which is more than noise.")
        if weak[1:]:
            sentences.append(f"Also weak: {listing((slice_name(entry.where) for entry in weak[1:]), 6)}.")
    elif not flagged:
        sentences.append("No slice is more than a point below the overall score.")
    else:
        worst = next((entry for entry in flagged if entry.verdict == "ok"), flagged[0])
        sentences.append(f"The score is low on {_standing(result, worst)}, {_doubt(worst)}.")
    if alarming := [entry for entry in single if is_alarming(result, entry)]:
        worst = max(alarming, key=lambda entry: entry.false_alarms or 0)
        share = (worst.false_alarms or 0) / (overall.false_alarms or 1)
        sentences.append(f"{slice_name(worst.where)} has no labels, but {share:.0%} of the false alarms.")
    if costly := [effect for effect in result.effects if is_clear(effect)]:
        sentences.append(_cost(max(costly, key=lambda effect: abs(effect.delta or 0))))
    return " ".join(sentences)


def gap(result: Result, entry: Slice) -> float:
    """How far the slice lies below the overall score that it is judged against."""
    overall = result.overall.ap50 if entry.judged_by == "ap50" else result.overall.recall
    return -1.0 if overall is None or entry.score is None else overall - entry.score


def is_alarming(result: Result, entry: Slice) -> bool:
    """A slice without labels has no score, but its false alarms can still pull the overall one down."""
    overall = result.overall
    many = (entry.false_alarms or 0) > (overall.false_alarms or 0) / 4
    return (
        not entry.labels and many and (entry.false_alarms_per_image or 0) > 1.5 * (overall.false_alarms_per_image or 0)
    )


def is_clear(effect: Effect) -> bool:
    return effect.interval is not None and effect.interval[0] * effect.interval[1] > 0


def _standing(result: Result, entry: Slice) -> str:
    measure = "AP50" if entry.judged_by == "ap50" else "recall"
    return f"{slice_name(entry.where)}: {measure} is {100 * gap(result, entry):.1f} points below the overall"


def _doubt(entry: Slice) -> str:
    if entry.verdict is None:
        return "but without resamples there is no telling whether that is noise"
    if entry.verdict == "ok":
        return "but that could be noise"
    if entry.groups >= LEAST_GROUPS and entry.labels >= LEAST_LABELS:
        return "but its labels lie in too few groups to tell"
    return (
        f"but {counted(entry.groups, 'group')} and {counted(entry.labels, 'label')} are too few to tell "
        f"(it takes {LEAST_GROUPS} and {LEAST_LABELS})"
    )


def _cost(effect: Effect) -> str:
    delta = effect.delta or 0
    worse, better = (effect.value, effect.baseline) if delta < 0 else (effect.baseline, effect.value)
    return f"On the same streets, {worse} costs {100 * abs(delta):.1f} points against {better}."
