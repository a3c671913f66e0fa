"""The words and numbers that the terminal and the page share."""

from harness.errors import counted, listing
from harness.scoring.slices import slice_name
from harness.scoring.statistics import Interval
from harness.study.result import Arm, Contrast, Gain, StudyResult
from harness.study.supplements import BASE, CONTINUED

ADVICE = {"collect": "collect training data", "label": "label more test data", "nothing": "nothing"}
_ARM_NAMES = {BASE: "base model", CONTINUED: "no new data"}


def arm_name(arm: str) -> str:
    return _ARM_NAMES.get(arm, arm)


def contrast_name(contrast: Contrast) -> str:
    return f"{arm_name(contrast.arm)} − {arm_name(contrast.against)}"


def points(delta: float | None) -> str:
    """Gains are often under a point, so they get two decimals."""
    return "–" if delta is None else f"{round(100 * delta, 2) + 0:+.2f}".replace("-", "−")


def points_span(interval: Interval | None) -> str:
    return "" if interval is None else " to ".join(map(points, interval))


def sizes(result: StudyResult) -> str:
    counts = {"image": result.images, "group": result.groups, "label": result.labels, "seed": len(result.seeds)}
    return " · ".join([*(counted(count, noun) for noun, count in counts.items()), f"{result.protocol} protocol"])


def count_range(arm: Arm, by_seed: list[int | None]) -> str:
    """The least and the most over the seeds."""
    known = sorted(count for count in by_seed if count is not None)
    return "–".join(dict.fromkeys(f"{count:,}" for count in known[:1] + known[-1:])) if arm.images else ""


def finding(result: StudyResult) -> str:
    headline = result.contrasts[0]
    seeds = "With one seed, targeted" if len(result.seeds) == 1 else "Targeted"
    overall, on_targets = _judged(headline.overall, "overall"), _judged(headline.on_targets, "on the targets")
    return f"{seeds} minus {arm_name(headline.against)}, in points of AP50: {overall}; {on_targets}."


def _judged(gain: Gain, place: str) -> str:
    verdict = {1: "a clear gain", -1: "a clear loss", 0: "which may be chance"}[gain.sign]
    return f"{points(gain.delta)} {place}" + (f" ({points_span(gain.interval)}), {verdict}" if gain.interval else "")


def losses(contrast: Contrast) -> str:
    if not contrast.worse:
        return "none"
    return listing(
        f"{slice_name(gain.where)} {points(gain.delta)}{' (clearly)' if gain.sign < 0 else ''}"
        for gain in sorted(contrast.worse, key=lambda gain: gain.sign)
    )
