"""The summary that `eval` and `score` print for the payload task."""

import re
from collections.abc import Iterator

from rich.text import Text

from harness.errors import counted, listing, printable
from harness.report.text import (
    BAR,
    MOST_ROWS,
    NAME,
    bar,
    cell,
    mark_of,
    more,
    note_lines,
    percent,
    print_lines,
    span,
    title_line,
)
from harness.scoring.payload.result import METRICS, PayloadResult, PayloadSlice
from harness.scoring.slices import slice_name

_LEAST_MIXED_UP = 3
_HARMLESS = {("no drone", "none"), ("no drone", "no answer"), ("none", "missed")}
"""Truths and answers that differ, but cost no F1."""
_POINTERS = {"centre": "point-at-centre", "below": "point-below"}


def print_payload_result(result: PayloadResult) -> None:
    print_lines(_lines(result), result.run)


def payload_finding(result: PayloadResult) -> str:
    """The result in plain sentences."""
    overall = result.overall
    if overall.presence_f1 is None:
        return f"It reports {counted(overall.false_alarms, 'payload')} where the labels have none."
    sentences = []
    if overall.presence_f1 <= (result.baselines["always-loaded"]["presence_f1"] or 0):
        sentences.append('It does no better than always answering "loaded".')
    low = sorted((one for one in result.slices if one.flagged and len(one.where) == 1), key=_score)
    if weak := [one for one in low if one.verdict == "weak"]:
        gap = 100 * (overall.presence_f1 - _score(weak[0]))
        weakest = slice_name(weak[0].where)
        sentences.append(f"It is clearly weak on {weakest}: presence F1 is {gap:.1f} points below the overall.")
        if weak[1:]:
            sentences.append(f"Also weak: {listing((slice_name(one.where) for one in weak[1:]), 6)}.")
    elif low:
        doubt = "that could be noise" if low[0].verdict == "ok" else "it is too small a slice to tell"
        lowest = slice_name(low[0].where)
        sentences.append(f"Presence F1 is lowest on {lowest}{f', but {doubt}' if low[0].verdict else ''}.")
    confusion = result.confusion
    count, truth, answer = max(
        (count, truth, answer)
        for truth, row in zip(confusion.truths, confusion.counts, strict=True)
        for answer, count in zip(confusion.answers, row, strict=True)
        if truth != answer and (truth, answer) not in _HARMLESS
    )
    if count >= _LEAST_MIXED_UP:
        sentences.append(f"Its commonest mistake is {_mistake(truth, answer)} ({count:,} times).")
    return " ".join(sentences) or "No slice is more than a point below the overall score."


def _mistake(truth: str, answer: str) -> str:
    subject = {"none": "an unloaded drone", "no drone": "a bird or background", "other": "a payload of kind other"}
    thing = subject.get(truth, f"a {truth}")
    return {
        "missed": f"missing a drone with {thing}",
        "no answer": f"giving no answer for {thing}",
        "none": f"overlooking {thing}",
        "payload": f"reporting a payload of no kind for {thing}",
    }.get(answer, f"answering {answer} for {thing}")


def _lines(result: PayloadResult) -> Iterator[Text]:
    overall = result.overall
    yield Text()
    yield title_line(result.model, result.data)
    facts = [counted(overall.images, "image"), counted(overall.drones, "drone"), f"{overall.loaded:,} loaded"]
    facts += [result.track, *([] if result.threshold is None else [f"threshold {result.threshold:.4g}"])]
    yield Text(" · ".join(facts), "dim")
    yield Text()
    interval = f"  95% interval {span(ends)}" if (ends := overall.intervals["presence_f1"]) else ""
    yield Text.assemble("  ", (f" presence F1 {percent(overall.presence_f1)} ", "bold reverse"), interval)
    unread = f", no answer in {percent(overall.no_answer_rate)}%" if overall.no_answer_rate else ""
    yield Text(f"   Precision {percent(overall.precision)}, recall {percent(overall.recall)}{unread}")
    yield Text()
    yield from _metrics(result)
    by_attribute: dict[str, list[PayloadSlice]] = {}
    for one in result.slices:
        if len(one.where) == 1 and (one.loaded or overall.presence_f1 is None):
            by_attribute.setdefault(next(iter(one.where)), []).append(one)
    for attribute, members in by_attribute.items():
        yield Text()
        yield from (_false_alarms if overall.presence_f1 is None else _attribute)(attribute, members)
    yield Text()
    yield Text(printable(payload_finding(result)), "bold")
    if result.best_threshold not in (None, result.threshold):
        yield Text(f"Presence F1 on this data is best with --threshold {result.best_threshold:g}.")
    yield from note_lines(result.notes)
    if result.seconds:
        each = (f"{stage} {1000 * spent / overall.images:,.0f} ms" for stage, spent in result.seconds.items())
        yield Text(f"Time a frame: {', '.join(each)}", "dim")


def _metrics(result: PayloadResult) -> Iterator[Text]:
    yield Text(f"{'':{NAME + BAR + 2}}{'score':>7}{'interval':>15}  with no model", "dim")
    for field, title in METRICS.items():
        score, ends = getattr(result.overall, field), result.overall.intervals[field]
        interval = " to ".join(map(percent, ends)) if ends and ends[0] < 0 else span(ends)
        trivial = {"always loaded": result.baselines["always-loaded"].get(field)}
        if field == "pointing":
            trivial = {name: result.baselines[key][field] for name, key in _POINTERS.items()}
        beside = ", ".join(f"{name} {percent(value)}" for name, value in trivial.items() if value is not None)
        numbers = f"{percent(score):>7}{interval:>15}"
        yield Text.assemble(
            " ", cell(title, NAME), " ", bar(max(score or 0, 0), "cyan"), numbers, (f"  {beside}", "dim")
        )


def _attribute(attribute: str, members: list[PayloadSlice]) -> Iterator[Text]:
    yield Text.assemble(
        cell(attribute, NAME + BAR + 2, "bold"), (_numbers("F1", "interval", "type", "point", "loaded"), "dim")
    )
    for one in _in_order(attribute, members)[:MOST_ROWS]:
        mark, style = mark_of(one.verdict, one.flagged)
        interval = span(one.intervals["presence_f1"])
        numbers = _numbers(
            percent(one.presence_f1), interval, percent(one.type_f1), percent(one.pointing), f"{one.loaded:,}"
        )
        name = cell(one.where[attribute], NAME)
        yield Text.assemble(" ", name, " ", bar(one.presence_f1, style), numbers, (f"  {mark}".rstrip(), style))
    yield from more(len(members))


def _in_order(attribute: str, members: list[PayloadSlice]) -> list[PayloadSlice]:
    """A few bins of size go from small to large, and anything else from weak to strong."""
    names = [one.where[attribute] for one in members]
    starts = {name: int(size[0]) for name in names if (size := re.match(r"\d+", name))}
    are_bins = len(starts) == len(members) <= MOST_ROWS
    return sorted(members, key=(lambda one: starts[one.where[attribute]]) if are_bins else _score)


def _false_alarms(attribute: str, members: list[PayloadSlice]) -> Iterator[Text]:
    """All that can be counted where no drone is loaded."""
    yield Text.assemble(cell(attribute, NAME + 1, "bold"), (f"{'false alarms':>14}{'images':>8}", "dim"))
    for one in sorted(members, key=lambda one: -one.false_alarms / max(one.images, 1))[:MOST_ROWS]:
        yield Text.assemble(" ", cell(one.where[attribute], NAME), f"{one.false_alarms:>14,}{one.images:>8,}")
    yield from more(len(members))


def _numbers(score: str, interval: str, kind: str, pointing: str, loaded: str) -> str:
    return f"{score:>7}{interval:>12}{kind:>7}{pointing:>7}{loaded:>7}"


def _score(one: PayloadSlice) -> float:
    return one.presence_f1 or 0.0
