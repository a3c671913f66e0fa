"""Every reply that a model gave, and every call that may have cost money, in one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.models.captioner import Unanswered

_APPLICATION_ID = 0x68726E73
_FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {_FORMAT_VERSION};
CREATE TABLE replies (key TEXT PRIMARY KEY, step TEXT, model TEXT, text TEXT, refusal TEXT, content BLOB);
CREATE TABLE charges (number INTEGER PRIMARY KEY, step TEXT, model TEXT);
CREATE TABLE edits (number INTEGER PRIMARY KEY, source TEXT, attribute TEXT, target TEXT);
COMMIT;
"""


@dataclass(frozen=True)
class Reply:
    text: str
    content: bytes | None = None
    """An image's file. `Journal.reply` leaves it on the disk."""


@dataclass(frozen=True)
class Edit:
    source: str
    """The checksum of the image to change."""
    attribute: str
    target: str


class Journal:
    """Each write has reached the disk when it returns. It may be used from several threads."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._lock = database, threading.RLock()
        self.spent: int = self._run("SELECT count(*) FROM charges")[0][0]

    def reply(self, key: str) -> Reply | Unanswered | None:
        for text, refusal in self._run("SELECT text, refusal FROM replies WHERE key = ?", key):
            return Reply(text) if refusal is None else Unanswered(refusal, final=True)
        return None

    def content(self, key: str) -> bytes:
        return bytes(self._run("SELECT content FROM replies WHERE key = ?", key)[0][0])

    def keep(self, key: str, step: str, model: str, reply: Reply | Unanswered) -> None:
        text, refusal, content = (
            (_storable(reply.text), None, reply.content)
            if isinstance(reply, Reply)
            else (None, _storable(reply.reason), None)
        )
        self._run("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?)", key, step, model, text, refusal, content)

    def charge(self, step: str, model: str, budget: int | None) -> int | None:
        """Count a call before it is sent, since a killed run cannot. None if the budget is spent."""
        with self._lock:
            if budget is not None and self.spent >= budget:
                return None
            number = self._database.execute("INSERT INTO charges VALUES (NULL, ?, ?)", (step, model)).lastrowid
            self.spent += 1
            return number

    def refund(self, charge: int) -> None:
        with self._lock:
            self._run("DELETE FROM charges WHERE number = ?", charge)
            self.spent -= 1

    def edits(self) -> list[Edit]:
        return [Edit(*row) for row in self._run("SELECT source, attribute, target FROM edits ORDER BY number")]

    def plan(self, edits: list[Edit]) -> None:
        """Stored, because a plan drawn again from other counts would ask for other edits than those paid for."""
        rows = [(edit.source, edit.attribute, edit.target) for edit in edits]
        with self._lock, self._database:
            self._database.execute("BEGIN")
            self._database.executemany("INSERT INTO edits VALUES (NULL, ?, ?, ?)", rows)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()


@contextmanager
def opened(path: Path, create: bool) -> Iterator[Journal]:
    """The journal, locked against other runs. Without `create`, a missing one is empty and stays missing."""
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    file = path if create or path.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(file, timeout=0, isolation_level=None, check_same_thread=False)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            if not database.execute("SELECT * FROM sqlite_master").fetchall():
                database.executescript(_SCHEMA)
            marks = [database.execute(f"PRAGMA {mark}").fetchone()[0] for mark in ("application_id", "user_version")]
            if marks != [_APPLICATION_ID, _FORMAT_VERSION]:
                raise InputError(f"{path}: is not a journal of this release. Move it away, or choose another place.")
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            yield Journal(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"{path}: another run is using this journal. Wait for it to end.") from error
        raise InputError(f"{path}: {error}. Check the disk, or restore the file.") from error


def _storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which SQLite would refuse after the call is paid for."""
    return text.encode(errors="replace").decode()
