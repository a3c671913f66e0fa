"""Gets replies from the journal, or else from the models: at once, with back-off, and within the budget."""

import hashlib
import random
import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from harness.data.progress import Progress
from harness.errors import InputError
from harness.models.captioner import Unanswered
from harness.synthesis.generative.journal import Journal, Reply

Cause = Literal["budget", "failures"]

MOST_DELAY_SECONDS = 60
MOST_FAILURES_IN_A_ROW = 20
_NOT_BILLED = re.compile(r"HTTP (400|429|500|503)\b|ConnectError")
"""Turned away or never sent. After a timeout, the work may have been done."""


class Pacing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    budget: Annotated[int, Meta(ge=0)] | None = None
    """The most paid calls that a journal may ever count. None is no limit."""
    concurrency: Annotated[int, Meta(ge=1, le=64)] = 8
    attempts: Annotated[int, Meta(ge=1, le=20)] = 5
    delay: Annotated[float, Meta(ge=0, le=MOST_DELAY_SECONDS)] = 4.0
    """The most seconds before the second attempt. It doubles with each further one."""
    timeout: Annotated[int, Meta(ge=1, le=3600)] = 300

    def model_args(self, backend: str) -> dict[str, str]:
        """The caller does the back-off, so that the budget sees every request."""
        return {"attempts": "1", "timeout": str(self.timeout)} if backend == "gemini" else {}


def key_of(*facts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(facts, order="sorted")).hexdigest()


@dataclass(frozen=True)
class Call:
    key: str
    """`key_of` all that the reply depends on."""
    send: Callable[[], Reply | Unanswered]


@dataclass
class Tally:
    """The calls of one step to one model."""

    step: str
    model: str
    paid: bool
    answered: int = 0
    refused: Counter[str] = field(default_factory=Counter)
    """Blocked, empty and cut-off replies, by reason. They are not asked for again."""
    new: int = 0
    """How many of all these replies this run received."""
    due: int = 0
    """The most calls that remain."""
    failed: Counter[str] = field(default_factory=Counter)
    """Those of them that this run tried, by reason."""


class Caller:
    def __init__(self, journal: Journal, pacing: Pacing, progress: Progress, sends: bool) -> None:
        self._journal, self._pacing, self._progress, self._sends = journal, pacing, progress, sends
        self._stop, self._lock = threading.Event(), threading.Lock()
        self._failures_in_a_row = 0
        self.stopped_by: Cause | None = None

    @property
    def is_sending(self) -> bool:
        return self._sends and not self.stopped_by

    def replies(self, tally: Tally, calls: Sequence[Call | None]) -> list[Reply | Unanswered | None]:
        """None for a call that is still due, or that is None itself because it waits for an earlier one."""
        # Free models go on, to finish the images that were paid for.
        if self.is_sending or (self.stopped_by == "budget" and not tally.paid):
            missing = {call.key: call for call in calls if call and self._journal.reply(call.key) is None}
            if missing:
                self._send_all(tally, list(missing.values()))
        replies = [self._journal.reply(call.key) if call else None for call in calls]
        tally.answered += sum(isinstance(reply, Reply) for reply in replies)
        tally.refused.update(reply.reason for reply in replies if isinstance(reply, Unanswered))
        tally.due += replies.count(None)
        return replies

    def _send_all(self, tally: Tally, calls: list[Call]) -> None:
        with self._progress.task(tally.step.capitalize(), len(calls)) as advance:
            if not tally.paid:  # a local model has the machine to itself
                for call in calls:
                    self._settle(tally, call)
                    advance(1)
                return
            with ThreadPoolExecutor(self._pacing.concurrency) as pool:
                try:
                    for done in as_completed([pool.submit(self._settle, tally, call) for call in calls]):
                        done.result()
                        advance(1)
                except BaseException as error:
                    self._stop.set()
                    if isinstance(error, KeyboardInterrupt):
                        self._progress.say("Waiting for the replies to the calls that were already sent.")
                    raise

    def _settle(self, tally: Tally, call: Call) -> None:
        failure = None
        for attempt in range(self._pacing.attempts):
            delay = min(self._pacing.delay * 2 ** (attempt - 1), MOST_DELAY_SECONDS) if attempt else 0
            if self._stop.wait(delay * random.uniform(0.5, 1)) or (reply := self._send(tally, call)) is None:
                break
            if isinstance(reply, Reply) or reply.final:
                self._journal.keep(call.key, tally.step, tally.model, reply)
                self._count(tally, reply)
                return
            failure = reply
        if failure:
            self._count(tally, failure)

    def _count(self, tally: Tally, reply: Reply | Unanswered) -> None:
        with self._lock:
            if isinstance(reply, Reply) or reply.final:
                tally.new += 1
            else:
                tally.failed[reply.reason] += 1
            # A spent quota, or a model that cannot do the job, would fail or be paid for every call that is left.
            is_waste = isinstance(reply, Unanswered) and (tally.paid or not reply.final)
            self._failures_in_a_row = self._failures_in_a_row + 1 if is_waste else 0
            if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                self.stopped_by = self.stopped_by or "failures"
                self._stop.set()

    def _send(self, tally: Tally, call: Call) -> Reply | Unanswered | None:
        if not tally.paid:
            return call.send()
        charge = self._journal.charge(tally.step, tally.model, self._pacing.budget)
        if charge is None:
            self.stopped_by = self.stopped_by or "budget"
            return None
        try:
            reply = call.send()
        except InputError:
            self._stop.set()
            if tally.model.lower().startswith("gemini:"):  # a wrong key or name; users' code may fail after it has paid
                self._journal.refund(charge)
            raise
        if isinstance(reply, Unanswered) and _NOT_BILLED.match(reply.reason):
            self._journal.refund(charge)
        return reply
